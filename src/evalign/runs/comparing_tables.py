"""Reading tables into versions that can be compared: columns, keys and direction."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from evalign.core.errors import InputError
from evalign.core.text import counted
from evalign.runs import directions, measures, pairing
from evalign.runs.cell_values import read_keys
from evalign.runs.comparing import Version, compare_versions
from evalign.runs.comparison_results import ColumnComparison, ComparisonReport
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
    given = bool(columns or low_named)
    columns = list(dict.fromkeys(locate(base, name) for name in chosen))
    ids = list(key) or pairing.shared_columns(tables, pairing.ID_COLUMNS)
    inputs = next(iter(pairing.shared_columns(tables, pairing.INPUT_COLUMNS)), None)
    cells = [
        read_cells(table, [*columns, *ids, *((group, by) if table is base else ())], inputs)
        for table in tables
    ]
    paired_by, keys = _keys(tables, cells, ids, columns, given=bool(key), repeats=repeats)
    notes = _namesake_notes(base, columns) if given else []
    idle = [] if given else [c for c in columns if any(map(partial(_is_idle, c), tables, cells))]
    if len(idle) < len(columns):
        notes += [f"'{name}' is left out: in a version, it applies to no row." for name in idle]
        columns = [name for name in columns if name not in idle]
    versions = [
        Version(name, own_keys, {column: read_measure(table, own, column) for column in columns})
        for (name, table), own, own_keys in zip(named.items(), cells, keys, strict=True)
    ]
    low, disputes = _directions(versions, lower_is_better, {locate(base, n) for n in low_named})
    notes += disputes
    report = compare_versions(
        versions,
        paired_by=paired_by,
        lower_is_better=[column for column, is_low in low.items() if is_low],
        groups=read_keys(cells[0][locate(base, group)]) if group else None,
        by=(locate(base, by), read_keys(cells[0][locate(base, by)])) if by else None,
        repeats=repeats,
    )
    for entry in report.comparisons:
        if low[entry.column] is None:
            _refuse_a_guess(entry)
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


def _is_idle(column: str, table: Table, cells: Cells) -> bool:
    statuses = cells.get(f"{locate(table, column)}.status", [None])
    return all(status == "not_applicable" for status in statuses)


def _namesake_notes(table: Table, columns: Sequence[str]) -> list[str]:
    ours = measures.evaluator_columns(table)
    return [
        f"'{name}' came with the data. Evalign's own scores are in '{name}_2'."
        for name in columns
        if name not in ours and f"{name}_2" in ours and f"{name}_2" not in columns
    ]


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
) -> tuple[dict[str, bool | None], list[str]]:
    """Return whether each column is better low, and notes on directions that the data disputes.

    None stands for an evaluator of unknown direction; a plain column is taken to be better high.
    """
    columns, notes = list(versions[0].measures), []
    low: dict[str, bool | None] = dict.fromkeys(low_named, True)
    for column in (column for column in columns if column not in low_named):
        own = [version.measures[column] for version in versions]
        known = directions.lower_is_better(own)
        # One flag cannot speak for several columns that are known to point different ways.
        obeyed = isinstance(asked, bool) and (known is None or len(columns) == 1)
        is_plain = known is None and not any(measure.passes for measure in own)
        low[column] = asked is True if obeyed or is_plain else known
        if isinstance(asked, bool) and known not in (None, asked):
            usual = f"'{column}' is better when {'lower' if known else 'higher'}"
            notes.append(
                f"{usual}, but was compared the other way round, as you asked."
                if obeyed
                else f"{usual}, and was compared that way."
            )
    return low, notes


def _refuse_a_guess(entry: ColumnComparison) -> None:
    contrasts = (entry.overall, *entry.breakdown.values())
    if any(contrast.comparison.verdict != "cannot_tell" for contrast in contrasts):
        raise InputError(
            f"'{entry.column}' changed by {entry.comparison.change}, but nothing shows whether "
            "that is good: in each version all rows pass or all fail, and the store does not "
            "settle it. Add --higher-is-better or --lower-is-better."
        )
