"""Notices a judge that fails on most rows, before the whole table has been paid for."""

from evalign.core.errors import MeasurementError

GIVE_UP_LEAD = 12
"""How many more rows a judge must have failed than scored."""
MOST_CREDIT = 500
"""Bounds what past successes count for, so that a judge that breaks late is noticed too."""
MOST_JUDGES = 1000

_FAULTS_OF_THE_ROW = ("too_long", "filtered")


class Standings:
    """Successes less failures for each judge, which is known by the text that its rows share."""

    def __init__(self) -> None:
        self._leads: dict[str, int] = {}

    def succeeded(self, judge: str) -> None:
        if len(self._leads) > MOST_JUDGES:  # A caller whose shared text differs by row.
            self._leads.clear()
        self._leads[judge] = min(self._leads.get(judge, 0) + 1, MOST_CREDIT)

    def failed(self, judge: str, error: MeasurementError) -> bool:
        """Return whether it is time to give up."""
        if error.kind in _FAULTS_OF_THE_ROW:
            return False
        self._leads[judge] = self._leads.get(judge, 0) - 1
        return self._leads[judge] <= -GIVE_UP_LEAD
