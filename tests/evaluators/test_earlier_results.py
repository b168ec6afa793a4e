"""Scoring a file that already holds results."""

from pathlib import Path

import pytest

import evalign
from evalign.tables.reading import open_table
from evalign.tables.writing import write_table
from tests.support.studio import MODEL


def records(path):
    table = open_table(path)
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows()]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
@pytest.mark.parametrize("own", [{}, {"exact_match": "my note"}])
def test_new_scores_replace_old_ones_and_compare_sees_the_drop(cli, suffix, own):
    rows = [{"id": n, "answer": f"a{n}", "expected": f"a{n}", **own} for n in range(12)]
    old, edited, new = (Path(f"{name}.{suffix}") for name in ("old", "edited", "new"))
    evalign.score_sync(rows, "exact_match").save(old)
    changed = [row | {"answer": "wrong"} for row in records(old)]
    write_table(edited, list(changed[0]), [list(row.values()) for row in changed])

    scored = cli("score", edited, "-e", "exact_match", "--out", new)
    name = "exact_match_2" if own else "exact_match"
    assert f"'{name}' holds the results of an earlier run" in scored.err
    assert list(records(new)[0]) == list(records(old)[0])
    assert records(new)[0].items() >= own.items()
    assert cli("compare", old, new, "--column", name).code == 1


def test_generated_text_is_replaced_unless_its_own_prompt_reads_it(server):
    def draft(rows, prompt, reply):
        server.script = lambda body: reply
        spec = {"type": "prompt", "name": "draft", "prompt": prompt}
        return list(evalign.score_sync(rows, spec, model=MODEL, base_url=server.url).rows())

    first = draft([{"question": "Why?"}], "Answer {{question}}", "One.")
    second = draft(first, "Answer briefly {{question}}", "Two.")
    assert second == [first[0] | {"draft": "Two."}]
    (third,) = draft(second, "Improve {{draft}}", "Three.")
    assert (third["draft"], third["draft_2"]) == ("Two.", "Three.")


@pytest.mark.parametrize(
    "own",
    [
        {"regex": "x+"},
        {"regex": "x+", "regex.status": "approved", "regex.reason": "", "regex.passed": "yes"},
        {"regex": "x+", "regex.status": "error"},
        {"regex": "x+", "regex.status": "scored", "regex.reason": "", "regex.error": ""},
    ],
)
def test_columns_that_are_no_earlier_scores_are_kept(own):
    check = {"use": "regex", "params": {"pattern": "x"}}
    (row,) = evalign.score_sync([{"output": "x", **own}], check).rows()
    assert row.items() >= own.items()
    assert row["regex_2"] is True
