import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalign.core.errors import MeasurementError
from evalign.tables.lists import read_passages
from evalign.tables.reading import open_table

PIECES = st.sampled_from([*"'\"\\[]{},\n é😀", "...", "None", "' '", "\\n"]) | st.text(max_size=3)
PASSAGES = st.lists(st.lists(PIECES, max_size=6).map(lambda bits: f"p{''.join(bits)}."), max_size=6)
FORMS = [
    list,
    np.array,
    json.dumps,
    repr,
    lambda items: json.dumps(items, indent=2, ensure_ascii=False),
    lambda items: str(np.array(items, dtype=object)),
    lambda items: repr(np.array(items, dtype=object)),
    lambda items: repr(list(np.array(items))),
    lambda items: repr([repr(items)]),
    lambda items: [{"page_content": item, "metadata": {"page": 1}} for item in items],
    lambda items: str(np.array([{"id": -1, "text": item} for item in items])),
]


@settings(max_examples=200)
@given(PASSAGES)
def test_every_form_of_a_list_gives_its_passages(passages):
    for form in FORMS:
        assert read_passages(form(passages)) == passages


@pytest.mark.parametrize(
    ("value", "passages"),
    [
        *(
            (empty, [])
            for empty in [None, "", " ", "[]", "[ ]", [], float("nan"), "['']", "[None]"]
        ),
        ("['a' None 'b' nan]", ["a", "b"]),
        ("[['a' 'b']\n ['c' 'd']]", ["a", "b", "c", "d"]),
        ("['two\nlines', 'C:\\data']", ["two\nlines", "C:\\data"]),
        ('["\\ud83d\\ude00", "..."]', ["😀", "..."]),
        ("('a', 'b')", ["a", "b"]),
        ("[Document(metadata={'at': datetime(2024, 1, 1)}, page_content='a')]", ["a"]),
        ([{"name": "Lamp", "price": 5}], ['{"name":"Lamp","price":5}']),
        (['["x", "y"]', "b"], ['["x", "y"]', "b"]),
    ],
)
def test_other_forms(value, passages):
    assert read_passages(value) == passages


@pytest.mark.parametrize(
    "text",
    [
        "Plain, with 'quotes'.",
        "[1] Paris is the capital [2]",
        "[1]",
        "[...] and so it ended.",
        "[Music] Hello [Applause]",
        "[[Paris]] is a city",
        '["Hello" is a song] by Adele',
        "['Tis the season] is a carol",
        '("Buyer") agrees to pay ... (in full)',
        '{"a": 1}',
    ],
)
def test_one_plain_passage(text):
    assert read_passages(text) == [text]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (str(np.array(["a"] * 2000)), "some are missing"),
        ("['a', 'b', ...]", "some are missing"),
        ("['a', 'b", "cut off"),
        ("['a [1]', 'b [2] and", "cut off"),
        ("['a', 'b'", "cut off"),
        ('[{"text": "a"}, {"text": "see [1] and', "cut off"),
        ("['it's', 'b']", "wrongly quoted"),
        ("['a', open('made', 'w')]", "wrongly quoted"),
        pytest.param("[" * 5000 + "'a'" + "]" * 5000, "wrongly quoted", id="deep"),
    ],
)
def test_bad_list_text_is_an_error(text, message):
    with pytest.raises(MeasurementError, match=message):
        read_passages(text)


def test_real_exports(reference):
    def contexts(name):
        return [
            read_passages(row[1]) for row in open_table(reference / "data/tables" / name).rows()
        ]

    assert [len(passages) for passages in contexts("ragas_v01_results_report.csv")] == [10] * 10
    assert contexts("ragas_v01_results_helpdesk.csv") == contexts("ragas_v01_testset_helpdesk.csv")
