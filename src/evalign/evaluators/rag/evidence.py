"""What the retrieved passages show, however many and however long they are."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from evalign.core.errors import MeasurementError
from evalign.evaluators.definition import Ask, Inputs
from evalign.evaluators.rag import sheets
from evalign.evaluators.rag.claims import Reference, question_and
from evalign.evaluators.rag.sheets import Answers, Piece, Sheet, Support
from evalign.evaluators.rag.together import together

MAX_CALL_CHARACTERS = 60_000
MIN_CALL_CHARACTERS = 1_000

NOTHING_RETRIEVED = "No passage was retrieved."

_TOO_LONG = "too_long"


@dataclass(frozen=True, slots=True)
class Verdict:
    claim: str
    supported: bool
    """By the passages together."""
    passages: list[int]
    """The ranks, from 1, of the passages that support it alone."""
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Findings:
    verdicts: list[Verdict]
    useful: list[bool]
    """For each passage, in rank order."""
    found: dict[str, bool]
    """For each entity."""


async def check_output_claims(claims: list[str], inputs: Inputs, ask: Ask) -> list[Verdict]:
    """The reference is never in view here: it would pass for evidence."""
    sheet = Sheet(system=sheets.SUPPORT_PROMPT, claims=claims)
    return (await _examine(sheet, inputs["contexts"], ask)).verdicts


async def check_retrieval(reference: Reference, inputs: Inputs, ask: Ask) -> Findings:
    """Always asks the whole sheet, so that no score depends on which other metrics were chosen."""
    sheet = Sheet(
        system=sheets.RETRIEVAL_PROMPT,
        claims=reference.claims,
        entities=reference.entities,
        goal=question_and(inputs, "answer", "ground_truth"),
    )
    return await _examine(sheet, inputs["contexts"], ask)


async def check_usefulness_for_output(inputs: Inputs, ask: Ask) -> list[bool]:
    sheet = Sheet(system=sheets.USEFULNESS_PROMPT, goal=question_and(inputs, "answer", "output"))
    return (await _examine(sheet, inputs["contexts"], ask)).useful


async def _examine(sheet: Sheet, passages: Sequence[str], ask: Ask) -> Findings:
    """Show the judge less at a time for as long as it finds the prompt too long."""
    limit = MAX_CALL_CHARACTERS
    while True:
        try:
            return await _examine_in_groups(sheet, passages, limit, ask)
        except MeasurementError as error:
            limit = min(limit, sum(map(len, passages))) // 2
            if error.kind != _TOO_LONG or limit < MIN_CALL_CHARACTERS:
                raise


async def _examine_in_groups(
    sheet: Sheet, passages: Sequence[str], limit: int, ask: Ask
) -> Findings:
    pieces = [
        Piece(rank, window)
        for rank, passage in enumerate(passages, 1)
        for window in _windows(passage, limit)
    ]
    groups = _grouped(pieces, limit)
    answers = await _answers(sheet, groups, ask)
    supports: dict[str, list[Support]] = {claim: [] for claim in sheet.claims}
    for answer in answers:
        for claim, support in answer.supports:
            supports[claim].append(support)
    if len(groups) > 1:
        await together(_reunite(claim, found, limit, ask) for claim, found in supports.items())
    useful = {rank for answer in answers for rank in answer.useful_ranks}
    found = {entity for answer in answers for entity in answer.found_entities}
    return Findings(
        [_verdict(claim, given) for claim, given in supports.items()],
        [rank in useful for rank in range(1, len(passages) + 1)],
        {entity: entity in found for entity in sheet.entities},
    )


async def _answers(sheet: Sheet, groups: list[list[Piece]], ask: Ask) -> list[Answers]:
    return await together(
        ask(question)
        for group in groups
        for question in sheets.questions(sheet, group, whole=len(groups) == 1)
    )


async def _reunite(claim: str, supports: list[Support], limit: int, ask: Ask) -> None:
    """A claim may need passages that went into different calls: show their parts side by side."""
    if any(each.supported for each in supports) or sum(bool(s.partly) for s in supports) < 2:
        return
    pieces = [piece for support in supports for piece in support.partly]
    sheet = Sheet(system=sheets.SUPPORT_PROMPT, claims=[claim])
    one_passage = len({piece.rank for piece in pieces}) == 1
    for answer in await _answers(sheet, _grouped(pieces, limit), ask):
        for _, support in answer.supports:
            alone = pieces if support.supported and one_passage else support.alone
            supports.insert(0, Support(support.supported, support.reason, alone, []))


def _verdict(claim: str, supports: list[Support]) -> Verdict:
    if not supports:
        return Verdict(claim, False, [], NOTHING_RETRIEVED)
    deciding = next((support for support in supports if support.supported), supports[0])
    ranks = sorted({piece.rank for support in supports for piece in support.alone})
    return Verdict(claim, deciding.supported, ranks, deciding.reason)


def _windows(passage: str, limit: int) -> Iterator[str]:
    """Windows overlap, so that no sentence is seen only in halves."""
    overlap = min(limit // 4, 1_000)
    for start in range(0, max(len(passage) - overlap, 1), limit - overlap):
        yield passage[start : start + limit]


def _grouped(pieces: Sequence[Piece], limit: int) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    room = 0
    for piece in pieces:
        if len(piece.text) > room:
            groups.append([])
            room = limit
        groups[-1].append(piece)
        room -= len(piece.text)
    return groups
