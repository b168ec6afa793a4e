"""Why a run ends early, where no model or store is at fault."""

from evalign.core.errors import RunStoppedError


def interrupted() -> RunStoppedError:
    return RunStoppedError("interrupted", "The run was interrupted.")


def stop_asked() -> RunStoppedError:
    return RunStoppedError("asked", "The run was stopped on request.")


def deleted() -> RunStoppedError:
    return RunStoppedError("deleted", "The evaluation was deleted while it was being scored.")


def is_urgent(cause: RunStoppedError) -> bool:
    """Whether the run should end within seconds, even if answers are still on their way."""
    return cause.kind in (
        "interrupted",
        "asked",
        "deleted",
        "forgotten",
        "replaced",
        "timeout",
        "unreachable",
    )
