"""Errors: bad input, the failure of one value, and a failure that stops the whole run."""

from collections.abc import Collection, Iterable
from typing import TypeVar

T = TypeVar("T")


class EvalignError(Exception):
    """An expected failure whose message is written for the user. Evalign's errors all extend it.

    Example:
        try:
            evalign.score_sync("answers.csv", "coherence")
        except evalign.EvalignError as error:
            print(error)
    """


class InputError(EvalignError, ValueError):
    """Bad usage or input. The message names the place and the remedy.

    Example:
        try:
            evalign.validate_test_case("cases/refund.yaml")
        except evalign.InputError as error:
            print(error)
    """


class NotFoundError(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}. It may have been deleted.")


class ConflictError(InputError):
    """Someone else changed the same thing first. `current` is the value that they saved."""

    def __init__(self, message: str, current: object = None) -> None:
        super().__init__(message)
        self.current = current


class MeasurementError(EvalignError):
    """One value could not be measured. Its cell or case is an error; the run goes on."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class RunStoppedError(EvalignError):
    """No further work can succeed (a bad key, the cost cap, a full disk). Finished work is kept."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def found(value: T | None, what: str) -> T:
    if value is None:
        raise NotFoundError(what)
    return value


def install_advice(extra: str) -> str:
    return f"In Evalign's folder, run: pip install '.[{extra}]'"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence with the nearest valid spelling, to append to a message, or nothing."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    """Refuse an unknown name in `**options`, as Python would for named parameters."""
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument '{name}'.{did_you_mean(name, known)}")
