"""Text with {{variables}}. It is parsed once, so what fills it is never a template itself."""

import re
from collections.abc import Mapping

# A quote after the braces is the start of a JSON example, not of a name.
_VARIABLE = re.compile(r"""\{\{\s*([^{}\s"'][^{}\n]*)\}\}""")


class Template:
    def __init__(self, text: str) -> None:
        parts = _VARIABLE.split(text)
        self.literals: list[str] = parts[::2]
        self.slots: list[str] = [name.strip() for name in parts[1::2]]

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.slots))

    def renamed(self, old: str, new: str) -> str:
        """Return the text with another name for one variable."""
        return self.fill({slot: f"{{{{{new if slot == old else slot}}}}}" for slot in self.slots})

    def fill(self, texts: Mapping[str, str]) -> str:
        pieces = [self.literals[0]]
        for slot, literal in zip(self.slots, self.literals[1:], strict=True):
            pieces += (texts[slot], literal)
        return "".join(pieces)
