"""Noticing that a custom prompt asks for another scale than the one its evaluator declares."""

import re

from evalign.evaluators.scales import Scale

_NUMBER = r"(\d+(?:\.\d+)?)"
_ANCHOR = r"(?: ?\([^()\n]{0,60}\))?"
_UNIT = r"(?![\d.]*\d)(?! ?(?:word|sentence|line|paragraph|bullet|item|reason|example|error)s?\b)"
_RANGE = re.compile(
    rf"(?<![\d.]){_NUMBER}{_ANCHOR} ?(?:-|–|—|\.\.|to|and|through|à|bis|a) ?{_NUMBER}{_UNIT}"
)
_BAND = re.compile(r" ?(?:[:=]|(?:if|for|when|means|is)\b)")
_MAXIMUM = re.compile(rf"out of {_NUMBER}{_UNIT}|\b(\d+)[- ]point\b")
_RATING = re.compile(r"scale|scor|\brat(?:e|ing)|grade|stars|\bnote|number|échelle|skala|escala")
_YES_OR_NO = re.compile(
    r"\b(?:answer|reply|respond|return|say|output)\b[^.\n]{0,25}?"
    r"\b(yes\W{0,2}(?:or|/)\W{0,2}no|true\W{0,2}(?:or|/)\W{0,2}false)\b"
)


def other_scale(prompt: str, scale: Scale) -> str | None:
    """Return the words of `prompt` that name a different scale, if there are any."""
    for sentence in re.split(r"(?<=[.!?])\s+|\n", prompt.lower()):
        if scale.kind == "score" and (choice := _YES_OR_NO.search(sentence)):
            return choice[1]
        if _RATING.search(sentence) and (words := _other_numbers(sentence, scale)):
            return words
    return None


def _other_numbers(sentence: str, scale: Scale) -> str | None:
    for found in _RANGE.finditer(sentence):
        low, high = float(found[1]), float(found[2])
        is_band = low >= scale.low and high <= scale.high and _BAND.match(sentence, found.end())
        if low <= 1 and low < high and not is_band and (low, high) != (scale.low, scale.high):
            return found[0]
    for found in _MAXIMUM.finditer(sentence):
        if float(found[1] or found[2]) != scale.high:
            return found[0]
    return None
