"""System and global evaluators."""

from typing import Any

from evalign.core.inputs import Id
from evalign.evaluators.registry import system_evaluators
from evalign.reports.evaluators import describe
from evalign.studio.access import InstanceAdmin, SignedIn
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import saved
from evalign.studio.services.saved import SavedEvaluator, Specified

router = JsonRouter("Evaluators")


@router.get("/system-evaluators")
def list_system_evaluators(actor: SignedIn) -> list[dict[str, Any]]:
    return [describe(definition) for definition in system_evaluators().values()]


@router.get("/evaluators")
def list_global_evaluators(actor: SignedIn, work: Work) -> list[SavedEvaluator]:
    return saved.list_saved(work)


@router.post("/evaluators", status_code=201)
def add_global_evaluator(actor: InstanceAdmin, work: Work, body: Specified) -> SavedEvaluator:
    return saved.save_evaluator(work, body)


@router.put("/evaluators/{saved_id}")
def change_global_evaluator(
    actor: InstanceAdmin, work: Work, saved_id: Id, body: Specified
) -> SavedEvaluator:
    """Columns that were made from it are copies, and stay as they are."""
    return saved.save_evaluator(work, body, saved_id)


@router.delete("/evaluators/{saved_id}")
def delete_global_evaluator(actor: InstanceAdmin, work: Work, saved_id: Id) -> None:
    saved.delete_saved(work, saved_id)
