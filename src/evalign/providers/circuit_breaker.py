"""Notices a judge that fails on most rows, before the whole table has been paid for."""

from evalign.core.errors import MeasurementError

GIVE_UP_LEAD = 12
"""How many more rows a judge must have failed than scored."""
MOST_CREDIT = 500
"""Bounds what past successes count for, so that a judge that breaks late is noticed too."""
MOST_JUDGES = 1000

_FAULTS_OF_THE_ROW = ("too_long", "filtered")


class CircuitBreaker:
    """Successes less failures for each question, which is known by the text that its rows share."""

    def __init__(self) -> None:
        self._leads: dict[str, int] = {}
        self._credit = 0

    def resume(self, scored: int) -> None:
        """Count the rows scored before: what a resumed run has left is mostly what failed."""
        self._credit = scored
        self._leads.clear()

    def succeeded(self, shared: str) -> None:
        if len(self._leads) > MOST_JUDGES:  # A caller whose shared text differs by row.
            self._leads.clear()
        lead = self._leads.get(shared, self._credit)
        self._leads[shared] = lead + 1 if lead < MOST_CREDIT else lead

    def failed(self, shared: str, error: MeasurementError) -> bool:
        """Return whether it is time to give up."""
        if error.kind in _FAULTS_OF_THE_ROW:
            return False
        self._leads[shared] = self._leads.get(shared, self._credit) - 1
        return self._leads[shared] <= -GIVE_UP_LEAD
