"""The public functions and classes document their arguments and show an example."""

import inspect
import re
import textwrap

import pytest

import evalign
from evalign import stats
from tests.released.interface import _keywords


def public(*modules):
    values = [getattr(module, name) for module in modules for name in module.__all__]
    return [value for value in values if inspect.isfunction(value) or inspect.isclass(value)]


@pytest.mark.parametrize("value", public(evalign, stats), ids=lambda value: value.__name__)
def test_a_public_name_documents_its_arguments_and_has_an_example(value):
    text = inspect.getdoc(value)
    assert "Example:" in text
    if inspect.isfunction(value):
        # A function may pass its options on as **options, and refer to where they are described.
        refers = re.search(r"^ +\*\*\w+: The options of", text, re.MULTILINE)
        own = [p for p in inspect.signature(value).parameters.values() if p.kind != p.VAR_KEYWORD]
        names = [p.name for p in own] if refers else _keywords(value)
        assert [name for name in names if f"{name}:" not in text] == []


@pytest.mark.parametrize("value", public(stats), ids=lambda value: value.__name__)
def test_the_examples_of_stats_run(value):
    example = inspect.getdoc(value).partition("Example:\n")[2]
    assert "stats." in example
    exec(textwrap.dedent(example), {"stats": stats})
