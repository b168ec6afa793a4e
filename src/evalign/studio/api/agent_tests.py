"""Runs of agent tests."""

from typing import Annotated, Any

from fastapi import Query

from evalign.analysis.changes import CaseOverview
from evalign.core.inputs import Count, Id, Slice
from evalign.core.jsontext import from_json, to_json
from evalign.studio.access import Editor, Viewer
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import agent_tests

router = JsonRouter("Agent tests")


@router.get("/projects/{project_id}/test-runs")
def list_test_runs(
    actor: Viewer, work: Work, project_id: Id, page: Annotated[Slice, Query()]
) -> list[agent_tests.AgentRun]:
    return agent_tests.list_test_runs(work, project_id, limit=page.limit, offset=page.offset)


@router.get("/test-runs/{test_run_id}")
def get_test_run(actor: Viewer, work: Work, test_run_id: Id) -> agent_tests.AgentRun:
    return agent_tests.get_test_run(work, test_run_id)


@router.delete("/test-runs/{test_run_id}")
def delete_test_run(actor: Editor, work: Work, test_run_id: Id) -> None:
    agent_tests.delete_test_run(work, test_run_id)


@router.get("/test-runs/{test_run_id}/cases")
def list_cases(actor: Viewer, work: Work, test_run_id: Id) -> list[CaseOverview]:
    """The most urgent first."""
    return agent_tests.list_cases(work, test_run_id)


@router.get("/test-runs/{test_run_id}/cases/{position}")
def get_case(actor: Viewer, work: Work, test_run_id: Id, position: Count) -> dict[str, Any]:
    """Each version's worst result, with its alignment and the explanation of any miss."""
    detail = agent_tests.get_case(work, test_run_id, position)
    results = {name: attempts.worst.result for name, attempts in detail.record.versions.items()}
    return {"overview": detail.overview, "results": from_json(to_json(results))}
