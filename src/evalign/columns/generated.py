"""Generated columns, which hold what a target replies to each row."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from evalign.core.jsontext import digest
from evalign.evaluators.base import ColumnSpec, ModelColumn
from evalign.evaluators.cells import Inputs, is_blank
from evalign.evaluators.score import Score, nothing_in
from evalign.evaluators.templates import Template
from evalign.providers.calls import Prompt
from evalign.providers.models import Models
from evalign.targets.base import Target
from evalign.targets.http import ApiPolicy
from evalign.targets.prompt import PromptTarget

if TYPE_CHECKING:
    from evalign.targets.api import RequestTemplate


class GeneratedColumn(ColumnSpec):
    is_generated = True

    @abstractmethod
    def target(self, models: Models, policy: ApiPolicy) -> Target:
        """Make the target for one run, or raise InputError. No call is made."""

    def sampled_prompt(self, row: Inputs) -> Prompt:
        """Return the prompt for a row. A class that sets `sample_key` gives this too."""
        raise NotImplementedError


class PromptColumn(GeneratedColumn, ModelColumn):
    """A column that holds a model's reply to `prompt`."""

    kind = "a prompt column"

    type: Literal["prompt"] = "prompt"
    system: str = ""
    prompt: str = Field(min_length=1)

    @property
    def required_variables(self) -> tuple[str, ...]:
        return Template(f"{self.system}\n{self.prompt}").variables

    @property
    def identity(self) -> object:
        return self.type, self.system, self.prompt

    @property
    def sample_key(self) -> str | None:
        # At temperature 0 the user asks for the one likeliest reply, so equal rows share it.
        if self.settings.temperature == 0:
            return None
        prompt = self._target.fill(
            {v: f"{{{{{self.map.get(v, v)}}}}}" for v in self.required_variables}
        )
        return digest(self.model, self.settings.model_dump(exclude_none=True), prompt)

    @cached_property
    def _target(self) -> PromptTarget:
        return PromptTarget(self.system, self.prompt)

    def target(self, models: Models, policy: ApiPolicy) -> Target:
        return self._target

    def sampled_prompt(self, row: Inputs) -> Prompt:
        return self._target.fill({name: row.get(column) for name, column in self.map.items()})

    def row_reader(self) -> Callable[[Inputs], Inputs | Score]:
        read = super().row_reader()

        def read_unless_empty(row: Inputs) -> Inputs | Score:
            empty = next((name for name in self.map.values() if is_blank(row.get(name))), None)
            return read(row) if empty is None else nothing_in(empty)

        return read_unless_empty


class ApiColumn(GeneratedColumn):
    """A column that holds an HTTP API's reply, or the part of it at `path`."""

    kind = "an API column"
    is_reusable = False
    model_kind = None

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
        from evalign.targets.api import parse_path

        self._request()
        parse_path(self.path)
        return self

    def _request(self) -> "RequestTemplate":
        from evalign.targets.api import RequestTemplate  # its URL library is slow to load

        return RequestTemplate(self.method, self.url, self.headers, self.body)

    @property
    def required_variables(self) -> tuple[str, ...]:
        return self._request().variables

    @property
    def identity(self) -> object:
        return self.type, self.method, self.url, self.headers, self.body, self.path

    @property
    def origin(self) -> str:
        return str(self._request().origin)

    @property
    def secret_names(self) -> tuple[str, ...]:
        return self._request().secret_names

    @property
    def own_concurrency(self) -> int:
        return self.concurrency

    def target(self, models: Models, policy: ApiPolicy) -> Target:
        from evalign.targets.api import ApiTarget

        return ApiTarget(
            self.name,
            self._request(),
            path=self.path,
            timeout=self.timeout,
            concurrency=self.concurrency,
            policy=policy,
            models=models,
        )
