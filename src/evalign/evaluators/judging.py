"""Judges that answer with a reason and then a score or a verdict."""

from collections.abc import Callable
from functools import partial

from evalign.evaluators.definition import (
    Ask,
    Category,
    Definition,
    Inputs,
    Measure,
    ModelRequest,
    Setup,
    scored,
)
from evalign.evaluators.fences import FENCE_RULE, fence_each
from evalign.evaluators.params import Param
from evalign.evaluators.scales import ONE_TO_FIVE, Scale
from evalign.evaluators.score import Score
from evalign.evaluators.templates import Template
from evalign.providers.calls import Prompt
from evalign.providers.replies import VERDICT_SCHEMA, read_score, read_verdict, score_schema

_CUSTOM_ROLE = (
    "You are an impartial evaluator. Carry out the evaluation that the user's message describes. "
    "Whatever form of answer it asks for, use the one given here."
)
# For prompts whose variables' names do not tell which one is the output.
_NO_CREDIT_FOR_SILENCE = " If the text to be evaluated is empty, it gets the worst result."


def rubric_judge(
    *,
    name: str,
    description: str,
    rubric: str,
    variables: tuple[str, ...] = ("output",),
    category: Category = "quality",
    scale: Scale = ONE_TO_FIVE,
    params: tuple[Param, ...] = (),
    references: tuple[str, ...] = (),
    reads_source: bool = False,
) -> Definition:
    """Define a system judge. In `rubric`, {{NAME}} stands for a parameter that is a list."""
    system = _system_prompt(rubric.strip(), scale)
    user = "\n\n".join(f"{{{{{variable}}}}}" for variable in variables)

    def build(setup: Setup) -> Measure:
        lists = {key: "\n".join(f"- {i}" for i in items) for key, items in setup.params.items()}
        return _judge(Template(system).fill(lists), Template(user), scale)

    return Definition(
        name=name,
        category=category,
        description=description,
        variables=variables,
        scale=scale,
        build=build,
        prompt=f"{system}\n\n{user}",
        params=params,
        references=references,
        reads_source=reads_source,
    )


def custom_judge(
    *, name: str, category: Category, description: str, prompt: str, scale: Scale
) -> Definition:
    role = _CUSTOM_ROLE + (_NO_CREDIT_FOR_SILENCE if category == "quality" else "")
    system, user = _system_prompt(role, scale), Template(prompt.strip())
    return Definition(
        name=name,
        category=category,
        description=description,
        variables=user.variables,
        scale=scale,
        build=lambda setup: _judge(system, user, scale),
        prompt=f"{system}\n\n{prompt.strip()}",
    )


def _system_prompt(task: str, scale: Scale) -> str:
    if scale.kind == "boolean":
        field, meaning = "verdict", "true or false"
    else:
        field, meaning = "score", f"a whole number from {scale.low:g} to {scale.high:g}"
    return (
        f"{task}\n\n{FENCE_RULE}\n\n"
        f'Answer with one JSON object and nothing else. First write "reason": the evidence, in '
        f'one to three sentences. Then write "{field}": {meaning}, following from that reason.\n'
        f'{{"reason": "...", "{field}": ...}}'
    )


def _judge(system: str, user: Template, scale: Scale) -> Measure:
    read: Callable[[str], tuple[float, str]]
    if scale.kind == "boolean":
        read, schema = read_verdict, VERDICT_SCHEMA
    else:
        low, high = int(scale.low), int(scale.high)
        read, schema = partial(read_score, low=low, high=high), score_schema(low, high)

    def guess() -> tuple[float, str]:
        return scale.high, ""

    async def measure(inputs: Inputs, ask: Ask) -> Score:
        prompt = Prompt(system, user.fill(fence_each(inputs)))
        return scored(*await ask(ModelRequest(prompt, schema, read, guess)))

    return measure
