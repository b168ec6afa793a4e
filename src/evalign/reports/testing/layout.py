"""Where each file of a test run's output folder goes."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from evalign.core.errors import InputError

MANIFEST = ".evalign-files.json"
TABLES = ("run_summaries", "run_details", "comp_summaries", "comp_details")

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')
_MAX_NAME_BYTES = 100


class Layout:
    def __init__(self, root: Path, versions: Iterable[str]) -> None:
        self.root = root
        self._folders = {name: _folder_name(name) for name in versions}
        taken: dict[str, str] = {}
        for name, folder in self._folders.items():
            if (first := taken.setdefault(folder.casefold(), name)) != name:
                raise InputError(
                    f"The versions '{first}' and '{name}' would share one folder. Rename one."
                )

    @property
    def manifest(self) -> Path:
        return self.root / MANIFEST

    @property
    def own_paths(self) -> list[Path]:
        tables = [f"{table}.csv" for table in TABLES]
        return [self.root / name for name in (*tables, MANIFEST, "runs", "comparisons")]

    def version(self, name: str) -> str:
        """Like the next two, a path below the root."""
        return f"runs/{self._folders[name]}"

    def comparison(self, base: str, other: str) -> str:
        return f"comparisons/{self._folders[base]}_{self._folders[other]}"

    def relative_log(self, name: str, datapoint: str, repeat: int) -> str:
        folder = f"logs-{repeat + 1}" if repeat else "logs"
        return f"{self.version(name)}/{folder}/{datapoint}.log.yaml"

    def log(self, name: str, datapoint: str, repeat: int) -> str:
        return f"{self.root}{os.sep}{self.relative_log(name, datapoint, repeat)}"


def _folder_name(name: str) -> str:
    if not name.strip() or len(name.encode(errors="replace")) > _MAX_NAME_BYTES:
        raise InputError(f"'{name}' cannot name a version. Use 1 to {_MAX_NAME_BYTES} characters.")
    return _UNSAFE.sub("-", name)
