"""Writes a run's output folder.

A manifest lists what we wrote. It lets the next run skip unchanged logs and remove our files that
no longer apply, and keeps it away from everything else in the folder.
"""

import contextlib
import json
import math
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from evalign.analysis.stored_tests import TestRun
from evalign.core.files import write_text
from evalign.core.jsontext import digest, to_json
from evalign.reports.testing import frames
from evalign.reports.testing.frames import Frame
from evalign.reports.testing.layout import Layout
from evalign.tables.writing import BYTE_ORDER_MARK, csv_text
from evalign.traces.logs import dump_log

# An empty cell would read as "not measured", and a spreadsheet would take -inf for a formula.
_INFINITIES = {math.inf: "inf", -math.inf: "-1e999"}


def write_folder(run: TestRun, layout: Layout, keep: Sequence[Path]) -> None:
    """`keep` names the run's own inputs, which may be logs of an earlier run."""
    folder = _Folder(layout)
    try:
        _write_tables(run, layout, folder)
        _write_logs(run, layout, folder)
        folder.remove_stale([path.resolve() for path in keep])
    finally:
        folder.save_manifest()


class _Folder:
    def __init__(self, layout: Layout) -> None:
        self._root, self._manifest = layout.root, layout.manifest
        self._current: set[str] = set()
        self._entries = _read_manifest(self._manifest)
        """For each file, what it was made from and the hash of its bytes."""

    def holds(self, name: str, source: str) -> bool:
        made_from, checksum = self._entries.get(name, (None, None))
        if made_from != source or _checksum_of(f"{self._root}/{name}") != checksum:
            return False
        self._current.add(name)
        return True

    def write(self, name: str, text: str, source: str = "") -> None:
        checksum = _checksum(text.encode(errors="backslashreplace"))
        if self._entries.get(name) != (source, checksum) or not self.holds(name, source):
            write_text(self._root / name, text)
            self._entries[name] = (source, checksum)
            self._current.add(name)

    def write_split(
        self, frame: Frame, whole: str, column: str, parts: dict[str, str], source: str = ""
    ) -> None:
        """Write a file for each version's rows and one with them all, encoding each row once."""
        header = _csv(Frame(frame.columns, [])).removeprefix(BYTE_ORDER_MARK)
        texts = {file: _csv(frame.where(column, version)) for version, file in parts.items()}
        is_marked = any(text.startswith(BYTE_ORDER_MARK) for text in texts.values())
        bodies = (each.removeprefix(BYTE_ORDER_MARK)[len(header) :] for each in texts.values())
        texts[whole] = BYTE_ORDER_MARK * is_marked + header + "".join(bodies)
        for file, text in texts.items():
            self.write(file, text, source)

    def remove_stale(self, keep: Sequence[Path]) -> None:
        root = self._root.resolve()
        for name in sorted(self._entries.keys() - self._current):
            path = (root / name).resolve()
            if any(path.is_relative_to(kept) for kept in keep):
                continue
            _, checksum = self._entries.pop(name)
            # A file that has been edited since is the user's now.
            if path.is_relative_to(root) and _checksum_of(path) == checksum:
                with contextlib.suppress(OSError):  # ends at the first folder that is not empty
                    path.unlink()
                    for parent in path.relative_to(root).parents[:-1]:
                        (root / parent).rmdir()

    def save_manifest(self) -> None:
        write_text(self._manifest, to_json(self._entries))


def _write_tables(run: TestRun, layout: Layout, folder: _Folder) -> None:
    versions = {name: layout.version(name) for name in run.summary.versions}
    pairs = {c.other: layout.comparison(c.base, c.other) for c in run.summary.comparisons}
    results = [
        (case.datapoint, {name: [a.result_id for a in v.each] for name, v in case.versions.items()})
        for case in run.cases
    ]
    # The bulk of the output follows from this alone, so an unchanged run need not build it.
    source = digest(str(layout.root), frames.DETAIL_COLUMNS, results)

    summaries = frames.run_summaries(run, layout)
    folder.write_split(summaries, "run_summaries.csv", "agent", _files(versions, "summary.csv"))
    details = _files(versions, "details.csv")
    if not all(folder.holds(file, source) for file in ("run_details.csv", *details.values())):
        folder.write_split(frames.run_details(run), "run_details.csv", "agent", details, source)
    for frame, whole, part in (
        (frames.comp_summaries(run), "comp_summaries.csv", "summary.csv"),
        (frames.comp_details(run), "comp_details.csv", "details.csv"),
    ):
        folder.write_split(frame, whole, "to_agent", _files(pairs, part))
    for version, place in versions.items():
        if not folder.holds(debug := f"{place}/debug.json", source):
            folder.write(debug, to_json(_debug(run, layout, version), indent=True), source)
        folder.write(f"{place}/test_cases_loc.txt", f"{run.source.resolve()}\n")


def _files(places: dict[str, str], name: str) -> dict[str, str]:
    return {version: f"{place}/{name}" for version, place in places.items()}


def _write_logs(run: TestRun, layout: Layout, folder: _Folder) -> None:
    missing = {
        name: (case, attempt)
        for case in run.cases
        for version, attempts in case.versions.items()
        for attempt in attempts.each
        if not folder.holds(
            name := layout.relative_log(version, case.datapoint, attempt.repeat), attempt.trace_id
        )
    }
    wanted = list(missing.values())
    for name, (_, attempt), trace in zip(missing, wanted, run.traces(wanted), strict=True):
        folder.write(name, dump_log(trace), attempt.trace_id)


def _csv(frame: Frame) -> str:
    rows = (
        [_INFINITIES.get(cell, cell) if type(cell) is float else cell for cell in row]
        for row in frame.rows
    )
    return csv_text(frame.columns, rows)


def _debug(run: TestRun, layout: Layout, version: str) -> list[dict[str, Any]]:
    return [
        {
            "datapoint": case.datapoint,
            "repeat": attempt.repeat + 1,
            "trace_log_path": layout.log(version, case.datapoint, attempt.repeat),
            **vars(attempt.result),
        }
        for case in run.cases
        for attempt in case.versions[version].each
    ]


def _read_manifest(path: Path) -> dict[str, tuple[str, str]]:
    try:
        entries = json.loads(path.read_bytes()).items()
        return {name: (source, checksum) for name, (source, checksum) in entries}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}  # Then nothing here is known to be ours.


def _checksum(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _checksum_of(path: Path | str) -> str | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each log is slower
            return _checksum(file.read())
    except OSError:
        return None
