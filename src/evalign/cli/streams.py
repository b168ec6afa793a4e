"""Standard streams whose failure does not end a command before it has written its files."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from evalign.cli.common import ExitCode, note

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# Windows reports a pipe that its reader has closed as EINVAL.
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class _Output(io.FileIO):
    """Remembers its first failed write, and discards what is written from then on."""

    failure: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return memoryview(data).nbytes


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Let the command finish whatever becomes of stdout and stderr.

    A reader that leaves early, as `head` does, changes no exit code. Any other failure to write
    stdout is reported, and exits as an output file that cannot be written does.
    """
    sys.stdout, output = _guarded(sys.stdout)
    sys.stderr, _ = _guarded(sys.stderr)
    printed = sys.stdout
    try:
        yield
    finally:
        printed.flush()
        if output and output.failure and output.failure.errno not in _READER_LEFT:
            note(
                f"Error: standard output cannot be written: {output.failure.strerror}. "
                "Send it to another place, or free this one."
            )
            sys.exit(ExitCode.BAD_INPUT)


def _guarded(stream: TextIO | None) -> tuple[TextIO, _Output | None]:
    if stream is None:  # The process was started with this stream closed.
        return io.TextIOWrapper(_Output(os.devnull, "w"), "utf-8"), None
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream, None
    output = _Output(stream.fileno(), "w", closefd=False)
    by_line = stream.line_buffering or stream.write_through
    buffer = io.BufferedWriter(output)
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line), output


@contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """Send to standard error all that users' code prints, even from a child process or from C."""
    sys.stdout.flush()
    stream, descriptor = sys.stdout, os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(descriptor, 1)
        os.close(descriptor)
