"""An evaluation's computed columns as a file for `evalign score --config`."""

from collections.abc import Mapping
from itertools import chain, count

from evalign.columns.config import dump_config, parse_spec
from evalign.core.errors import InputError
from evalign.providers.connections import Connection
from evalign.providers.endpoints import locate
from evalign.providers.models import LOCAL
from evalign.runs.setup import NotConnectedError, fingerprint_of
from evalign.store.connections import named_models
from evalign.store.evaluations import StoredColumn
from evalign.studio.services.evaluations import reading
from evalign.studio.services.workspace import Workspace

_KEY_ADVICE = "# This file holds no key. If a server needs one, pass --api-key-env VARIABLE.\n"


def export_config(workspace: Workspace, evaluation_id: int) -> str:
    with reading(workspace, evaluation_id) as (connection, sheet):
        known = named_models(connection)
    specs, models = [], dict[str, Connection]()
    for column in sheet.columns:
        if not column.is_computed:
            continue
        spec = dict(column.spec)
        if spec.get("model", LOCAL) != LOCAL:
            spec["model"] = _add_model(models, spec["model"], _model_of(column, known))
        specs.append(parse_spec(spec))
    if not specs:
        raise InputError("There is nothing to export yet. Add an evaluator first.")
    advice = _KEY_ADVICE if any(model.base_url for model in models.values()) else ""
    return advice + dump_config(specs, models)


def _model_of(column: StoredColumn, known: Mapping[str, Connection]) -> Connection:
    """Spell out any address but the provider's own, or private rows would go to the provider."""
    name = column.spec["model"]
    # The command line does not store its --base-url, but the fingerprint tells if it had one.
    if name not in known and fingerprint_of(parse_spec(column.spec), known) != column.fingerprint:
        raise NotConnectedError(column.name, name)
    model = known.get(name) or Connection(model=name)
    if not model.base_url and (endpoint := locate(name, model)).url != endpoint.service.url:
        return model.model_copy(update={"base_url": endpoint.url})
    return model


def _add_model(models: dict[str, Connection], name: str, model: Connection) -> str:
    """Return what the config calls a model. PROVIDER/NAME always means the provider itself."""
    if model == Connection(model=model.model):
        return model.model
    stem = name.replace("/", "-")
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(free for free in names if models.setdefault(free, model) == model)
