"""Numeric columns of a table, with what a scored file says about their scale and errors."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

from evalign.core.errors import InputError, MeasurementError
from evalign.evaluators.scales import Scale
from evalign.evaluators.system import system_evaluator
from evalign.runs.cell_values import read_keys, read_values
from evalign.tables.columns import find_column
from evalign.tables.reading import Table

HASHES = ""  # no column has an empty name
_USUAL_TOPS = (5, 10, 100)
_BATCH_ROWS = 256


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    values: list[float | None]
    passes: list[float | None] | None = None
    """The verdicts that a scored file holds beside the values."""
    scale: Scale | None = None
    """Known where a system evaluator wrote the column."""
    errors: Sequence[int] = ()
    """The rows in which the evaluator failed."""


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
    """Keep some columns, with their verdicts and statuses, in one pass.

    Of the column `hashed`, only a hash of each cell is kept, under the name `HASHES`.
    """
    wanted = [locate(table, name) for name in names if name is not None]
    beside = (other for name in wanted for other in (f"{name}.passed", _status_column(name)))
    wanted += [name for name in beside if name in table.columns]
    sources = {name: name for name in wanted} | ({HASHES: locate(table, hashed)} if hashed else {})
    getters = {name: itemgetter(table.columns.index(source)) for name, source in sources.items()}
    cells: dict[str, list[Any]] = {name: [] for name in getters}
    rows = table.rows()
    while batch := list(islice(rows, _BATCH_ROWS)):
        for name, get in getters.items():
            taken = list(map(get, batch))
            cells[name] += map(hash, read_keys(taken)) if name == HASHES else taken
    return cells


def read_measure(table: Table, cells: dict[str, list[Any]], column: str) -> Measure:
    name = locate(table, column)
    values = read_values(cells[name], f"{table.name}, column '{name}'")
    present = set(values) - {None}
    statuses = cells.get(_status_column(name), ())
    errors = [row for row, status in enumerate(statuses) if status == "error"]
    if errors and not present:
        raise MeasurementError(
            "unscored", f"{table.name}: '{name}' has errors and no scores. Score it again."
        )
    if not present:
        raise InputError(f"{table.name}: column '{name}' has no value in any row.")
    passes = scale = None
    if (verdicts := f"{name}.passed") in cells:
        passes = read_values(cells[verdicts], f"{table.name}, column '{verdicts}'")
        scale = system_scale(name)
    if scale and not all(
        scale.low <= value <= scale.high for value in present if value is not None
    ):
        scale = None
    return Measure(name, values, passes, scale, errors)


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


def _status_column(name: str) -> str:
    return f"{name.removesuffix('.passed')}.status"


def system_scale(column: str) -> Scale | None:
    try:
        # Our column is numbered where the data already had its name.
        return system_evaluator(re.sub(r"_\d+$", "", column)).scale
    except InputError:
        return None
