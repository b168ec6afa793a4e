"""`cosine_dist` and `chat_eval`: distances in meaning, by an embedder or a judge."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from evalign.cases.distances.base import (
    MATCH,
    Distance,
    OptionError,
    Price,
    at_distance,
    check_options,
    evaluate_together,
    mismatch,
    not_measured,
)
from evalign.core.errors import InputError, MeasurementError, RunStoppedError, did_you_mean
from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.score import Score
from evalign.evaluators.templates import FENCE_RULE, Template, fence_each
from evalign.providers.calls import Prompt

if TYPE_CHECKING:
    from evalign.providers.models import Models

T = TypeVar("T")

ONLY_TEXTS = (
    "cosine_dist, the default function, compares texts. "
    "Add `func: eq` to compare other values, or put this one in quotes."
)

_BARE_OPENAI_NAME = re.compile(r"(gpt-|chatgpt-|o\d|text-embedding-)[^/]*")
_SYSTEM = (
    "You measure how far a program's output is from what was expected of it, in the way that the "
    "user's message describes. Whatever form of answer it asks for, use the one given here.\n\n"
    f"{FENCE_RULE}\n\n"
    'Answer with one JSON object and nothing else. First write "reason": the evidence, in one to '
    'three sentences. Then write "score": a number from 0 to {high:g}, following from '
    "that reason.\n"
    '{{"reason": "...", "score": ...}}'
)
_DEFAULT_PROMPT = """\
How far apart in meaning are the two texts below? The score is a distance, so lower is closer. \
Wording, order and layout do not count.
0: they say the same.
0.25: they agree, but one adds or lacks a minor detail.
0.5: they share some of their main points.
0.75: they share only their subject.
1: they are unrelated, or one contradicts the other.

{{expected}}

{{out}}"""


def _find_model(find: Callable[[str | None], T], name: str | None) -> T:
    """stringdale's cases name OpenAI's models without their provider."""
    try:
        return find(name)
    except InputError:
        if name is None or not _BARE_OPENAI_NAME.fullmatch(name):
            raise
    return find(f"openai/{name}")


class Cosine(Distance):
    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("cosine_dist", options, {"model": str})
        self.expected, self.model = expected, options.get("model")
        if isinstance(expected, str):  # anything else is a mismatch, and needs no model
            self.price, self.text_only, self.never_mismatches = Price.EMBEDDING, True, True

    def connect(self, models: "Models") -> None:
        if self.text_only:
            self._embedder = _find_model(models.embedder, self.model)
            self.identity = self._embedder.identity

    async def evaluate_many(self, values: Sequence[Any]) -> list[Score]:
        expected = self.expected
        if not self.text_only:
            return [mismatch(ONLY_TEXTS)] * len(values)
        if all(text == expected for text in values):
            return [MATCH] * len(values)
        try:
            vectors = (await self._embedder.embed([expected, *values])).astype(float)
        except (MeasurementError, RunStoppedError) as error:
            failure = not_measured(str(error), error.kind)
            return [MATCH if text == expected else failure for text in values]
        # Vectors are single precision: further digits are noise.
        distances = (1 - vectors[1:] @ vectors[0]).round(6).tolist()
        return [
            MATCH if text == expected or distance <= 1e-6 else at_distance(distance)
            for text, distance in zip(values, distances, strict=True)
        ]


class Chat(Distance):
    price = Price.CALL
    never_mismatches = True
    asks_a_judge = True

    def __init__(self, expected: Any, options: Mapping[str, Any]) -> None:
        check_options("chat_eval", options, {"system_prompt": str, "model": str, "max": float})
        self.model, self.high = (
            options.get("model"),
            1 if options.get("max") is None else options["max"],
        )
        if not 0 < self.high < math.inf:
            raise OptionError("'max' must be a number above 0.")
        self.prompt = options.get("system_prompt") or _DEFAULT_PROMPT
        self._fill, self._system = (
            _read_prompt(self.prompt, expected),
            _SYSTEM.format(high=self.high),
        )

    def connect(self, models: "Models") -> None:
        from evalign.providers.replies import read_score, score_schema
        from evalign.providers.settings import Settings

        judge = _find_model(models.chat, self.model)
        read = partial(read_score, low=0, high=self.high)
        schema = score_schema(0, 1)  # any number: a wider scale would allow only whole ones
        self._ask = partial(judge.ask, read=read, schema=schema, settings=Settings())
        self._at_once = models.concurrency
        self.identity = (judge.identity, self._system, self.prompt)

    async def evaluate_many(self, values: Sequence[Any]) -> list[Score]:
        return await evaluate_together(self._judge, values, self._at_once)

    async def _judge(self, value: Any) -> Score:
        try:
            distance, reason = await self._ask(Prompt(self._system, self._fill(value)), calls=[])
        except (MeasurementError, RunStoppedError) as error:
            return not_measured(str(error), error.kind)
        return at_distance(float(distance), reason)


def _read_prompt(written: str, expected: Any) -> Callable[[Any], str]:
    template = Template(written.strip())
    names = set(template.variables)
    if "{%" in written or not all(name.isidentifier() for name in names):
        names, fill = _read_jinja(written, expected)
    else:

        def fill(value: Any) -> str:
            return template.fill(fence_each({"out": value, "expected": expected}))

    for name in sorted(names - {"out", "expected"}):
        raise OptionError(
            f"the prompt sees {{{{out}}}} and {{{{expected}}}}, not '{name}'."
            f"{did_you_mean(name, ('out', 'expected'))}"
        )
    if "out" not in names:
        raise OptionError("the prompt does not show the judge the output. Add {{out}}.")
    if "expected" in names and expected is None:
        raise InputError("the judge is shown what is expected. Add `value`.")
    return fill


def _read_jinja(written: str, expected: Any) -> tuple[set[str], Callable[[Any], str]]:
    """Read a prompt that does more than insert the two values, such as {{ out.content }}."""
    from jinja2 import StrictUndefined, TemplateError, Undefined, meta
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def quote(value: Any) -> str:
        text = str(value) if isinstance(value, Undefined) else as_text(value)  # the former raises
        return fence_each({"value": text})["value"]

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, finalize=quote)
    try:
        template = environment.from_string(written)
    except TemplateError as error:
        raise OptionError(f"the prompt is no valid template: {error}") from None

    def fill(value: Any) -> str:
        try:
            return template.render(out=value, expected=expected)
        except Exception as error:
            message = f"The prompt could not be filled: {shorten(str(error), 200)}."
            raise MeasurementError("bad_input", message) from None

    return meta.find_undeclared_variables(environment.parse(written)), fill
