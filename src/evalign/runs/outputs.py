"""Where a run's files go, so that a lesser result never replaces a better one."""

from contextlib import suppress
from pathlib import Path

from evalign.core.errors import InputError
from evalign.core.files import write_text
from evalign.core.jsontext import digest
from evalign.store.engines import home_folder, private_folder


def partial_path(path: Path) -> Path:
    """Return the place beside a file or folder where an incomplete run writes instead."""
    if path.is_dir():
        whole = path.resolve()
        return nearby(whole.parent / f"{whole.name}.partial")
    return path.with_suffix(f".partial{path.suffix}")


def is_better_kept(path: Path, *, incomplete: bool, errors: int = 0) -> bool:
    """Tell whether the file at `path` may hold more than a run with this many errors would write.

    A file counts as complete unless `note_errors` says otherwise.
    """
    if not path.exists() or not path.stat().st_size:
        return False
    if incomplete or not errors:
        return incomplete
    with suppress(OSError, ValueError):
        version, count = _errors_file(path).read_text(encoding="utf-8").split()
        return version != _version(path) or errors > int(count)
    return True


def note_errors(path: Path, errors: int) -> None:
    """Remember how many errors a file was written with, so that a run as good may replace it."""
    if errors:
        with suppress(OSError, InputError):  # The file then counts as complete, and is kept.
            write_text(_errors_file(path), f"{_version(path)} {errors}")


def in_home(*names: str) -> Path:
    """Return a path in a private folder of EVALIGN_HOME. The first name is that folder's."""
    return nearby(private_folder(home_folder(), names[0]).joinpath(*names[1:]))


def nearby(path: Path) -> Path:
    """Return the path relative to the current folder if it is inside it, else absolute."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return whole.relative_to(here) if here in whole.parents else whole


def _errors_file(path: Path) -> Path:
    return in_home("outputs", digest(str(path.resolve())))


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"
