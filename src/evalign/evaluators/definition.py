"""What an evaluator is: its declared facts, and a way to build the function that measures."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

from evalign.evaluators.params import Param
from evalign.evaluators.scales import Scale, Threshold
from evalign.evaluators.score import Score
from evalign.providers.calls import Prompt

if TYPE_CHECKING:
    from evalign.providers.embeddings import Embedder

T = TypeVar("T")

Category = Literal["quality", "safety", "rag", "check"]
Inputs = Mapping[str, Any]
"""One row's cells by variable. Contexts are a list of passages."""


@dataclass(slots=True)
class ModelRequest(Generic[T]):
    """One request to a chat model."""

    prompt: Prompt
    schema: dict[str, Any] | None
    read: Callable[[str], T]
    guess: Callable[[], T]
    """A likely answer, from which a dry run works out the questions that would follow."""


class Ask(Protocol):
    def __call__(self, question: ModelRequest[T], /) -> Awaitable[T]: ...


Measure = Callable[[Inputs, Ask], Awaitable[Score]]


@dataclass(frozen=True, slots=True)
class Setup:
    """What is the same for every row of a column."""

    params: Mapping[str, Any]
    embedder: "Embedder | None" = None


@dataclass(frozen=True, kw_only=True)
class Definition:
    name: str
    category: Category
    description: str
    variables: tuple[str, ...]
    scale: Scale
    build: Callable[[Setup], Measure]
    prompt: str = ""
    params: tuple[Param, ...] = ()
    model_kind: Literal["chat", "embedding"] | None = "chat"
    optional_variables: tuple[str, ...] = ()
    """Used where the table has them."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """Variables that are not read where the optional variable beside them has a value."""
    references: tuple[str, ...] = ("ground_truth",)
    """What the output is measured against. A row that lacks one is not applicable."""
    reads_source: bool = False
    """Whether `input` is the text that the output was made from, and so never a question."""
    version: int = 1
    """Raise it when the same prompt and replies would give another value."""

    @property
    def threshold(self) -> Threshold:
        return self.scale.default_threshold


def scored(value: float, reason: str, details: dict[str, Any] | None = None) -> Score:
    return Score(status="scored", value=float(value), reason=reason, details=details)


def not_applicable(reason: str, details: dict[str, Any] | None = None) -> Score:
    return Score(status="not_applicable", reason=reason, details=details)


def nothing_in(column: str) -> Score:
    return not_applicable(f"This row has nothing in '{column}'.")


def is_blank(value: object) -> bool:
    """Zero, false and an empty JSON list are values; nothing, NaN and spaces are not."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and value != value)
