"""Finding what identifies a row in each of several tables."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalign.core.errors import InputError
from evalign.runs.cell_values import read_keys
from evalign.tables.columns import fold
from evalign.tables.reading import Table

Key = str | None

ID_COLUMNS = (
    *("id", "case_id", "case", "datapoint", "key", "uid", "uuid"),
    *("row_id", "example_id", "sample_id", "test_id", "question_id", "query_id", "task_id"),
)
INPUT_COLUMNS = ("input", "question", "user_input", "query")


def shared_columns(tables: Sequence[Table], names: Iterable[str]) -> list[str]:
    """Return those of `names` that every table has, in any case or spacing."""
    folded = [{fold(column) for column in table.columns} for table in tables]
    return [name for name in names if all(fold(name) in columns for columns in folded)]


def joined_keys(columns: Sequence[Sequence[Any]]) -> list[Key]:
    """Make one key of each row's cells. A row with all of them empty has none."""
    if len(columns) == 1:
        return read_keys(columns[0])
    return [
        " / ".join((part or "").replace(" / ", " // ") for part in parts) if any(parts) else None
        for parts in zip(*map(read_keys, columns), strict=True)
    ]


def identifies(keys: Sequence[Sequence[Key]]) -> bool:
    """Tell whether a column names each row once, and names some of the same rows in each table."""
    distinct = [set(column) - {None} for column in keys]
    return all(
        len(once) + column.count(None) == len(column) and not once.isdisjoint(distinct[0])
        for once, column in zip(distinct, keys, strict=True)
    )


def pair_by_content(
    tables: Sequence[Table], measured: Iterable[str]
) -> tuple[str, list[list[Key]]] | None:
    """Pair rows by a unique input, or by position where a column proves the order to be the same.

    Return how, in words, and each table's keys. Only hashes of the cells are kept.
    """
    skipped = {fold(name) for name in measured}
    names = [
        name for name in shared_columns(tables, tables[0].columns) if fold(name) not in skipped
    ]
    hashed = [_hashes(table, names) for table in tables]
    inputs = [name for name in names if fold(name) in map(fold, INPUT_COLUMNS)]
    for name in [*inputs, *(name for name in names if name not in inputs)]:
        first, *others = (columns[name] for columns in hashed)
        distinct = len(set(first))
        # Any two tables count their rows alike, so a row counter proves nothing.
        counts = any(first == _hash(range(start, start + len(first))) for start in (0, 1))
        telling = distinct > 1 if name in inputs else distinct == len(first) and not counts
        if telling and all(other == first for other in others):
            numbers: list[Key] = [f"row {number}" for number in range(1, len(first) + 1)]
            return f"position ('{name}' is the same in each row)", [numbers] * len(tables)
        if name in inputs and all(len(set(c[name])) == len(c[name]) for c in hashed):
            keys = [_column_keys(table, name) for table in tables]
            if identifies(keys):
                return f"'{name}'", keys
    return None


def moved_inputs(keys: Sequence[Sequence[Key]], inputs: Sequence[Sequence[int]]) -> int:
    """Count the first table's inputs that another table holds only under other keys.

    That is the trace of ids that are mere row numbers, given after a shuffle or a deletion.
    """
    moved = 0
    for own_keys, own_inputs in zip(keys[1:], inputs[1:], strict=True):
        if own_keys == keys[0] and own_inputs == inputs[0]:
            continue
        base = set(zip(keys[0], inputs[0], strict=True))
        known_keys, known_inputs = set(own_keys), set(own_inputs)
        apart = base - set(zip(own_keys, own_inputs, strict=True))
        moved = max(moved, sum(key in known_keys and text in known_inputs for key, text in apart))
    return moved


def no_key_error(tables: Sequence[Table]) -> InputError:
    shared = ", ".join(shared_columns(tables, tables[0].columns))
    return InputError(
        "Cannot tell which rows belong together: the tables share no id column, and nothing "
        f"shows that their rows are in the same order. Name a column with --key. Shared: {shared}."
    )


def _place(table: Table, name: str) -> int:
    return [fold(column) for column in table.columns].index(fold(name))


def _column_keys(table: Table, name: str) -> list[Key]:
    at = _place(table, name)
    return read_keys([row[at] for row in table.rows()])


def _hash(cells: Iterable[Any]) -> list[int]:
    return list(map(hash, read_keys(list(cells))))


def _hashes(table: Table, names: Sequence[str]) -> dict[str, list[int]]:
    places = [_place(table, name) for name in names]
    rows = [_hash(row[at] for at in places) for row in table.rows()]
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}
