"""How well a source supports claims: entailment, weighed together with shared wording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from evalign.evaluators.local.classifiers import entailment
from evalign.evaluators.local.evidence import Source, stems
from evalign.evaluators.local.sentences import words

_CERTAIN = 6.0  # about the most that the model gives
_CONVINCING = 3.0
_NEAR_COPY = 0.75
_WIDE_CHARS = 2000
_MOST_CLAIMS_READ_WIDELY = 2
_SOFTNESS = 2.0
_FEW_WORDS = 4
# One claim rejected this firmly fails the output, however much else is copied from the source.
_REJECTED = -5.0


@dataclass(frozen=True, slots=True)
class ClaimReading:
    claim: str
    entailment: float
    evidence: list[int]
    """The sentences of the source that bear on it most."""
    copied: float
    """The share of its word pairs that the source has too."""
    new_words: frozenset[str]


class Signs(NamedTuple):
    entailment: float
    copying: float
    invention: float
    constant: float = 1.0


def read_claims(claims: Sequence[str], source: Source) -> list[ClaimReading]:
    # A short output sums up many sentences, and leaves the time to read more of them.
    widely = len(claims) <= _MOST_CLAIMS_READ_WIDELY
    return [read_claim(claim, claim, source, widely=widely) for claim in claims]


def read_claim(claim: str, statement: str, source: Source, *, widely: bool) -> ClaimReading:
    """`statement` is the claim as it is put to the model."""
    meaningful, nearest = stems(claim), source.nearest(claim)
    in_best = set(stems(source.text(nearest[:1])))
    views = [nearest]
    if sum(stem in in_best for stem in meaningful) >= _NEAR_COPY * max(len(meaningful), 1):
        # Sentences around the right one can make the model doubt even a close quotation.
        views.insert(0, nearest[:1])
    odds, evidence = -math.inf, nearest
    if source.text(nearest[:1]).casefold() == statement.casefold():
        odds, evidence, widely = _CERTAIN, nearest[:1], False
    for view in views:
        if odds <= _CONVINCING:
            odds, evidence = max((odds, evidence), (entailment(source.text(view), statement), view))
    if widely:
        wide = source.text(source.select(claim, _WIDE_CHARS))
        odds = (odds + entailment(wide, statement)) / 2
    pairs = list(pairwise(words(claim)))
    copied = sum(pair in source.word_pairs for pair in pairs) / max(len(pairs), 1)
    return ClaimReading(
        claim, odds, evidence, copied, frozenset(meaningful).difference(source.places)
    )


def signs_of(readings: Sequence[ClaimReading]) -> Signs:
    doubt = fmean(math.exp(-reading.entailment / _SOFTNESS) for reading in readings)
    new_words = sum(len(reading.new_words) for reading in readings)
    return Signs(
        # A soft minimum: the weakest claim counts most, and the others still count.
        entailment=-_SOFTNESS * math.log(doubt),
        # Cubed, because errors hide where a nearly whole copy is spliced.
        copying=fmean(reading.copied**3 for reading in readings),
        invention=math.log1p(new_words / _FEW_WORDS),
    )


def log_odds(readings: Sequence[ClaimReading], weights: Signs) -> float:
    """That all these claims are supported."""
    weighed = sum(weight * sign for weight, sign in zip(weights, signs_of(readings), strict=True))
    weakest = min(reading.entailment for reading in readings)
    return min(weighed, weakest - _REJECTED)
