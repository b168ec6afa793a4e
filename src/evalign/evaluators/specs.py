"""Reading and writing the specifications of columns, singly or as a config file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    PlainValidator,
    ValidationError,
    model_validator,
)

from evalign.core.errors import InputError, did_you_mean
from evalign.core.faults import fields_of
from evalign.core.files import read_text
from evalign.core.jsontext import from_json, to_json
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
from evalign.providers.connections import SETTINGS_FILE

__all__ = [
    "ApiSpec",
    "ColumnSpec",
    "Judge",
    "PromptSpec",
    "SystemSpec",
    "dump_config",
    "dump_spec",
    "load_config",
    "parse_config",
    "parse_spec",
]

MAX_CONFIG_BYTES = 8 << 20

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


class _Config(BaseModel):
    model_config = STRICT

    columns: list[Annotated[PromptSpec | ApiSpec, PlainValidator(_read_generated)]] | None = None
    evaluators: list[Annotated[SystemSpec | Judge, PlainValidator(_read_evaluator)]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _sections(cls, data: object) -> object:
        if isinstance(data, list):
            raise InputError("put this list under a first line `evaluators:`.")
        if isinstance(data, dict) and "models" in data:
            raise InputError(f"`models` is read only from {SETTINGS_FILE} in the working folder.")
        return {} if data is None else data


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
    from evalign.core.yamltext import load_yaml, validate_model

    document = load_yaml(text, source)
    if isinstance(document, dict):
        if Path(source) in (SETTINGS_FILE, SETTINGS_FILE.absolute()):
            document.pop("models", None)
        document = {name: _entries(section) for name, section in document.items()}
    config = validate_model(_Config, document, source, text=text)
    specs: list[ColumnSpec] = [*(config.columns or ()), *(config.evaluators or ())]
    if not specs:
        raise InputError(f"{source}: defines nothing. List entries under `evaluators:`.")
    return specs


def _entries(section: object) -> object:
    """A section is a list, or a mapping from names to entries."""
    if not isinstance(section, dict) or not all(
        isinstance(entry, dict | None) for entry in section.values()
    ):
        return section
    return [{"name": name, **(entry or {})} for name, entry in section.items()]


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
