"""Checking claims and entities against retrieved passages of any number and length."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from evalign.core.errors import MeasurementError
from evalign.evaluators.base import Ask, T
from evalign.evaluators.rag import requests
from evalign.evaluators.rag.requests import Piece, Support, Usefulness, together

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


async def check_claims(claims: Sequence[str], passages: Sequence[str], ask: Ask) -> list[Verdict]:
    """Check claims against the passages alone, so that an answer is never taken as evidence."""

    async def check(pieces: list[Piece], limit: int) -> list[Verdict]:
        groups = _grouped(pieces, limit)
        supports = await _supports(claims, groups, ask)
        if len(groups) > 1:
            await together(_reunite(claim, found, limit, ask) for claim, found in supports.items())
        return [_verdict(claim, found) for claim, found in supports.items()]

    return await _in_pieces(passages, check)


async def find_entities(entities: Sequence[str], passages: Sequence[str], ask: Ask) -> set[str]:
    """Return those that some passage mentions."""

    async def find(pieces: list[Piece], limit: int) -> set[str]:
        answers = await together(
            ask(question)
            for group in _grouped(pieces, limit)
            for question in requests.entity_questions(entities, group)
        )
        return {entity for answer in answers for entity in answer}

    return await _in_pieces(passages, find)


async def check_usefulness(
    goal: Mapping[str, Any], passages: Sequence[str], ask: Ask
) -> list[Usefulness]:
    """Ask about each passage alone, so that neither its rank nor its neighbours sway the judge."""

    async def check(pieces: list[Piece], limit: int) -> list[Usefulness]:
        by_rank: dict[int, Usefulness] = {}
        for found in await together(ask(requests.usefulness_question(goal, p)) for p in pieces):
            if found.useful or found.rank not in by_rank:
                by_rank[found.rank] = found
        return list(by_rank.values())

    return await _in_pieces(passages, check)


async def _in_pieces(
    passages: Sequence[str], work: Callable[[list[Piece], int], Awaitable[T]]
) -> T:
    """Show the judge less at a time for as long as it finds the prompt too long."""
    limit = MAX_CALL_CHARACTERS
    while True:
        pieces = [
            Piece(rank, window)
            for rank, passage in enumerate(passages, 1)
            for window in _windows(passage, limit)
        ]
        try:
            return await work(pieces, limit)
        except MeasurementError as error:
            limit = min(limit, sum(map(len, passages))) // 2
            if error.kind != _TOO_LONG or limit < MIN_CALL_CHARACTERS:
                raise


async def _supports(
    claims: Sequence[str], groups: list[list[Piece]], ask: Ask
) -> dict[str, list[Support]]:
    answers = await together(
        ask(question)
        for group in groups
        for question in requests.support_questions(claims, group, whole=len(groups) == 1)
    )
    return {claim: [answer[claim] for answer in answers if claim in answer] for claim in claims}


async def _reunite(claim: str, supports: list[Support], limit: int, ask: Ask) -> None:
    """Ask again about a claim that several calls partly supported, with those passages together."""
    if any(each.supported for each in supports) or sum(bool(s.partly) for s in supports) < 2:
        return
    pieces = [piece for support in supports for piece in support.partly]
    one_passage = len({piece.rank for piece in pieces}) == 1
    for support in (await _supports([claim], _grouped(pieces, limit), ask))[claim]:
        alone = pieces if support.supported and one_passage else support.alone
        supports.insert(0, Support(support.supported, support.reason, alone, []))


def _verdict(claim: str, supports: list[Support]) -> Verdict:
    if not supports:
        return Verdict(claim, False, [], NOTHING_RETRIEVED)
    deciding = next((support for support in supports if support.supported), supports[0])
    ranks = sorted({piece.rank for support in supports for piece in support.alone})
    return Verdict(claim, deciding.supported, ranks, deciding.reason)


def _windows(passage: str, limit: int) -> Iterator[str]:
    """Split a passage into overlapping windows, so that each sentence is whole in one of them."""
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
