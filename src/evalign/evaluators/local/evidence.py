"""Finds the parts of a source, however long, that bear on a claim."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from evalign.evaluators.local.sentences import split_sentences, words

FUNCTION_WORDS = frozenset(
    words(
        "a an the and or but if so as of to in on at by for from with into about than that this "
        "these those there here it its they them their he him his she her we us our you your i me "
        "my is are was were be been being am has have had do does did will would can could may "
        "might should which who what when where how while also such s t"
    )
)
# A word that the evidence already has still counts for a little: it marks the same subject.
_REPEAT_WEIGHT = 0.3
_NEAREST_SENTENCES = 3
_NEAREST_CHARS = 1500


def stems(text: str) -> list[str]:
    """The words that carry meaning, cut so that most inflections of a word are equal."""
    return [_stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def _stem(word: str) -> str:
    return word if word[0].isdigit() else word.removesuffix("s")[:5]


class Source:
    """The passages that an output should keep to, indexed by sentence."""

    def __init__(self, passages: Sequence[str]) -> None:
        self.sentences: list[str] = []
        self.passage_of: list[int] = []
        self.word_pairs: set[tuple[str, str]] = set()
        self.places: dict[str, list[int]] = defaultdict(list)
        seen = set()
        for number, passage in enumerate(passages):
            for sentence in split_sentences(passage):
                if sentence in seen:
                    continue
                seen.add(sentence)
                for stem in set(stems(sentence)):
                    self.places[stem].append(len(self.sentences))
                self.word_pairs.update(pairwise(words(sentence)))
                self.sentences.append(sentence)
                self.passage_of.append(number)

    def nearest(self, claim: str) -> list[int]:
        """The few sentences to check a claim against, best first."""
        return self.select(claim, _NEAREST_CHARS)[:_NEAREST_SENTENCES]

    def select(self, claim: str, max_chars: int) -> list[int]:
        """The sentences that together cover most of the claim's rare words, best first."""
        weights = {
            stem: math.log(1 + len(self.sentences) / len(self.places[stem]))
            for stem in stems(claim)
            if stem in self.places
        }
        gains: dict[int, float] = defaultdict(float)
        for stem, weight in weights.items():
            for place in self.places[stem]:
                gains[place] += weight
        chosen: list[int] = []
        room = max_chars
        while fitting := [p for p in gains if len(self.sentences[p]) <= room]:
            best = max(fitting, key=lambda place: (round(gains[place], 6), -place))
            chosen.append(best)
            room -= len(self.sentences[best])
            del gains[best]
            for stem in dict.fromkeys(stems(self.sentences[best])):
                if weight := weights.pop(stem, 0):
                    for place in self.places[stem]:
                        if place in gains:
                            gains[place] -= weight * (1 - _REPEAT_WEIGHT)
        # Spare room goes to the nearest sentences, which say who "she" or "it" is.
        centre = chosen[0] if chosen else 0
        for place in sorted(range(len(self.sentences)), key=lambda place: abs(place - centre)):
            if len(self.sentences[place]) <= room and place not in chosen:
                chosen.append(place)
                room -= len(self.sentences[place])
        return chosen

    def text(self, places: Sequence[int]) -> str:
        return " ".join(self.sentences[place] for place in sorted(places))
