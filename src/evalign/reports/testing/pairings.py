"""Which step each node stands beside, whether or not the case aligned."""

from evalign.cases.results import CaseResult, ConditionResult, Match


def pairings(result: CaseResult) -> list[tuple[Match, bool]]:
    """Give, in node order, each match (True) and each missed node's nearest step (False)."""
    found = [(match, True) for match in result.matches or result.partial]
    found += [(miss.nearest, False) for miss in result.misses if miss.nearest]
    return sorted(found, key=lambda pair: pair[0].node_idx)


def has_value(condition: ConditionResult) -> bool:
    """Tell an actual None from a key that the nearest step does not have."""
    return condition.actual is not None or condition.distance is not None
