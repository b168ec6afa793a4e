import csv
import io
import random
from pathlib import Path

import pytest

from evalign.core.errors import InputError
from evalign.tables.columns import find_column, unique_names
from evalign.tables.reading import open_table

CLEAN = 'id,question,answer\n007,"Café, or tea?",NA\n1.10,None,"Two\nlines"\n'
ROWS = [["007", "Café, or tea?", "NA"], ["1.10", "None", "Two\nlines"]]


def opened(content, name="data.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_table(name, **options)


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"Café{separator}", "Café,")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        *map(separated, [";", "\t", "|", ", "]),
        "sep=;\n" + separated(";"),
        "sep=^\r\n" + separated("^"),
        "Results\n" + CLEAN,
        "Results,,\n,,\n" + CLEAN,
        "Results, March\n" + separated(";"),
        "Exported by,Ann\nDate,2024-01-01\n\n" + CLEAN,
        "Case,Texts,\n" + CLEAN,
        "\n\n" + CLEAN.replace("NA\n", "NA\n\n  \n,,\n") + "\n,,\n",
        CLEAN.replace("NA\n", "NA\nid,question,answer\n"),
        CLEAN.replace("id,question,answer", "id ,question , answer"),
        CLEAN.replace("answer\n", "answer,\n").replace("NA\n", "NA,\n").replace('s"\n', 's",\n'),
        *(
            CLEAN.replace("\n", end).replace(f"Two{end}", "Two\n")
            for end in ["\r\n", "\r", "\r\r\n"]
        ),
        *map(CLEAN.encode, ["utf-8-sig", "utf-16", "utf-32"]),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(content):
    table = opened(content)
    assert table.columns == ["id", "question", "answer"]
    assert list(table.rows()) == list(table.rows()) == ROWS
    assert table.row_count == 2


def test_whatever_is_skipped_is_noted():
    table = opened("March run\nquestion,answer,score\nq,a,1\n\nr,b\ns,c,2\n")
    assert list(table.rows()) == [["q", "a", "1"], ["r", "b", None], ["s", "c", "2"]]
    assert table.notes == [
        "Skipped line 1, above the header: 'March run'.",
        "The last cells are missing in 1 row, first on line 5.",
        "Skipped 1 blank row, first on line 4.",
    ]


@pytest.mark.parametrize(
    ("content", "headers", "rows"),
    [
        ("output\nHello, world\nYes, sure\n", ["output"], [["Hello, world"], ["Yes, sure"]]),
        ("remark\nHello, world\nYes, sure\n", ["remark"], [["Hello, world"], ["Yes, sure"]]),
        ("output\nred,green\nblue,grey\n", ["output"], [["red,green"], ["blue,grey"]]),
        ("output\na; b\nc; d\n", ["output"], [["a; b"], ["c; d"]]),
        ('output\nSay,"hi"\n', ["output"], [['Say,"hi"']]),
        ("remark\nWell, answer\nSo, no\n", ["remark"], [["Well, answer"], ["So, no"]]),
        ('output\n"a, b"\n""\nc\n', ["output"], [["a, b"], [""], ["c"]]),
        (",x,y\n\nred,a,b\nblue,c,d\n", ["", "x", "y"], [["red", "a", "b"], ["blue", "c", "d"]]),
        ("x,y,\nred,a,b\nblue,c,d\n", ["x", "y", ""], [["red", "a", "b"], ["blue", "c", "d"]]),
        (
            "x,y,\nred,text,b\nblue,c,d\n",
            ["x", "y", ""],
            [["red", "text", "b"], ["blue", "c", "d"]],
        ),
        ("x,y\nquestion,answer\nc,d\n", ["x", "y"], [["question", "answer"], ["c", "d"]]),
        ("x,y\na,1\nb,2\nTotal,3\n", ["x", "y"], [["a", "1"], ["b", "2"], ["Total", "3"]]),
        ("x;y\na,b,c;d\n", ["x", "y"], [["a,b,c", "d"]]),
        ("x,y\n'=1,5\" nail\n", ["x", "y"], [["'=1", '5" nail']]),
        ("Titre\n\nx,y\na,b\nc,d\n", ["x", "y"], [["a", "b"], ["c", "d"]]),
    ],
)
def test_data_is_never_taken_for_a_title_or_a_total(content, headers, rows):
    table = opened(content)
    assert (table.headers, list(table.rows())) == (headers, rows)


