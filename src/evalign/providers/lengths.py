"""How many tokens a text has, without the model's tokenizer, and whether all were read."""

import re
from typing import Literal

from evalign.providers.calls import Prompt

SMALLEST_CONTEXT = 1000
SMALLEST_CUT = 250
CONTEXT_STEP = 1024
FRAMING_TOKENS = 256
"""What a chat template and a provider's own instructions can add to a prompt."""

_HALF_CONTEXT_STEPS = (256, 250)
# Ollama keeps 4 tokens, or 24 for some models, and one more if the tokenizer adds a start token.
_HALF_OF_KEPT = (2, 3, 12, 13)

# Tokenizers hardly ever join what this separates: words, long words' parts, groups of digits.
_PIECE = re.compile(r"[A-Za-z]{1,12}|[0-9]{1,3}|[\u2e80-\ud7ff]{1,3}|[^\W\x00-\x7f]{1,8}")


def likely_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1


def fewest_tokens(prompt: Prompt) -> int:
    text = f"{prompt.system} {prompt.user}"
    return min(_PIECE.subn("", text)[1], likely_tokens(text))


class ContextWatch:
    """Learns from the token counts that a server reports where it cuts prompts off."""

    def __init__(self, stated: int | None) -> None:
        self.size = stated
        self._longest_read = 0

    def check(
        self, prompt: Prompt, reported: int, *, from_ollama: bool
    ) -> Literal["whole", "cut", "doubtful"]:
        if reported == self.size or _too_few(prompt, reported):
            return "cut"
        if self._is_half_a_context(reported, from_ollama):
            # Whole prompts can have this count or a higher one, so each is checked by itself.
            most_tokens = 4 * likely_tokens(prompt.system + prompt.user) + FRAMING_TOKENS
            return "doubtful" if most_tokens > 2 * reported else "whole"
        if reported > self._longest_read:
            # A prompt that was cut only a little shows in its count alone: the context's size.
            round_count = not reported % CONTEXT_STEP
            if round_count and 2 * likely_tokens(prompt.system + prompt.user) > reported:
                return "doubtful"
            self._longest_read = reported
        return "whole"

    def resolve(self, reported: int, reported_for_longer: int | None) -> bool:
        """Return whether a doubtful count was a cut, given the count of a longer prompt."""
        if reported_for_longer != reported:
            self._longest_read = max(self._longest_read, reported)
        elif not reported % CONTEXT_STEP:
            self.size = reported
        return reported_for_longer == reported

    def _is_half_a_context(self, reported: int, from_ollama: bool) -> bool:
        """Ollama cuts a prompt to half of the context, plus half of the `num_keep` tokens."""
        if reported < SMALLEST_CUT:
            return False
        if self.size and 0 <= reported - self.size // 2 <= max(_HALF_OF_KEPT):
            return True
        if from_ollama:
            return any(reported % step in _HALF_OF_KEPT for step in _HALF_CONTEXT_STEPS)
        # A gateway may hide that it is Ollama, so its default sizes are always checked.
        return reported % CONTEXT_STEP in _HALF_OF_KEPT[:2]


def _too_few(prompt: Prompt, reported: int) -> bool:
    size = len(prompt.system) + len(prompt.user)
    if size <= reported * (5.5 if prompt.user.isascii() else 1):  # Spares ordinary text the count.
        return False
    fewest = fewest_tokens(prompt)
    # No context is so small that it cuts a short prompt to a few tokens: that count is made up.
    return reported < 0.9 * fewest and (fewest > SMALLEST_CONTEXT or reported > SMALLEST_CUT)
