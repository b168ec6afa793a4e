"""Splitting an output or a reference into claims, and checking claims against the reference."""

import re
from dataclasses import dataclass
from typing import Any

from evalign.core.jsontext import as_text
from evalign.evaluators.base import Ask, ModelRequest
from evalign.evaluators.cells import Inputs, is_blank
from evalign.evaluators.fences import FENCE_RULE, fence_all
from evalign.evaluators.rag import forms
from evalign.evaluators.rag.forms import together
from evalign.providers.calls import Prompt
from evalign.providers.replies import as_boolean, closed_schema, read_object

_SPLIT = """\
Split `answer` into claims. A claim is one short statement of fact that can be checked alone: put \
names in place of pronouns, and use `question`, if there is one, to turn a bare answer into a full \
statement. Cover all that the answer asserts, in its order and language. Add nothing, correct \
nothing and repeat nothing. Greetings, questions, offers of help and statements of not knowing are \
not claims, so the list may be empty."""

OUTPUT_CLAIMS_PROMPT = f"""\
{_SPLIT}

{FENCE_RULE}

Answer with one JSON object: {{"claims": ["...", ...]}}"""

REFERENCE_CLAIMS_PROMPT = f"""\
{_SPLIT}

Also list the entities that the answer itself mentions, each once and spelled as it is there: \
names of people, places, organisations, products, works and events, and dates and quantities.

{FENCE_RULE}

Answer with one JSON object: {{"claims": ["...", ...], "entities": ["...", ...]}}"""

CORRECTNESS_PROMPT = f"""\
`reference` is the correct answer to `question`. Decide for each claim (c1, c2, ...) whether the \
reference states it or directly implies it. A claim that the reference contradicts, or does not \
cover, is not supported, even if you know it to be true.

{FENCE_RULE}

Answer with one JSON object that has a key for every claim, whose value is an object. In it, \
first write "reason": what the reference says on the matter, and whether the claim says the same, \
in one sentence. Then write "supported": true or false."""

_CLAIMS = closed_schema({"claims": forms.TEXTS})
_CLAIMS_AND_ENTITIES = closed_schema({"claims": forms.TEXTS, "entities": forms.TEXTS})
_CORRECTNESS = closed_schema({"reason": forms.TEXT, "supported": forms.TRUTH})


@dataclass(frozen=True, slots=True)
class Reference:
    claims: list[str]
    entities: list[str]


@dataclass(frozen=True, slots=True)
class Correctness:
    correct: bool
    reason: str


def question_and(inputs: Inputs, name: str, variable: str) -> dict[str, Any]:
    """Return the row's question, if it has one, and `variable` under the name that prompts use."""
    question = inputs.get("input")
    return ({} if is_blank(question) else {"question": question}) | {name: inputs[variable]}


async def split_output(inputs: Inputs, ask: Ask) -> list[str]:
    def read(reply: str) -> list[str]:
        return forms.read_texts(read_object(reply, ["claims"])["claims"], "claims")

    prompt = Prompt(OUTPUT_CLAIMS_PROMPT, fence_all(question_and(inputs, "answer", "output")))
    return await ask(ModelRequest(prompt, _CLAIMS, read, lambda: _likely_claims(inputs["output"])))


async def split_reference(inputs: Inputs, ask: Ask) -> Reference:
    def read(reply: str) -> Reference:
        keys = ["claims", "entities"]
        fields = read_object(reply, keys)
        return Reference(*(forms.read_texts(fields[key], key) for key in keys))

    def guess() -> Reference:
        text = as_text(inputs["ground_truth"])
        names = re.findall(r"(?<=\w )[A-Z]\w+(?: [A-Z]\w+)*|\d+", text)
        return Reference(_likely_claims(text), list(dict.fromkeys(names)) or ["entity"])

    quoted = fence_all(question_and(inputs, "answer", "ground_truth"))
    prompt = Prompt(REFERENCE_CLAIMS_PROMPT, quoted)
    return await ask(ModelRequest(prompt, _CLAIMS_AND_ENTITIES, read, guess))


async def check_against_reference(claims: list[str], inputs: Inputs, ask: Ask) -> list[Correctness]:
    lead = question_and(inputs, "reference", "ground_truth")

    def question(batch: dict[str, str]) -> ModelRequest[list[Correctness]]:
        def read(reply: str) -> list[Correctness]:
            fields = read_object(reply, list(batch))
            return [_read_correctness(forms.read_fields(fields[key], key)) for key in batch]

        prompt = Prompt(CORRECTNESS_PROMPT, fence_all(lead | batch))
        schema = closed_schema(dict.fromkeys(batch, _CORRECTNESS))
        return ModelRequest(prompt, schema, read, lambda: [Correctness(True, "")] * len(batch))

    answers = await together(ask(question(b)) for b in forms.batches("c", claims, _CORRECTNESS))
    return [verdict for answer in answers for verdict in answer]


def _read_correctness(fields: dict[str, Any]) -> Correctness:
    correct = as_boolean(fields.get("supported"))
    return Correctness(correct, as_text(fields.get("reason")))


def _likely_claims(value: object) -> list[str]:
    """About one claim to a clause, which is near enough to size the calls that follow."""
    text = as_text(value)
    return re.findall(r"\S[^.!?。\n]{15,100}", text) or [text]
