"""Columns as the user describes them: one form for --config, Python and the studio."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    field_validator,
    model_validator,
)

from evalign.core.errors import InputError, did_you_mean
from evalign.core.faults import describe_faults, faults_of
from evalign.core.files import read_text
from evalign.core.jsontext import from_json, to_json
from evalign.evaluators.params import read_params
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.system import system_evaluator
from evalign.evaluators.templates import Template
from evalign.providers.settings import Settings

MAX_CONFIG_BYTES = 8 << 20
MAX_NAME_LENGTH = 200

_FIXED = {"prompt", "type", "max_score"}
_STRICT = ConfigDict(
    extra="forbid",
    frozen=True,
    defer_build=True,
    populate_by_name=True,
    coerce_numbers_to_str=True,
    hide_input_in_errors=True,
)


def _read_threshold(written: object) -> str | bool | None:
    if written is None:
        return None
    threshold = Threshold.parse(written)
    return bool(threshold.value) if threshold.op == "==" else str(threshold)


_Passes = Annotated[str | bool | None, BeforeValidator(_read_threshold), Field(alias="pass")]


def _refusal(
    error: ValidationError, model: type[BaseModel], data: object, source: str
) -> InputError:
    return InputError(describe_faults(faults_of(error, model, data), source, lambda place: None))


class _Spec(BaseModel):
    model_config = _STRICT

    name: str
    map: dict[str, str] = Field(default_factory=dict)
    """Variable to column."""

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            """Give Python callers the same InputError as a config file gets."""
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise _refusal(error, type(self), fields, type(self).__name__) from None

        # Without this mark, pydantic would route its own validation through here.
        __init__.__pydantic_base_init__ = True

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"a name is one line of 1 to {MAX_NAME_LENGTH} characters.")
        return name


class _ModelSpec(_Spec):
    model: str | None = None
    settings: Settings = Field(default_factory=Settings)


class SystemSpec(_ModelSpec):
    """A system evaluator. Its prompt is fixed; everything here is the user's."""

    use: str
    name: str = ""
    params: dict[str, Any] = Field(default_factory=dict)
    passes: _Passes = None

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(data.get("use"), str):
            return data
        definition = system_evaluator(data["use"])
        if fixed := _FIXED & data.keys():
            raise InputError(
                f"the {min(fixed)} of {definition.name} cannot be changed. For a judge of your "
                "own, leave out `use` and give `name` and `prompt`."
            )
        params = data.get("params") or {}
        if isinstance(params, Mapping):
            params = read_params(definition.name, definition.params, params)
        name = data.get("name") or definition.name
        return {**data, "use": definition.name, "name": name, "params": params}

    @model_validator(mode="after")
    def _check(self) -> Self:
        definition = system_evaluator(self.use)
        if self.passes is not None:
            definition.scale.check(Threshold.parse(self.passes))
        if self.model and definition.model_kind is None:
            raise InputError(f"{self.use} uses no model. Leave out `model`.")
        return self


