"""Model connections."""

from evalign.core.inputs import Id
from evalign.studio.access import InstanceAdmin, SignedIn
from evalign.studio.routing import JsonRouter, Work
from evalign.studio.services import connections
from evalign.studio.services.connections import Checked, ConnectionForm, ModelConnection

router = JsonRouter("Models")


@router.get("/models")
def list_models(actor: SignedIn, work: Work) -> list[ModelConnection]:
    return connections.list_connections(work)


@router.post("/models", status_code=201)
def add_model(actor: InstanceAdmin, work: Work, body: ConnectionForm) -> ModelConnection:
    return connections.save_connection(work, body)


@router.post("/model-tests")
def check_model(actor: InstanceAdmin, work: Work, body: connections.ConnectionTest) -> Checked:
    """Make one small call, without saving the connection."""
    return connections.check_form(work, body)


@router.put("/models/{connection_id}")
def change_model(
    actor: InstanceAdmin, work: Work, connection_id: Id, body: ConnectionForm
) -> ModelConnection:
    return connections.save_connection(work, body, connection_id)


@router.delete("/models/{connection_id}")
def delete_model(actor: InstanceAdmin, work: Work, connection_id: Id) -> None:
    connections.delete_connection(work, connection_id)
