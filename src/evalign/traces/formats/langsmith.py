"""LangSmith runs: exported, nested in `child_runs`, or in the batches that its SDK sends."""

from collections.abc import Iterator
from typing import Any

from evalign.core.errors import InputError
from evalign.traces.messages import messages_in
from evalign.traces.reading import Source
from evalign.traces.spans.assembly import traces_from
from evalign.traces.spans.dialects import KINDS, decoded
from evalign.traces.spans.span import Observation, nanoseconds
from evalign.traces.steps import Trace

NAME = "LangSmith runs"


def read(source: Source) -> list[Trace] | None:
    batches = source.records(_is_batch)
    # A run is posted when it starts and patched when it ends.
    records = [run for verb in ("post", "patch") for b in batches for run in b.get(verb) or ()]
    runs: dict[str, dict[str, Any]] = {}
    for record in _with_children(records or source.records(_is_run, inside=("runs",))):
        stated = {key: value for key, value in record.items() if value is not None}
        runs.setdefault(str(record["id"]), {}).update(stated)
    return traces_from((_trace_id(run, runs), _observation(run)) for run in runs.values()) or None


def _is_batch(record: Any) -> bool:
    return isinstance(record, dict) and any(
        isinstance(record.get(verb), list) for verb in ("post", "patch")
    )


def _is_run(record: Any) -> bool:
    return isinstance(record, dict) and "run_type" in record and "id" in record


def _with_children(records: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for record in records:
        yield record
        children = record.get("child_runs") or ()
        yield from _with_children([{**run, "parent_run_id": record["id"]} for run in children])


def _trace_id(run: dict[str, Any], runs: dict[str, dict[str, Any]]) -> str:
    for _ in runs:
        if "trace_id" in run or run.get("parent_run_id") not in runs:
            break
        run = runs[run["parent_run_id"]]
    return str(run.get("trace_id") or run.get("parent_run_id") or run["id"])


def _observation(run: dict[str, Any]) -> Observation:
    if "run_type" not in run:
        raise InputError(f"run {run['id']} is patched but was never posted")
    start = nanoseconds(run.get("start_time"))
    seen = Observation(
        id=str(run["id"]),
        parent_id=run.get("parent_run_id"),
        name=str(run["name"]),
        start=start,
        end=nanoseconds(run.get("end_time")) or start,
        kind=KINDS.get(run["run_type"], "step"),
        input=run.get("inputs"),
        output=_bare(run.get("outputs"), "output", "documents"),
        error=str(run["error"]) if run.get("error") else None,
        makes_vectors=run["run_type"] == "embedding",
    )
    if seen.kind == "tool" and isinstance(arguments := decoded(_bare(seen.input, "input")), dict):
        seen.input = arguments
    if seen.kind == "llm":
        seen.prompt, seen.reply = messages_in(seen.input), messages_in(seen.output)
    return seen


def _bare(value: Any, *wrappers: str) -> Any:
    """LangSmith wraps whatever is not a mapping in one."""
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in wrappers:
        return next(iter(value.values()))
    return value
