"""Splits text into sentences and words."""

import re
import textwrap
import unicodedata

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
