"""Telling columns of labels, such as "refund" and "exchange", from columns of scores."""

from collections.abc import Sequence
from dataclasses import replace

from evalign.analysis.measures import Cells, Measure, read_measure
from evalign.core.errors import InputError
from evalign.core.text import shorten
from evalign.evaluators.score import STATUS
from evalign.providers.replies import label_key
from evalign.tables.cell_values import read_keys, read_numbers, read_values
from evalign.tables.reading import Table

MOST_LABELS = 200


def read_rated(table: Table, cells: Cells, names: Sequence[str]) -> list[Measure]:
    """Read a judge's column and then people's, either all as labels or all as numbers.

    They are labels if the judge's scale says so, or if they hold words that are not all verdicts.
    """
    texts = (read_keys(cells[name]) for name in names)
    try:
        judge = read_measure(table, cells, names[0])
        if not judge.labels:
            return [judge, *(_as_numbers(table, cells, name) for name in names[1:])]
    except InputError:
        if not _are_words(columns := list(texts)):
            raise
        judge = Measure(names[0], [None] * len(columns[0]), errors=_errors(cells, names[0]))
        return _as_labels(table, names, columns, judge)
    columns = list(texts)
    known = set(map(label_key, {*judge.grading.labels, *filter(None, judge.labels)}))
    written = {label_key(text) for column in columns[1:] for text in filter(None, set(column))}
    if judge.grading.threshold and known.isdisjoint(written):
        # People gave thumbs or ratings, which can be held against the judge's passes.
        return [_as_numbers(table, cells, name) for name in names]
    return _as_labels(table, names, columns, judge)


def _as_numbers(table: Table, cells: Cells, name: str) -> Measure:
    measure = read_measure(table, cells, name)
    return replace(measure, labels=None) if measure.labels else measure


def _errors(cells: Cells, name: str) -> list[int]:
    return [row for row, status in enumerate(cells.get(name + STATUS, ())) if status == "error"]


def _meaning(text: str) -> float | str | None:
    """Return the number or verdict that a cell holds, None for a blank, or else its word."""
    try:
        # As a label, "none" is far more likely to be a class than a missing value.
        return "none" if text.casefold() == "none" else read_values([text], "")[0]
    except InputError:
        return text


def _are_words(columns: Sequence[Sequence[str | None]]) -> bool:
    """A mistyped score or verdict must stay an error, and not turn its column into labels."""
    words = list({text.casefold() for column in columns for text in set(column) if text})
    numbers, doubtful = read_numbers(words)
    if doubtful or numbers.count(None) < len(words) or not all(map(any, columns)):
        return False
    meanings = list(map(_meaning, words))
    # "yes" beside "true" is one verdict in two spellings, which labels would count as different.
    if meanings.count(0) > 1 or meanings.count(1) > 1:
        return False
    return any(isinstance(meaning, str) for meaning in meanings)


def _as_labels(
    table: Table, names: Sequence[str], columns: Sequence[Sequence[str | None]], judge: Measure
) -> list[Measure]:
    """Case and spacing are ignored, unless the judge has labels that differ only in those."""
    stated = judge.grading.labels
    spellings = {label_key(label): label for label in stated}
    labels: dict[str | None, str] = {label: label for label in stated}
    for text in dict.fromkeys(text for column in columns for text in column):
        if (
            text
            and text not in labels
            and (label_key(text) in spellings or _meaning(text) is not None)
        ):
            labels[text] = spellings.setdefault(label_key(text), text)
        if len(spellings) > max(MOST_LABELS, len(stated)):
            raise InputError(
                f"{table.name}: '{names[0]}' and '{names[1]}' hold more than {MOST_LABELS} "
                "different texts, so they are not labels. Choose columns of categories."
            )
    given, *others = ([labels.get(text) for text in column] for column in columns)
    for name, own in zip(names[1:], others, strict=True):
        ours, theirs = ({*filter(None, each)} for each in (given, own))
        if ours and theirs and theirs.isdisjoint({*ours, *stated}):
            raise InputError(
                f"{table.name}: '{names[0]}' and '{name}' have no label in common: one has "
                f"'{shorten(min(ours), 40)}' and the other '{shorten(min(theirs), 40)}'. Write "
                "each label in the same words in both."
            )
    people = (Measure(name, [], labels=own) for name, own in zip(names[1:], others, strict=True))
    return [replace(judge, labels=given), *people]
