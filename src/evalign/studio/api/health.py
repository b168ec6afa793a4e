"""The health check."""

from fastapi import APIRouter

from evalign.accounts.users import has_accounts
from evalign.studio.access import CheckedRoute, Public
from evalign.studio.guards import HEALTH_PATH
from evalign.studio.routing import Work

router = APIRouter(tags=["Health"], route_class=CheckedRoute)


@router.get(HEALTH_PATH, operation_id="check_health")
def check_health(actor: Public, work: Work) -> dict[str, str]:
    """200 while the store can be read, else 503. It needs no login."""
    has_accounts(work.store)
    return {"status": "ok"}
