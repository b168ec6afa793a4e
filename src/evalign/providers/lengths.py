"""How many tokens a text has, without the model's tokenizer."""

import re

from evalign.providers.calls import Prompt

SMALLEST_CONTEXT = 1000
SMALLEST_CUT = 250
CONTEXT_STEP = 512

# Tokenizers hardly ever join what this separates: words, long words' parts, groups of digits.
_PIECE = re.compile(r"[A-Za-z]{1,12}|[0-9]{1,3}|[\u2e80-\ud7ff]{1,3}|[^\W\x00-\x7f]{1,8}")


def likely_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + 1


def fewest_tokens(prompt: Prompt) -> int:
    text = f"{prompt.system} {prompt.user}"
    return min(_PIECE.subn("", text)[1], likely_tokens(text))


def was_cut(prompt: Prompt, reported: int) -> bool:
    """Tell whether the server read fewer tokens than the prompt can possibly have."""
    size = len(prompt.system) + len(prompt.user)
    if size <= reported * (5.5 if prompt.user.isascii() else 1):
        return False
    fewest = fewest_tokens(prompt)
    # No context is so small that it cuts a short prompt to a few tokens: that count is made up.
    return reported < 0.9 * fewest and (fewest > SMALLEST_CONTEXT or reported > SMALLEST_CUT)


def fills_a_context(prompt: Prompt, reported: int) -> bool:
    """A prompt that was cut only a little shows in its count alone, which is the context's size."""
    return not reported % CONTEXT_STEP and 4 * likely_tokens(prompt.system + prompt.user) > reported
