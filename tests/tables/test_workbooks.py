import re
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

from evalign.core.errors import InputError
from evalign.tables.reading import open_table

DATA = [["question", "answer"], ["q", "a"], ["r", "b"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def opened(book, **options):
    book.save("data.xlsx")
    return open_table("data.xlsx", **options)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (5, None, "5"),
        (0.1 + 0.2, None, "0.3"),
        (-0.00001, None, "-0.00001"),
        (1234567890123, None, "1234567890123"),
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (-1.234, "0.00", "-1.234"),
        (0.85, "0%", "85%"),
        (0.5, "0.0%", "50.0%"),
        ("007", None, "007"),
        (True, None, "TRUE"),
        ("#N/A", None, "#N/A"),
        (date(2024, 1, 2), None, "2024-01-02"),
        (datetime.fromisoformat("2024-01-02 03:04:05"), None, "2024-01-02 03:04:05"),
        (time(12, 30), None, "12:30:00"),
        (timedelta(hours=26, minutes=5), None, "26:05:00"),
        (None, None, ""),
    ],
)
def test_cells_come_out_as_they_were_seen(value, number_format, text):
    book = workbook(Data=[[], [None, "id", "value"], [None, "x", value]])
    if number_format:
        book["Data"]["C3"].number_format = number_format
    assert list(opened(book).rows()) == [["x", text]]


def test_titles_and_blank_rows_are_skipped_and_noted():
    table = opened(workbook(Data=[["Results"], [], *DATA[:2], [], DATA[2]]))
    assert [table.columns, *table.rows()] == DATA
    assert table.header_row == 3
    assert table.notes == ["Skipped row 1, above the header: 'Results'.", "Skipped 2 blank rows."]


def test_the_data_sheet_is_found_and_another_can_be_chosen():
    book = workbook(Empty=[], Notes=[["Read me"], ["Checked"]], Old=DATA[:2], Data=DATA)
    book["Old"].sheet_state = "hidden"
    table = opened(book)
    assert (table.sheet, table.row_count) == ("Data", 2)
    assert table.sheets == ["Empty", "Notes", "Old", "Data"]
    assert "skipped 'Empty', 'Notes', 'Old'" in table.notes[0]
    assert opened(book, sheet="old").row_count == opened(book, sheet="3").row_count == 1
    with pytest.raises(InputError, match=r"no sheet 'x'\. The sheets are 'Empty'"):
        opened(book, sheet="x")
    with pytest.raises(InputError, match="is empty"):
        opened(book, sheet="Empty")


def test_a_merged_cell_belongs_to_each_of_its_rows():
    book = workbook(Data=[*DATA, [None, "c"], [None, "d"], [None, "e"]])
    book["Data"].merge_cells("A3:A5")
    assert [row[0] for row in opened(book).rows()] == ["q", "r", "r", "r", ""]


def test_an_empty_merged_cell_copies_nothing():
    book = workbook(Data=[*DATA, [], [None, "c"]])
    book["Data"].merge_cells("A4:A5")
    assert list(opened(book).rows())[-1] == ["", "c"]


def test_a_formula_without_a_result_is_not_an_empty_cell():
    with pytest.raises(InputError, match="cell B4: this formula has no saved result"):
        opened(workbook(Data=[*DATA, ["s", "=B2&B3"]]))


def test_a_damaged_workbook_is_explained():
    opened(workbook(Data=DATA))
    Path("cut.xlsx").write_bytes(Path("data.xlsx").read_bytes()[:-200])
    with pytest.raises(InputError, match="not a readable workbook"):
        open_table("cut.xlsx")


def test_a_real_workbook(reference):
    table = open_table(reference / "data/tables/agent_results_french.xlsx")
    expected = openpyxl.load_workbook(reference / "data/tables/agent_results_french.xlsx").active
    assert (table.row_count, table.notes) == (25, [])
    assert [row[0] for row in table.rows()] == [cell.value for cell in expected["A"][1:]]


def with_prefixes(xml):
    """As the Open XML SDK writes it."""
    return re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


def without_references(xml):
    """A cell with no reference follows the one before it."""
    return re.sub(r' r="[A-Z]*[0-9]+"', "", xml)


def with_line_breaks(xml):
    return re.sub(r"(?<!<v)><", ">\n<", xml)


def rewritten(book, change):
    book.save("plain.xlsx")
    with ZipFile("plain.xlsx") as source, ZipFile("data.xlsx", "w") as target:
        for part in source.namelist():
            xml = source.read(part).decode()
            target.writestr(part, change(xml) if "worksheets/" in part else xml)
    return open_table("data.xlsx")


@pytest.mark.parametrize("change", [with_prefixes, without_references, with_line_breaks])
class TestOtherSpellingsOfTheXml:
    def test_number_formats_are_kept(self, change):
        book = workbook(Data=[["id", "score"], [1, 0.5], [7, 0.85]])
        book["Data"]["A3"].number_format, book["Data"]["B3"].number_format = "000", "0%"
        assert list(rewritten(book, change).rows()) == [["1", "0.5"], ["007", "85%"]]

    def test_a_formula_with_no_result_is_refused(self, change):
        with pytest.raises(InputError, match="cell B4: this formula has no saved result"):
            rewritten(workbook(Data=[*DATA, ["s", "=B2&B3"], ["t", "c"]]), change)

    def test_a_formula_with_a_result_is_read(self, change):
        book = workbook(Data=[*DATA, ["s", "=1+1"]])
        table = rewritten(book, lambda xml: change(re.sub("<v ?/>|<v></v>", "<v>2</v>", xml)))
        assert list(table.rows())[-1] == ["s", "2"]
