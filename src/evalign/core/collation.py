"""Alphabetical order, the same on every machine and database.

As in a dictionary, letters decide first, then accents, then case. Spaces and punctuation come
before digits, and digits before letters. The rules of single languages are not applied: Swedish
"å" stands with "a".
"""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

_GROWTH = 16
_LAST = "\U0010ffff"
# The letters that Unicode does not take apart as a dictionary would.
_SPELLED = {
    **dict(zip("øłđðħŧıŋ", "olddhtin", strict=True)),
    **dict.fromkeys("‘’‚", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐–—", "-"),
    "æ": "ae",
    "œ": "oe",
    "й": "й",
    "ґ": f"г{_LAST}",
    "є": f"е{_LAST}",
    "і": f"и{_LAST}",
    "ї": f"и{_LAST}{_LAST}",
}
_KATAKANA = range(0x30A1, 0x30F7)
_KATAKANA_TO_HIRAGANA = -0x60

_SIGNS = [sign for sign in map(chr, range(128)) if not sign.isalnum()]
_OTHER_SIGN = "\x80"
_RANKED = [*_SIGNS, _OTHER_SIGN, *"0123456789"]
# Signs and digits are given the codes below "a", so that keys can be compared as bytes.
_RANKS = {character: chr(rank) for rank, character in enumerate(_RANKED)}


def sort_key(text: str) -> tuple[bytes, str, str, str]:
    apart = unicodedata.normalize("NFD", text)
    return _letters(text), apart.casefold(), apart.swapcase(), text


def alphabetical_order(
    starts: Mapping[int, str],
    width: int,
    read: Callable[[Sequence[int], int], Mapping[int, str]],
) -> list[int]:
    """Order rows by their whole text, reading only as much of it as is needed to tell them apart.

    `starts` has at least the first `width` characters of each row's text. `read(rows, width)`
    gives that for some rows and a greater width.
    """
    rows, texts = list(starts), list(starts.values())
    keys = list(map(_letters, texts))
    is_cut = np.fromiter(map(len, texts), int) >= width
    order = list(range(len(rows)))
    while True:
        order.sort(key=keys.__getitem__)
        ranked, places = [keys[at] for at in order], np.array(order, int)
        # A cut text is in its place once its key neither starts a neighbour's nor starts with it.
        close = np.flatnonzero(np.fromiter(map(bytes.startswith, ranked[1:], ranked), bool))
        is_close = np.zeros(len(rows), bool)
        is_close[places[close]] = is_close[places[close + 1]] = True
        if not (unsettled := np.flatnonzero(is_close & is_cut).tolist()):
            break
        width *= _GROWTH
        longer = read([rows[at] for at in unsettled], width)
        for at in unsettled:
            texts[at] = longer[rows[at]]
            keys[at] = _letters(texts[at])
        is_cut[unsettled] = [len(texts[at]) >= width for at in unsettled]
    # Texts of the same letters differ in their accents or case, if at all.
    if any(
        ranked[n] == ranked[n + 1] and texts[order[n]] != texts[order[n + 1]]
        for n in close.tolist()
    ):
        full_key = cache(sort_key)
        order.sort(key=lambda at: full_key(texts[at]))
    return [rows[at] for at in order]


def _letters(text: str) -> bytes:
    """The key of a text's start is the start of its key, since each character is replaced alone."""
    if text.isascii():
        return text.encode().translate(_ASCII_KEYS)
    return text.translate(_KEYS).encode(errors="surrogatepass")


def _key_of(character: str) -> str:
    folded = character.casefold()
    if folded not in _SPELLED:
        folded = unicodedata.normalize("NFKD", folded).casefold()
    return "".join(_rank(part) for each in folded for part in _SPELLED.get(each, each))


def _rank(character: str) -> str:
    kind = unicodedata.category(character)
    if character in _RANKS and character.isascii():
        return _RANKS[character]
    if kind == "Nd":
        return _RANKS[str(unicodedata.digit(character))]
    if kind == "Cf" or unicodedata.combining(character):
        return ""
    if kind[0] in "PSZ":
        return _RANKS[_OTHER_SIGN] + character
    if ord(character) in _KATAKANA:
        return chr(ord(character) + _KATAKANA_TO_HIRAGANA)
    return character


class _Keys(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = key = _key_of(chr(code))
        return key


_KEYS = _Keys()
_ASCII_KEYS = "".join(_KEYS[code] for code in range(128)).encode().ljust(256)
