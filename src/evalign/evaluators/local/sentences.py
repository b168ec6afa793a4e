"""Splitting text into sentences, picking out claims, and finding evidence for them in a source."""

import math
import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

MAX_SENTENCE_CHARS = 450

# Text from a PDF or an e-mail breaks its lines in mid-sentence.
_WRAPPED_LINE = re.compile(r"(?<=[\w,])[ \t]?\n(?=[a-z]+\b(?![.):]))")
_LIST_MARKER = re.compile(r"^(?:[-*+•>#]+|\(?\d{1,2}[.)]|step \d+[.:])\s+", re.IGNORECASE)
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


def plain(text: str) -> str:
    """Remove differences that a reader does not see, so that they cannot move a score."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return "\n".join(text.splitlines()).replace("’", "'")


def split_sentences(text: str) -> list[str]:
    """Every sentence and list item. One that is very long comes in pieces."""
    from sentencex import segment

    found = []
    for line in _WRAPPED_LINE.sub(" ", plain(text)).splitlines():
        item = _LIST_MARKER.sub("", " ".join(line.replace("**", "").split()))
        for sentence in segment("en", item):
            if _WORD.search(sentence):
                found += _pieces(sentence.strip())
    return found


def words(text: str) -> list[str]:
    """Words in lower case, and numbers without their thousands separators."""
    return [word.replace(",", "") for word in _WORD.findall(text.casefold())]


def _pieces(sentence: str) -> list[str]:
    if len(sentence) <= MAX_SENTENCE_CHARS:
        return [sentence]
    # Even pieces, since a last piece of two words would say nothing.
    count = len(sentence) // (MAX_SENTENCE_CHARS - 50) + 1
    return textwrap.wrap(sentence, len(sentence) // count + 25)


_SOURCE = (
    r"(?:(?:the|these|this) )?(?:(?:given|provided|above|retrieved|first|second|third) )?"
    r"(?:passage|context|document|source|text|article|excerpt|information)s?"
    r"(?: #?\d\d?(?:(?:,| and|, and| &) (?:passage )?\d\d?)*\b)?(?: provided| given| above)?"
)
# No source says "according to passage 2" of itself, so such words would count as invented.
_ATTRIBUTION = re.compile(
    rf" ?[(\[](?:see |from |ref: )?{_SOURCE}(?:[,;] (?:{_SOURCE}|step \d+))*[)\]]"
    r"| ?[(\[]sources?: [^()\[\]]*[)\]]|^(?:source|reference)s?: .*"
    r"| ?\[\^?\d\d?(?:, ?\d\d?)*\]"
    rf"|\b(?:based on|according to|as (?:per|\w+ed in)) {_SOURCE}(?: (?:provided )?in {_SOURCE})?"
    r"(?:, ?| ?(?=[.:]))"
    rf"|(?:^|(?<=, )){_SOURCE} (?:also |further )?"
    r"(?:state|mention|say|explain|suggest|note|indicate)s?(?: that)? "
    rf"|^in {_SOURCE}, ",
    re.IGNORECASE,
)
_DECLINES = re.compile(
    rf"\b{_SOURCE} (?:do|does|did)(?: not|n't) (?:\w+ly )?"
    r"(?:provide|mention|contain|say|specify|state|give|include|offer|address)"
    rf"|\b(?:none|neither) of {_SOURCE} "
    rf"|\bnot (?:\w+ly )?(?:mentioned|provided|specified|stated) in {_SOURCE}"
    r"|\b(?:unable to|cannot|can't|not possible to) (?:answer|determine)\b"
    r"|\bI(?: am|'m)? (?:do not|don't|cannot|can't|could not|couldn't|unable to|not) "
    r"(?:know|have|find|provide|help|sure)\b"
    r"|\bthere is no (?:\w+ )?(?:information|mention)\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|okay|hello|hi|good luck|great question|thanks|thank you"
    r"|(?:I'm |I am )?sorry|I apologi[sz]e|(?:I'm |I'd be )?(?:happy|glad|here) to help"
    r"|I can help(?: you)? with that|you're welcome|have a (?:great|nice|good) day)"
    r"(?:[,!.]+ ?|$)"
    r"|(?:(?:I )?hope (?:this|that) helps|(?:please )?let (?:me|us) know"
    r"|(?:please )?(?:feel free|(?:don't|do not) hesitate) to (?:contact us|reach out|ask)"
    r"|if you (?:have|need) (?:any )?(?:other|more|further) (?:questions|help|assistance)"
    r"|(?:thanks|thank you) for)[^,;]*[,;]? ?",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"\b(?:here(?:'s| is| are)|follow(?:s|ing)?)\b.*:$", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r",? but |; ")
_HEADING_WORDS = 4


def find_claims(answer: str) -> list[str]:
    """Return the sentences, but no citation, question, heading, courtesy or "I don't know"."""
    sentences = split_sentences(answer)
    claims = []
    for number, sentence in enumerate(sentences, 1):
        claim = _assertion(sentence)
        introduces = claim.endswith(":") and number < len(sentences)
        if introduces and (_LEAD_IN.search(claim) or len(words(claim)) <= _HEADING_WORDS):
            continue
        if words(claim) and not claim.endswith("?"):
            claims.append(claim[0].upper() + claim[1:])
    return list(dict.fromkeys(claims))


def _assertion(sentence: str) -> str:
    while courtesy := _COURTESY.match(sentence):
        sentence = sentence[courtesy.end() :]
    if _DECLINES.search(sentence):
        # "The text does not say, but it opened in 1990" still claims something.
        clauses = _CLAUSE_BREAK.split(sentence)
        sentence = "; ".join(clause for clause in clauses if not _DECLINES.search(clause))
    return _ATTRIBUTION.sub("", sentence).strip()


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
