"""Tells whether a Python agent has changed since a trace of it was stored.

A stale trace is a false result and a rerun only costs time, so doubt always counts as a change.
"""

from collections.abc import Iterable
from pathlib import Path

from evalign.core.jsontext import digest
from evalign.traces.fingerprints.objects import ObjectDigest, is_library
from evalign.traces.fingerprints.project import ProjectDigest

__all__ = ["fingerprint_of", "is_library"]


def fingerprint_of(agent: object, exclude: Iterable[Path]) -> str | None:
    """Identify the agent's code, the data it holds and its project; None if too much to read."""
    held = ObjectDigest()
    try:
        code_and_data = held.of(agent).hex()
        files = ProjectDigest(held.sources, exclude).of(held.paths)
    except Exception:  # a limit was passed, or an object's own methods raised
        return None
    return digest(code_and_data, files)
