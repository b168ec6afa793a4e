"""Reading and writing the specifications of columns, singly or as a config file."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    PlainValidator,
    ValidationError,
    model_validator,
)

from evalign.core.errors import InputError, did_you_mean
from evalign.core.faults import fields_of
from evalign.core.files import read_text
from evalign.core.jsontext import from_json, to_json
from evalign.core.remedies import option
from evalign.core.text import printable
from evalign.evaluators.spec_types import (
    FIXED_FIELDS,
    STRICT,
    ApiSpec,
    ColumnSpec,
    Judge,
    PromptSpec,
    SystemSpec,
    refusal,
)
from evalign.evaluators.system import system_evaluator
from evalign.providers.connections import SETTINGS_FILE, Connection

__all__ = [
    "ApiSpec",
    "ColumnSpec",
    "Config",
    "ConfigSource",
    "Judge",
    "PromptSpec",
    "SystemSpec",
    "dump_config",
    "dump_spec",
    "load_config",
    "parse_config",
    "parse_spec",
    "read_config",
]

MAX_CONFIG_BYTES = 8 << 20

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]

_GROUPS = ("map", "params", "settings", "headers")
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
        hint = _near(data, ("use", "prompt"))
        raise InputError(
            "an evaluator needs `use` (the name of a system evaluator), "
            f"or `name` and `prompt` (a judge of your own).{hint}"
        )
    return Judge


def _generated_class(data: Mapping[str, Any]) -> type[PromptSpec | ApiSpec]:
    if "use" in data or "pass" in data:
        raise InputError("this is an evaluator. List it under `evaluators:`.")
    if "url" in data or data.get("type") == "api":
        return ApiSpec
    if "prompt" not in data:
        raise InputError(
            "a generated column needs, beside its `name`, either `prompt` or `url` (with `method`, "
            f"`headers`, `body` and `path` as needed).{_near(data, ('prompt', 'url'))}"
        )
    return PromptSpec


def _near(keys: Iterable[object], fields: Iterable[str]) -> str:
    return "".join(did_you_mean(str(key), fields) for key in keys)


def _as_mapping(entry: object) -> Mapping[str, Any]:
    if isinstance(entry, ColumnSpec):
        return dump_spec(entry)
    if isinstance(entry, str):
        return {"use": entry}
    if not isinstance(entry, Mapping):
        raise InputError(
            f"expected an evaluator's name, a mapping or a Judge, not {type(entry).__name__}."
        )
    # `settings:` with nothing under it says nothing.
    return {key: value for key, value in entry.items() if value is not None or key not in _GROUPS}


def _read_evaluator(entry: object) -> ColumnSpec:
    data = _as_mapping(entry)
    if data.keys().isdisjoint(("use", "prompt", "url")) and _is_system(data.get("name")):
        data = {"use": data["name"], **data, "name": ""}
    return _validate(_evaluator_class(data), data)


def _is_system(name: object) -> bool:
    try:
        return isinstance(name, str) and bool(system_evaluator(name))
    except InputError:
        return False


def _read_generated(entry: object) -> ColumnSpec:
    data = _as_mapping(entry)
    return _validate(_generated_class(data), data)


def _validate(model: type[ColumnSpec], data: Mapping[str, Any]) -> ColumnSpec:
    for key in data:
        owners = [kind for other, kind in _KINDS.items() if key in other.model_fields]
        # A system evaluator has its own words for an attempt to change its prompt.
        if owners and _KINDS[model] not in owners and not ("use" in data and key in FIXED_FIELDS):
            raise InputError(f"'{key}' is a field of {owners[0]}, not of {_KINDS[model]}.")
        if not owners and key not in (fields := fields_of([model])) and not _near([key], fields):
            raise InputError(
                f"unknown field '{key}'. The fields of {_KINDS[model]} are: {', '.join(fields)}."
            )
    return model.model_validate(data)


@dataclass(frozen=True)
class Config:
    specs: list[ColumnSpec] = field(default_factory=list)
    models: dict[str, Connection] = field(default_factory=dict)
    """The models that it names itself. None of them has a key."""
    file: str | None = None
    """Its file, if someone else may have written that. A mapping and evalign.yaml have none."""


def _without_key(entry: object) -> object:
    if isinstance(entry, Mapping) and entry.keys() - {"model", "base_url", "prices", "limits"}:
        raise InputError(
            "a config gives a model only `model`, `base_url`, `prices` and `limits`, so that it "
            "cannot choose where your keys go. Name the key's variable with "
            f"{option('api_key_env')}, or "
            f"move the model to {SETTINGS_FILE}."
        )
    return {"model": entry} if isinstance(entry, str) else entry


class _Config(BaseModel):
    model_config = STRICT

    models: dict[str, Annotated[Connection, BeforeValidator(_without_key)]] | None = None
    columns: list[Annotated[PromptSpec | ApiSpec, PlainValidator(_read_generated)]] | None = None
    evaluators: list[Annotated[SystemSpec | Judge, PlainValidator(_read_evaluator)]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _sections(cls, data: object) -> object:
        if isinstance(data, list):
            raise InputError("put this list under a first line `evaluators:`.")
        return {} if data is None else data


def parse_spec(entry: str | Mapping[str, Any] | ColumnSpec) -> ColumnSpec:
    """Read a system evaluator's name, or a mapping as in a config."""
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
        raise refusal(error, model, data, str(label)) from None
    except UnicodeEncodeError as error:  # pydantic cannot carry a message that quotes a surrogate
        raise InputError(printable(error.object)) from None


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
    return _parse_text(text, source).specs


