"""Scoring a file that Evalign exported: the new results take the place of the old ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, takewhile
from typing import Any, get_args

from evalign.evaluators.binding import GENERATED_SUFFIXES, RESULT_SUFFIXES
from evalign.evaluators.catalog import scale_of, variables_of
from evalign.evaluators.definition import is_blank
from evalign.evaluators.outcome import Status
from evalign.evaluators.specs import ColumnSpec
from evalign.tables.columns import fold
from evalign.tables.table import Table

_GENERATED_SUFFIXES = frozenset(GENERATED_SUFFIXES)


def without_earlier_results(table: Table, specs: Sequence[ColumnSpec]) -> Table:
    """Leave out the columns that an earlier run wrote under the names of these specs."""
    wanted = {spec.name for spec in specs}
    earlier = [name for spec in specs if (name := _earlier_name(table, spec, wanted))]
    if not earlier:
        return table
    dropped = {name + end for name in earlier for end in RESULT_SUFFIXES}
    kept = [index for index, column in enumerate(table.columns) if column not in dropped]

    def rows() -> Iterator[list[Any]]:
        return ([row[index] for index in kept] for row in table.rows())

    smaller = replace(table, headers=[table.headers[index] for index in kept], rows=rows, notes=[])
    smaller.columns = [table.columns[index] for index in kept]
    smaller.notes = table.notes + [
        f"The column '{name}' holds the results of an earlier run. The new results replace them."
        for name in earlier
    ]
    return smaller


def _earlier_name(table: Table, spec: ColumnSpec, wanted: set[str]) -> str | None:
    """Where the user has a column of that name, the earlier run wrote to NAME_2, and so on."""
    numbered = (name for n in count(2) if (name := f"{spec.name}_{n}") not in wanted)
    taken = takewhile(lambda name: bool(_suffixes(table, name)), chain([spec.name], numbered))
    read = {fold(spec.map.get(variable, variable)) for variable in variables_of(spec)}
    return next(
        (name for name in taken if fold(name) not in read and _holds_results(table, name, spec)),
        None,
    )


def _suffixes(table: Table, name: str) -> set[str]:
    return {end for end in RESULT_SUFFIXES if name + end in table.columns}


def _holds_results(table: Table, name: str, spec: ColumnSpec) -> bool:
    """Results are known by NAME.status, which holds Evalign's own words and no others."""
    suffixes = _suffixes(table, name)
    if ".status" not in suffixes:
        return False
    # Scores never take the place of generated text, nor the reverse.
    if scale_of(spec) is None:
        if not suffixes <= _GENERATED_SUFFIXES:
            return False
    elif suffixes == _GENERATED_SUFFIXES:
        return False
    index = table.columns.index(f"{name}.status")
    words = {str(row[index]) for row in table.rows() if not is_blank(row[index])}
    # A column of the user's may well say "error".
    is_telling = bool(words - {"error"}) or suffixes >= _GENERATED_SUFFIXES
    return is_telling and words <= set(get_args(Status))
