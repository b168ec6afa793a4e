"""pandas frames, read through their own methods so that pandas is never imported here."""

from typing import Any

from evalign.tables.table import Table
from evalign.tables.values import plain


def is_frame(source: object) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def read_frame(name: str, frame: Any) -> Table:
    headers = [_label(column) for column in frame.columns]
    arrays = [frame.iloc[:, position].array for position in range(len(headers))]
    index = frame.index
    # Unnamed whole numbers are only positions, left over from filtering or sampling.
    if any(level is not None for level in index.names) or index.dtype.kind not in "iu":
        levels = [
            ("index" if level is None else _label(level), index.get_level_values(position).array)
            for position, level in enumerate(index.names)
            if level not in headers
        ]
        headers = [label for label, _ in levels] + headers
        arrays = [array for _, array in levels] + arrays
    places = [f"{name}, column '{header}'" for header in headers]
    rows = [list(map(plain, row, places)) for row in zip(*arrays, strict=True)]
    return Table(name, headers, lambda: map(list, rows), len(rows))


def _label(column: object) -> str:
    return ".".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)
