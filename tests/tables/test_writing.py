import csv
import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from evalign.core.errors import InputError
from evalign.tables.reading import open_table
from evalign.tables.writing import MEDIA_TYPES, check_output, csv_text, stream_table, write_table

AWKWARD = [
    *"=+-@'\",;|\t\r\n \0\x1b\ufeff\ufffe😀é&<",
    *["\r\n", "007", "1.10", "-2", "1e5", "NA", "None", "_x000D_", "_x005F_", "<r>", "</r>", "x"],
]
FIGURES = st.floats().map(str) | st.from_regex(r"-?[0-9]{1,3}\.[0-9]{1,20}", fullmatch=True)
TEXT = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join) | st.text(max_size=8) | FIGURES
TABLES = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(TEXT, min_size=width, max_size=width), min_size=1, max_size=5)
)
every_format = pytest.mark.parametrize("kind", MEDIA_TYPES)


@every_format
@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=TABLES)
@example(rows=[["x", "open\nx,shut"], ["<r>&</r>", "'=1"], ["_x005F_x000D_", "_x0041\r"]])
def test_round_trip_gives_back_the_same_text(kind, rows):
    columns = ["first", "second", "third"][: len(rows[0])]
    if kind == "xlsx":  # a sheet cannot tell a blank row from no row
        rows = [row for row in rows if "".join(row).strip()] or [columns]
    write_table(f"out.{kind}", columns, iter(rows))
    table = open_table(f"out.{kind}")
    assert (table.headers, list(table.rows())) == (columns, rows)


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1+2", "{=A1}"]


def test_formulas_are_text_in_csv_and_numbers_are_numbers():
    write_table("out.csv", ["=é"], [[value] for value in [*FORMULAS[:-1], -2, "-0.5"]])
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for [cell] in csv.reader(file)]
    assert cells == ["'=é", *(f"'{formula}" for formula in FORMULAS[:-1]), "-2", "-0.5"]


@pytest.mark.parametrize(
    ("last", "marked"),
    [("plain", False), ("-2", False), ("'tis", False), ("é", True), ("=1", True), ("'=1", True)],
)
def test_a_file_has_a_byte_order_mark_only_if_a_cell_needs_it(last, marked):
    rows = [["x" * 100]] * 1000 + [[last]]
    write_table("out.csv", ["id"], iter(rows))
    written = Path("out.csv").read_bytes().decode()
    assert written.startswith("\ufeffid" if marked else "id")
    assert written == csv_text(["id"], rows)
    assert list(open_table("out.csv").rows()) == rows


def test_formulas_are_text_in_xlsx_and_numbers_are_numbers():
    write_table("out.xlsx", ["=x"], [[value] for value in [*FORMULAS, "007", -2, "-0.5", True]])
    cells = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=x", *FORMULAS, "007", -2, -0.5, True]
    assert "f" not in {cell.data_type for cell in cells}


@pytest.mark.parametrize("text", ["word " * 30_000, "😀" * 20_000, "a" + " " * 50_000], ids=len)
def test_a_cell_too_long_for_excel_continues_on_another_sheet(text):
    rows = [["x", text], [text + "!", "y"]]
    write_table("out.xlsx", ["q", "a"], rows)
    book = openpyxl.load_workbook("out.xlsx")
    assert book.active["B2"].value.endswith("[continued on sheet 'Long cells', row 1]")
    assert list(open_table("out.xlsx").rows()) == rows


@pytest.mark.parametrize("kind", ["json", "jsonl", "parquet"])
def test_typed_formats_keep_types_and_repeated_columns(kind):
    rows = [[None, True, ["a"], float("nan")]] * 5000 + [[-1.5, None, [], "late"]]
    write_table(f"out.{kind}", ["score", "ok", "a", "a"], rows)
    table = open_table(f"out.{kind}")
    assert table.columns == ["score", "ok", "a", "a_2"]
    assert list(table.rows())[-2:] == [[None, True, ["a"], None], [-1.5, None, [], "late"]]


@every_format
def test_a_download_holds_the_table_even_with_broken_unicode(kind):
    Path(f"out.{kind}").write_bytes(b"".join(stream_table(kind, ["q", "a"], [["é", "\ud83d"]])))
    assert next(open_table(f"out.{kind}").rows()) in (["é", "\ud83d"], ["é", "\\ud83d"])


def test_a_download_starts_before_the_rows_end():
    assert next(stream_table("csv", ["n"], ([n] for n in count()))).startswith("\ufeffn".encode())
    assert json.loads(b"".join(stream_table("json", ["n"], []))) == []


@every_format
def test_an_interrupted_write_leaves_the_old_file(kind):
    def rows():
        yield ["x"]
        raise KeyboardInterrupt

    path = Path(f"out.{kind}")
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["a"], rows())
    assert (path.read_text(), list(Path().iterdir())) == ("old", [path])


WRITE_WITHOUT_ROOM = """
import os, resource, sys
from evalign.core.errors import InputError
from evalign.tables.writing import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
try:
    write_table(sys.argv[1], ["a"], ([os.urandom(50).hex()] for _ in range(int(sys.argv[2]))))
except InputError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux resource limits")
@pytest.mark.parametrize(
    ("kind", "rows"), [("csv", 999), ("parquet", 999), ("xlsx", 999), ("xlsx", 1)]
)
def test_running_out_of_room_is_reported_and_leaves_the_old_file(kind, rows):
    path = Path(f"out.{kind}")
    path.write_text("old")
    command = [sys.executable, "-B", "-c", WRITE_WITHOUT_ROOM, path, str(rows)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (f"out.{kind}: cannot be written" in done.stdout, done.stderr) == (True, "")
    assert (path.read_text(), list(Path().iterdir())) == ("old", [path])


def test_a_bad_output_is_found_early():
    Path("file").touch()
    for path, message in [("out.xls", "Use one of .csv"), ("file/out.csv", "cannot be written")]:
        with pytest.raises(InputError, match=message):
            check_output(path)


def test_figures_from_csv_are_numbers_in_xlsx_and_read_back_as_typed():
    figures = ["1.0", "1.10", "0.0", "-3", "0.30000000000000004", "0.004860514375926828"]
    write_table("out.xlsx", ["score"], [[figure] for figure in figures])
    cells = openpyxl.load_workbook("out.xlsx").active["A"][1:]
    assert [cell.value for cell in cells] == list(map(float, figures))
    assert [cell for [cell] in open_table("out.xlsx").rows()] == figures
