import dataclasses
import datetime
import enum
import math
from collections import namedtuple
from pathlib import Path

import numpy as np
import pydantic
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evalign import InputError, read_traces
from evalign.traces.logs import dump_log
from evalign.traces.reading import parse_traces
from evalign.traces.steps import Step, Trace
from evalign.traces.values import plain


class Order(pydantic.BaseModel):
    items: list[int]


@dataclasses.dataclass(slots=True)
class Reply:
    order: Order


class Colour(enum.StrEnum):
    RED = "red"


class Result:
    def __init__(self):
        self.text, self._private = "hi", 1


class Hostile:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Reply(Order(items=[1])), {"order": {"items": [1]}}),
        (pydantic.RootModel[list[int]]([1]), [1]),
        (np.array([[1.5, 2]]), [[1.5, 2.0]]),
        ([np.int64(3), np.bool_(True), np.float64(0.5), np.str_("s")], [3, True, 0.5, "s"]),
        (b"ok\xff", "ok\\xff"),
        ({1: (2,), None: {"b", "a"}}, {"1": [2], "null": ["a", "b"]}),
        (namedtuple("Point", "x")(1), {"x": 1}),
        (Colour.RED, "red"),
        (datetime.date(2020, 1, 2), "2020-01-02"),
        (Result(), {"text": "hi"}),
        (
            [object(), Hostile(), iter([]), plain],
            ["<object>", "<Hostile>", "<list_iterator>", "<plain>"],
        ),
    ],
)
def test_any_value_becomes_plain_data(value, expected):
    assert repr(plain(value)) == repr(expected)


def test_cycles_and_deep_values_can_be_logged_and_read_back():
    shared = [1]
    cycle = {"twice": [shared, shared]}
    cycle["self"] = cycle
    assert plain(cycle) == {"twice": [[1], [1]], "self": "<cycle>"}
    deep = []
    for _ in range(5000):
        deep = [deep]
    trace = Trace("t", [Step("s", plain(deep)), Step("n", plain(10**5000))])
    assert parse_traces(dump_log(trace), "t.log.yaml") == [trace]


TRICKY = ["no", "Null", "010", "12:30", "1e3", "- a", "a: b", "a #b", "a ", "---", "<<", "k" * 2000]
TEXT = st.text() | st.sampled_from(TRICKY) | st.text("aeN .,-[]?!'\n\x85\u2028")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


@given(name=TEXT, given_value=VALUES, output=VALUES)
def test_a_log_reads_back_equal_here_and_in_plain_yaml(name, given_value, output):
    step = Step(name, output, given_value, "tool", 1e-05, "failed: badly")
    trace = Trace("t", [step, Step("last")], given_value, output, "two\nlines")
    text = dump_log(trace)
    assert repr(parse_traces(text, "t.log.yaml")) == repr([trace])
    document = next(yaml.safe_load_all(text))
    assert repr((document["name"], document["output"])) == repr((name, output))


def test_values_that_json_or_yaml_lack():
    text = dump_log(Trace("t", [Step("s", [math.nan, "half \ud83d"])], "\ud83d"))
    number, half = next(yaml.safe_load_all(text.encode()))["output"]
    assert math.isnan(number)
    assert half == "half \\ud83d"


def test_a_log_with_no_steps_keeps_its_error_and_a_cut_one_is_refused():
    failed = Trace("t", error="It raised.")
    assert parse_traces(dump_log(failed), "t.log.yaml") == [failed]
    text = dump_log(Trace("t", [Step("a", 1), Step("b", 2)]))
    Path("t.log.yaml").write_text(text[: text.rindex("---")])
    with pytest.raises(InputError, match=r"t\.log\.yaml.*cut short"):
        read_traces("t.log.yaml")
