import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalign.core.errors import InputError
from evalign.tables.reading import open_table

RECORDS = [{"question": "q", "answer": "007"}, {"question": "r", "answer": None}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FRAME = pd.DataFrame(RECORDS)


def opened(content, name="data.json", **options):
    Path(name).write_bytes(content.encode())
    return open_table(name, **options)


def records_of(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows()]


@pytest.mark.parametrize("name", ["data.json", "data.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        json.dumps({"version": 2, "tags": ["a", "b"], "data": RECORDS}, indent=1),
        json.dumps({"question": ["q", "r"], "answer": ["007", None]}, indent=1),
        FRAME.to_json(indent=1),
        FRAME.to_json(orient="split", indent=1),
        LINES,
        LINES.replace("\n", "\r"),
        LINES.replace("\n", "\r\n \r\n").replace("null", "NaN"),
    ],
)
def test_every_usual_json_shape_gives_the_same_rows(content, name):
    assert records_of(opened(content, name)) == RECORDS


def test_late_keys_and_long_integers_are_kept():
    table = opened('{"a": 1}\n' * 5000 + '{"late": 123456789012345678901234567890}\n', "d.jsonl")
    assert records_of(table)[-2:] == [
        {"a": 1, "late": None},
        {"a": None, "late": 123456789012345678901234567890},
    ]


@pytest.mark.parametrize("key", ["contexts", "messages"])
def test_one_row_with_a_list_of_objects_is_not_a_wrapper(key):
    row = {"question": "q", "answer": "a", key: [{"text": "one"}, {"text": "two"}]}
    assert records_of(opened(json.dumps(row))) == [row]


def test_rows_keyed_by_name_keep_their_names():
    assert records_of(opened(json.dumps({"first": RECORDS[0]}))) == [{"id": "first", **RECORDS[0]}]


def test_several_lists_of_rows_need_a_choice():
    content = json.dumps({"train": RECORDS[:1], "test": RECORDS[1:]})
    with pytest.raises(InputError, match=r"'train', 'test'\. Choose one with `sheet`"):
        opened(content)
    assert records_of(opened(content, sheet="test")) == RECORDS[1:]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.jsonl", LINES + '{"question": "cut', "line 3.*ends too early"),
        ("d.jsonl", LINES + "[1]\n", "line 3: each row must be an object"),
        ("d.jsonl", '{"a": 1, "a": 2}\n', "line 1: .* key 'a' twice"),
        ("d.jsonl", "{'a': 1}\n", "double quotes"),
        ("d.json", '[\n{"a": 1},\n]', "line [23].*remove the comma"),
        ("d.json", '[{"a": 1}, 5]', "row 2: each row must be an object"),
        ("d.json", '{"a": [1], "b": [1, 2]}', "same number of values"),
        ("d.json", "q,a\nx,y\n", "rename the file to end in .csv"),
        *(("d.json", text, "is empty") for text in ["[]", "{}", "[{}]", '{"v": 1, "data": []}']),
    ],
)
def test_bad_json_names_the_place(name, content, message):
    with pytest.raises(InputError, match=message):
        opened(content, name)


def test_a_generator_can_be_read_twice():
    table = open_table(record for record in RECORDS)
    assert records_of(table) == records_of(table) == RECORDS


@pytest.mark.parametrize("source", [[], pd.DataFrame(), FRAME[:0], ["text"], 5, {"a": "text"}])
def test_sources_without_rows_are_refused(source):
    with pytest.raises(InputError):
        open_table(source)


def test_frame_values_become_plain():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "score": np.array([0.1, np.nan], dtype="float32"),
            "ok": [True, False],
            "when": pd.to_datetime(["2024-01-02", None]),
            "contexts": [np.array(["a", "b"]), [{"rank": np.int64(1), "text": np.str_("c")}]],
            "kind": pd.Categorical(["x", None]),
        }
    )
    assert repr(list(open_table(frame).rows())) == repr(
        [
            [1, 0.1, True, "2024-01-02", ["a", "b"], "x"],
            [None, None, False, None, [{"rank": 1, "text": "c"}], None],
        ]
    )


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (FRAME.iloc[[1, 0]], ["question", "answer"]),
        (FRAME.set_index("question"), ["question", "answer"]),
        (FRAME.set_index("question", drop=False), ["question", "answer"]),
        (FRAME.set_axis(["x", "y"]), ["index", "question", "answer"]),
        (FRAME.rename_axis("id"), ["id", "question", "answer"]),
        (FRAME.set_axis(["a", "a"], axis=1), ["a", "a_2"]),
    ],
)
def test_only_a_meaningful_index_is_kept(frame, columns):
    assert open_table(frame).columns == columns


def test_parquet_from_pandas_keeps_lists_and_drops_positions():
    pd.DataFrame({"contexts": [["a"], [], ["b", "c"], None]}).iloc[[2, 0, 3]].to_parquet(
        "d.parquet"
    )
    assert list(open_table("d.parquet").rows()) == [[["b", "c"]], [["a"]], [None]]
    Path("cut.parquet").write_bytes(Path("d.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match="not a readable Parquet file"):
        open_table("cut.parquet")


def test_no_heavy_library_is_imported():
    code = (
        "import sys; from evalign.tables import lists, reading, writing;"
        "reading.open_table([{'a': 1}]);"
        "print({'pandas', 'numpy', 'pyarrow', 'xlsxwriter'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
