"""Column names: matching them as people type them, and making them unique."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from evalign.core.errors import InputError, did_you_mean

_SPACING = re.compile(r"[\s_\-\u200b\ufeff]+")
_FAMILIAR = re.compile(
    r"id|(user|agent|model|actual|expected|retrieved|reference|generated)?"
    r"(input|question|query|prompt|output|answer|response|reply|completion|prediction|context"
    r"|reference|groundtruth|expected|source|document|summary|text|label|score)s?"
)


def fold(name: str) -> str:
    """Reduce a name to what is left when case, spaces, hyphens and underscores are ignored."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


def find_column(name: str, columns: Sequence[str]) -> str:
    """Return the column that `name` means. An exact match wins over a folded one."""
    if name in columns:
        return name
    matches = [column for column in columns if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"Column '{name}' could be any of {quoted(matches)}. Spell it exactly.")
    raise InputError(
        f"There is no column '{name}'.{did_you_mean(name, columns)} "
        f"The columns are {quoted(columns)}."
    )


def unique_names(headers: Sequence[str]) -> list[str]:
    """Trim names and name the blank and repeated ones, never taking another column's name."""
    trimmed = [header.strip() for header in headers]
    reserved = set(trimmed)
    names: dict[str, None] = {}
    for position, header in enumerate(trimmed, 1):
        name = stem = header or f"column_{position}"
        copy = 1
        while name in names or (name != header and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)


def count_familiar(names: Iterable[str]) -> int:
    """Count the usual column names of evaluation data, which tell a header from a title."""
    return sum(1 for name in names if len(name) < 40 and _FAMILIAR.fullmatch(fold(name)))


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
