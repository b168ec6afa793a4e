"""Options as flags of the command line."""

import shlex
from collections.abc import Mapping

from evalign.core.remedies import Wording

_FLAGS = {"evaluators": "-e", "mapping": "--map", "eval_funcs": "--funcs", "force_run": "--force"}
_FLAGS_FOR_ONE_COLUMN = {"higher_is_better": "--higher-column", "lower_is_better": "--lower-column"}


class Flags(Wording):
    interface = "cli"

    def option(self, name: str, value: object) -> str:
        flag = _FLAGS.get(name) or f"--{name.replace('_', '-')}"
        if value is None or value is True:
            return flag
        if isinstance(value, Mapping):
            written = [f"{key}={item}" for key, item in value.items()]
        elif isinstance(value, list):
            flag, written = _FLAGS_FOR_ONE_COLUMN.get(name, flag), value
        else:
            written = ["false" if value is False else str(value)]
        return " ".join(f"{flag} {shlex.quote(each)}" for each in written)
