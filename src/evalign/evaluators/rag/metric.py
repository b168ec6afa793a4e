"""What the definitions of the RAG metrics have in common."""

from collections.abc import Sequence

from evalign.core.text import counted, shorten
from evalign.evaluators.definition import scored
from evalign.evaluators.rag.evidence import Verdict
from evalign.evaluators.score import Score


def prompts(*steps: str) -> str:
    """Show the instructions of a metric's calls as one text."""
    return "\n\n".join(f"--- Call {number} ---\n{step}" for number, step in enumerate(steps, 1))


def share_supported(verdicts: Sequence[Verdict], whose: str) -> Score:
    missed = [verdict.claim for verdict in verdicts if not verdict.supported]
    supported = len(verdicts) - len(missed)
    reason = f"The passages support {supported} of the {whose}'s {counted(len(verdicts), 'claim')}."
    details = {"claims": [verdict.to_dict() for verdict in verdicts]}
    return scored(supported / len(verdicts), reason + examples("Not supported", missed), details)


def examples(label: str, texts: Sequence[str]) -> str:
    """Return a sentence that quotes the first few, to append to a reason."""
    quoted = ", ".join(f'"{shorten(text, 120)}"' for text in texts[:3])
    more = f" and {len(texts) - 3} more" if len(texts) > 3 else ""
    return f" {label}: {quoted}{more}." if texts else ""
