"""`cosine_dist` and `chat_eval`: distances in meaning, by an embedder or a judge."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from evalign.cases.distances.base import (
    Distance,
    Measured,
    Meter,
    Noted,
    OptionError,
    Price,
    Unknown,
    check_options,
    free,
    measure_together,
)
from evalign.core.errors import InputError, MeasurementError, RunStoppedError, did_you_mean
from evalign.core.jsontext import as_text
from evalign.core.text import shorten
from evalign.evaluators.fences import FENCE_RULE, fence_each
from evalign.evaluators.templates import Template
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


def cosine(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("cosine_dist", options, {"model": str})
    if not isinstance(expected, str):
        return free(lambda value: Noted(math.inf, ONLY_TEXTS))

    def connect(models: "Models") -> Meter:
        embedder = _find_model(models.embedder, options.get("model"))

        async def measure(texts: Sequence[str]) -> list[Measured]:
            if all(text == expected for text in texts):
                return [0.0] * len(texts)
            try:
                vectors = (await embedder.embed([expected, *texts])).astype(float)
            except (MeasurementError, RunStoppedError) as error:
                return [0.0 if text == expected else Unknown(str(error), 0.0) for text in texts]
            # Vectors are single precision: further digits are noise.
            distances = (1 - vectors[1:] @ vectors[0]).round(6).tolist()
            return [
                0.0 if text == expected or distance <= 1e-6 else distance
                for text, distance in zip(texts, distances, strict=True)
            ]

        return Meter(measure, embedder.identity)

    return Distance(connect=connect, price=Price.EMBEDDING, text_only=True, never_mismatches=True)


def chat(expected: Any, options: Mapping[str, Any]) -> Distance:
    check_options("chat_eval", options, {"system_prompt": str, "model": str, "max": float})
    high = 1 if options.get("max") is None else options["max"]
    if not 0 < high < math.inf:
        raise OptionError("'max' must be a number above 0.")
    written = options.get("system_prompt") or _DEFAULT_PROMPT
    fill, system = _read_prompt(written, expected), _SYSTEM.format(high=high)

    def connect(models: "Models") -> Meter:
        from evalign.providers.replies import read_score, score_schema
        from evalign.providers.settings import Settings

        judge, settings = _find_model(models.chat, options.get("model")), Settings()
        read = partial(read_score, low=0, high=high)
        schema = score_schema(0, 1)  # any number: a wider scale would allow only whole ones

        async def measure(value: Any) -> Measured:
            try:
                prompt = Prompt(system, fill(value))
                answer = await judge.ask(
                    prompt, read=read, schema=schema, settings=settings, calls=[]
                )
            except (MeasurementError, RunStoppedError) as error:
                return Unknown(str(error), 0.0)
            return Noted(*answer)

        together = partial(measure_together, measure, at_once=models.concurrency)
        return Meter(together, (judge.identity, system, written))

    return Distance(connect=connect, price=Price.CALL, never_mismatches=True, asks_a_judge=True)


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
