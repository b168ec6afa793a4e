"""Words that every report shares, such as a mean or a pass rate with its interval."""

import time

from evalign.core.text import counted
from evalign.stats import Summary
from evalign.stats.words import number, percent, span, with_interval

INTERVAL_NOTE = (
    "Brackets hold the 95% interval: where the figure would likely land with many more such cases."
)
VERDICT_WORDS = {"better": "better", "worse": "worse", "cannot_tell": "cannot tell"}


def mean_text(summary: Summary) -> str:
    """Write "4.20 (3.91 to 4.43)"."""
    return with_interval(summary.mean, summary.interval)


def rate_text(summary: Summary) -> str:
    """Write "85% (76.7% to 90.7%)"."""
    return with_interval(summary.pass_rate, summary.pass_interval, percent)


def shares_text(summary: Summary) -> str:
    """Write "refund 60%, other 40%", or nothing for a column that holds no labels."""
    shares = (summary.shares or {}).items()
    return ", ".join(f"{label} {percent(share)}" for label, share in shares if share)


def unscored_text(summary: Summary, noun: str = "row") -> str:
    """Give the worst and best case of the unscored rows, or nothing where there is none."""
    ranges = []
    if summary.pass_range:
        ranges.append(f"the pass rate could be {span(summary.pass_range, percent)}")
    if summary.mean_range and summary.mean_range != summary.pass_range:
        ranges.append(f"the mean could be {span(summary.mean_range, number)}")
    if not ranges:
        return ""
    unscored = counted(summary.total - summary.scored, f"unscored {noun}")
    return f"Depending on the {unscored}, {' and '.join(ranges)}."


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
