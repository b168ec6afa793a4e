"""Numeric columns of a table, with what a scored file says about their scale and direction."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evalign.core.errors import InputError
from evalign.evaluators.scales import Scale
from evalign.evaluators.system import system_evaluator
from evalign.runs.cell_values import read_key, read_values
from evalign.tables.columns import find_column, fold
from evalign.tables.reading import Table

HASHES = ""  # no column has an empty name
_USUAL_TOPS = (5, 10, 100)
_DISTANCES = {fold("distance"), fold("avg_distance")}


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    values: list[float | None]
    passes: list[float | None] | None = None
    """The verdicts that a scored file holds beside the values."""
    scale: Scale | None = None
    """Known where a system evaluator wrote the column."""


def locate(table: Table, name: str) -> str:
    try:
        return find_column(name, table.columns)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None


def evaluator_columns(table: Table) -> list[str]:
    """Return the columns that `evalign score` wrote."""
    present = set(table.columns)
    return [name for name in table.columns if {f"{name}.passed", f"{name}.status"} <= present]


def read_cells(
    table: Table, names: Iterable[str | None], hashed: str | None = None
) -> dict[str, list[Any]]:
    """Keep some columns, with their verdicts, in one pass. Long texts stay on disk.

    Of the column `hashed`, only a hash of each cell is kept, under the name `HASHES`.
    """
    wanted = [locate(table, name) for name in names if name is not None]
    wanted += [f"{name}.passed" for name in wanted if f"{name}.passed" in table.columns]
    cells: dict[str, list[Any]] = {name: [] for name in wanted}
    keepers = [(table.columns.index(name), column.append) for name, column in cells.items()]
    if hashed:
        hashes = cells[HASHES] = []
        place = table.columns.index(locate(table, hashed))
        keepers.append((place, lambda cell: hashes.append(hash(read_key(cell)))))
    for row in table.rows():
        for at, keep in keepers:
            keep(row[at])
    return cells


def read_measure(table: Table, cells: dict[str, list[Any]], column: str) -> Measure:
    name = locate(table, column)
    values = read_values(cells[name], f"{table.name}, column '{name}'")
    present = set(values) - {None}
    if not present:
        raise InputError(f"{table.name}: column '{name}' has no value in any row.")
    passes = scale = None
    if (verdicts := f"{name}.passed") in cells:
        passes = read_values(cells[verdicts], f"{table.name}, column '{verdicts}'")
        scale = _system_scale(name)
    if scale and not all(
        scale.low <= value <= scale.high for value in present if value is not None
    ):
        scale = None
    return Measure(name, values, passes, scale)


def lower_is_better(measures: Sequence[Measure]) -> bool | None:
    """Tell which way one column points from its versions, or None where they do not show it."""
    name = measures[0].name
    sides = [(_values_with(measure, 1), _values_with(measure, 0)) for measure in measures]
    passing = {value for good, _ in sides for value in good}
    failing = {value for _, bad in sides for value in bad}
    # Each version first, as their thresholds may differ.
    for good, bad in (*sides, (passing, failing)):
        if good and bad and (max(good) < min(bad) or min(good) > max(bad)):
            return max(good) < min(bad)
    if scale := _system_scale(name):
        return not scale.higher_is_better
    if name.endswith(".passed") or fold(name) in _DISTANCES:
        return not name.endswith(".passed")
    # No useful threshold treats both ends of a scale alike, and a custom score starts at 1.
    alike = set() if passing and failing else passing | failing
    if len(alike) > 1 and min(alike) == 1:
        return bool(passing)
    return None


def likely_scale(values: Collection[float]) -> tuple[float | None, float | None]:
    """Return the ends that a column of unknown origin evidently has: ratings to 5 stop at 5."""
    least, most = min(values), max(values)
    if least < 0:
        return None, None
    if most <= 1:
        return 0, 1
    if most in _USUAL_TOPS:
        return (1 if least >= 1 and most <= 10 else 0), most
    return 0, None


def _values_with(measure: Measure, verdict: int) -> set[float]:
    rows = zip(measure.values, measure.passes or (), strict=False)
    return {value for value, passed in rows if passed == verdict and value is not None}


def _system_scale(column: str) -> Scale | None:
    try:
        # Our column is numbered where the data already had its name.
        return system_evaluator(re.sub(r"_\d+$", "", column)).scale
    except InputError:
        return None
