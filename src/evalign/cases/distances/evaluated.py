"""Any evaluator as a condition: its score scaled to 0..1, with 0 the best."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from evalign.cases.distances.base import (
    Distance,
    Measured,
    Meter,
    Noted,
    OptionError,
    Price,
    Unknown,
    measure_together,
)
from evalign.core.errors import InputError, RunStoppedError, did_you_mean
from evalign.evaluators.catalog import definition_of, variables_of
from evalign.evaluators.columns import bind_columns
from evalign.evaluators.definition import Definition
from evalign.evaluators.specs import Judge, SystemSpec, dump_spec, parse_spec
from evalign.evaluators.system import system_evaluator
from evalign.evaluators.variables import role_of

if TYPE_CHECKING:
    from evalign.providers.models import Models

_SETTINGS = ("model", "settings", "pass")
_PRICES = {None: Price.FREE, "embedding": Price.EMBEDDING, "chat": Price.CALL}


def evaluated(
    evaluator: str | SystemSpec | Judge, expected: Any, options: Mapping[str, Any]
) -> Distance:
    if isinstance(evaluator, str):
        definition, written = system_evaluator(evaluator), {"use": evaluator}
    else:
        definition, written = definition_of(evaluator), dump_spec(parse_spec(evaluator))
    variables = (*definition.variables, *definition.optional_variables)
    given = {name: value for name, value in options.items() if name in variables}
    spec = _configured(written, definition, {n: v for n, v in options.items() if n not in given})
    subject, row = _fill_variables(spec, definition, given, expected)
    spec = spec.model_copy(update={"map": {name: name for name in (subject, *row)}})

    def connect(models: "Models") -> Meter:
        (column,) = bind_columns([spec], [subject, *row], models)
        scale, threshold = column.scale, column.threshold
        assert scale is not None
        assert threshold is not None

        async def measure(value: Any) -> Measured:
            try:
                outcome = await column.compute({**row, subject: value})
            except RunStoppedError as error:
                return Unknown(str(error), 0.0)
            if outcome.value is None:
                return Unknown(outcome.reason, 0.0)
            if not threshold.passes(outcome.value):
                failed = f"The score {outcome.value:g} is not {threshold}. "
                return Noted(math.inf, (failed if scale.kind == "score" else "") + outcome.reason)
            best = scale.high if scale.higher_is_better else scale.low
            return Noted(abs(best - outcome.value) / (scale.high - scale.low), outcome.reason)

        together = partial(measure_together, measure, at_once=models.concurrency)
        return Meter(together, (column.fingerprint, str(threshold)))

    price = _PRICES[definition.model_kind]
    return Distance(
        connect=connect, price=price, has_threshold=True, asks_a_judge=price == Price.CALL
    )


def _configured(
    written: dict[str, Any], definition: Definition, options: Mapping[str, Any]
) -> SystemSpec | Judge:
    params = [param.name for param in definition.params]
    for name, value in options.items():
        if name in params:
            written["params"] = {**written.get("params", {}), name: value}
        elif name in _SETTINGS:
            written[name] = value
        else:
            known = [*definition.variables, *definition.optional_variables, *params, *_SETTINGS]
            raise OptionError(
                f"{definition.name} has no variable or option '{name}'."
                f"{did_you_mean(name, known)} It takes: {', '.join(known)}."
            )
    for param in definition.params:
        if param.required and param.name not in written.get("params", {}):
            raise OptionError(f"{definition.name} needs '{param.name}'. Add it under `kwargs`.")
    try:
        spec = parse_spec(written)
    except InputError as error:
        raise OptionError(str(error)) from None
    assert isinstance(spec, SystemSpec | Judge)
    return spec


def _fill_variables(
    spec: SystemSpec | Judge, definition: Definition, given: dict[str, Any], expected: Any
) -> tuple[str, dict[str, Any]]:
    """Choose the variable that takes the step's value, and fill the others."""
    unfilled = [name for name in variables_of(spec) if name not in given]
    if not unfilled:
        raise OptionError("every variable is filled here. Leave out one for the step's value.")
    outputs = [name for name in unfilled if role_of(name) == "output" or name == "out"]
    subject = (outputs or [name for name in unfilled if role_of(name) == "contexts"] or unfilled)[0]
    unfilled.remove(subject)
    row = dict(given)
    candidates = [name for name in (*unfilled, *definition.optional_variables) if name not in row]
    references = [name for name in candidates if role_of(name) == "ground_truth"]
    if expected is not None and candidates:
        row[(references or unfilled[-1:] or candidates)[0]] = expected
    for name in unfilled:
        if name not in row and definition.stand_ins.get(name) not in row:
            raise OptionError(f"{spec.name} also needs '{name}'. Add it under `kwargs`.")
    return subject, row
