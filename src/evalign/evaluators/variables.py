"""Which column a variable reads: the one the user named, else by its name or a synonym."""

from collections.abc import Mapping, Sequence

from evalign.core.errors import InputError, did_you_mean
from evalign.core.remedies import option, remedy
from evalign.tables.columns import fold, quoted

SOURCE = "source"
"""How `input` is looked up, and may be mapped, where it is the text behind the output."""

_QUESTION = "question user_input query user_query user_question user_message"
_CONTEXTS = "context retrieved_contexts retrieved_context retrieval_context passages chunks"

# Each variable's names, in tiers. The first tier with a match decides; two matches are ambiguous.
_WRITTEN_TIERS = {
    "input": ("input", _QUESTION, "prompt inputs instruction"),
    "query": ("query", _QUESTION, "input prompt"),
    "output": (
        "output",
        "answer response reply completion prediction actual_output actual_answer agent_answer "
        "agent_response model_answer model_output model_response generated_answer",
        "outputs summary",
    ),
    "contexts": ("contexts", _CONTEXTS, "documents retrieved_documents"),
    "ground_truth": (
        "ground_truth",
        "reference expected_answer expected_output expected_response expected reference_answer "
        "reference_output ground_truth_answer ground_truths gold_answer correct_answer",
    ),
    "superior_output": ("superior_output", "superior_answer superior_response better_output"),
    SOURCE: (
        f"source source_text document contexts {_CONTEXTS}",
        "article documents retrieved_documents",
        "input",
    ),
}
_TIERS = {
    fold(variable): [frozenset(map(fold, tier.split())) for tier in tiers]
    for variable, tiers in _WRITTEN_TIERS.items()
}
_ROLES = {
    name: role
    for role in ("input", "output", "contexts", "ground_truth")
    for tier in _TIERS[fold(role)]
    for name in tier
}


def role_of(name: str) -> str | None:
    """Return the usual variable that a column or variable of this name stands for."""
    return _ROLES.get(fold(name))


def is_question(name: str) -> bool:
    return fold(name) in _TIERS["input"][1]


class ColumnFinder:
    """Looks among `columns`, which maps the names that a user may write to the real columns."""

    def __init__(self, owner: str, columns: Mapping[str, str]) -> None:
        self._owner, self._columns = owner, columns

    def named(self, variable: str, name: str) -> str:
        if name in self._columns:
            return self._columns[name]
        if column := self._one_of(variable, frozenset([fold(name)])):
            return column
        raise InputError(
            f"{self._owner}: '{variable}' is mapped to '{name}', but there is no such column."
            f"{did_you_mean(name, self._columns)} {self._listing()}"
        )

    def find(self, variable: str, *, as_source: bool = False) -> str | None:
        if not as_source and variable in self._columns:
            return self._columns[variable]
        for tier in _tiers_of(variable, as_source):
            if column := self._one_of(variable, tier):
                return column
        return None

    def missing(self, variable: str, *, as_source: bool, param: str | None) -> InputError:
        meaning = " (the text that the output was made from, never a question)" if as_source else ""
        usual = f", or set the parameter '{param}' in {option('config')}"
        other_way = remedy("give_param_instead", usual, param=param) if param else ""
        return InputError(
            f"{self._owner} needs a column for '{variable}'{meaning}."
            f"{did_you_mean(variable, self._columns)} {self._listing()} "
            f"{_remedy(variable)}{other_way}."
        )

    def _one_of(self, variable: str, folded: frozenset[str]) -> str | None:
        found = list({real: None for name, real in self._columns.items() if fold(name) in folded})
        if len(found) > 1:
            raise InputError(
                f"{self._owner}: '{variable}' could be {' or '.join(map(repr, found))}. "
                f"{self._listing()} {_remedy(variable)}."
            )
        return found[0] if found else None

    def _listing(self) -> str:
        return f"The columns are {quoted(dict.fromkeys(self._columns.values()))}."


def _tiers_of(variable: str, as_source: bool) -> Sequence[frozenset[str]]:
    name = fold(variable)
    if as_source:
        return _TIERS[SOURCE]
    if name in _TIERS and name != SOURCE:
        return _TIERS[name]
    # A custom prompt's {{answer}} finds a column named `output` or `response`.
    role = role_of(variable)
    own = frozenset([name])
    return [own, *_TIERS[fold(role)][:2]] if role and name in _TIERS[fold(role)][1] else [own]


def _remedy(variable: str) -> str:
    return remedy("map_variable", f"Name it with {option('mapping', {variable: 'COLUMN'})}")
