"""Where a run's files go, so that a lesser result never replaces a better one."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evalign.core.errors import InputError
from evalign.core.files import write_text
from evalign.core.jsontext import digest
from evalign.store.database import Store
from evalign.store.engines import home_folder, private_folder

WRITER_SUFFIX = ".test-run"
"""Of the file beside a log or report folder that says which test run wrote it."""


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


def note_test_run(path: Path, store: Store, test_run_id: int) -> None:
    """Remember which test run wrote a log or report folder, if it is in EVALIGN_HOME."""
    homes = (store.home.resolve() / name for name in ("logs", "tests"))
    if any(home in path.resolve().parents for home in homes):
        write_text(Path(f"{path}{WRITER_SUFFIX}"), digest(store.is_embedded, test_run_id))


def remove_reports(store: Store, test_run_ids: Iterable[int]) -> None:
    """Remove the logs and report folders in EVALIGN_HOME that these test runs wrote last."""
    wanted = {digest(store.is_embedded, each) for each in test_run_ids}
    for pattern in ("logs/**/*", "tests/*"):
        for note in list(store.home.glob(pattern + WRITER_SUFFIX)):
            with suppress(FileNotFoundError):
                if note.read_text(encoding="utf-8") in wanted:
                    path = note.with_suffix("")
                    note.unlink()
                    if path.is_dir():
                        shutil.rmtree(path)
                    else:
                        path.unlink()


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
