"""A digest of the files around an agent: its source, prompts, configuration and data."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path

from evalign.traces.logs import HEADER

MANIFEST = ".evalign-files.json"
"""Lists what a test run wrote to its output folder, and so marks that folder."""
MAX_FILES = 20_000

_MAX_FILE_READ = 1 << 20  # larger files, and all past the total, go by size and time
_MAX_TOTAL_READ = 64 << 20
_ROOT_MARKS = ("pyproject.toml", "setup.py", ".git")
_FOREIGN_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_IGNORED = re.compile(
    r"\.(git|hg|svn|evalign|hypothesis|tox|nox|idea|vscode|ipynb_checkpoints|DS_Store|coverage)"
    r"|__pycache__|node_modules|site-packages|htmlcov|nohup\.out|\.\w*_cache|\.cache"
    r"|.*(\.(pyc|log|log\.ya?ml|ipynb|swp|tmp|part|pid|egg-info)|~|-shm|-journal)"
)
_CASE = re.compile(rb"""^["']?test_nodes["']?\s*:""", re.MULTILINE)
_OUTPUT = re.compile(
    re.escape(HEADER.encode())
    + rb'|<testsuites?[ >]|name="generator" content="Evalign|<!-- evalign|"generator": "evalign'
)


class ProjectDigest:
    def __init__(self, sources: Iterable[Path], exclude: Iterable[Path]) -> None:
        self._sources = {source.resolve() for source in sources if source.is_file()}
        self._roots = {_root_of(source) for source in self._sources} | {Path.cwd().resolve()}
        # A folder of cases or outputs that also holds the agent is read like any other.
        around = {folder for path in self._sources for folder in path.parents} | self._roots
        self._skipped = set(_real_paths(exclude)) - set(map(str, around))
        self.files: dict[str, str] = {}
        """The hash of each file that counts."""
        self._own_output = _own_output()
        self._entries = self._bytes_read = 0
        self._hash = blake2b(digest_size=16)

    def of(self, named: Iterable[Path]) -> str:
        """Digest the projects of the sources, the current folder, and the paths `named`."""
        for path in sorted(self._roots) + sorted({path.resolve() for path in named}):
            if path.is_dir():
                self._add_folder(str(path), "")
            elif path.is_file() and not _IGNORED.fullmatch(path.name):
                self._add_file(str(path), path.name)
        return self._hash.hexdigest()

    def _add_folder(self, folder: str, label: str) -> None:
        if folder in self._skipped:
            return
        self._skipped.add(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:  # the agent cannot read it either
            return
        names = {entry.name for entry in entries}
        is_other = MANIFEST in names or not names.isdisjoint(_FOREIGN_MARKS)
        if is_other and Path(folder) not in self._roots:
            return
        self._entries += len(entries)
        if self._entries > MAX_FILES:
            raise OverflowError
        for entry in entries:
            if _IGNORED.fullmatch(entry.name):
                continue
            path = os.path.realpath(entry) if entry.is_symlink() else entry.path
            if entry.is_dir():
                self._add_folder(path, f"{label}{entry.name}/")
            elif entry.is_file():
                self._add_file(path, label + entry.name)

    def _add_file(self, path: str, label: str) -> None:
        if path in self._skipped:
            return
        self._skipped.add(path)
        file = Path(path)
        try:
            status = file.stat()
            if (status.st_dev, status.st_ino) in self._own_output:
                return
            if status.st_size > _MAX_FILE_READ or self._bytes_read > _MAX_TOTAL_READ:
                content = b"%d %d" % (status.st_size, status.st_mtime_ns)
            else:
                content = file.read_bytes()
                self._bytes_read += len(content)
        except OSError:
            return
        if not _is_case_or_output(file.suffix, content):
            self.files[path] = checksum = blake2b(content, digest_size=16).hexdigest()
            self._hash.update(os.fsencode(f"{label}\0{checksum}"))


def _real_paths(paths: Iterable[Path]) -> Iterator[str]:
    """Resolve each folder once: there may be thousands of cases in it."""
    real = functools.cache(os.path.realpath)
    for path in map(str, paths):
        folder, name = os.path.split(path)
        is_plain = name not in ("", ".", "..") and not os.path.islink(path)  # noqa: PTH114
        yield f"{real(folder)}{os.sep}{name}" if is_plain else real(path)


def _is_case_or_output(suffix: str, content: bytes) -> bool:
    if suffix in (".yaml", ".yml") and _CASE.search(content):
        return True
    return suffix in (".yaml", ".xml", ".html", ".md", ".json") and bool(
        _OUTPUT.search(content, 0, 4096)
    )


def _root_of(source: Path) -> Path:
    for folder in source.parents:
        if folder == Path.home():
            break
        if any((folder / mark).exists() for mark in _ROOT_MARKS):
            return folder
    root = source.parent
    while (root / "__init__.py").exists():
        root = root.parent
    return root


def _own_output() -> set[tuple[int, int]]:
    """Identify the files that this process's output is redirected to."""
    found = set()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    return found
