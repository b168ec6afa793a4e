"""Tells whether a Python agent has changed since a trace of it was stored.

A stale trace is a false result and a rerun only costs time, so doubt always counts as a change.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evalign.core.jsontext import digest
from evalign.traces.fingerprints.objects import ObjectDigest, is_library
from evalign.traces.fingerprints.project import ProjectDigest

__all__ = ["Fingerprint", "fingerprint_of", "holds", "is_library"]


@dataclass(frozen=True)
class Fingerprint:
    key: str
    own: bytes
    """The user's code and data, without the insides of libraries' objects."""
    files: dict[str, str]

    def edited_files(self, before: "Fingerprint") -> set[str]:
        """Name the files that have been added, changed or removed."""
        return {path for path, _ in self.files.items() ^ before.files.items()}


def fingerprint_of(agent: object, exclude: Iterable[Path]) -> Fingerprint | None:
    """Identify the agent's code, the data it holds and its project; None if too much to read."""
    held = ObjectDigest()
    try:
        code_and_data = held.of(agent).hex()
        own = ObjectDigest(only_own=True).of(agent)
        project = ProjectDigest(held.sources, exclude)
        files = project.of(held.paths)
    except Exception:  # a limit was passed, or an object's own methods raised
        return None
    return Fingerprint(digest(code_and_data, files), own, project.files)


def holds(agent: object, value: object) -> bool:
    """Tell whether the agent's code or data is known to lead to this very object."""
    held = ObjectDigest()
    with contextlib.suppress(Exception):
        held.of(agent)
    return held.reached(value)
