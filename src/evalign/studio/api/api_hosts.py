"""The hosts that API columns may call, and their secrets."""

from evalign.accounts import api_hosts
from evalign.accounts.api_hosts import ApiHost
from evalign.core.inputs import Id
from evalign.studio.access import InstanceAdmin, SignedIn
from evalign.studio.routing import JsonRouter, Work

router = JsonRouter("API hosts")


@router.get("/hosts")
def list_hosts(actor: SignedIn, work: Work) -> list[ApiHost]:
    """With the names of their secrets. A value never comes out."""
    return api_hosts.list_hosts(work.store)


@router.post("/hosts", status_code=201)
def allow_host(actor: InstanceAdmin, work: Work, body: api_hosts.NewHost) -> ApiHost:
    return api_hosts.allow_host(work.store, body)


@router.delete("/hosts/{host_id}")
def remove_host(actor: InstanceAdmin, work: Work, host_id: Id) -> None:
    """Its secrets go with it."""
    api_hosts.remove_host(work.store, host_id)


@router.post("/hosts/{host_id}/secrets")
def save_secret(actor: InstanceAdmin, work: Work, host_id: Id, body: api_hosts.NewSecret) -> None:
    """It replaces the host's secret of the same name."""
    api_hosts.save_secret(work.store, host_id, body)


@router.delete("/hosts/{host_id}/secrets/{secret_id}")
def remove_secret(actor: InstanceAdmin, work: Work, host_id: Id, secret_id: Id) -> None:
    api_hosts.remove_secret(work.store, host_id, secret_id)
