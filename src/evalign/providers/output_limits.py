"""How much a model is likely to write, and how much it may write if the user set no limit."""

import re
from collections.abc import Callable

from evalign.providers.settings import Effort, Settings

ANSWER_TOKENS = 150
FIRST_CAPPED_LIMIT, FIRST_REQUIRED_LIMIT = 1024, 4096
HIGHEST_LIMIT, HIGHEST_REASONING_LIMIT = 16_384, 64_000
GROWTH = 4

_REASONING_TOKENS: dict[Effort, int] = {
    "none": 0,
    "minimal": 256,
    "low": 1024,
    "medium": 2048,
    "high": 4096,
    "xhigh": 8192,
    "max": 16_384,
}
_REASONS_BY_DEFAULT = re.compile(
    r"(?<![a-z0-9])(?:o[1-9](?![a-z0-9])|r1(?![a-z0-9])|gpt-?(?:[5-9]|oss|daybreak|rosalind)"
    r"|claude-(?:fable|mythos|[a-z]+-[5-9])|gemini-(?:2\.5|[3-9]|pro-latest|flash-latest)"
    r"|grok-[4-9]|deepseek-v[4-9]|qwen-?[3-9]|qwq|glm-(?:4\.[5-9]|[5-9])|kimi-k(?:2\.|[3-9])"
    r"|minimax-m|magistral|codex|think|reason)",
    re.IGNORECASE,
)
_PLAIN_VARIANT = re.compile("non-reasoning|instruct|gpt-[0-9.]+-chat", re.IGNORECASE)


def likely_reasoning_tokens(model: str, settings: Settings) -> int:
    """A first guess, from the effort that is set or else from the model's family."""
    if settings.reasoning_effort:
        return _REASONING_TOKENS[settings.reasoning_effort]
    reasons = _REASONS_BY_DEFAULT.search(model) and not _PLAIN_VARIANT.search(model)
    return _REASONING_TOKENS["medium"] if reasons else 0


class OutputLimit:
    """The token limit that the requests with one set of settings share. 0 means no limit.

    Under a cost cap every request reserves its limit, so the limit starts low. A reply that is
    cut off is paid for and useless, so the limit leaves room for reasoning and rises at once.
    """

    def __init__(
        self,
        model: str,
        settings: Settings,
        *,
        capped: bool,
        required: bool,
        on_rise: Callable[[], None],
    ) -> None:
        """`on_rise` hands back the queued requests, which still carry the lower limit."""
        self._on_rise = on_rise
        reasoning = likely_reasoning_tokens(model, settings)
        highest = HIGHEST_REASONING_LIMIT if reasoning else HIGHEST_LIMIT
        self.tokens = self._highest = settings.max_tokens or 0
        self._has_sufficed = False
        if not self.tokens and (capped or required):
            first = FIRST_CAPPED_LIMIT if capped else FIRST_REQUIRED_LIMIT
            self.tokens, self._highest = min(max(first, GROWTH * reasoning), highest), highest

    def after_cut(self, limit: int, *, while_reasoning: bool) -> int | None:
        """Return the limit to ask again with, or None if it cannot rise."""
        if limit >= self._highest:
            return None
        higher = min(limit * GROWTH, self._highest)
        # One answer that never ends, among others that fit, says nothing about the other rows.
        if while_reasoning or not self._has_sufficed:
            self._rise_to(higher)
        return higher

    def sufficed(self, limit: int) -> None:
        self._has_sufficed = True
        self._rise_to(limit)

    def _rise_to(self, limit: int) -> None:
        if limit > self.tokens:
            self.tokens = limit
            self._on_rise()
