"""Finding a secret in what a server sends back, however the server spelled it."""

import re
from functools import lru_cache


def hide(text: str, secret: str, mask: str) -> str:
    return _spellings(secret).sub(lambda _: mask, text)


@lru_cache(maxsize=64)
def _spellings(secret: str) -> re.Pattern[str]:
    return re.compile("".join(map(_escaped_or_not, secret)))


def _escaped_or_not(character: str) -> str:
    """JSON writers and URL encoders each escape a different set of signs."""
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    return rf"(?:\\{{0,3}}{re.escape(character)}|(?i:{percent}|\\{{1,2}}u{ord(character):04x}))"
