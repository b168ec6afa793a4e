from collections.abc import Mapping
from typing import Any

from evalign.core.errors import InputError
from evalign.core.jsontext import parse_json
from evalign.evaluators.checks import code_check, expectation
from evalign.evaluators.json_schemas import check_schema, schema_problem


def read_schema(value: Any) -> Any:
    try:
        schema = parse_json(value) if isinstance(value, str) else value
    except ValueError as error:
        raise InputError(
            f"the schema is not JSON ({error}). Write the schema itself, not a file's name."
        ) from None
    check_schema(schema)
    return schema


def check(output: Any, expected: Any, params: Mapping[str, Any]) -> tuple[bool, str]:
    schema = read_schema(expected)
    try:
        value = parse_json(output) if isinstance(output, str) else output
    except ValueError as error:
        return False, f"The output is not JSON: {error}."
    problem = schema_problem(schema, value)
    if problem is None:
        return True, "The output fits the schema."
    return False, f"The output breaks the schema at {problem}."


DEFINITION = code_check(
    name="json_schema",
    description="Whether the output is JSON that fits a JSON Schema.",
    params=(expectation("schema", "The JSON Schema; {} accepts any JSON.", read_schema),),
    check=check,
)
