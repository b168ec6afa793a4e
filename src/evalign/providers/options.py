"""The user's choices about the models of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Every interface collects these once and passes them on whole."""

    model: str | None = None
    """The model of evaluators that name none. By default, EVALIGN_MODEL."""
    base_url: str | None = None
    """Where that model is served."""
    api_key_env: str | None = None
    """The environment variable that holds its key."""
    concurrency: int | None = None
    """The most calls at once. By default it adapts to the server."""
    max_cost: float | None = None
    """The most US dollars that the run may spend."""
    force: bool = False
    """Ask the model again even where its reply is stored."""

    @classmethod
    def pick(cls, given: Mapping[str, Any]) -> Self:
        """Take these options from keyword arguments that include others."""
        return cls(**{each.name: given[each.name] for each in fields(cls) if each.name in given})
