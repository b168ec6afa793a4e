"""Whether a compared column is better high or low: the tables or the user must say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalign.analysis.compared_columns import judged_scores
from evalign.analysis.grading import direction_text
from evalign.analysis.measures import Measure
from evalign.core.errors import InputError
from evalign.core.remedies import option
from evalign.tables.columns import quoted


@dataclass(frozen=True, slots=True)
class Asked:
    """The directions that the user gave."""

    lower_is_better: bool | None = None
    """For the columns whose direction the tables do not give."""
    lower_columns: Sequence[str] = ()
    higher_columns: Sequence[str] = ()


def lower_columns(
    columns: Mapping[str, Mapping[str, Measure]], named: Mapping[str, bool], flag: bool | None
) -> tuple[list[str], list[str]]:
    """Return the columns that are better low, and notes where the user and the tables disagree.

    `columns` holds each column's versions by table, and `named` the directions given by column.
    """
    low: dict[str, bool] = {}
    notes, passes, unknown = [], [], []
    for column, versions in columns.items():
        given = named.get(column, flag if len(columns) == 1 else None)
        recorded = _recorded(versions)
        if given is not None:
            low[column] = given
            if set(recorded.values()) == {not given}:
                notes.append(
                    f"In '{column}', {direction_text(not given)}, but it was compared the other "
                    "way round, as you asked."
                )
        elif len(set(recorded.values())) > 1:
            each = ", and ".join(f"{direction_text(own)} in {n}" for n, own in recorded.items())
            raise InputError(
                f"For '{column}', {each}. Score both with the same evaluator. If the scores do "
                f"mean the same, {_per_column(column)}."
            )
        elif recorded:
            # One flag cannot speak for several columns that are known to point different ways.
            low[column] = next(iter(recorded.values()))
            if flag not in (None, low[column]):
                notes.append(f"In '{column}', {direction_text(low[column])}, as the tables say.")
        elif _are_passes(versions):
            passes.append(column)
        elif flag is None and _is_unchanged_evaluator(versions):
            low[column] = False
        else:
            unknown.append(column)
    if unknown and flag is None:
        raise InputError(
            f"The tables do not say whether higher or lower is better in {quoted(unknown)}. Add "
            f"{option('higher_is_better', True)} or {option('lower_is_better', True)}. "
            f"For one column, {_per_column(unknown[0])}."
        )
    if unknown and passes and flag:
        raise InputError(
            f"'{passes[0]}' holds passes and failures, so {option('lower_is_better')} may not "
            "be meant for "
            f"it. For each column, {_per_column(unknown[0])}."
        )
    low |= dict.fromkeys((*passes, *unknown), bool(flag))
    return [column for column, is_low in low.items() if is_low], notes


def _per_column(column: str) -> str:
    return f"add {option('higher_is_better', [column])} or {option('lower_is_better', [column])}"


def _recorded(versions: Mapping[str, Measure]) -> dict[str, bool]:
    """Return whether lower is better, for each table that states it or shows it by its passes."""
    found = {}
    for name, measure in versions.items():
        stated = measure.grading.lower_is_better
        # Versions are not pooled: a change of threshold between them would look like a direction.
        if (is_low := _shown(judged_scores(measure)) if stated is None else stated) is not None:
            found[name] = is_low
    if not found:
        # A threshold between 0 and 1 has nowhere to move, so here the versions can be pooled.
        met = {pair for measure in versions.values() for pair in judged_scores(measure)}
        if {score for score, _ in met} == {0, 1} and (is_low := _shown(met)) is not None:
            return dict.fromkeys(versions, is_low)
    return found


def _shown(met: set[tuple[float, bool]]) -> bool | None:
    good, bad = ([score for score, passed in met if passed is side] for side in (True, False))
    if good and bad and (max(good) < min(bad) or min(good) > max(bad)):
        return max(good) < min(bad)
    return None


def _are_passes(versions: Mapping[str, Measure]) -> bool:
    return all(own.passes is None and set(own.values) <= {0, 1, None} for own in versions.values())


def _is_unchanged_evaluator(versions: Mapping[str, Measure]) -> bool:
    """Tell whether every row has one and the same score, so that no direction is needed."""
    scores = {value for own in versions.values() for value in own.values} - {None}
    return len(scores) == 1 and all(own.passes is not None for own in versions.values())
