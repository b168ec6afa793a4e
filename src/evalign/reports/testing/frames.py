"""The four result tables, as plain rows that become data frames or CSV files."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from evalign.analysis.changes import Change
from evalign.analysis.stored_tests import TestRun
from evalign.analysis.testing import RunSummary
from evalign.cases.results import CaseResult
from evalign.reports.testing import wording
from evalign.reports.testing.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

Row = tuple[Any, ...]

SUMMARY_COLUMNS = (
    *("agent", "datapoint", "distance", "avg_distance", "coverage", "alignment"),
    *("serialized_test_case", "test_case_path", "trace_log_path", "status"),
    *("repeat", "flaky", "reused", "explanation"),
)
CONDITION_COLUMNS = (
    *("datapoint", "node_label", "trace_idx", "func", "key", "actual", "expected", "distance"),
    *("node_idx", "trace_name", "node_name", "kwargs", "aggregation", "agg_meta"),
    *("per_node_comp_id", "comp_id", "of", "max_distance", "reason"),
)
DETAIL_COLUMNS = ("agent", *CONDITION_COLUMNS, "repeat")
_PAIR = ("from_agent", "to_agent", "datapoint")
CHANGE_COLUMNS = (*_PAIR, "alignment_change", "score_change_type", "total_score_change")
CHANGE_DETAIL_COLUMNS = (
    *_PAIR,
    *("change_type", "value", "comp_id", "node_label", "expected", "before", "after"),
)
_USERS_VALUES = ("actual", "expected", "before", "after")
_MAY_BE_NONE = ("aggregation", "score_change_type", "comp_id", "node_label", "verdict")
_DISTANCES = ("distance", "avg_distance", "coverage", "value", "total_score_change")


@dataclass(frozen=True)
class Frame:
    columns: tuple[str, ...]
    rows: list[Row]

    def where(self, column: str, value: str) -> "Frame":
        place = self.columns.index(column)
        return Frame(self.columns, [row for row in self.rows if row[place] == value])

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        def column(name: str, cells: list[Any]) -> Any:
            # Left to guess, pandas would turn an output of 7 into 7.0 and one of None into NaN.
            if name in _DISTANCES:
                return pd.Series(cells, dtype=float)
            as_they_are = name in _USERS_VALUES or (name in _MAY_BE_NONE and None in cells)
            return pd.Series(cells, dtype=object) if as_they_are else cells

        return pd.DataFrame(
            {
                name: column(name, [row[place] for row in self.rows])
                for place, name in enumerate(self.columns)
            }
        )


def run_summaries(run: TestRun, layout: Layout) -> Frame:
    rows = [
        (
            name,
            case.datapoint,
            attempt.result.distance,
            attempt.result.avg_distance,
            attempt.result.coverage,
            attempt.result.alignment,
            case.case_json,
            str(case.path),
            layout.log(name, case.datapoint, attempt.repeat),
            attempt.result.status,
            attempt.repeat + 1,
            case.versions[name].flaky,
            attempt.reused_from is not None,
            attempt.result.explanation,
        )
        for name in run.summary.versions
        for case in run.cases
        for attempt in case.versions[name].each
    ]
    return Frame(SUMMARY_COLUMNS, rows)


def run_details(run: TestRun) -> Frame:
    rows = [
        (name, *row, attempt.repeat + 1)
        for name in run.summary.versions
        for case in run.cases
        for attempt in case.versions[name].each
        for row in condition_rows(case.datapoint, attempt.result)
    ]
    return Frame(DETAIL_COLUMNS, rows)


def condition_rows(datapoint: str, result: CaseResult) -> Iterator[Row]:
    for match in result.matches:
        for condition in match.conditions:
            yield (
                datapoint,
                match.node_label,
                match.trace_idx,
                condition.func,
                condition.key,
                condition.actual,
                condition.expected,
                condition.distance,
                match.node_idx,
                match.trace_name,
                match.node_name,
                condition.kwargs,
                condition.aggregation,
                condition.agg_meta,
                condition.per_node_comp_id,
                condition.comp_id,
                condition.of,
                condition.max_distance,
                condition.reason,
            )


def comp_summaries(run: TestRun) -> Frame:
    rows = [
        (*pair, change.alignment_change, change.score_change_type, change.total_score_change)
        for pair, change in _changes(run)
    ]
    return Frame(CHANGE_COLUMNS, rows)


def comp_details(run: TestRun) -> Frame:
    rows = [
        (*pair, d.change_type, d.value, d.comp_id, d.node_label, d.expected, d.before, d.after)
        for pair, change in _changes(run)
        for d in change.details
    ]
    return Frame(CHANGE_DETAIL_COLUMNS, rows)


def statistics(summary: RunSummary) -> Frame:
    verdicts = {comparison.other: comparison.verdict for comparison in summary.comparisons}
    counts = ("passed", "aligned", "failed", "errors", "flaky")
    means: tuple[str, ...] = ("pass_rate", "not_failed", "distance", "avg_distance", "coverage")
    if summary.repeats > 1:
        means += ("pass_at_k", "pass_hat_k")
    rows = []
    for name, version in summary.versions.items():
        row = [name, verdicts.get(name), *(getattr(version, count) for count in counts)]
        for mean in means:
            row += [getattr(version, mean).mean, *(getattr(version, mean).interval or (None, None))]
        rows.append(tuple(row))
    figures = (f"{mean}{end}" for mean in means for end in ("", "_low", "_high"))
    return Frame(("agent", "verdict", *counts, *figures), rows)


def _changes(run: TestRun) -> Iterator[tuple[Row, Change]]:
    for pair in run.summary.comparisons:
        for datapoint, changes in run.changes.items():
            if pair.other in changes:
                yield (pair.base, pair.other, datapoint), changes[pair.other]


# A rate is kept as a mean of shares, which leaves these fields of a summary empty.
_UNUSED = (
    "passed",
    "pass_rate",
    "pass_interval",
    "pass_range",
    "groups",
    "shares",
    "share_intervals",
)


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
        document["results"] = _records(run_summaries(run, layout))
        document["changes"] = _records(comp_summaries(run))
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
