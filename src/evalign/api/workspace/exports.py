"""An evaluation as a table to download, and as a --config file."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from textwrap import indent
from typing import Any, Literal

from sqlalchemy import Connection

from evalign.api.workspace.base import Workspace
from evalign.api.workspace.columns import LABEL_SUFFIXES
from evalign.api.workspace.evaluations import Sheet, reading
from evalign.api.workspace.labels import LabelCell, is_thumbs, label_cells
from evalign.api.workspace.views import Finder, View
from evalign.core.errors import InputError
from evalign.core.yamltext import dump_yaml
from evalign.evaluators.specs import dump_config, parse_spec
from evalign.runs.scoring.exporting import Part, flat_table, part_of
from evalign.store.connections import stored_connections
from evalign.store.evaluations import FEEDBACK, StoredColumn
from evalign.tables.writing import stream_table


class Export(View):
    format: Literal["csv", "xlsx", "jsonl"] = "csv"


def export_table(workspace: Workspace, evaluation_id: int, export: Export) -> Iterator[bytes]:
    """The rows in view, in their order."""
    with reading(workspace, evaluation_id) as (connection, sheet):
        rows = Finder(workspace, connection, sheet).rows(export).tolist()
    parts = [_label_part(sheet, c) if c.kind == FEEDBACK else part_of(c) for c in sheet.columns]
    chunks = stream_table(export.format, *flat_table(workspace.store, parts, rows))
    # What a workbook cannot hold is refused here, rather than as a download that breaks off.
    return chain([next(chunks)], chunks)


def export_config(workspace: Workspace, evaluation_id: int) -> str:
    with reading(workspace, evaluation_id) as (connection, sheet):
        known = {each.name: each.settings for each in stored_connections(connection)}
    specs, named = [], {}
    for column in sheet.columns:
        if column.is_computed:
            spec = dict(column.spec)
            if settings := known.get(spec.get("model", "")):
                # As PROVIDER/NAME alone, a private server's rows would go to the provider.
                spec["model"] = settings["model"]
                if "base_url" in settings:
                    spec["model"] = column.spec["model"].replace("/", "-")
                    named[spec["model"]] = settings
            specs.append(parse_spec(spec))
    if not specs:
        raise InputError("There is nothing to export yet. Add an evaluator first.")
    if not named:
        return dump_config(specs)
    advice = "Put this in evalign.yaml, with api_key_env where a server needs a key:\n"
    return indent(advice + dump_yaml({"models": named}), "# ") + dump_config(specs)


def _label_part(sheet: Sheet, column: StoredColumn) -> Part:
    def fields(cell: LabelCell) -> Sequence[Any]:
        current = [label for label in cell.labels if label.is_current]
        if not current:
            return None, None, None, None, "stale" if cell.labels else None
        return (
            cell.verdict() if is_thumbs(column) else cell.text,
            ", ".join(label.reviewer for label in current),
            datetime.fromtimestamp(current[-1].labelled_at, UTC).isoformat(timespec="seconds"),
            "random" if all(label.chosen == "random" for label in current) else "picked",
            "labelled",
        )

    def read(connection: Connection, rows: Sequence[int]) -> list[Sequence[Any]]:
        return list(map(fields, label_cells(connection, sheet, column, rows).values()))

    return Part([column.name + end for end in LABEL_SUFFIXES], read)
