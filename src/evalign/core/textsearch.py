"""Finding a text however it is written: in any letter case, spacing or kind of escape."""

import html
import re
import unicodedata
from collections.abc import Container
from urllib.parse import unquote

from evalign.core.errors import InputError

REPLACEMENT = "FORGOTTEN"

_SHORTEST = 3
_MOST_LAYERS = 6
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "0": "\0", "_": "\xa0"}
_ESCAPE = re.compile(
    r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|\r?\n[ \t]*|(.))", re.DOTALL
)
_HASH = re.compile(r"[0-9a-fA-F]{16,}")
_DOUBLED_QUOTE = re.compile(r"""(["'])\1""")


class TextSearch:
    """Looks for one text in others, also behind the escapes of JSON, YAML, CSV, HTML and URLs.

    With `whole`, the text must not be part of a longer word: `cust-7` is then not in `cust-70`.
    """

    def __init__(self, text: str, *, whole: bool = False) -> None:
        words = _folded(text).split()
        if len("".join(words)) < (1 if whole else _SHORTEST):
            raise InputError(
                f"The text to forget needs at least {_SHORTEST} characters. "
                "A shorter one would be found almost everywhere."
            )
        self._text = " ".join(words)
        self._longest_word = max(words, key=len)
        # The query of a URL has a plus for each space.
        pattern = r"[\s+]+".join(map(re.escape, words))
        self._pattern = re.compile(rf"(?<![\w-]){pattern}(?![\w-])" if whole else pattern)
        self._as_typed = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
        self._decoders = [_unescaped, html.unescape, unquote]
        if "'" in text or '"' in text:
            self._decoders.append(lambda quoted: _DOUBLED_QUOTE.sub(r"\1", quoted))

    def is_in(self, value: object, besides: Container[str] = ()) -> bool:
        """Tell whether a text, or any key or value inside a list or mapping, holds the text.

        Keys and values that are in `besides` are not searched.
        """
        if isinstance(value, str):
            return value not in besides and self._is_in_text(value)
        if isinstance(value, dict):
            return any(self.is_in(item, besides) for item in value.items())
        if isinstance(value, list | tuple):
            return any(self.is_in(item, besides) for item in value)
        # Durations and scores have many digits, which would match a short number by chance.
        if isinstance(value, float):
            return str(value).removesuffix(".0") == self._text
        return type(value) is int and self._is_in_text(str(value))

    def is_in_id(self, identifier: str) -> bool:
        """Like `is_in`, but a hash must match whole, since it holds short texts by chance."""
        if _HASH.fullmatch(identifier):
            return identifier.lower() == self._text
        return self._is_in_text(identifier)

    def removed_from(self, value: object) -> object:
        """Return a value with REPLACEMENT for the text. An encoded text is replaced whole."""
        if isinstance(value, dict):
            return {key: self.removed_from(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.removed_from, value))
        if not isinstance(value, str):
            return value
        cleaned = self._as_typed.sub(REPLACEMENT, value)
        return REPLACEMENT if self._is_in_text(cleaned) else cleaned

    def _is_in_text(self, text: str) -> bool:
        if self._is_written_in(text):
            return True
        for _ in range(_MOST_LAYERS):  # such as JSON inside a JSON string
            before = text
            for decode in self._decoders:
                if (decoded := decode(text)) != text and self._is_written_in(text := decoded):
                    return True
            if text == before:
                break
        return False

    def _is_written_in(self, text: str) -> bool:
        folded = _folded(text)
        return self._longest_word in folded and self._pattern.search(folded) is not None


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Turkish has a dotted capital and a dotless small i, which `casefold` does not pair with i.
    plain = text.casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return unicodedata.normalize("NFC", plain)


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    halves = _ESCAPE.sub(_escaped_character, text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _escaped_character(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(int(digits, 16))
    return _LETTERS.get(match[4], match[4] or "")
