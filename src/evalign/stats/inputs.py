"""Checks on the values that callers hand in."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from math import isinf
from typing import Any, TypeVar

from evalign.core.errors import InputError

T = TypeVar("T")

Values = Iterable[float | None]
Groups = Iterable[Hashable]


def is_missing(value: Any) -> bool:
    """Tell None, NaN and the NA of pandas, whose truth cannot be asked, from a value."""
    try:
        return value is None or bool(value != value)
    except TypeError:
        return True


def numbers(values: Values, name: str) -> list[float | None]:
    """Return finite floats, with None for each missing value."""
    return [
        value
        if value is None or (type(value) is float and value - value == 0)
        else _number(value, name, position)
        for position, value in enumerate(values, 1)
    ]


def verdicts(values: Values, name: str) -> list[float | None]:
    """Return 1 for a pass, 0 for a fail and None for neither."""
    read = numbers(values, name)
    if others := set(read) - {None, 0, 1}:
        raise InputError(
            f"{name} holds {others.pop():g}, but only true, false or None can stand there. "
            "Apply a threshold to scores first."
        )
    return read


def group_list(groups: Groups | None, values: Sized) -> list[Hashable] | None:
    """Return each row's group. A row that names none is a group of its own."""
    if groups is None:
        return None
    listed = [object() if is_missing(group) else group for group in groups]
    check_lengths(values=values, groups=listed)
    return listed


def scored_rows(
    values: Sequence[T | None], groups: Groups | None
) -> tuple[list[T], list[Hashable] | None]:
    """Return the values that are there, and their groups."""
    names = group_list(groups, values)
    if names is not None:
        names = [name for name, value in zip(names, values, strict=True) if value is not None]
    return [value for value in values if value is not None], names


def check_lengths(**columns: Sized) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise InputError(
            f"The lengths differ: {lengths}. Give one entry per row, with None where there is none."
        )


def _number(value: Any, name: str, position: int) -> float | None:
    if is_missing(value):
        return None
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name}, entry {position:,}: {value!r:.60} is not a number.") from None
    if isinf(number):
        raise InputError(
            f"{name}, entry {position:,}: an infinite value has no mean. Use passes and fails "
            "instead, so that this case counts as a fail."
        )
    return number
