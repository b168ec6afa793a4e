"""The example that `evalign demo` leaves for the user, tests and scores."""

import shutil
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

from evalign.api.scoring import ScoreResult, score
from evalign.api.testing import EvalResult
from evalign.api.testing import eval as evaluate
from evalign.columns.config import load_config
from evalign.core.errors import InputError, MeasurementError, RunStoppedError
from evalign.providers.models import Models

EXAMPLE = Path(__file__).parent.with_name("demo_example")
FOLDER = Path("evalign-demo")

_CASES, _REPLIES, _CHECKS = FOLDER / "cases", FOLDER / "replies.csv", FOLDER / "checks.yaml"
_AGENTS = {name: f"{FOLDER / 'agent.py'}:{name}" for name in ("v1", "v2", "v3")}
_BASE = "v1"

TEST_COMMAND = [
    f"evalign test {_CASES} --base {_BASE} --html report.html",
    *(f"--agent {name}={reference}" for name, reference in _AGENTS.items()),
]
"""The parts of the command that repeats `run_tests`."""
SCORE_COMMAND = f"evalign score {_REPLIES} --config {_CHECKS}"


def leave_example() -> bool:
    """Copy the example here, whole or not at all. Return False if it is here already."""
    if FOLDER.exists():
        return False
    try:
        with tempfile.TemporaryDirectory(dir=".", prefix=".evalign-demo") as scratch:
            # File by file, so that a read-only installation still gives a copy to edit.
            for file in EXAMPLE.rglob("*"):
                if file.is_file() and file.parent.name != "__pycache__":
                    copy = scratch / FOLDER / file.relative_to(EXAMPLE)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copy)
            (scratch / FOLDER).rename(FOLDER)
    except OSError as error:
        raise InputError(
            f"{FOLDER}: cannot be written: {error.strerror}. Run the demo in another folder."
        ) from None
    return True


async def embedding_problem() -> str | None:
    """Say why texts cannot be compared by meaning: offline, the model cannot be fetched."""
    try:
        async with Models() as models:
            await models.embedder(None).embed(["hello"])
    except (MeasurementError, RunStoppedError) as error:
        return str(error)
    return None


async def run_tests(*, by_meaning: bool) -> EvalResult:
    return await evaluate(
        _CASES,
        agents=_AGENTS,
        base_agent=_BASE,
        silent=True,
        eval_funcs=None if by_meaning else {"spelling": _spelling},
        default_func=None if by_meaning else "spelling",
    )


async def score_replies(*, by_meaning: bool) -> ScoreResult:
    checks = load_config(_CHECKS)
    return await score(_REPLIES, [c for c in checks if by_meaning or c.name != "similarity"])


def _spelling(out: object, expected: object) -> float:
    return 1 - SequenceMatcher(None, str(out).lower(), str(expected).lower()).ratio()
