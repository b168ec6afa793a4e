"""One line's worth about each case, and the order in which cases deserve attention."""

from dataclasses import dataclass

from evalign.cases.results import Status
from evalign.runs.testing.changes import Change, ChangeType
from evalign.runs.testing.records import CaseRecord


@dataclass(frozen=True, slots=True)
class VersionOverview:
    status: Status
    distance: float | None
    """None without an alignment."""
    flaky: bool
    change: ChangeType | None


@dataclass(frozen=True, slots=True)
class CaseOverview:
    position: int
    datapoint: str
    path: str
    versions: dict[str, VersionOverview]
    urgency: int
    """3 regressed, 2 failed or error, 1 changed in another way, 0 nothing to see."""


def overview_of(position: int, case: CaseRecord, changes: dict[str, Change]) -> CaseOverview:
    kinds = {name: change.score_change_type for name, change in changes.items()}
    versions = {
        name: VersionOverview(attempts.status, attempts.distance, attempts.flaky, kinds.get(name))
        for name, attempts in case.versions.items()
    }
    broken = any(version.status in ("failed", "error") for version in versions.values())
    urgency = 3 if "regressed" in kinds.values() else 2 if broken else int(bool(changes))
    return CaseOverview(position, case.datapoint, str(case.path), versions, urgency)