class Judge(_ModelSpec):
    """A judge of your own. `prompt` says what to look for, and names columns as {{column}}."""

    category: Literal["quality", "safety"] = "quality"
    description: str = ""
    prompt: str
    type: Literal["score", "boolean"] = "score"
    max_score: int = Field(default=5, ge=2, le=100)
    passes: _Passes = None

    @field_validator("category", "type", mode="before")
    @classmethod
    def _lower(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word

    @field_validator("prompt")
    @classmethod
    def _check_prompt(cls, prompt: str) -> str:
        if not Template(prompt).variables:
            raise InputError(
                "this prompt shows the judge nothing of the row. "
                "Name a column in double braces, such as {{output}}."
            )
        return prompt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.passes is not None:
            if isinstance(self.passes, bool) and self.type == "score":
                raise InputError("true and false are thresholds of a boolean. Add `type: boolean`.")
            self.scale.check(Threshold.parse(self.passes))
        return self

    @property
    def scale(self) -> Scale:
        """The threshold tells which end is the good one."""
        upward = self.passes is None or Threshold.parse(self.passes).favours_high
        if self.type == "boolean":
            return Scale("boolean", 0, 1, upward)
        return Scale("score", 1, self.max_score, upward)


class PromptSpec(_ModelSpec):
    """A column that holds a model's reply to `prompt`."""

    type: Literal["prompt"] = "prompt"
    system: str = ""
    prompt: str = Field(min_length=1)


class ApiSpec(_Spec):
    """A column that holds an HTTP API's reply, or the part of it at `path`."""

    type: Literal["api"] = "api"
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None = None
    """By default POST where there is a body, else GET."""
    url: str
    headers: dict[str, str] = Field(default_factory=dict)
    body: Any = None
    path: str = ""
    timeout: float = Field(default=60, gt=0, le=3600)
    concurrency: int = Field(default=16, ge=1, le=1024)

    @field_validator("method", mode="before")
    @classmethod
    def _upper(cls, word: object) -> object:
        return word.strip().upper() if isinstance(word, str) else word

    @model_validator(mode="after")
    def _check(self) -> Self:
        from evalign.evaluators.generated.reply_paths import parse_path
        from evalign.evaluators.generated.requests import RequestTemplate

        RequestTemplate(self.method, self.url, self.headers, self.body)
        parse_path(self.path)
        return self


ColumnSpec = SystemSpec | Judge | PromptSpec | ApiSpec

_KINDS: dict[type[ColumnSpec], str] = {
    SystemSpec: "a system evaluator",
    Judge: "a custom judge",
    PromptSpec: "a prompt column",
    ApiSpec: "an API column",
}


def _evaluator_class(data: Mapping[str, Any]) -> type[SystemSpec | Judge]:
    if "use" in data:
        return SystemSpec
    if "url" in data:
        raise InputError("an API call is no evaluator. List it under `columns:`.")
    if "prompt" not in data:
        hint = "".join(did_you_mean(str(key), ("use", "prompt")) for key in data)
        raise InputError(
            "an evaluator needs `use` (the name of a system evaluator), "
            f"or `name` and `prompt` (a judge of your own).{hint}"
        )
    return Judge


def _generated_class(data: Mapping[str, Any]) -> type[PromptSpec | ApiSpec]:
    if "use" in data or "pass" in data:
        raise InputError("this is an evaluator. List it under `evaluators:`.")
    return ApiSpec if "url" in data or data.get("type") == "api" else PromptSpec


def _as_mapping(entry: object) -> Mapping[str, Any]:
    if isinstance(entry, str):
        return {"use": entry}
    if not isinstance(entry, Mapping):
        raise InputError(
            f"expected an evaluator's name, a mapping or a Judge, not {type(entry).__name__}."
        )
    return entry


def _read_evaluator(entry: object) -> ColumnSpec:
    data = _as_mapping(entry)
    return _validate(_evaluator_class(data), data)


def _read_generated(entry: object) -> ColumnSpec:
    data = _as_mapping(entry)
    return _validate(_generated_class(data), data)


def _validate(model: type[ColumnSpec], data: Mapping[str, Any]) -> ColumnSpec:
    for key in data:
        owners = [kind for other, kind in _KINDS.items() if key in other.model_fields]
        # A system evaluator has its own words for an attempt to change its prompt.
        if owners and _KINDS[model] not in owners and not ("use" in data and key in _FIXED):
            raise InputError(f"'{key}' is a field of {owners[0]}, not of {_KINDS[model]}.")
    return model.model_validate(data)


class _Config(BaseModel):
    model_config = _STRICT

    columns: list[Annotated[PromptSpec | ApiSpec, PlainValidator(_read_generated)]] | None = None
    evaluators: list[Annotated[SystemSpec | Judge, PlainValidator(_read_evaluator)]] | None = None


def parse_spec(entry: str | Mapping[str, Any] | ColumnSpec) -> ColumnSpec:
    """Read a system evaluator's name, or a mapping as in --config."""
    if isinstance(entry, ColumnSpec):
        return entry
    data = _as_mapping(entry)
    generated = "url" in data or data.get("type") in ("prompt", "api")
    model = _generated_class(data) if generated else _evaluator_class(data)
    try:
        return _validate(model, data)
    except ValidationError as error:
        if isinstance(entry, str):
            raise InputError(str(error.errors()[0]["ctx"]["error"])) from None
        label = data.get("name") or data.get("use") or "A column"
        raise _refusal(error, model, data, str(label)) from None


def dump_spec(spec: ColumnSpec) -> dict[str, Any]:
    """Return plain data, without defaults, that `parse_spec` reads back."""
    fields = spec.model_dump(exclude_defaults=True)
    head: dict[str, Any] = {"name": fields.pop("name")}
    if isinstance(spec, SystemSpec):
        head = {"use": spec.use} | (head if spec.name != spec.use else {})
    else:
        head["type"] = spec.type
    tail = {key: fields.pop(key) for key in ("map", "model", "settings") if key in fields}
    if "passes" in fields:
        fields["pass"] = fields.pop("passes")
    plain: dict[str, Any] = from_json(to_json(head | fields | tail))
    return plain


def parse_config(text: str, source: str) -> list[ColumnSpec]:
    from evalign.core.yamltext import parse_model

    config = parse_model(_Config, text, source)
    specs: list[ColumnSpec] = [*(config.columns or ()), *(config.evaluators or ())]
    if not specs:
        raise InputError(f"{source}: defines nothing. List entries under `evaluators:`.")
    return specs


def load_config(path: str | Path) -> list[ColumnSpec]:
    text = read_text(Path(path), max_bytes=MAX_CONFIG_BYTES, what="config file")
    return parse_config(text, str(path))


def dump_config(specs: Iterable[ColumnSpec]) -> str:
    from evalign.core.yamltext import dump_yaml

    sections: dict[str, list[dict[str, Any]]] = {"columns": [], "evaluators": []}
    for spec in specs:
        section = "evaluators" if isinstance(spec, SystemSpec | Judge) else "columns"
        sections[section].append(dump_spec(spec))
    return dump_yaml({section: entries for section, entries in sections.items() if entries})
