"""How well a source supports claims: entailment, weighed together with shared wording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from evalign.evaluators.local.classifiers import entailment
from evalign.evaluators.local.evidence import Source, stems
from evalign.evaluators.local.sentences import words


class Signs(NamedTuple):
    entailment: float
    copied_pairs: float
    """The share of the claim's word pairs that the source has too."""
    new_words: float
    """The share of its meaningful words that the source lacks."""
    new_number: float
    constant: float = 1.0


# Fitted by benchmarks/fit_local.py.
WEIGHTS = Signs(0.4, 1.5, -2.0, -1.5, 0.5)

_CONVINCING = 3.0
_WIDE_CHARS = 2000
_MOST_CLAIMS_READ_WIDELY = 2


@dataclass(frozen=True, slots=True)
class Support:
    claim: str
    signs: Signs
    evidence: list[int]
    """The sentences of the source that support it best."""

    @property
    def log_odds(self) -> float:
        return sum(weight * sign for weight, sign in zip(WEIGHTS, self.signs, strict=True))


def check_claims(claims: Sequence[str], source: Source) -> list[Support]:
    return [_check(claim, source, len(claims) <= _MOST_CLAIMS_READ_WIDELY) for claim in claims]


def pooled(log_odds: Sequence[float]) -> float:
    return min(log_odds)


def _check(claim: str, source: Source, widely: bool) -> Support:
    ranked = source.select(claim, 1500)
    views = [ranked[:3], ranked[:1]] + [source.select(claim, _WIDE_CHARS)] * widely
    readings = []
    for view in views:
        readings.append((entailment(source.text(view), claim), view))
        if readings[-1][0] > _CONVINCING:
            break
    best, evidence = max(readings)
    meaningful = stems(claim)
    new = [stem for stem in meaningful if stem not in source.places]
    pairs = list(pairwise(words(claim)))
    signs = Signs(
        entailment=best,
        copied_pairs=sum(pair in source.word_pairs for pair in pairs) / max(len(pairs), 1),
        new_words=len(new) / max(len(meaningful), 1),
        new_number=any(stem[0].isdigit() for stem in new),
    )
    return Support(claim, signs, evidence)
