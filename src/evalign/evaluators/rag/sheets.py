"""One call in which a judge reads numbered passages and fills in a sheet of verdicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalign.core.jsontext import as_text
from evalign.evaluators.definition import Question
from evalign.evaluators.fences import FENCE_RULE, fence_all
from evalign.evaluators.rag import forms
from evalign.providers.calls import Prompt
from evalign.providers.replies import as_boolean, closed_schema, read_object

_CLAIMS = """\
Check each claim (c1, c2, ...) against the passages (p1, p2, ...) and nothing else. It is \
supported if the passages, read together, state it or directly imply it. A claim that they \
contradict, or cover only in part, is not supported, even if you know it to be true. Its value is
{"reason": "one short sentence", "supported": true or false, "passages": [the number of every \
passage that would support the whole claim alone]}"""

_USEFULNESS = """\
Decide for each passage (p1, p2, ...) whether it is useful: whether it holds information that \
helps to get from `question` to `answer`. Being on the same subject is not enough, and a passage \
is no less useful because another says the same. First write "notes", a few words on what the \
answer needs and where that is found. Then each passage's value is true or false."""

_ENTITIES = """\
Decide for each entity (e1, e2, ...) whether some passage mentions it by that name or figure, in \
any letter case. Its value is true or false. `answer` is no evidence for a claim or an entity."""

_ENDING = f"""\
{FENCE_RULE}

Answer with one JSON object that has exactly the keys listed at the end of the message."""

_PARTLY = (
    "There are more passages than you see here. So add to each claim's value "
    '"partly": [each sentence of the passages that supports only a part of it, copied exactly].'
)

SUPPORT_PROMPT = f"{_CLAIMS}\n\n{_ENDING}"
USEFULNESS_PROMPT = f"{_USEFULNESS}\n\n{_ENDING}"
RETRIEVAL_PROMPT = f"{_CLAIMS}\n\n{_USEFULNESS}\n\n{_ENTITIES}\n\n{_ENDING}"

_EXCERPT_MARGIN = 150
_SUPPORT = {"reason": forms.TEXT, "supported": forms.TRUTH, "passages": forms.NUMBERS}
_VERDICT = closed_schema(_SUPPORT)
_VERDICT_ON_A_PART = closed_schema(_SUPPORT | {"partly": forms.TEXTS})


@dataclass(frozen=True, slots=True)
class Piece:
    """A retrieved passage, or a stretch of one."""

    rank: int
    text: str


@dataclass(frozen=True, slots=True)
class Support:
    supported: bool
    reason: str
    alone: list[Piece]
    partly: list[Piece]


@dataclass(frozen=True, slots=True, kw_only=True)
class Sheet:
    system: str
    claims: Sequence[str] = ()
    entities: Sequence[str] = ()
    goal: Mapping[str, Any] = field(default_factory=dict)
    """The question and answer for which passages are useful or not; empty if that is not asked."""


@dataclass(slots=True)
class Answers:
    supports: list[tuple[str, Support]] = field(default_factory=list)
    """By claim."""
    useful_ranks: list[int] = field(default_factory=list)
    found_entities: list[str] = field(default_factory=list)


def questions(sheet: Sheet, pieces: Sequence[Piece], *, whole: bool) -> Iterator[Question[Answers]]:
    """Ask all of the sheet about `pieces`. `whole` says that there are no further passages."""
    passages = {f"p{number}": piece for number, piece in enumerate(pieces, 1)}
    claims = {f"c{number}": claim for number, claim in enumerate(sheet.claims, 1)}
    entities = {f"e{number}": entity for number, entity in enumerate(sheet.entities, 1)}
    fields = dict.fromkeys(claims, _VERDICT if whole else _VERDICT_ON_A_PART)
    fields |= dict.fromkeys([*(passages if sheet.goal else ()), *entities], forms.TRUTH)

    def question(batch: dict[str, forms.Schema]) -> Question[Answers]:
        def read(reply: str) -> Answers:
            given, answers = read_object(reply, list(batch)), Answers()
            for key in batch:
                if key in claims:
                    answers.supports.append((claims[key], _read_support(given[key], key, pieces)))
                elif as_boolean(given[key]):
                    if key in passages:
                        answers.useful_ranks.append(passages[key].rank)
                    else:
                        answers.found_entities.append(entities[key])
            return answers

        def guess() -> Answers:
            return Answers([(claims[k], Support(True, "", [], [])) for k in batch if k in claims])

        asked = {key: text for key, text in (claims | entities).items() if key in batch}
        quoted = fence_all({key: p.text for key, p in passages.items()} | {**sheet.goal} | asked)
        form = ({"notes": forms.TEXT} if batch.keys() & passages.keys() else {}) | batch
        lines = [quoted, *([] if whole or not claims else [_PARTLY]), f"Keys: {', '.join(form)}"]
        return Question(Prompt(sheet.system, "\n\n".join(lines)), closed_schema(form), read, guess)

    return map(question, forms.batches(fields, reserved=1 if sheet.goal else 0))


def _read_support(value: object, key: str, pieces: Sequence[Piece]) -> Support:
    fields = forms.read_fields(value, key)
    reason = as_text(fields.get("reason"))
    if not as_boolean(fields.get("supported")):
        # What all the passages together do not support, none supports alone.
        quotes = forms.read_texts(fields.get("partly", []), key)
        return Support(False, reason, [], [*filter(None, (_excerpt(q, pieces) for q in quotes))])
    numbers = forms.read_numbers(fields.get("passages"), key, len(pieces))
    alone = [pieces[number - 1] for number in numbers] if len(pieces) > 1 else list(pieces)
    return Support(True, reason, alone, [])


def _excerpt(quote: str, pieces: Sequence[Piece]) -> Piece | None:
    """Return the passage's own words around a quotation. One that is not there is no evidence."""
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())), re.IGNORECASE)
    for piece in pieces:
        if found := pattern.search(piece.text):
            start = max(found.start() - _EXCERPT_MARGIN, 0)
            return Piece(piece.rank, piece.text[start : found.end() + _EXCERPT_MARGIN])
    return None
