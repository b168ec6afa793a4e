"""The range and direction of a score, and the line between passing and failing."""

import operator
import re
from dataclasses import dataclass
from typing import Literal, Self, cast

from evalign.core.errors import InputError

Operator = Literal[">", "<", ">=", "<=", "=="]

_COMPARE = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
}
_BOUND = re.compile(r"([<>]=?)\s*(-?(?:\d+(?:[.,]\d+)?|\.\d+)(?:e-?\d+)?)")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, slots=True)
class Threshold:
    """A boolean's threshold is `== 1` or `== 0`, written `true` or `false`."""

    op: Operator
    value: float

    @classmethod
    def parse(cls, written: object) -> Self:
        text = str(written).strip().lower().replace("≥", ">=").replace("≤", "<=")
        if text in _TRUTH:
            return cls("==", _TRUTH[text])
        if bound := _BOUND.fullmatch(text):
            return cls(cast(Operator, bound[1]), float(bound[2].replace(",", ".")))
        raise InputError(
            f"'{written}' is no threshold. Write >, <, >= or <= and a number, in quotes "
            '(pass: "> 2.5"); for a boolean, write true or false.'
        )

    def passes(self, value: float) -> bool:
        return bool(_COMPARE[self.op](value, self.value))

    @property
    def favours_high(self) -> bool:
        return self.value == 1 if self.op == "==" else self.op.startswith(">")

    def __str__(self) -> str:
        if self.op == "==":
            return "true" if self.value else "false"
        return f"{self.op} {str(self.value).removesuffix('.0')}"


@dataclass(frozen=True, slots=True)
class Scale:
    kind: Literal["score", "boolean"]
    low: float
    high: float
    higher_is_better: bool = True

    @property
    def worst(self) -> float:
        return float(self.low if self.higher_is_better else self.high)

    @property
    def default_threshold(self) -> Threshold:
        """Half the maximum: 2.5 on a scale to 5, and 0.5 on a share."""
        if self.kind == "boolean":
            return Threshold("==", float(self.higher_is_better))
        return Threshold(">" if self.higher_is_better else "<", self.high / 2)

    def check(self, threshold: Threshold) -> None:
        """Refuse a threshold that was written for some other scale."""
        if self.kind == "boolean":
            if threshold.op != "==":
                raise InputError(
                    f"the threshold '{threshold}' does not fit a boolean. Write true or false."
                )
        elif threshold.op == "==" or not self.low <= threshold.value <= self.high:
            raise InputError(
                f"the threshold '{threshold}' does not fit the scale {self}. "
                f'Write one within it, such as "{self.default_threshold}".'
            )
        elif not (threshold.passes(self.low) or threshold.passes(self.high)):
            raise InputError(
                f"no score on the scale {self} can pass '{threshold}'. "
                f"To pass only {threshold.value:g}, use {threshold.op}=."
            )

    def __str__(self) -> str:
        return "boolean" if self.kind == "boolean" else f"{self.low:g}-{self.high:g}"


BOOLEAN = Scale("boolean", 0, 1)
SHARE = Scale("score", 0, 1)
ONE_TO_FIVE = Scale("score", 1, 5)
