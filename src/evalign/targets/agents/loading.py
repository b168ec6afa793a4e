"""Making an agent from a function, a path, a URL or a reference such as `FILE.py:ATTR`."""

import contextlib
import copy
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from evalign.core.errors import InputError, did_you_mean
from evalign.core.jsontext import digest
from evalign.targets.agents import folders
from evalign.targets.agents.base import Agent
from evalign.targets.agents.endpoint import Endpoint
from evalign.targets.agents.in_process import InProcess
from evalign.targets.agents.patches import Patches
from evalign.targets.agents.recorded import Recorded
from evalign.targets.recording.child_steps import PARENT_VARIABLE
from evalign.traces.secrets import Secrets, environment_secrets
from evalign.traces.values import describe_error


def as_agent(source: object) -> Agent:
    if isinstance(source, Agent):
        return source
    if isinstance(source, os.PathLike):
        return Recorded(source)
    if isinstance(source, str):
        return load_agent(source)
    if callable(source):
        return InProcess(source)
    if hasattr(source, "arun") and hasattr(source, "finished"):
        remedy = "Pass the diagram itself, not an instance, so that each case gets its own."
    else:
        remedy = "Pass a function that takes a case's input and calls it."
    raise InputError(f"A {type(source).__name__} cannot be run as an agent. {remedy}")


def load_agent(reference: str) -> Agent:
    """Load `MODULE:ATTR`, `FILE.py:ATTR` or a URL. Each may end in `#version=LABEL`."""
    if "://" in reference:
        return Endpoint(reference)
    reference, marked, version = reference.partition("#version=")
    if marked and not version:
        raise InputError(f"Agent '{reference}': #version= needs a label, as in #version=7.")
    module_name, _, attribute = reference.rpartition(":")
    if not module_name or not all(part.isidentifier() for part in attribute.split(".")):
        raise InputError(
            f"Agent '{reference}': write it as MODULE:ATTR, FILE.py:ATTR or an http(s) URL."
        )
    module, found = load_attribute(f"Agent '{reference}'", module_name, attribute)
    if isinstance(found, str) and "://" not in found:
        raise InputError(f"Agent '{reference}' is text. Name a function.")
    agent = copy.copy(as_agent(found))  # an Endpoint in the module keeps its own version
    if isinstance(agent, InProcess):
        agent.address = (getattr(module, "__file__", None) or module_name, attribute)
    agent.version = version or agent.version
    return agent


def load_attribute(place: str, module_name: str, attribute: str) -> tuple[ModuleType, object]:
    """Return a module and the object in it. `place` begins the message if there is none."""
    module = load_module(module_name)
    found: object = module
    for part in attribute.split("."):
        if not hasattr(found, part):
            hint = did_you_mean(part, dir(found))
            raise InputError(f"{place}: {module_name} has no '{attribute}'.{hint}")
        found = getattr(found, part)
    return module, found


def load_module(name_or_path: str | os.PathLike[str]) -> ModuleType:
    """Import a module by name, looking in the current folder first, or a Python file by path."""
    name = os.fspath(name_or_path)
    is_file = name.endswith(".py") or "/" in name or os.sep in name
    if is_file and not Path(name).is_file():
        raise InputError(f"{name}: no such Python file.")
    folders.enter(Path.cwd())
    try:
        with folders.afresh():
            return _load_file(Path(name).resolve()) if is_file else _load_named(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            hint = did_you_mean(name, (path.stem for path in Path.cwd().glob("*.py")))
            raise InputError(
                f"No module '{name}' in {Path.cwd()} or among the installed packages.{hint}"
            ) from None
        cause = Secrets(environment_secrets()).hide(_place_of(error))
        raise InputError(f"{name}: importing it failed{cause}") from None


def _place_of(error: BaseException) -> str:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "importlib" not in frame.filename and frame.filename not in (__file__, folders.__file__)
    ]
    place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    return f"{place}: {describe_error(error)}"


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    with contextlib.redirect_stdout(sys.stderr), Patches() as patches:
        # The module may start a process now that does the agent's work later.
        patches.set_variable(PARENT_VARIABLE, str(os.getpid()))
        folders.watch_imports(patches)
        yield


def _load_named(name: str) -> ModuleType:
    parts = name.split(".")
    folders.add_home(Path.cwd().joinpath(*parts[:-1]))  # it may put its own folder on sys.path
    folders.give_name(parts[0], Path.cwd())
    with _importing():
        return importlib.import_module(name)


def _load_file(path: Path) -> ModuleType:
    parts, root = [path.stem], path.parent
    while (root / "__init__.py").is_file():
        parts, root = [root.name, *parts], root.parent
    folders.enter(root)
    folders.give_name(parts[0], root)
    with _importing():
        return _import_file(path, parts, root)


def _import_file(path: Path, parts: list[str], root: Path) -> ModuleType:
    name = ".".join(parts)
    if not _is_taken(parts[0], root) and all(part.isidentifier() for part in parts):
        return importlib.import_module(name)
    # Its name is no identifier, or is that of a library in use.
    name = f"{path.stem}_{digest(str(path))[:8]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise ImportError("it is not a .py file")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _is_taken(name: str, folder: Path) -> bool:
    """Tell whether a module of this name was already imported from somewhere else."""
    if name not in sys.modules:
        return False
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    own = (folder / f"{name}.py", folder / name / "__init__.py")
    return file.resolve() not in map(Path.resolve, own)
