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

from evalign.core.files import write_text
from evalign.core.jsontext import to_json
from evalign.reports.testing import frames
from evalign.reports.testing.frames import Frame
from evalign.reports.testing.layout import MANIFEST, Layout
from evalign.runs.testing.stored import TestRun
from evalign.tables.writing import stream_table
from evalign.traces.logs import dump_log


def write_folder(run: TestRun, layout: Layout, keep: Sequence[Path]) -> None:
    """`keep` names the run's own inputs, which may be logs of an earlier run."""
    folder = _Folder(layout.root)
    try:
        _write_tables(run, layout, folder)
        _write_logs(run, layout, folder)
        folder.remove_stale([path.resolve() for path in keep])
    finally:
        folder.save_manifest()


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._current: set[str] = set()
        self._entries = _read_manifest(root / MANIFEST)
        """For each file, what it was made from and the hash of its bytes."""

    def holds(self, name: str, source: str) -> bool:
        made_from, checksum = self._entries.get(name, (None, None))
        if made_from != source or _checksum_of(self._root / name) != checksum:
            return False
        self._current.add(name)
        return True

    def write(self, name: str, text: str, source: str = "") -> None:
        checksum = _checksum(text.encode(errors="backslashreplace"))
        if self._entries.get(name) != (source, checksum) or not self.holds(name, source):
            write_text(self._root / name, text)
            self._entries[name] = (source, checksum)
            self._current.add(name)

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
        write_text(self._root / MANIFEST, to_json(self._entries))


def _write_tables(run: TestRun, layout: Layout, folder: _Folder) -> None:
    versions = {name: layout.version(name) for name in run.summary.versions}
    pairs = {c.other: layout.comparison(c.base, c.other) for c in run.summary.comparisons}
    for table, frame, column, places, file in (
        ("run_summaries", frames.run_summaries(run, layout), "agent", versions, "summary"),
        ("run_details", frames.run_details(run), "agent", versions, "details"),
        ("comp_summaries", frames.comp_summaries(run), "to_agent", pairs, "summary"),
        ("comp_details", frames.comp_details(run), "to_agent", pairs, "details"),
    ):
        parts = {version: f"{place}/{file}.csv" for version, place in places.items()}
        _write_split(folder, frame, f"{table}.csv", column, parts)
    for version, place in versions.items():
        folder.write(f"{place}/debug.json", to_json(_debug(run, layout, version), indent=True))
        folder.write(f"{place}/test_cases_loc.txt", f"{run.source.resolve()}\n")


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


def _write_split(
    folder: _Folder, frame: Frame, whole: str, column: str, parts: dict[str, str]
) -> None:
    """Write a file for each version's rows, and one with all of them, encoding each row once."""
    header = _csv(Frame(frame.columns, []))
    texts = {file: _csv(frame.where(column, version)) for version, file in parts.items()}
    for file, text in texts.items():
        folder.write(file, text)
    folder.write(whole, header + "".join(text.removeprefix(header) for text in texts.values()))


def _csv(frame: Frame) -> str:
    # An empty cell would read as "not measured", so infinity is spelled out.
    rows = (
        [str(cell) if type(cell) is float and math.isinf(cell) else cell for cell in row]
        for row in frame.rows
    )
    return b"".join(stream_table("csv", frame.columns, rows)).decode()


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


def _checksum_of(path: Path) -> str | None:
    try:
        return _checksum(path.read_bytes())
    except OSError:
        return None