def test_a_doubtful_title_is_asked_about():
    content = "colours\nred,green\nblue,grey\n"
    with pytest.raises(InputError, match="`header_row=1` or `header_row=2`"):
        opened(content)
    assert list(opened(content, header_row=1).rows()) == [["red,green"], ["blue,grey"]]
    assert list(opened(content, header_row=2).rows()) == [["blue", "grey"]]
    with pytest.raises(InputError, match="line 9 holds no column names"):
        opened(content, header_row=9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,q,a\n1,x,y\n2,"open,y\n3,x,y\n', "line 3: a quote .* never closed"),
        ('id,q,a\n1,"open,y\n2,x,y\n3,"again,y\n', "line 2: a quote .* on line 4"),
        ('id,q,a\n1,"open,y\n2,x,y\n3,shut",y\n', "line 2: quotes join lines 2 to 4"),
        ('id,q,a\n1,"open,y\n2,x,shut"\n', "line 2: quotes join lines 2 to 3"),
        ('id,q,a\n1,x,"open\n2,"a, b",y\n', "line 2: a quote"),
        ('id,q,a\n1,x,"open\n2,shut",\n', "line 2: quotes join lines 2 to 3"),
        ('id,a,b\n1,"Sure,yes,ok\n2,b,b\n3,size 15",ok\n4,x,x\n', "quotes join lines 2 to 4"),
        ('q,a\nq1,"About 1,000 units\nq2,the 15"\nq3,x\n', "quotes join lines 2 to 3"),
        ('id\ta\tb\n1\t"Hello\ta\n2\tb\n3\tsize 15"\tc\n4\tx\tx\n', "quotes join lines 2 to 4"),
        ('id,"q,a\n1,x,y\n', "line 1: a quote .* never closed"),
        ("question,answer\nx,y\nx,y,z\n", "line 3: 3 cells where the header has 2"),
        ("q,a\nx,y,z\nx,y,z\n", "line 2: 3 cells where the header has 2"),
        ("id,q,a\n1,broken\nline,y\n", "line 3: 2 cells where the header has 3"),
        ("q,a\nx,first\nsecond\n", "line 3: 1 cell where the header has 2"),
        (CLEAN.encode("cp1252"), "line 2: not UTF-8 text.*`encoding="),
        pytest.param(b"q,a\n" + b"x,y\n" * 300_000 + b"\xe9,y\n", "line 300002: not", id="late"),
        (CLEAN.encode("utf-16-le"), "`encoding=.utf-16-le"),
        *((content, "is empty") for content in ["", "\ufeff", "\n \n", "q,a\n", "q,a\n,\n"]),
        ('[{"q": 1}]', "holds JSON"),
        ("```csv\nq,a\nx,y\n```\n", "code fence"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
        (b"PK\x03\x04rest", "workbook"),
        (b"\x1f\x8b\x08", "compressed"),
    ],
)
def test_bad_files_are_refused_when_opened(content, message):
    with pytest.raises(InputError, match=message):
        opened(content)


@pytest.mark.parametrize("cell", ["Hi,\nthanks, bye", "Total:\n1,000 euros", "a,b\nc,d"])
def test_cells_of_several_lines_are_not_taken_for_stray_quotes(cell):
    assert list(opened(f'q,a\nx,"{cell}"\n').rows()) == [["x", cell]]


@pytest.mark.parametrize(
    "content",
    ['q,a\nwhy,"Sure,yes\nhow,size 15"\n', 'q,a,b\n"why,x,y\nhow",y,z\n', 'q,a\nx,"y\nx,z"\n'],
)
def test_lines_that_may_be_rows_are_named(content):
    assert opened(content).notes == ["Quotes join lines 2 to 3 into one row."]


