"""Columns as the user describes them: one form for config files, Python and the studio."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from evalign.core.errors import InputError
from evalign.core.faults import describe_faults, faults_of
from evalign.core.text import MAX_NAME_LENGTH, printable
from evalign.evaluators.params import read_params
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.system import system_evaluator
from evalign.evaluators.templates import Template
from evalign.providers.settings import Settings

FIXED_FIELDS = {"prompt", "type", "max_score"}
STRICT = ConfigDict(
    extra="forbid",
    frozen=True,
    defer_build=True,
    populate_by_name=True,
    coerce_numbers_to_str=True,
    hide_input_in_errors=True,
)


def _read_threshold(written: object) -> str | bool | None:
    if written is None:
        return None
    threshold = Threshold.parse(written)
    return bool(threshold.value) if threshold.op == "==" else str(threshold)


_Passes = Annotated[str | bool | None, BeforeValidator(_read_threshold), Field(alias="pass")]


def refusal(
    error: ValidationError, model: type[BaseModel], data: object, source: str
) -> InputError:
    return InputError(describe_faults(faults_of(error, model, data), source))


class _Spec(BaseModel):
    model_config = STRICT

    name: str
    map: dict[str, str] = Field(default_factory=dict)
    """Variable to column."""

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            """Give Python callers the same InputError as a config file gets."""
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise refusal(error, type(self), fields, type(self).__name__) from None

        # Without this mark, pydantic would route its own validation through here.
        __init__.__pydantic_base_init__ = True

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME_LENGTH or printable(name) != name:
            raise InputError(f"a name has 1 to {MAX_NAME_LENGTH} printable characters.")
        return name


class _ModelSpec(_Spec):
    model: str | None = None
    settings: Settings = Field(default_factory=Settings)


class SystemSpec(_ModelSpec):
    """A system evaluator. Its prompt is fixed; everything here is the user's."""

    use: str
    name: str = ""
    params: dict[str, Any] = Field(default_factory=dict)
    passes: _Passes = None

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(data.get("use"), str):
            return data
        definition = system_evaluator(data["use"])
        if fixed := FIXED_FIELDS & data.keys():
            raise InputError(
                f"the {min(fixed)} of {definition.name} cannot be changed. For a judge of your "
                "own, leave out `use` and give `name` and `prompt`."
            )
        params = data.get("params") or {}
        if isinstance(params, Mapping):
            params = read_params(definition.name, definition.params, params)
        name = data.get("name") or definition.name
        return {**data, "use": definition.name, "name": name, "params": params}

    @model_validator(mode="after")
    def _check(self) -> Self:
        definition = system_evaluator(self.use)
        if self.passes is not None:
            definition.scale.check(Threshold.parse(self.passes))
        if self.model and definition.model_kind is None:
            raise InputError(f"{self.use} uses no model. Leave out `model`.")
        return self


class Judge(_ModelSpec):
    """A judge of your own. `prompt` says what to look for, and names columns as {{column}}."""

    category: Literal["quality", "safety"] = "quality"
    description: str = ""
    prompt: str
    type: Literal["score", "boolean"] = "score"
    max_score: int = Field(default=5, ge=2, le=100)
    passes: _Passes = None

    @field_validator("category", "type", mode="before")
    @classmethod
    def _lower(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word

    @field_validator("prompt")
    @classmethod
    def _check_prompt(cls, prompt: str) -> str:
        if not Template(prompt).variables:
            raise InputError(
                "this prompt shows the judge nothing of the row. "
                "Name a column in double braces, such as {{output}}."
            )
        return prompt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.passes is not None:
            if isinstance(self.passes, bool) and self.type == "score":
                raise InputError("true and false are thresholds of a boolean. Add `type: boolean`.")
            self.scale.check(Threshold.parse(self.passes))
        return self

    @property
    def scale(self) -> Scale:
        """The threshold tells which end is the good one."""
        upward = self.passes is None or Threshold.parse(self.passes).favours_high
        if self.type == "boolean":
            return Scale("boolean", 0, 1, upward)
        return Scale("score", 1, self.max_score, upward)


class PromptSpec(_ModelSpec):
    """A column that holds a model's reply to `prompt`."""

    type: Literal["prompt"] = "prompt"
    system: str = ""
    prompt: str = Field(min_length=1)


class ApiSpec(_Spec):
    """A column that holds an HTTP API's reply, or the part of it at `path`."""

    type: Literal["api"] = "api"
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None = None
    """By default POST where there is a body, else GET."""
    url: str
    headers: dict[str, str] = Field(default_factory=dict)
    body: Any = None
    path: str = ""
    timeout: float = Field(default=60, gt=0, le=3600)
    concurrency: int = Field(default=16, ge=1, le=1024)

    @field_validator("method", mode="before")
    @classmethod
    def _upper(cls, word: object) -> object:
        return word.strip().upper() if isinstance(word, str) else word

    @model_validator(mode="after")
    def _check(self) -> Self:
        from evalign.evaluators.generated.reply_paths import parse_path
        from evalign.evaluators.generated.requests import RequestTemplate

        RequestTemplate(self.method, self.url, self.headers, self.body)
        parse_path(self.path)
        return self


ColumnSpec = SystemSpec | Judge | PromptSpec | ApiSpec
