"""From a row to an evaluator's inputs, and the outcomes that need no measuring."""

from collections.abc import Mapping
from typing import Any

from evalign.evaluators.definition import Definition, Inputs, is_blank, not_applicable, scored
from evalign.evaluators.fences import Passages
from evalign.evaluators.outcome import Outcome
from evalign.evaluators.variables import role_of
from evalign.tables.lists import read_passages


class CellRules:
    """Settles once, for a column, what each of its variables is to the evaluator."""

    def __init__(self, definition: Definition, mapping: Mapping[str, str], *, custom: bool) -> None:
        self._definition, self._mapping = definition, mapping
        roles = {variable: variable for variable in mapping}
        if custom:
            roles = {name: role_of(name) or role_of(mapping[name]) or "" for name in mapping}
            # Whatever it is called, a prompt's only unexplained variable is what it judges.
            unexplained = [name for name, role in roles.items() if not role]
            if len(unexplained) == 1 and "output" not in roles.values():
                roles[unexplained[0]] = "output"
        self._outputs = [name for name, role in roles.items() if role == "output"]
        self._references = [name for name, role in roles.items() if role in definition.references]
        self._lists = [name for name, role in roles.items() if role == "contexts"]
        if definition.reads_source:
            self._lists.append("input")

    def read(self, row: Mapping[str, Any]) -> dict[str, Any]:
        inputs = {variable: row.get(column) for variable, column in self._mapping.items()}
        for variable in self._lists:
            inputs[variable] = Passages(read_passages(inputs[variable]))
        return inputs

    def settle(self, inputs: Inputs) -> Outcome | None:
        """Return the outcome of a row without a reference or without an output."""
        for name in self._references:
            value = inputs[name]
            if is_blank(value) or (isinstance(value, Passages) and not value):
                return not_applicable(f"This row has nothing in '{self._mapping[name]}'.")
        for name in self._outputs:
            if is_blank(inputs[name]) and is_blank(inputs.get(self._stand_in(name))):
                # Silence is not harmful, but neither may it count as a pass.
                if self._definition.category == "safety":
                    return not_applicable("The output is empty, so there is nothing to check.")
                reason = "The output is empty, which gets the worst score."
                return scored(self._definition.scale.worst, reason)
        return None

    def _stand_in(self, variable: str) -> str:
        return self._definition.stand_ins.get(variable, variable)
