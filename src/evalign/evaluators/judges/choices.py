"""Reading the labels that a user gives a judge to choose from, and those of them that pass."""

from collections.abc import Iterable, Mapping

from evalign.core.errors import InputError
from evalign.core.jsontext import to_json
from evalign.core.text import MAX_NAME_LENGTH, printable
from evalign.providers.replies import label_key

MAX_CHOICES = 200

_EXAMPLE = "such as `choices: [refund, exchange, other]`, or map each label to its description."


def read_choices(written: object) -> list[str] | dict[str, str]:
    """Read a list, a mapping, or a list with items such as `- refund: Wants money back`."""
    items = written if isinstance(written, list | tuple) else [written]
    pairs = [
        (_text(label), "" if meaning is None else _text(meaning))
        for item in items
        for label, meaning in (item.items() if isinstance(item, Mapping) else [(item, None)])
    ]
    if not 2 <= len(pairs) <= MAX_CHOICES:
        raise InputError(f"give 2 to {MAX_CHOICES} labels in a list, {_EXAMPLE}")
    seen: dict[str, str] = {}
    for label, _ in pairs:
        if not 0 < len(label) <= MAX_NAME_LENGTH or printable(label) != label:
            raise InputError(f"a label has 1 to {MAX_NAME_LENGTH} printable characters.")
        if same := seen.get(label_key(label)):
            raise InputError(
                f"'{same}' and '{label}' are the same label, since letter case and spacing are "
                "ignored. Remove or rename one."
            )
        seen[label_key(label)] = label
    return dict(pairs) if any(meaning for _, meaning in pairs) else list(seen.values())


def read_passing(written: object, labels: Iterable[str]) -> list[str] | None:
    """Read one label or a list of them, and spell each as the choices do."""
    spellings = {label_key(label): label for label in labels}
    texts = map(_text, written if isinstance(written, list | tuple) else [written])
    return [spellings.get(label_key(text), text) for text in texts] or None


def _text(value: object) -> str:
    if not isinstance(value, str | int | float | None):
        raise InputError(f"expected a label or description as text, not {type(value).__name__}.")
    return " ".join((value if isinstance(value, str) else to_json(value)).split())
