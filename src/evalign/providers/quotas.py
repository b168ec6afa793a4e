"""Rate limits as a server announces them in headers, or as the user states them."""

import math
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

LONGEST_HOLD = 5.0
"""Seconds to leave an empty quota alone before seeing whether it refills by degrees."""

_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d)")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_EPOCH_SCALE = 1e9


class Quota:
    """A bucket that mirrors one of the server's. It is boundless until a limit is known."""

    def __init__(self, unit: str, per_minute: float | None = None) -> None:
        self._header_names = [
            [template.format(unit=unit, part=part) for part in ("remaining", "limit", "reset")]
            for template in ("x-ratelimit-{part}-{unit}", "anthropic-ratelimit-{unit}-{part}")
        ]
        self.counts_tokens = unit != "requests"
        self._rate = (per_minute or 0) / 60
        self._size = self._level = self._rate
        self._margin = self._updated = self._held_until = 0.0

    def delay(self, amount: float, now: float) -> float:
        """Return the seconds until `amount` may be taken."""
        if not self._rate:
            return 0.0
        self._level = min(self._size, self._level + (now - self._updated) * self._rate)
        self._updated = now
        short = min(amount + self._margin, self._size) - self._level
        return max(short / self._rate, self._held_until - now)

    def take(self, amount: float) -> None:
        self._level -= amount

    def observe(
        self, headers: Mapping[str, str], amount: float, sent: float, taken_since: float, now: float
    ) -> bool:
        """Adopt the level that a request for `amount` found when it was sent; False if unstated."""
        for names in self._header_names:
            if names[0] in headers:
                break
        else:
            return False
        remaining, limit = _number(headers[names[0]]), _number(headers.get(names[1]))
        reset = seconds_until(headers.get(names[2]))
        if remaining is None:
            return False
        size = max(self._size, remaining + amount)
        # Limits are mostly per minute; the time to refill reveals those per second or per day.
        rate = (limit or 0) / 60
        if reset:
            whole = max(0.0, (limit or 0) - remaining)
            rate = max(min(rate, whole / reset), (min(size, limit or size) - remaining) / reset)
        if rate <= 0:
            return False
        self._rate, self._size, self._margin = rate, size, size / 10
        self._level = min(size, remaining + (now - sent) * rate) - taken_since
        self._updated = now
        if remaining < 1 and reset:
            self._held_until = now + min(reset, LONGEST_HOLD)
        return True


def retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    return seconds_until(headers.get("retry-after"))


def seconds_until(text: str | None) -> float | None:
    """Read seconds, a duration such as 6m0s, a Unix time, or an RFC 3339 or HTTP date."""
    if not text:
        return None
    if (number := _number(text)) is not None:
        return number if number < _EPOCH_SCALE else max(0.0, number - time.time())
    if _DURATION.match(text):
        return sum(float(size) * _UNIT_SECONDS[unit] for size, unit in _DURATION.findall(text))
    try:
        moment = datetime.fromisoformat(text) if text[0].isdigit() else parsedate_to_datetime(text)
    except ValueError:
        return None
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
