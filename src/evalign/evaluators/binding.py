"""Fitting columns to a table: a free name for each, a column for each variable, and an order."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count

from evalign.core.errors import InputError, did_you_mean
from evalign.core.remedies import option
from evalign.evaluators.catalog import optional_variables_of, system_evaluator, variables_of
from evalign.evaluators.definition import Definition
from evalign.evaluators.specs import ApiSpec, ColumnSpec, PromptSpec, SystemSpec
from evalign.evaluators.variables import SOURCE, ColumnFinder, is_question, role_of
from evalign.tables.columns import fold

GENERATED_SUFFIXES = ("", ".status", ".reason", ".error")
RESULT_SUFFIXES = ("", ".passed", *GENERATED_SUFFIXES[1:], ".scale", ".direction", ".threshold")

_USUAL = ("input", "query", "output", "contexts", "ground_truth", "superior_output", SOURCE)


@dataclass
class Binding:
    spec: ColumnSpec
    name: str
    mapping: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def is_generated(self) -> bool:
        return isinstance(self.spec, PromptSpec | ApiSpec)

    @property
    def system(self) -> Definition | None:
        return system_evaluator(self.spec.use) if isinstance(self.spec, SystemSpec) else None

    @property
    def variables(self) -> tuple[str, ...]:
        """The optional ones come first, because they may stand in for others."""
        return (*optional_variables_of(self.spec), *variables_of(self.spec))

    def is_source(self, variable: str) -> bool:
        return variable == "input" and self.system is not None and self.system.reads_source


def bind(
    specs: Sequence[ColumnSpec], table_columns: Sequence[str], mapping: Mapping[str, str]
) -> list[Binding]:
    """Return the bindings with generated columns first, each after those that it reads."""
    bindings = _named(specs, table_columns)
    shared = _SharedMap(mapping, bindings)
    for binding in bindings:
        columns = _readable(binding, bindings, table_columns, mapping)
        _map_variables(binding, ColumnFinder(binding.spec.name, columns), shared)
    if bindings and shared.unused:
        bindings[0].warnings.append(
            f"{option('mapping')}: nothing here reads {', '.join(shared.unused)}."
        )
    return _ordered(bindings)


def suggest_mapping(spec: ColumnSpec, table_columns: Sequence[str]) -> dict[str, str | None]:
    """Pre-fill a form: None stands where a variable has no column, or more than one."""
    binding = Binding(spec, spec.name)
    finder = ColumnFinder(spec.name, {name: name for name in table_columns})
    found: dict[str, str | None] = dict.fromkeys((*variables_of(spec), *binding.variables))
    for variable in found:
        with suppress(InputError):
            found[variable] = finder.find(variable, as_source=binding.is_source(variable))
    return found


def _named(specs: Sequence[ColumnSpec], table_columns: Sequence[str]) -> list[Binding]:
    wanted = [spec.name for spec in specs]
    if repeated := next((name for name in wanted if wanted.count(name) > 1), None):
        raise InputError(
            f"Two columns are named '{repeated}'. Keep one, or give each a `name` in "
            f"{option('config')}."
        )
    taken, bindings = set(table_columns), []
    for spec in specs:
        name = _free_name(spec.name, taken, set(wanted))
        binding = Binding(spec, name)
        if name != spec.name:
            clash = next(spec.name + end for end in RESULT_SUFFIXES if spec.name + end in taken)
            readers = f", which is what '{spec.name}' means in mappings" * binding.is_generated
            binding.warnings.append(
                f"The column '{clash}' already exists and is kept. "
                f"The new one is '{name}'{readers}."
            )
        taken.update(name + end for end in RESULT_SUFFIXES)
        bindings.append(binding)
    return bindings


def _free_name(name: str, taken: set[str], wanted: set[str]) -> str:
    def is_free(candidate: str) -> bool:
        return taken.isdisjoint(candidate + end for end in RESULT_SUFFIXES)

    if is_free(name):
        return name
    numbered = (f"{name}_{number}" for number in count(2))
    return next(other for other in numbered if is_free(other) and other not in wanted)


def _readable(
    reader: Binding,
    bindings: Sequence[Binding],
    table_columns: Sequence[str],
    mapping: Mapping[str, str],
) -> dict[str, str]:
    """A renamed generated column keeps answering to its name, unless the reader knows better."""
    columns = {name: name for name in table_columns}
    named = {*reader.spec.map.values(), *mapping.values(), *reader.variables}
    for other in bindings:
        if other.is_generated and other is not reader:
            columns[other.name] = other.name
            if other.name not in named or other.spec.name not in columns:
                columns[other.spec.name] = other.name
    return columns


class _SharedMap:
    """A run's mapping fills the variables that a config leaves open, or else overrides."""

    def __init__(self, mapping: Mapping[str, str], bindings: Sequence[Binding]) -> None:
        known = dict.fromkeys(name for binding in bindings for name in binding.variables)
        if any(binding.is_source("input") for binding in bindings):
            known |= dict.fromkeys((SOURCE, "contexts"))
        # A script may pass one mapping, whichever evaluators it runs.
        in_use = {*map(fold, known), *map(role_of, known)}
        self.unused = [
            key
            for key in mapping
            if key in _USUAL and in_use.isdisjoint((fold(key), role_of(key) or key))
        ]
        wanted = {key: column for key, column in mapping.items() if key not in self.unused}
        self.columns = _by_variable(wanted, list(known), option("mapping"), "no evaluator here has")
        self._open = {
            variable
            for binding in bindings
            for variable in binding.variables
            if variable not in _own_map(binding)
        }
        self.input_is_question = any(
            "input" in each.variables and "query" not in each.variables
            for each in bindings
            if not each.is_source("input")
        )

    def overrides(self, variable: str) -> bool:
        return variable in self.columns and variable not in self._open


