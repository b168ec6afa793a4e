import pandas as pd
import pytest

import evalign
from tests.support.rows import answers


async def test_a_frame_goes_in_and_comes_out_with_its_values(server):
    data = pd.DataFrame({"answer": ["Hello.", "Go away."], "n": [1, 2], "tags": [["a"], []]})
    polite = evalign.Judge(name="polite", prompt="Is this polite? {{output}}", type="boolean")
    result = await evalign.score(
        data, ["fluency", polite], model="openai/scripted", base_url=server.url
    )
    assert result.frame[["answer", "n", "tags"]].equals(data)
    assert result.frame["polite"].tolist() == [True, True]
    assert result.summary.set_index("evaluator")["mean"].to_dict() == {"fluency": 4, "polite": 1}
    assert "fluency" in result._repr_html_()
    call = result.cell(1, "polite").calls[0]
    assert "Go away." in call.prompt.user
    assert call.input_tokens > 0


async def test_the_sync_twin_works_inside_a_running_loop():
    rows = ({"output": "a", "ground_truth": truth} for truth in "ab")
    assert evalign.score_sync(rows, "exact_match").evaluators["exact_match"].mean == 0.5


def test_any_text_survives_the_store(server, database):
    texts = [
        "nul \0 here",
        "half \ud83d pair",
        '\uffff"marked"',
        "100% '; --",
        "007",
        "x" * 5_000_000,
    ]
    rows = [{"answer": text, "big": 10**30} for text in texts]
    result = evalign.score_sync(rows, "fluency", model="openai/scripted", base_url=server.url)
    assert [{"answer": row["answer"], "big": row["big"]} for row in result.rows()] == rows
    assert result.evaluators["fluency"].scored == len(texts)
    assert texts[0] in result.cell(0, "fluency").calls[0].prompt.user


def test_progress_reaches_the_total():
    seen = []
    options = {"mapping": {"ground_truth": "answer"}, "progress": lambda *step: seen.append(step)}
    evalign.score_sync(answers(9), "exact_match", **options)
    assert seen[-1] == (9, 9)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="Did you mean 'max_cost'"):
        evalign.score_sync(answers(1), "fluency", max_costs=1)
