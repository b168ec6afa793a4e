"""What all projects share: evaluators and models."""

from fastapi import Request, Response

from evalign.core.inputs import Id, Name
from evalign.evaluators.registry import system_evaluator, system_evaluators
from evalign.providers.services import SERVICES
from evalign.studio.access import InstanceAdmin, SignedIn
from evalign.studio.rendering import render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import connections, saved
from evalign.studio.services.drafts import Draft

router = page_router()


@router.get("/evaluators")
def evaluator_list(actor: SignedIn, work: Work, request: Request) -> Response:
    system = system_evaluators().values()
    return render(request, "evaluators.html", system=system, saved=saved.list_saved(work))


@router.get("/evaluators/system/{name}")
def system_evaluator_dialog(actor: SignedIn, request: Request, name: Name) -> Response:
    return render(request, "system_evaluator.html", definition=system_evaluator(name))


@router.get("/evaluators/form")
def global_evaluator_form(
    actor: SignedIn, work: Work, request: Request, saved_id: Id | None = None
) -> Response:
    spec = {"type": "score"} if saved_id is None else saved.get_saved(work, saved_id).spec
    return render(
        request,
        "global_evaluator_form.html",
        draft=Draft(spec, [], [], None),
        saved_id=saved_id,
        models=connections.list_connections(work),
    )


@router.get("/models")
def model_list(actor: SignedIn, work: Work, request: Request) -> Response:
    return render(request, "models.html", models=connections.list_connections(work))


@router.get("/models/form")
def model_form(
    actor: InstanceAdmin,
    work: Work,
    request: Request,
    connection_id: Id | None = None,
    name: str = "",
) -> Response:
    """`name` is that of a model which a column asks for."""
    model = None if connection_id is None else connections.get_connection(work, connection_id)
    return render(request, "model_form.html", model=model, name=name, providers=list(SERVICES))


@router.post("/models/test")
def form_test(
    actor: InstanceAdmin, work: Work, request: Request, form: connections.ConnectionTest
) -> Response:
    return render(request, "model_test.html", checked=connections.check_form(work, form))


@router.post("/models/{connection_id}/test")
def stored_test(actor: InstanceAdmin, work: Work, request: Request, connection_id: Id) -> Response:
    checked = connections.check_connection(work, connection_id)
    return render(request, "model_test.html", checked=checked)
