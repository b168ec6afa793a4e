"""The marks that models put around their reasoning when a server leaves it in the reply."""

import re

BLANK = " \t\r\n\ufeff\u200b\u00a0"

_WORD = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)"
_MARKS = (
    (rf"<{_WORD}>", rf"</{_WORD}>"),
    (rf"\[{_WORD}\]", rf"\[/{_WORD}\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (
        r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>",
        r"<\|channel\|>final[^\n{]{0,40}?<\|message\|>",
    ),
)
OPENING = "|".join(opening for opening, _ in _MARKS)
CLOSING = "|".join(closing for _, closing in _MARKS)

_ANY_OPENING = re.compile("|".join(f"({opening})" for opening, _ in _MARKS), re.IGNORECASE)

NOTES = (
    rf"^[ \t]*+(?:<(?P<tag>{_WORD}|scratch_?pad|analysis|reflection|draft)(?: [^<>\n]{{0,80}})?>"
    r"|Thinking\.\.\.(?=\r?$))"
)
"""Opens a judge's working notes. An app's reply keeps them: its prompt may have asked for them."""


def end_of_thinking(text: str, start: int) -> int | None:
    """Return where a block that opens at `start` ends. One that never closes takes all the rest."""
    if not (opening := _ANY_OPENING.match(text, start)):
        return None
    assert opening.lastindex
    closing, mark = _MARKS[opening.lastindex - 1][1], opening[0]
    if _WORD in closing:  # Only the same word closes it.
        closing = re.escape(f"{mark[0]}/{mark[1:]}")
    closed = re.compile(closing, re.IGNORECASE).search(text, opening.end())
    return closed.end() if closed else len(text)


def end_of_notes(opening: re.Match[str]) -> int:
    """Return where the notes end that `NOTES` found. Those that never close take all the rest."""
    closing = f"</{opening['tag']}>" if opening["tag"] else r"\.\.\.done thinking\.?"
    closed = re.compile(closing, re.IGNORECASE).search(opening.string, opening.end())
    return closed.end() if closed else len(opening.string)


def without_thinking(text: str) -> str:
    """Drop the blocks of thinking that a reply starts with."""
    text = text.strip(BLANK)
    while (end := end_of_thinking(text, 0)) is not None:
        text = text[end:].lstrip(BLANK)
    return text
