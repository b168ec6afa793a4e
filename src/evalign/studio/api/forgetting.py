"""Forgetting."""

from evalign.api.forgetting import Receipt
from evalign.core.inputs import Id
from evalign.studio.access import ProjectAdmin
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import forgetting

router = JsonRouter("Projects")


@router.post("/projects/{project_id}/forget")
def forget(actor: ProjectAdmin, work: Work, project_id: Id, body: forgetting.Forgetting) -> Receipt:
    """Erase data from this project for good. With `dry_run`, only count it."""
    return forgetting.forget(work, project_id, body, shared=actor.is_instance_admin)
