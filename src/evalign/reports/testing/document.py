"""A run as one JSON document."""

from dataclasses import asdict
from typing import Any

from evalign.reports.testing import frames, wording
from evalign.reports.testing.frames import Frame
from evalign.reports.testing.layout import Layout
from evalign.runs.testing.stored import TestRun

# A rate is kept as a mean of shares, which leaves these fields of a summary empty.
_UNUSED = ("passed", "pass_rate", "pass_interval", "pass_range", "groups")


def as_document(run: TestRun, layout: Layout, *, verbose: bool = True) -> dict[str, Any]:
    summary = run.summary
    document: dict[str, Any] = {
        "generator": "evalign test",
        "exit_code": summary.exit_code,
        **asdict(summary),
    }
    for entry, comparison in zip(document["comparisons"], summary.comparisons, strict=True):
        entry["sentence"] = f"{wording.headline(comparison)}."
    for version in document["versions"].values():
        for figures in (*version.values(), *version["folders"].values()):
            if isinstance(figures, dict) and figures is not version["folders"]:
                for unused in _UNUSED:
                    del figures[unused]
    document["out_dir"] = str(layout.root)
    if verbose:
        document["results"] = _records(frames.run_summaries(run, layout))
        document["changes"] = _records(frames.comp_summaries(run))
    return document


def _records(frame: Frame) -> list[dict[str, Any]]:
    return [
        {
            column: cell
            for column, cell in zip(frame.columns, row, strict=True)
            if column != "serialized_test_case"
        }
        for row in frame.rows
    ]
