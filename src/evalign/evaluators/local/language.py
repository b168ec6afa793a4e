"""Keeps text in other languages away from models that know only English."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from evalign.core.errors import MeasurementError
from evalign.core.text import shorten
from evalign.evaluators.local.classifiers import stop_if_cancelled
from evalign.evaluators.local.sentences import FUNCTION_WORDS

# Log-odds against English. Slang and names fall into one of 139 languages by chance, so a
# language that is seldom met, or unlike English, needs stronger evidence.
_NEIGHBOURS = ("fr", "de", "es", "it", "pt", "nl")
_HANDICAP = 10.0
_MARGIN = 8.0
_WEAK_MARGIN = 4.0
_CLAUSE_WORDS = 4
_TOLERATED_SHARE = 0.2
# Classes that English itself often falls into: Nigerian Pidgin, Latin and "not a language".
_LIKE_ENGLISH = ("en", "pcm", "la", "zxx")

_NAME_PARTICLE = regex.compile(r"(?<=\p{Lu}\p{Ll}+) (?:v[ao]n(?: de[nr]?)?|d[aeiu]|del)(?= \p{Lu})")
_NOT_PROSE = regex.compile(r"`[^`]*`|(?<!\S)\S*?(?:[/\\_@#=]|\w\.\w)\S*")
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}']*")
_OTHER_LETTER = regex.compile(r"[\p{Letter}--\p{Latin}--\p{Common}]", regex.VERSION1)
_DENSE_LETTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_ASIDE = regex.compile(r"(?<=\p{Latin} ?)\([^()]{1,60}\)")
_CLAUSE_BREAK = regex.compile(r"[,;:()\"“”«»—]| - ")


def require_english(sentences: Sequence[str], what: str) -> None:
    """Refuse a text under evaluation if even one clause of it is in another language."""
    for sentence in sentences:
        clauses = [part for part in _CLAUSE_BREAK.split(sentence) if part != sentence]
        long_enough = [
            clause
            for clause in clauses
            if sum(word.islower() for word in clause.split()) >= _CLAUSE_WORDS
        ]
        if any(map(_is_foreign, [sentence, *long_enough])):
            raise _refusal(what, sentence)


def require_mostly_english(sentences: Sequence[str], what: str) -> None:
    """Refuse a source unless its other languages amount to the odd title or quotation."""
    foreign = list(filter(_is_foreign, sentences))
    if sum(map(_length, foreign)) > _TOLERATED_SHARE * sum(map(_length, sentences)):
        raise _refusal(what, foreign[0])


def _refusal(what: str, example: str) -> MeasurementError:
    return MeasurementError(
        "unsupported_language",
        f"The local model knows only English, and the {what} has text in another language: "
        f'"{shorten(example, 60)}". Use a multilingual judge, such as openai/NAME.',
    )


def _is_foreign(text: str) -> bool:
    stop_if_cancelled()
    prose = _NAME_PARTICLE.sub("", _NOT_PROSE.sub(" ", text))
    return _in_another_script(text) or _reads_foreign(_LATIN_WORD.findall(prose))


def _length(text: str) -> int:
    """Measure a text in letters, counting a Chinese character as three."""
    return len(text) + 2 * len(_DENSE_LETTER.findall(text))


def _in_another_script(sentence: str) -> bool:
    """Tell whether a sentence is in another script, ignoring asides as in 'Beijing (北京)'."""
    text = _ASIDE.sub("", sentence)
    other = _length("".join(_OTHER_LETTER.findall(text)))
    return other >= 12 or (other > 2 and 2 * other > sum(map(len, _LATIN_WORD.findall(text))))


def _reads_foreign(words: Sequence[str]) -> bool:
    # A whole clause with no "the", "is" or "you" needs less other evidence.
    bare = len(words) >= _CLAUSE_WORDS and not any(
        len(word) > 1 and word.lower() in FUNCTION_WORDS for word in words
    )
    if _odds_against_english(words) <= (_WEAK_MARGIN if bare else _MARGIN):
        return False
    if all(word.isupper() for word in words):
        return len(words) >= _CLAUSE_WORDS
    # Names belong to no language. A capital at the very start marks one only if another follows.
    starts_with_name = len(words) == 1 or words[1][0].isupper()
    common = [
        _unaccented(word)
        for place, word in enumerate(words)
        if word[0].islower() or (place == 0 and not starts_with_name)
    ]
    return len(common) > 1 and _odds_against_english(common) > _WEAK_MARGIN


def _unaccented(word: str) -> str:
    """Remove accents, or one "crème brûlée" would have a sentence detected as French."""
    return regex.sub(r"\p{Mark}", "", unicodedata.normalize("NFD", word))


def _odds_against_english(words: Sequence[str]) -> float:
    if not words:
        return 0.0
    scores = dict(_identifier().rank(" ".join(words).lower()))
    rival = max(
        score if language in _NEIGHBOURS else score - _HANDICAP
        for language, score in scores.items()
        if language not in _LIKE_ENGLISH
    )
    return float(rival - scores["en"])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
