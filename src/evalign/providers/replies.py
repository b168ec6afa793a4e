"""The one reader of judges' replies. It never guesses: a reply has one reading or is an error."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from evalign.core.errors import MeasurementError
from evalign.core.jsontext import as_text
from evalign.providers.loose_json import BrokenJsonError, object_at, whole_object

T = TypeVar("T")

MAX_LISTED_SCORES = 101

_BLANK = " \t\r\n\ufeff\u200b\u00a0"
_THINKING = "(?:think|thinking|thought|reasoning)"
_THINKING_OPENS = re.compile(rf"<({_THINKING})>", re.IGNORECASE)
_LANDMARK = re.compile(
    rf"""(?P<thought></{_THINKING}>)
       | \{{\s*+(?:(?P<quoted>"[^"\n]{{0,200}}+"|'[^'\n]{{0,200}}+')|\w++)\s*+:""",
    re.IGNORECASE | re.VERBOSE,
)
_LABELLED_LINE = re.compile(
    r"^[ \t*_#>\-]*+(?:final |overall )?(score|verdict)[ \t*_]*+[:=][ \t*_]*+([^\n]*+)",
    re.IGNORECASE | re.MULTILINE,
)
_REASON_LABEL = re.compile(r"\A[\s*_#]*+reason(?:ing)?[*_]*+:[\s*_]*+", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)")
_DECLINES = re.compile(
    r"(?:(?:i['’]m|i am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|unfortunately|as an ai"
    r"[\w ]{0,30})?[,.! ]{0,4}(?:but )?i(?: (?:can['’]?t|cannot|can not|won['’]t|will not|"
    r"must (?:decline|refuse)|refuse)|(?:['’]m| am) (?:unable|not able))\b",
    re.IGNORECASE,
)


def closed_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Ask for an object with exactly these properties, as providers' strict modes require."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def _result_schema(key: str, value: dict[str, Any]) -> dict[str, Any]:
    return closed_schema({"reason": {"type": "string"}, key: value})


VERDICT_SCHEMA = _result_schema("verdict", {"type": "boolean"})


def score_schema(low: float, high: float) -> dict[str, Any]:
    """List the scores where they are few, since several providers refuse numeric bounds."""
    if low % 1 or high % 1 or high <= 1 or high - low >= MAX_LISTED_SCORES:
        return _result_schema("score", {"type": "number"})
    return _result_schema("score", {"type": "integer", "enum": [*range(int(low), int(high) + 1)]})


def read_score(text: str, low: float, high: float) -> tuple[float, str]:
    score, reason = _read_result(text, "score", _as_number)
    if not low <= score <= high:
        raise MeasurementError(
            "out_of_range", f"The judge's score {score:g} is outside {low:g} to {high:g}."
        )
    return score, reason


def read_verdict(text: str) -> tuple[bool, str]:
    return _read_result(text, "verdict", as_boolean)


def read_object(text: str, required_keys: Iterable[str]) -> dict[str, Any]:
    """Return the reply's one object that has these keys, spelled as they were asked for."""
    keys = list(required_keys)
    reply = _take_apart(text)
    results = []
    for candidate in reply.objects:
        found = {key: _values_of(candidate, key) for key in keys}
        if all(found.values()):
            results.append(candidate | {key: _agreed(found[key], key) for key in keys})
    if not results:
        raise _no_result(reply, f"object with {', '.join(keys)}")
    _agreed([[result[key] for key in keys if key != "reason"] for result in results], "result")
    return results[0]


def _as_number(value: object) -> float:
    """Accept a finite number, or text that is exactly one."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
        return float(value)
    raise MeasurementError("unreadable", "The judge's score is not one number.")


def as_boolean(value: object) -> bool:
    """Accept true or false, also as text in any letter case."""
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and (word := value.strip().lower()) in ("true", "false"):
        return word == "true"
    raise MeasurementError("unreadable", "The judge's verdict is neither true nor false.")


def without_thinking(text: str) -> str:
    """Drop a leading block of thinking. One that never closes leaves nothing."""
    text = text.strip(_BLANK)
    if opening := _THINKING_OPENS.match(text):
        return text.partition(f"</{opening[1]}>")[2].strip(_BLANK)
    return text


@dataclass(slots=True)
class _Parts:
    objects: list[dict[str, Any]] = field(default_factory=list)
    prose: str = ""
    """The text around the objects."""


def _take_apart(text: str) -> _Parts:
    if (only := whole_object(text)) is not None:
        return _Parts([only])
    text = without_thinking(text)
    objects: list[dict[str, Any]] = []
    prose: list[str] = []
    position, broken = 0, False
    while landmark := _LANDMARK.search(text, position):
        prose.append(text[position : landmark.start()])
        position = landmark.end()
        if landmark["thought"]:  # Some chat templates supply the opening tag themselves.
            objects, prose, broken = [], [], False
            continue
        try:
            found, position = object_at(text, landmark.start())
            objects.append(found)
        except BrokenJsonError as error:
            position = max(position, error.position)  # Never back, so that time stays linear.
            prose.append(text[landmark.start() : position])
            broken = broken or bool(landmark["quoted"])
    if broken:  # Whatever else is readable may be a quotation inside the broken object.
        raise MeasurementError("unreadable", "The judge's reply holds broken or ambiguous JSON.")
    return _Parts(objects, "\n".join([*prose, text[position:]]).strip())


def _read_result(text: str, key: str, convert: Callable[[object], T]) -> tuple[T, str]:
    reply = _take_apart(text)
    values: list[T] = []
    reasons = []
    for candidate in reply.objects:
        if found := _values_of(candidate, key):
            values += map(convert, found)
            reasons += _values_of(candidate, "reason") or _values_of(candidate, "reasoning")
    if reply.prose:
        for label, value in _LABELLED_LINE.findall(reply.prose):
            if label.lower() == key and (value := value.rstrip(" \t\r*_.")):
                values.append(convert(value))
        reasons.append(_REASON_LABEL.sub("", _LABELLED_LINE.sub("", reply.prose)))
    if not values:
        raise _no_result(reply, key)
    return _agreed(values, key), as_text(reasons[0]).strip() if reasons else ""


def _values_of(candidate: dict[str, Any], key: str) -> list[Any]:
    folded = key.lower()
    return [value for name, value in candidate.items() if name.lower() == folded]


def _agreed(values: list[T], what: str) -> T:
    if len(values) > 1 and len(set(map(repr, values))) > 1:
        raise MeasurementError("unreadable", f"The judge's reply gives more than one {what}.")
    return values[0]


def _no_result(reply: _Parts, wanted: str) -> MeasurementError:
    if not reply.objects and not reply.prose:
        return MeasurementError("empty", "The judge's reply is empty.")
    if _DECLINES.match(reply.prose):
        return MeasurementError("refused", "The judge declined to answer.")
    return MeasurementError("unreadable", f"The judge's reply holds no {wanted}.")