def _own_map(binding: Binding) -> dict[str, str]:
    place = f"{binding.spec.name}, `map`"
    return _by_variable(binding.spec.map, binding.variables, place, "it does not have")


def _by_variable(
    mapping: Mapping[str, str], variables: Sequence[str], place: str, lack: str
) -> dict[str, str]:
    spelled = {fold(variable): variable for variable in variables}
    columns = {}
    for key, column in mapping.items():
        variable = key if key in variables else spelled.get(fold(key))
        if variable is None:
            raise InputError(
                f"{place}: {lack} the variable '{key}'.{did_you_mean(key, variables)} "
                f"The form is VARIABLE=COLUMN, and the variables are: {', '.join(variables)}."
            )
        columns[variable] = column
    return columns


def _map_variables(binding: Binding, finder: ColumnFinder, shared: _SharedMap) -> None:
    own, optional, system = _own_map(binding), optional_variables_of(binding.spec), binding.system
    found: dict[str, str] = {}
    for variable in binding.variables:
        as_source = binding.is_source(variable)
        if variable in own and not shared.overrides(variable):
            column: str | None = finder.named(variable, own[variable])
            if shared.columns.get(variable, own[variable]) != own[variable]:
                binding.warnings.append(
                    f"{binding.name} keeps its own mapping of '{variable}' to '{column}'."
                )
        elif as_source:
            column = _source_column(finder, shared)
        elif variable in shared.columns:
            column = finder.named(variable, shared.columns[variable])
        else:
            column = finder.find(variable)
        if column is not None:
            found[variable] = column
        elif variable not in optional and not (system and system.stand_ins.get(variable) in found):
            params = system.params if system else ()
            param = next((each.name for each in params if each.replaces == variable), None)
            key = SOURCE if as_source and shared.input_is_question else variable
            raise finder.missing(key, as_source=as_source, param=param)
    order = (*variables_of(binding.spec), *optional)
    binding.mapping = {variable: found[variable] for variable in order if variable in found}


def _source_column(finder: ColumnFinder, shared: _SharedMap) -> str | None:
    """One mapping of `input` cannot name both another evaluator's question and the source text."""
    named = shared.columns
    if SOURCE in named:
        return finder.named("input", named[SOURCE])
    if "input" in named and not shared.input_is_question:
        return finder.named("input", named["input"])
    if "contexts" in named:
        return finder.named("input", named["contexts"])
    column = finder.find("input", as_source=True)
    if "input" in named and (column is None or fold(column) == "input"):
        return None if is_question(named["input"]) else finder.named("input", named["input"])
    return column


def _ordered(bindings: Sequence[Binding]) -> list[Binding]:
    generated = {binding.name: binding for binding in bindings if binding.is_generated}
    reads = {
        name: [column for column in binding.mapping.values() if column in generated]
        for name, binding in generated.items()
    }
    try:
        order = [generated[name] for name in TopologicalSorter(reads).static_order()]
    except CycleError as error:
        raise InputError(
            f"These columns read each other in a circle: {' -> '.join(error.args[1])}. "
            "Make one of them read only the data."
        ) from None
    return order + [binding for binding in bindings if not binding.is_generated]
