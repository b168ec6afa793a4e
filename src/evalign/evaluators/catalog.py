"""What can be known about a column from its specification alone, with no model or table."""

from evalign.evaluators.definition import Definition
from evalign.evaluators.judging import custom_judge
from evalign.evaluators.scale_mentions import other_scale
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.specs import ApiSpec, ColumnSpec, Judge, PromptSpec, SystemSpec
from evalign.evaluators.system import system_evaluator, system_evaluators
from evalign.evaluators.templates import Template

__all__ = [
    "Definition",
    "definition_of",
    "model_kind",
    "optional_variables_of",
    "scale_of",
    "system_evaluator",
    "system_evaluators",
    "threshold_of",
    "variables_of",
    "warnings_of",
]


def definition_of(spec: SystemSpec | Judge) -> Definition:
    if isinstance(spec, SystemSpec):
        return system_evaluator(spec.use)
    return custom_judge(
        name=spec.name,
        category=spec.category,
        description=spec.description,
        prompt=spec.prompt,
        scale=spec.scale,
    )


def model_kind(spec: ColumnSpec) -> str | None:
    if isinstance(spec, ApiSpec):
        return None
    return "chat" if isinstance(spec, PromptSpec) else definition_of(spec).model_kind


def scale_of(spec: ColumnSpec) -> Scale | None:
    """None for a generated column."""
    if isinstance(spec, SystemSpec):
        return system_evaluator(spec.use).scale
    return spec.scale if isinstance(spec, Judge) else None


def threshold_of(spec: ColumnSpec) -> Threshold | None:
    if isinstance(spec, SystemSpec | Judge) and spec.passes is not None:
        return Threshold.parse(spec.passes)
    scale = scale_of(spec)
    return scale.default_threshold if scale else None


def variables_of(spec: ColumnSpec) -> tuple[str, ...]:
    """Return the variables that need a column."""
    if isinstance(spec, SystemSpec):
        definition = system_evaluator(spec.use)
        replaced = {param.replaces for param in definition.params if param.name in spec.params}
        return tuple(name for name in definition.variables if name not in replaced)
    if isinstance(spec, ApiSpec):
        from evalign.evaluators.generated.requests import RequestTemplate

        return RequestTemplate(spec.method, spec.url, spec.headers, spec.body).variables
    system = spec.system if isinstance(spec, PromptSpec) else ""
    return Template(f"{system}\n{spec.prompt}").variables


def optional_variables_of(spec: ColumnSpec) -> tuple[str, ...]:
    """Return the variables that are used where the table has them."""
    return system_evaluator(spec.use).optional_variables if isinstance(spec, SystemSpec) else ()


def warnings_of(spec: ColumnSpec) -> list[str]:
    if isinstance(spec, Judge) and (words := other_scale(spec.prompt, spec.scale)):
        declared = "true or false" if spec.type == "boolean" else f"a score on {spec.scale}"
        return [
            f"{spec.name}: the prompt names another scale ('{words}'), but the judge is asked for "
            f"{declared}. Change the prompt, `type` or `max_score` so that they agree."
        ]
    return []
