"""The public interface as a list of facts, such as "this command has that flag".

At a release, save it: python -m tests.released.interface > tests/released/VERSION.txt
"""

import dataclasses
import inspect
import io
import json
import os
import re
import shutil
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import typer.main

import evalign
from evalign.cli.main import build_app, main
from evalign.studio.app import create_app
from tests.support.model_server import ModelServer

EXAMPLES = Path(__file__).parents[2] / "examples"
AGENT = "examples/tools/agent.py"
VERSIONS = f"--agent old={AGENT}:shop_assistant --agent new={AGENT}:hasty_assistant --base old"
COMMANDS = [
    "score a.jsonl -e exact_match -e coherence --by topic --out a.csv",
    "score b.jsonl -e exact_match -e coherence --out b.csv",
    "score a.jsonl -e fluency --dry-run",
    "compare a.csv b.csv --by topic",
    "agreement a.csv --judge exact_match --human ann --human bo --random-sample --by topic",
    f"test examples/tools/cases {VERSIONS} --repeats 2 --out results",
    "trace results/runs/old/logs/helmet.log.yaml",
    "draft results/runs/old/logs/helmet.log.yaml",
    "validate examples/tools/cases",
    "evaluators",
    "evaluators coherence",
]


def facts():
    """Needs an empty working folder."""
    found = [*_flags(typer.main.get_command(build_app()), "evalign"), *_library(), *_studio()]
    return {*found, *_outputs()}


def _flags(command, name):
    for parameter in command.params:
        yield from (f"{name} takes {flag}" for flag in parameter.opts if flag.startswith("-"))
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _flags(subcommand, f"{name} {child}")


def _library():
    for module in (evalign, evalign.stats):
        for name in module.__all__:
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            yield name
            if inspect.isfunction(value):
                yield from (f"{name} takes {keyword}" for keyword in _keywords(value))
            elif inspect.isclass(value):
                yield from (f"{name}.{member}" for member in _members(value))


def _keywords(function):
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            for options in get_args(parameter.annotation):
                yield from get_type_hints(options)
        else:
            yield parameter.name


def _members(kind):
    names = [name for base in kind.__mro__ if "evalign" in base.__module__ for name in vars(base)]
    if dataclasses.is_dataclass(kind):
        names += [field.name for field in dataclasses.fields(kind)]
    names += getattr(kind, "model_fields", ())
    return [name for name in names if name in _manual_words() and not name.startswith("_")]


@cache
def _manual_words():
    """A member of a class is public if the manual's code or inline code names it."""
    pages = Path(evalign.__file__).parents[2].glob("docs/*.md")
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", text, re.DOTALL))))


def _studio():
    document = create_app(None).openapi()

    def fields(schema, path, seen=()):
        if name := schema.get("$ref", "").rpartition("/")[2]:
            if name not in seen:
                yield from fields(document["components"]["schemas"][name], path, (*seen, name))
            return
        for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
            yield from fields(option, path, seen)
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                yield from fields(schema[key], f"{path}[]", seen)
        for name, field in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(field, f"{path}.{name}", seen)

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            yield from (f"{route} takes {each['name']}" for each in operation.get("parameters", ()))
            replies = {code: r for code, r in operation["responses"].items() if code < "300"}
            for part, body in {"body": operation.get("requestBody", {}), **replies}.items():
                for content in body.get("content", {}).values():
                    yield from fields(content.get("schema", {}), f"{route} {part}")


def _outputs():
    shutil.copytree(EXAMPLES, "examples")
    for name, every in (("a", 4), ("b", 2)):
        rows = [
            {"id": n, "question": f"Is it {n}?", "answer": "Yes" if n % every else "No"}
            | {"reference": "Yes", "topic": "xy"[n % 3 == 0], "ann": n % 4 > 0, "bo": n % 5 > 0}
            for n in range(40)
        ]
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with ModelServer() as server:
        for command in COMMANDS:
            judge = server.options if command.startswith("score") else []
            printed = io.StringIO()
            with redirect_stdout(printed), redirect_stderr(io.StringIO()), suppress(SystemExit):
                main([*command.split(), *judge, "--json"])
            yield from _shape(json.loads(printed.getvalue()), f"{command.split()[0]} --json ")
    for file in (Path("a.csv"), *Path("results").glob("*.csv")):
        headings = file.read_text(encoding="utf-8-sig").partition("\n")[0].split(",")
        yield from (f"{file.as_posix()} has {heading}" for heading in headings)


def _shape(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _shape(item, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path} is a list"
        for item in value:
            yield from _shape(item, f"{path}[]")
    elif value is not None:
        yield f"{path} is a {({bool: 'boolean', str: 'text'}).get(type(value), 'number')}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["EVALIGN_HOME"] = "home"
        print("\n".join(sorted(facts())))