def _parse_text(text: str, source: str) -> Config:
    from evalign.core.yamltext import load_yaml

    document = load_yaml(text, source)
    if Path(source) not in (SETTINGS_FILE, SETTINGS_FILE.absolute()):
        return replace(_checked(document, source, text), file=source)
    if isinstance(document, dict):
        document.pop("models", None)  # they are read as the user's own settings
    return _checked(document, source, text)


def _checked(document: object, source: str, text: str | None) -> Config:
    from evalign.core.yamltext import validate_model

    if isinstance(document, Mapping):
        document = {
            name: section if name == "models" else _entries(section)
            for name, section in document.items()
        }
    config = validate_model(_Config, document, source, text=text)
    specs: list[ColumnSpec] = [*(config.columns or ()), *(config.evaluators or ())]
    if not specs:
        raise InputError(f"{source}: defines nothing. List entries under `evaluators:`.")
    return Config(specs, config.models or {})


def _entries(section: object) -> object:
    """A section is a list, or a mapping from names to entries."""
    if not isinstance(section, Mapping) or not all(
        isinstance(entry, Mapping | None) for entry in section.values()
    ):
        return section
    return [{"name": name, **(entry or {})} for name, entry in section.items()]


def read_config(config: ConfigSource) -> Config:
    """Read a config file, or a mapping with the same content."""
    if isinstance(config, Mapping):
        return _checked(config, "config", None)
    if not isinstance(config, str | os.PathLike):
        raise InputError(
            "`config` is the path of a file, or a mapping such as {'evaluators': [...]}, "
            f"not {type(config).__name__}."
        )
    text = read_text(Path(config), max_bytes=MAX_CONFIG_BYTES, what="config file")
    return _parse_text(text, os.fspath(config))


def load_config(config: ConfigSource) -> list[ColumnSpec]:
    return read_config(config).specs


def dump_config(specs: Iterable[ColumnSpec], models: Mapping[str, Connection] | None = None) -> str:
    from evalign.core.yamltext import dump_yaml

    named = {name: each.model_dump(exclude_none=True) for name, each in (models or {}).items()}
    sections: dict[str, Any] = {"models": named, "columns": [], "evaluators": []}
    for spec in specs:
        section = "evaluators" if isinstance(spec, SystemSpec | Judge) else "columns"
        sections[section].append(dump_spec(spec))
    return dump_yaml({section: entries for section, entries in sections.items() if entries})
