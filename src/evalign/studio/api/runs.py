"""Runs."""

from evalign.core.errors import found
from evalign.core.inputs import Id
from evalign.studio.access import Editor, Viewer
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import runs

router = JsonRouter("Runs")

_RUNS = "/evaluations/{evaluation_id}/runs"


@router.post("/evaluations/{evaluation_id}/estimates")
def estimate_run(
    actor: Editor, work: Work, evaluation_id: Id, body: runs.RunRequest
) -> runs.Forecast:
    """What a run would send and cost. No call is made."""
    return runs.estimate_run(work, evaluation_id, body)


@router.post(_RUNS, status_code=201)
def start_run(actor: Editor, work: Work, evaluation_id: Id, body: runs.RunRequest) -> runs.Progress:
    """It answers at once; the run goes on in the background."""
    return runs.begin_run(work, evaluation_id, body)


@router.get("/evaluations/{evaluation_id}/latest-run")
def get_latest_run(actor: Viewer, work: Work, evaluation_id: Id) -> runs.Progress:
    return found(runs.latest_progress(work, evaluation_id), "run")


@router.get(_RUNS + "/{run_id}")
def get_run(actor: Viewer, work: Work, evaluation_id: Id, run_id: Id) -> runs.Progress:
    return runs.get_progress(work, evaluation_id, run_id)


@router.post(_RUNS + "/{run_id}/stop")
def stop_run(actor: Editor, work: Work, evaluation_id: Id, run_id: Id) -> runs.Progress:
    return runs.stop_run(work, evaluation_id, run_id)


@router.post(_RUNS + "/{run_id}/resume")
def resume_run(actor: Editor, work: Work, evaluation_id: Id, run_id: Id) -> runs.Progress:
    return runs.resume_run(work, evaluation_id, run_id)


@router.get("/projects/{project_id}/unfinished-test-runs")
def list_unfinished_tests(actor: Viewer, work: Work, project_id: Id) -> list[runs.UnfinishedTest]:
    """The agent tests that are under way, and those that ended without results."""
    return runs.unfinished_tests(work, project_id)


@router.post("/test-runs/{test_run_id}/stop")
def stop_test_run(actor: Editor, work: Work, test_run_id: Id) -> None:
    """The command that runs it stops within seconds, and keeps what it has finished."""
    runs.stop_test(work, test_run_id)