PIECES = [
    *(
        "Hi Ann,",
        "",
        "Your refund is on its way.",
        "Thanks, Bob",
        "Regards,",
        "1. Open it, then wait",
    ),
    *("It costs 1,200 euros.", "2,500", "return max(a,b)", 'She said "no".', "| a | b |", "- one;"),
    *("Here you go:\nname,age\nAnn,3", '{"a":1,"b":[2,3]}', "SELECT a,\n  b\nFROM t", "[1,2,3]"),
]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "header", ["answer reference", "question answer", "id answer", "id question answer reference"]
)
def test_text_that_a_csv_writer_saved_is_read_without_a_note(header, separator):
    draw, names = random.Random(0), header.split()

    def text():
        return "\n".join(draw.choices(PIECES, k=draw.randint(1, 4))).strip() or "Yes."

    for _ in range(40):
        rows = [[str(n) if name == "id" else text() for name in names] for n in range(1, 5)]
        written = io.StringIO()
        csv.writer(written, delimiter=separator).writerows([names, *rows])
        table = opened(written.getvalue())
        assert (list(table.rows()), table.notes) == (rows, [])


def test_a_numbered_table_inside_a_cell_is_not_taken_for_lost_rows():
    table = opened('id,answer\n0,"id,name\n1,Ann\n2,Bob"\n1,x\n')
    assert (table.row_count, table.notes) == (2, [])


def test_prose_of_several_lines_gets_no_note():
    assert opened('q,a\n1,"Hi,\nthanks, bye"\n2,"One.\n\nTwo."\n').notes == []


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (
            ["sum,adds,1", "max,picks,1", "mean,,0"],
            "looks like totals: 'mean 0'",
        ),
        (["-,,", "max,picks,1"], "Line 2 is read as data, though it looks like units"),
    ],
)
def test_a_row_that_looks_like_totals_or_units_is_kept(rows, note):
    table = opened("\n".join(["question,answer,score", *rows]))
    assert [",".join(row) for row in table.rows()] == rows
    assert table.row_count == len(rows)
    assert note in table.notes[0]


def test_a_fully_quoted_row_is_believed():
    assert list(opened('q,a\n"x","open\nx,shut"\n').rows()) == [["x", "open\nx,shut"]]


def test_tab_separated_text_without_quoting_keeps_every_row():
    table = opened('q\ta\n"Hi" he said\tx\n"open\ty\n', "data.tsv")
    assert list(table.rows()) == [['"Hi" he said', "x"], ['"open', "y"]]


def test_a_named_encoding_is_used():
    assert list(opened(CLEAN.encode("cp1252"), encoding="cp1252").rows()) == ROWS
    with pytest.raises(InputError, match="Unknown encoding 'hex'"):
        opened(CLEAN, encoding="hex")


def test_a_5_mb_cell_is_whole():
    cell = "word, word\n" * 480_000
    assert list(opened(f'q,a\nx,"{cell}"\n').rows()) == [["x", cell]]


def test_repeated_and_unnamed_columns_get_names_of_their_own():
    table = opened(",a,a,a_2\n0,x,y,z\n")
    assert table.headers == ["", "a", "a", "a_2"]
    assert table.columns == ["column_1", "a", "a_3", "a_2"]
    assert len(table.notes) == 2
    assert unique_names(["", "column_1"]) == ["column_1_2", "column_1"]


def test_columns_are_found_in_any_case_or_spacing():
    assert find_column("ground_truth", ["Ground Truth", "x"]) == "Ground Truth"
    assert find_column("a", ["A", "a"]) == "a"
    with pytest.raises(InputError, match="could be any of 'a b', 'A_B'"):
        find_column("ab", ["a b", "A_B"])
    with pytest.raises(InputError, match=r"Did you mean 'answer'\? The columns are 'answer', 'x'"):
        find_column("anser", ["answer", "x"])


def test_paths_that_hold_no_table_are_explained():
    Path("folder.csv").mkdir()
    for path, message in [("folder.csv", "is a folder"), ("gone.csv", "No such file")]:
        with pytest.raises(InputError, match=message):
            open_table(path)
    for name, message in [("a.xlsx", "rename"), ("a.parquet", "rename"), ("a.doc", "unknown kind")]:
        with pytest.raises(InputError, match=message):
            opened(CLEAN, name)


def test_an_upload_takes_its_format_from_its_name():
    Path("upload").write_bytes(CLEAN.encode())
    assert list(open_table("upload", name="Answers.CSV").rows()) == ROWS
