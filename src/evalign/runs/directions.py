"""Whether a compared column is better high or low."""

import os
from collections.abc import Iterator, Sequence

from evalign.core.errors import InputError
from evalign.evaluators.scales import Threshold
from evalign.runs.measures import Measure, system_scale
from evalign.tables.columns import fold

_DISTANCES = {fold("distance"), fold("avg_distance")}
_RECENT_EVALUATIONS = 500


def lower_is_better(measures: Sequence[Measure]) -> bool | None:
    """Tell which way one column points from its versions, or None where nothing shows it."""
    name = measures[0].name
    sides = [_passing_and_failing(measure) for measure in measures]
    # Versions are not pooled: a change of threshold between them would pass for a direction.
    for good, bad in sides:
        if good and bad and (max(good) < min(bad) or min(good) > max(bad)):
            return max(good) < min(bad)
    if any(measure.passes for measure in measures):
        stored = {
            not threshold.favours_high
            for threshold in _stored_thresholds(name, {len(m.values) for m in measures})
            if any(_explains(threshold, good, bad) for good, bad in sides)
        }
        if len(stored) == 1:
            return stored.pop()
    if scale := system_scale(name):
        return not scale.higher_is_better
    if name.endswith(".passed") or fold(name) in _DISTANCES:
        return not name.endswith(".passed")
    return None


def _passing_and_failing(measure: Measure) -> tuple[set[float], set[float]]:
    met = set(zip(measure.values, measure.passes or (), strict=False))
    good, bad = (
        {value for value, passed in met if passed == verdict and value is not None}
        for verdict in (1, 0)
    )
    return good, bad


def _explains(threshold: Threshold, good: set[float], bad: set[float]) -> bool:
    fits = all(map(threshold.passes, good)) and not any(map(threshold.passes, bad))
    return fits and bool(good or bad)


def _stored_thresholds(name: str, row_counts: set[int]) -> Iterator[Threshold]:
    """Yield the thresholds that tables of these lengths were scored with under this name."""
    from evalign.evaluators.catalog import threshold_of
    from evalign.evaluators.specs import parse_spec
    from evalign.store.database import open_store
    from evalign.store.engines import home_folder
    from evalign.store.evaluations import EVALUATOR, columns_of, evaluations_of
    from evalign.store.projects import read_projects

    if not (os.environ.get("EVALIGN_DATABASE_URL") or home_folder().is_dir()):
        return
    try:
        store = open_store()
    except InputError:  # Comparing files does not depend on a store.
        return
    with store, store.read() as connection:
        specs = [
            column.spec
            for project in read_projects(connection)
            for evaluation in evaluations_of(connection, project.id, limit=_RECENT_EVALUATIONS)
            if evaluation.row_count in row_counts
            for column in columns_of(connection, evaluation.id)
            if column.kind == EVALUATOR and column.name == name
        ]
    yield from filter(None, (threshold_of(parse_spec(spec)) for spec in specs))
