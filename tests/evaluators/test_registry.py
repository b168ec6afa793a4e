"""An evaluator from outside is one class, and works wherever the built-in ones do."""

import math

import pytest

import evalign
from evalign import InputError
from evalign.columns.config import dump_spec, parse_spec
from evalign.evaluators import registry
from evalign.evaluators.base import NamedEvaluator
from evalign.evaluators.params import Param
from evalign.evaluators.scales import BOOLEAN, SHARE, Scale
from evalign.evaluators.score import scored
from tests.cases.conftest import check  # noqa: F401
from tests.support.model_server import prompt_of


class Short(NamedEvaluator):
    use: str = "short"
    category = "check"
    description = "Whether the output keeps to a number of words."
    scale = BOOLEAN
    model_kind = None
    limit = Param("The most words that are allowed.", int, default=50)

    async def evaluate(self, context):
        words = len(context.inputs["output"].split())
        return scored(words <= self.limit, f"It has {words} words.")


class Echo(NamedEvaluator):
    use: str = "echo"
    category = "check"
    description = "The output itself."
    scale = SHARE
    model_kind = None

    async def evaluate(self, context):
        return scored(context.inputs["output"], "")


class Intent(Echo):
    use: str = "intent"
    scale = Scale("label", labels=("refund", "other"), passing=("refund",))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    registry.register("short", f"{__name__}:Short")
    registry.register("echo", Echo)
    registry.register("intent", Intent)


def test_it_scores_a_table_and_is_listed(cli):
    spec = {"use": "short", "params": {"limit": 2}}
    assert dump_spec(parse_spec(spec)) == spec
    result = evalign.score_sync([{"answer": "Yes."}, {"answer": "Yes, I think so."}], [spec])
    assert result.evaluators["short"].pass_rate == 0.5
    assert cli("evaluators", "short", "--json").json["params"]["limit"]["default"] == 50


@pytest.mark.parametrize(
    ("condition", "output", "status"),
    [
        ({"func": "short", "kwargs": {"limit": 1}}, "Yes.", "passed"),
        ({"func": "short", "kwargs": {"limit": 1}}, "Oh yes.", "failed"),
        ({"func": "short"}, 7, "error"),
        ({"func": "intent"}, "refund", "passed"),
        ({"func": "intent"}, "other", "failed"),
        ({"func": "intent", "kwargs": {"pass": ["other"]}}, "other", "passed"),
    ],
)
def test_it_is_a_condition_of_a_case(condition, output, status, check):  # noqa: F811
    assert check([{"name": "s", "conditions": [condition]}], [("s", output)]).status == status


@pytest.mark.parametrize(
    ("name", "output"),
    [("echo", 1.5), ("echo", -math.inf), ("echo", "good"), ("intent", "exchange"), ("intent", 1)],
)
async def test_a_value_off_the_scale_is_an_error(name, output, compute):
    score = await compute(name, {"output": output})
    assert (score.error, score.value, score.label) == ("out_of_range", None, None)


async def test_a_score_carries_its_scale(compute):
    score = await compute("intent", {"output": "other"})
    assert (score.label, score.value, score.scale) == ("other", None, Intent.scale)


@pytest.mark.parametrize(("name", "words"), [("toxicity", "already"), ("My Check", "my_check")])
def test_a_name_that_is_taken_or_not_plain_is_refused(name, words):
    with pytest.raises(InputError, match=words):
        registry.register(name, Echo)


async def test_a_changed_copy_of_a_judge_asks_its_own_prompt(compute, server):
    judge = evalign.Judge(name="j", prompt="Is it polite? {{output}}")
    await compute(judge, {"output": "Hi."})
    await compute(judge.model_copy(update={"prompt": "Is it rude? {{output}}"}), {"output": "Hi."})
    assert "Is it rude?" in prompt_of(server.bodies[1])
