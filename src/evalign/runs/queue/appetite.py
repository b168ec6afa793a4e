"""How much work a worker takes on: enough never to idle, and no more than it is about to start."""

import math
from collections import deque
from time import monotonic

from evalign.evaluators.specs import ApiSpec
from evalign.runs.scoring.definitions import Plan
from evalign.runs.scoring.engine import Engine

FIRST_ROWS = 16
_MOST_ROWS = 1024
_RECENT_SECONDS = 0.3
_ROWS_PER_CALL = 1.5


class Appetite:
    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine, self._width = engine, len(plan.columns)
        specs = [column.bound.spec for column in plan.columns]
        self._api_calls = sum(spec.concurrency for spec in specs if isinstance(spec, ApiSpec))
        self._recent: deque[tuple[float, int]] = deque()

    def rows_wanted(self, calls_in_flight: int) -> int:
        now, engine = monotonic(), self._engine
        self._recent.append((now, engine.done))
        while len(self._recent) > 1 and self._recent[1][0] < now - _RECENT_SECONDS:
            self._recent.popleft()
        if engine.unread:
            return 0
        just_done = engine.done - self._recent[0][1]
        busy = _ROWS_PER_CALL * (calls_in_flight + self._api_calls)
        lacking = FIRST_ROWS + busy + (just_done - engine.underway) / self._width
        return max(0, min(math.ceil(lacking), _MOST_ROWS))
