"""How each kind of column gets its values: by a judge, a local model, code, a prompt or an API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from evalign.core.errors import InputError
from evalign.core.jsontext import as_text
from evalign.evaluators.catalog import definition_of
from evalign.evaluators.cells import CellRules
from evalign.evaluators.definition import (
    Ask,
    Inputs,
    Measure,
    ModelRequest,
    Setup,
    is_blank,
    nothing_in,
)
from evalign.evaluators.generated.policy import ApiPolicy
from evalign.evaluators.score import Score
from evalign.evaluators.specs import ApiSpec, ColumnSpec, Judge, PromptSpec, SystemSpec
from evalign.evaluators.templates import Template
from evalign.providers.calls import Prompt
from evalign.providers.models import LOCAL, Models, choose_chat_model
from evalign.providers.settings import Settings
from evalign.providers.thinking import without_thinking

if TYPE_CHECKING:
    from evalign.providers.chat import ChatModel


@dataclass(frozen=True, slots=True, kw_only=True)
class Method:
    run: Measure
    """Takes a whole row, keyed by column."""
    identity: object
    model: str | None = None
    """The model that gives the values."""
    chosen_model: str | None = None
    """The name that selects it, such as `local`."""
    chat: "ChatModel | None" = None
    settings: Settings = field(default_factory=Settings)
    asker: str = ""
    sampled_prompt: Callable[[Inputs], Prompt] | None = None
    """Gives a row's prompt, where rows with the same prompt each need a reply of their own."""


def method_for(
    spec: ColumnSpec, mapping: Mapping[str, str], models: Models, policy: ApiPolicy
) -> Method:
    if isinstance(spec, ApiSpec):
        return _api_method(spec, mapping, models, policy)
    if isinstance(spec, PromptSpec):
        return _prompt_method(spec, mapping, models)
    return _evaluator_method(spec, mapping, models)


def _evaluator_method(
    spec: SystemSpec | Judge, mapping: Mapping[str, str], models: Models
) -> Method:
    definition, custom = definition_of(spec), isinstance(spec, Judge)
    params = {param.name: param.default for param in definition.params}
    if isinstance(spec, SystemSpec):
        params |= spec.params
    rules = CellRules(definition, mapping, custom=custom)
    kind = definition.category if custom else definition.name
    facts = (
        kind,
        definition.version,
        definition.prompt,
        list(definition.scale.to_dict().values()),
        params,
    )

    def on_rows(measure: Measure) -> Measure:
        async def run(row: Inputs, ask: Ask) -> Score:
            if column := rules.missing(row):
                return nothing_in(column)
            inputs = rules.read(row)
            return rules.settle(inputs) or await measure(inputs, ask)

        return run

    if definition.model_kind is None:
        return Method(run=on_rows(definition.build(Setup(params))), identity=facts)
    if definition.model_kind == "embedding":
        embedder = models.embedder(spec.model)
        run = on_rows(definition.build(Setup(params, embedder)))
        name = embedder.name
        return Method(run=run, identity=(facts, embedder.identity), model=name, chosen_model=name)
    if not custom and models.resolve_name(spec.model) == LOCAL:
        from evalign.evaluators.local import local_form

        form = local_form(definition.name, params)

        async def measure_locally(inputs: Inputs, ask: Ask) -> Score:
            return await form.evaluate(inputs, params)

        identity = (facts, form.model, form.version)
        run = on_rows(measure_locally)
        return Method(run=run, identity=identity, model=form.model, chosen_model=LOCAL)
    return _chat_method(spec, on_rows(definition.build(Setup(params))), facts, models)


def _prompt_method(spec: PromptSpec, mapping: Mapping[str, str], models: Models) -> Method:
    system, user = Template(spec.system), Template(spec.prompt)

    def fill(row: Inputs) -> Prompt:
        texts = {variable: as_text(row.get(column)) for variable, column in mapping.items()}
        return Prompt(system.fill(texts), user.fill(texts))

    async def run(row: Inputs, ask: Ask) -> Score:
        for column in mapping.values():
            if is_blank(row.get(column)):
                return nothing_in(column)
        reply = await ask(ModelRequest(fill(row), None, without_thinking, str))
        return Score(status="scored", content=reply)

    method = _chat_method(spec, run, (spec.type, spec.system, spec.prompt), models)
    # At temperature 0 the user asks for the one likeliest reply, so equal rows share it.
    return method if spec.settings.temperature == 0 else replace(method, sampled_prompt=fill)


def _chat_method(
    spec: SystemSpec | Judge | PromptSpec, run: Measure, facts: object, models: Models
) -> Method:
    chosen = models.resolve_name(spec.model)
    if chosen == LOCAL:
        raise InputError(
            f"{spec.name} needs a chat model: the local models cannot follow a prompt. "
            + choose_chat_model()
        )
    chat = models.chat(spec.model)
    return Method(
        run=run,
        identity=(facts, chat.identity, spec.settings.model_dump(exclude_none=True)),
        model=chat.name,
        chosen_model=chosen,
        chat=chat,
        settings=spec.settings,
        asker=spec.name,
    )


def _api_method(
    spec: ApiSpec, mapping: Mapping[str, str], models: Models, policy: ApiPolicy
) -> Method:
    from evalign.evaluators.generated.api import ApiCaller

    caller = ApiCaller(spec, policy, models)

    async def run(row: Inputs, ask: Ask) -> Score:
        values: dict[str, Any] = {name: row.get(column) for name, column in mapping.items()}
        return await caller.call(values)

    identity = (spec.type, spec.method, spec.url, spec.headers, spec.body, spec.path)
    return Method(run=run, identity=identity)
