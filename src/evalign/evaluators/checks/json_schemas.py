"""Checking values against a JSON Schema, within a time limit and without fetching anything."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from evalign.core.errors import InputError, MeasurementError
from evalign.core.jsontext import from_json, to_json
from evalign.core.text import shorten
from evalign.evaluators.checks.matching import search

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


def check_schema(schema: Any) -> None:
    """Raise InputError for what is no JSON Schema, or refers to another document."""
    _validator(to_json(schema))


def schema_problem(schema: Any, value: Any) -> str | None:
    """Say how `value` breaks the JSON Schema, or return None if it fits."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator(to_json(schema)).iter_errors(value))
    except Unresolvable as unresolved:
        raise MeasurementError("bad_schema", _unresolved(unresolved.ref)) from None
    except RecursionError:
        raise MeasurementError("bad_schema", "The schema or value nests without end.") from None
    return None if error is None else f"{error.json_path}: {shorten(error.message, 300)}"


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> "Validator":
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = from_json(schema_text)
    if not isinstance(schema, dict | bool):
        raise InputError("a JSON Schema must be a mapping, such as {type: object}.")
    try:
        draft = validators.validator_for(schema, Draft202012Validator)
        draft.check_schema(schema)  # type: ignore[arg-type]  # true and false are schemas too
    except (SchemaError, TypeError, AttributeError) as error:
        message = shorten(getattr(error, "message", "its $schema must be text"), 200)
        raise InputError(f"this is no valid JSON Schema: {message}.") from None
    if isinstance(schema, dict):
        _prepare(schema, draft.META_SCHEMA)
    timed = validators.extend(draft, _timed_keywords())  # type: ignore[no-untyped-call]
    # An empty registry has no way to fetch: the default one would download a remote $ref.
    validator: Validator = timed(schema, registry=Registry())
    return validator


def _timed_keywords() -> dict[str, Any]:
    """Stand-ins for the keywords in which the library searches without a time limit."""
    from jsonschema import ValidationError

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not search(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def matching(validator: Any, patterns: Any, value: Any, _: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for wanted, part in patterns.items():
                if search(wanted, key):
                    yield from validator.descend(value[key], part, path=key, schema_path=wanted)

    def others(validator: Any, part: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
        for key in value if isinstance(value, dict) else ():
            if key in named or any(search(wanted, key) for wanted in patterns):
                continue
            if part is False:
                yield ValidationError(f"the property {key!r} is not allowed")
            else:
                yield from validator.descend(value[key], part, path=key)

    return {"pattern": pattern, "patternProperties": matching, "additionalProperties": others}


def _prepare(schema: dict[str, Any], dialect: Mapping[Any, Any]) -> None:
    """Check the references, and that no pattern can escape the time limit."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    root = specification_with(dialect["$schema"]).create_resource(schema)
    pending = [(root, Registry().resolver_with_root(root))]
    parts = []
    while pending:
        resource, resolver = pending.pop()
        if isinstance(resource.contents, dict) and "$ref" in resource.contents:
            try:
                resolver.lookup(resource.contents["$ref"])
            except Unresolvable:
                raise InputError(_unresolved(resource.contents["$ref"])) from None
        pending += [(part, resolver.in_subresource(part)) for part in resource.subresources()]
        parts += [resource.contents] * isinstance(resource.contents, dict)
    for part in parts:
        part.pop("$schema", None)  # it would bring back the untimed validator
    if {"patternProperties", "unevaluatedProperties"} <= {word for part in parts for word in part}:
        raise InputError(
            "patternProperties has no time limit in a schema that also uses unevaluatedProperties. "
            "Use additionalProperties in its place."
        )


def _unresolved(reference: str) -> str:
    return (
        f"The schema's $ref '{shorten(reference)}' is not within it. "
        "Other documents are never fetched: copy the part into $defs."
    )
