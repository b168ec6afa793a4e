"""Keeping text from running as a formula when a spreadsheet opens a CSV file."""

import re

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# Text that already looks guarded is guarded again, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"['\s]*[-=+@\t\r＝＋－＠]")


def guard(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _needs_guard(text[1:]) else text


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
