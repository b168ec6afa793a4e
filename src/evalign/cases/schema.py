"""The case format. `loading` checks what these types alone cannot: names, keys and order."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Part = Literal["output", "input", "duration", "error"]
Aggregation = Literal["min", "max", "sum", "avg"]


def _as_list(value: object) -> object:
    return [] if value is None else value


def _as_mapping(value: object) -> object:
    return {} if value is None else value


def _as_labels(value: object) -> object:
    return [value] if isinstance(value, str | int) else _as_list(value)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false.")
    return value


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


_MAY_BE_BLANK = BeforeValidator(_as_list)
_Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | int)]
_Labels = Annotated[
    list[_Text], BeforeValidator(_as_labels, json_schema_input_type=list[_Text] | _Text | None)
]
_Limit = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_boolean)]
_Count = Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)]


def _keep_first_paragraph(schema: dict[str, Any]) -> None:
    """Editors show the description to someone who writes YAML, so leave the Python out."""
    if "description" in schema:
        schema["description"] = schema["description"].partition("\n\n")[0]


class _CasePart(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_keep_first_paragraph)
    __test__: ClassVar[bool] = False  # pytest would collect a class named Test...


class Condition(_CasePart):
    """How far one value of a step is from what was expected.

    The arguments are the fields of a condition in a case file, which are described below.

    Example:
        Condition(of="input", key="order_id", func="eq", value=1182)
    """

    of: Part = Field("output", description="The part of the step to look at.")
    key: _Text = Field(".", description="A path into it: a.b, a.0.b, a[].b, or . for all of it.")
    func: str | None = Field(
        None,
        description="cosine_dist (the default), eq, any, eval, chat_eval, regex, contains, "
        "subset, json_schema, close, an evaluator's name, or a function of yours.",
    )
    value: Any = Field(None, description="What is expected.")
    kwargs: Annotated[dict[str, Any], BeforeValidator(_as_mapping)] = Field(
        default_factory=dict, description="The function's options."
    )
    aggregation: Aggregation | None = Field(
        None, description="Measure each item of a list and combine the distances."
    )
    max_distance: _Limit | None = Field(None, description="A larger distance is a mismatch.")


class TestNode(_CasePart):
    """One step that should occur.

    The arguments are the fields of a node in a case file, which are described below.

    Example:
        TestNode(name="refund", conditions=[Condition(key="status", func="eq", value="done")])
    """

    name: _Text = Field(description="A regular expression, searched for in the step's name.")
    label: _Text | None = Field(None, description="Its name in this case. Default: its position.")
    conditions: Annotated[list[Condition], _MAY_BE_BLANK] = Field(default_factory=list)
    before: _Labels = Field(default_factory=list, description="Labels of nodes that come later.")
    after: _Labels = Field(default_factory=list, description="Labels of nodes that come earlier.")
    parallel: Annotated[bool, BeforeValidator(lambda value: False if value is None else value)] = (
        Field(False, description="In either order with the node above.")
    )


class TestCase(_CasePart):
    """What an agent is asked, and which steps it should take in what order.

    The arguments are the fields of a case file, which are described below.

    Example:
        TestCase(inputs=["Refund order 1182"], test_nodes=[TestNode(name="refund")], max_steps=9)
    """

    inputs: Annotated[list[Any], _MAY_BE_BLANK] = Field(
        default_factory=list, description="Fed in turn until the agent finishes or they run out."
    )
    test_nodes: Annotated[list[TestNode], _MAY_BE_BLANK] = Field(
        description="Each needs a step of its own."
    )
    forbidden: Annotated[list[TestNode], _MAY_BE_BLANK] = Field(
        default_factory=list, description="Nodes that no step may match."
    )
    max_steps: _Count | None = Field(None, description="The most steps that the run may take.")
    max_distance: _Limit | None = Field(None, description="The limit on the sum of distances.")

    @model_validator(mode="after")
    def _fill_labels(self) -> Self:
        for nodes in (self.test_nodes, self.forbidden):
            for position, node in enumerate(nodes):
                if node.label is None:
                    node.label = str(position)
        return self

    @property
    def labels(self) -> list[str]:
        return [str(node.label) for node in self.test_nodes]

    def predecessors(self) -> list[list[int]]:
        """For each node, the positions of the nodes that the order rules put before it."""
        position_of = {label: position for position, label in enumerate(self.labels)}
        earlier: list[set[int]] = [set() for _ in self.test_nodes]
        group: set[int] = set()
        lower: set[int] = set()
        upper: set[int] = set()
        for position, node in enumerate(self.test_nodes):
            if not node.parallel:
                lower = set() if node.before or node.after else group
                group, upper = set(), set()
            lower |= {position_of[label] for label in node.after}
            upper |= {position_of[label] for label in node.before}
            group.add(position)
            earlier[position] |= lower
            for later in upper:
                earlier[later].add(position)
        return [sorted(positions) for positions in earlier]
