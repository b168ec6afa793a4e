"""Reading tables into versions that can be compared: columns, keys and direction."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.runs import measures, pairing
from evalign.runs.cell_values import read_keys
from evalign.runs.comparing import Version, compare_versions
from evalign.runs.comparison_results import ComparisonReport
from evalign.runs.measures import locate, read_cells, read_measure
from evalign.runs.pairing import Key
from evalign.tables.reading import Table

Cells = dict[str, list[Any]]


def compare_tables(
    named: Mapping[str, Table],
    *,
    columns: Sequence[str],
    key: Sequence[str],
    lower_is_better: bool | Collection[str] | None,
    group: str | None,
    by: str | None,
    repeats: bool,
) -> ComparisonReport:
    """Compare each table with the first."""
    tables = list(named.values())
    if len(tables) < 2:
        raise InputError("A comparison needs two tables or more: the base first, then the others.")
    base = tables[0]
    low_named = [] if isinstance(lower_is_better, bool | None) else list(lower_is_better)
    chosen = [*(columns or (() if low_named else _scored_columns(tables))), *low_named]
    columns = list(dict.fromkeys(locate(base, column) for column in chosen))
    ids = list(key) or pairing.shared_columns(tables, pairing.ID_COLUMNS)
    inputs = next(iter(pairing.shared_columns(tables, pairing.INPUT_COLUMNS)), None)
    cells = [
        read_cells(table, [*columns, *ids, *((group, by) if table is base else ())], inputs)
        for table in tables
    ]
    paired_by, keys = _keys(tables, cells, ids, columns, given=bool(key), repeats=repeats)
    versions = [
        Version(name, own_keys, {column: read_measure(table, own, column) for column in columns})
        for (name, table), own, own_keys in zip(named.items(), cells, keys, strict=True)
    ]
    low, notes = _directions(versions, lower_is_better, {locate(base, name) for name in low_named})
    report = compare_versions(
        versions,
        paired_by=paired_by,
        lower_is_better=low,
        groups=read_keys(cells[0][locate(base, group)]) if group else None,
        by=(locate(base, by), read_keys(cells[0][locate(base, by)])) if by else None,
        repeats=repeats,
    )
    if inputs and (moved := pairing.moved_inputs(keys, [own[measures.HASHES] for own in cells])):
        doubt = (
            f"Paired by {paired_by}, {counted(moved, 'row')} would meet a row with another "
            f"'{inputs}', though the same one is in both tables. If the rows were renumbered, "
            f"use --key {inputs}"
        )
        if not key:
            raise InputError(f"{doubt}; to pair them as they are, name that column with --key.")
        notes.append(f"{doubt}.")
    report.notes += notes
    report.notes += [f"{name}: {note}" for name, table in named.items() for note in table.notes]
    return report


def _scored_columns(tables: Sequence[Table]) -> list[str]:
    if found := pairing.shared_columns(tables, measures.evaluator_columns(tables[0])):
        return found
    shared = ", ".join(pairing.shared_columns(tables, tables[0].columns)) or "none"
    raise InputError(f"Name what to compare with --column. Columns in every table: {shared}.")


def _keys(
    tables: Sequence[Table],
    cells: Sequence[Cells],
    ids: Sequence[str],
    measured: Sequence[str],
    *,
    given: bool,
    repeats: bool,
) -> tuple[str, list[list[Key]]]:
    def keyed(names: Sequence[str]) -> tuple[str, list[list[Key]]]:
        return " and ".join(f"'{locate(tables[0], name)}'" for name in names), [
            pairing.joined_keys([own[locate(table, name)] for name in names])
            for table, own in zip(tables, cells, strict=True)
        ]

    if given:
        return keyed(ids)
    if repeats:
        if len(ids) != 1:
            raise InputError("With --repeats, name the column that identifies a case with --key.")
        return keyed(ids)
    for name in ids:
        if pairing.identifies((found := keyed([name]))[1]):
            return found
    if ids:  # pairing by it gives the message that names its fault
        return keyed(ids[:1])
    if by_content := pairing.pair_by_content(tables, measured):
        return by_content
    raise pairing.no_key_error(tables)


def _directions(
    versions: Sequence[Version], asked: bool | Collection[str] | None, low_named: set[str]
) -> tuple[set[str], list[str]]:
    """Return the columns that are better low, and notes on directions that the data disputes."""
    columns = list(versions[0].measures)
    low, notes = set(low_named), []
    for column in (column for column in columns if column not in low_named):
        known = measures.lower_is_better([version.measures[column] for version in versions])
        # One flag cannot speak for several columns that are known to point different ways.
        obeyed = isinstance(asked, bool) and (known is None or len(columns) == 1)
        if asked if obeyed else known:
            low.add(column)
        if isinstance(asked, bool) and known not in (None, asked):
            usual = f"'{column}' is better when {'lower' if known else 'higher'}"
            notes.append(
                f"{usual}, but was compared the other way round, as you asked."
                if obeyed
                else f"{usual}, and was compared that way."
            )
    return low, notes
