"""Columns that are ready to compute, and the one boundary at which failures become values."""

from collections import Counter
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from evalign.core.errors import InputError, MeasurementError, RunStoppedError
from evalign.core.jsontext import digest
from evalign.evaluators.binding import Binding, bind
from evalign.evaluators.catalog import scale_of, threshold_of, warnings_of
from evalign.evaluators.definition import ModelRequest, T, nothing_in
from evalign.evaluators.generated.policy import OPEN_POLICY, ApiPolicy
from evalign.evaluators.methods import Method, method_for
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.score import NOT_APPLICABLE, Score
from evalign.evaluators.specs import ColumnSpec, parse_spec
from evalign.providers.calls import Call, Prompt
from evalign.providers.models import Models
from evalign.providers.usage import Estimate

__all__ = ["ApiPolicy", "Column", "Copies", "bind_columns"]

_NOT_YET_GENERATED = " ".join(
    f"Sentence {number} stands in for text that another column has yet to generate."
    for number in range(1, 7)
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    name: str
    given_name: str
    """The name before any suffix that keeps it apart from a data column."""
    spec: ColumnSpec
    """With its final name, map and model filled in: binding it again gives this column."""
    mapping: dict[str, str]
    scale: Scale | None
    threshold: Threshold | None
    model: str | None
    fingerprint: str
    """Covers all that decides a value; the name and the threshold do not."""
    warnings: list[str]
    upstream: tuple[str, ...]
    """The generated columns that it reads."""
    _method: Method = field(repr=False)

    def resume(self, scored: int) -> None:
        """Say how many cells earlier runs scored, so that retrying the rest stops no run."""
        if chat := self._method.chat:
            chat.standings[self._method.asker].resume(scored)

    @property
    def is_sampled(self) -> bool:
        """Whether rows that make the same request each get a reply of their own."""
        return self._method.sampled_prompt is not None

    def request(self, row: Mapping[str, Any]) -> str:
        """Identify the request that a sampled column makes for a row."""
        method = self._method
        assert method.sampled_prompt is not None
        assert method.chat is not None
        prompt, settings = method.sampled_prompt(row), method.settings.model_dump(exclude_none=True)
        return digest(method.chat.identity, prompt.system, prompt.user, settings)

    def lacks(self, row: Mapping[str, Any]) -> str | None:
        """Return a generated column that this one reads and that is not applicable to the row."""
        return next((name for name in self.upstream if row.get(name) is NOT_APPLICABLE), None)

    async def compute(self, row: Mapping[str, Any], sample: int = 0) -> Score:
        """Raise only RunStoppedError: any other failure is this cell's outcome.

        Equal requests share one reply if their `sample` numbers are equal too.
        """
        if self.upstream and (lacking := self.lacks(row)):
            return nothing_in(lacking)
        calls: list[Call] = []

        def ask(question: ModelRequest[T], /) -> Awaitable[T]:
            return _ask(self._method, calls, question, sample)

        try:
            outcome = await self._method.run(row, ask)
        except RunStoppedError:
            raise
        except MeasurementError as error:
            outcome = Score(status="error", error=error.kind, reason=str(error))
        except InputError as error:
            outcome = Score(status="error", error="bad_input", reason=str(error))
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            outcome = Score(status="error", error="internal", reason=reason)
        if calls:
            outcome.calls = calls
        outcome.scale = self.scale
        outcome.model = outcome.model or self.model
        return outcome

    async def estimate(
        self, row: Mapping[str, Any], sample: int = 0
    ) -> list[tuple[Prompt, Estimate]]:
        """List the calls that `compute` would make, without making any.

        Columns that share a call give equal prompts for it, so count each prompt once.
        """
        method, chat = self._method, self._method.chat
        estimates: list[tuple[Prompt, Estimate]] = []
        if chat is None or self.lacks(row):
            return estimates

        async def rehearse(question: ModelRequest[T], /) -> T:
            estimate = await chat.estimate(
                question.prompt, question.schema, method.settings, sample
            )
            estimates.append((question.prompt, estimate))
            if not estimate.cached:
                return question.guess()
            # Taken as plain text, a cached reply cannot be rejected and so asked for again.
            unread = ModelRequest(question.prompt, question.schema, str, str)
            return question.read(await _ask(method, [], unread, sample))

        pending = {name: _NOT_YET_GENERATED for name in self.upstream if row.get(name) is None}
        with suppress(InputError, MeasurementError):  # the real cell would end at the same place
            await method.run({**row, **pending}, rehearse)
        return estimates


class Copies:
    """Numbers the rows for which a sampled column makes the same request, from 0."""

    def __init__(self) -> None:
        self._seen = Counter[tuple[str, str]]()

    def number(self, column: Column, row: Mapping[str, Any]) -> int:
        if not column.is_sampled:
            return 0
        key = (column.name, column.request(row))
        self._seen[key] += 1
        return self._seen[key] - 1


def _ask(method: Method, calls: list[Call], question: ModelRequest[T], sample: int) -> Awaitable[T]:
    assert method.chat is not None
    return method.chat.ask(
        question.prompt,
        read=question.read,
        schema=question.schema,
        settings=method.settings,
        calls=calls,
        repeat=sample,
        asker=method.asker,
    )


def bind_columns(
    specs: Iterable[str | Mapping[str, Any] | ColumnSpec],
    table_columns: Sequence[str],
    models: Models,
    *,
    mapping: Mapping[str, str] | None = None,
    api_policy: ApiPolicy | None = None,
) -> list[Column]:
    """Return the columns in dependency order, or raise InputError. No call is made."""
    bindings = bind([parse_spec(spec) for spec in specs], table_columns, mapping or {})
    generated = {binding.name for binding in bindings if binding.is_generated}
    return [_column(each, generated, models, api_policy or OPEN_POLICY) for each in bindings]


def _column(binding: Binding, generated: set[str], models: Models, policy: ApiPolicy) -> Column:
    spec, mapping = binding.spec, binding.mapping
    method = method_for(spec, mapping, models, policy)
    filled: dict[str, Any] = {"name": binding.name, "map": mapping}
    if method.chosen_model:
        filled["model"] = method.chosen_model
    return Column(
        name=binding.name,
        given_name=spec.name,
        spec=spec.model_copy(update=filled),
        mapping=mapping,
        scale=scale_of(spec),
        threshold=threshold_of(spec),
        model=method.model,
        fingerprint=digest(method.identity, mapping),
        warnings=[*binding.warnings, *warnings_of(spec)],
        upstream=tuple(name for name in dict.fromkeys(mapping.values()) if name in generated),
        _method=method,
    )
