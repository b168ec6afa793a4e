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
from evalign.columns.binding import bind_columns
from evalign.columns.config import dump_spec, parse_spec
from evalign.core.errors import InputError, RunStoppedError, did_you_mean
from evalign.evaluators.base import Evaluator
from evalign.evaluators.variables import role_of

if TYPE_CHECKING:
    from evalign.providers.models import Models

_SETTINGS = ("model", "settings", "pass")
_PRICES = {None: Price.FREE, "embedding": Price.EMBEDDING, "chat": Price.CALL}


def evaluated(evaluator: Evaluator, expected: Any, options: Mapping[str, Any]) -> Distance:
    variables = (*evaluator.variables, *evaluator.optional_variables)
    given = {name: value for name, value in options.items() if name in variables}
    spec = _configured(evaluator, {n: v for n, v in options.items() if n not in given})
    subject, row = _fill_variables(spec, given, expected)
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

    price = _PRICES[spec.model_kind]
    return Distance(
        connect=connect, price=price, has_threshold=True, asks_a_judge=price == Price.CALL
    )


def _configured(evaluator: Evaluator, options: Mapping[str, Any]) -> Evaluator:
    written, params = dump_spec(evaluator), [param.name for param in evaluator.parameters]
    for name, value in options.items():
        if name in params:
            written["params"] = {**written.get("params", {}), name: value}
        elif name in _SETTINGS:
            written[name] = value
        else:
            known = [*evaluator.variables, *evaluator.optional_variables, *params, *_SETTINGS]
            raise OptionError(
                f"{evaluator.name} has no variable or option '{name}'."
                f"{did_you_mean(name, known)} It takes: {', '.join(known)}."
            )
    for param in evaluator.parameters:
        if param.required and param.name not in written.get("params", {}):
            raise OptionError(f"{evaluator.name} needs '{param.name}'. Add it under `kwargs`.")
    try:
        spec = parse_spec(written)
    except InputError as error:
        raise OptionError(str(error)) from None
    assert isinstance(spec, Evaluator)
    return spec


def _fill_variables(
    spec: Evaluator, given: dict[str, Any], expected: Any
) -> tuple[str, dict[str, Any]]:
    """Choose the variable that takes the step's value, and fill the others."""
    unfilled = [name for name in spec.required_variables if name not in given]
    if not unfilled:
        raise OptionError("every variable is filled here. Leave out one for the step's value.")
    outputs = [name for name in unfilled if role_of(name) == "output" or name == "out"]
    subject = (outputs or [name for name in unfilled if role_of(name) == "contexts"] or unfilled)[0]
    unfilled.remove(subject)
    row = dict(given)
    candidates = [name for name in (*unfilled, *spec.optional_variables) if name not in row]
    references = [name for name in candidates if role_of(name) == "ground_truth"]
    if expected is not None and candidates:
        row[(references or unfilled[-1:] or candidates)[0]] = expected
    for name in unfilled:
        if name not in row and spec.stand_ins.get(name) not in row:
            raise OptionError(f"{spec.name} also needs '{name}'. Add it under `kwargs`.")
    return subject, row
