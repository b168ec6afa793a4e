"""Changes to the interpreter's shared state that are undone together."""

import os
from contextlib import ExitStack
from typing import Any, Self


class Patches(ExitStack):
    are_on = False

    def __enter__(self) -> Self:
        self.are_on = True
        self.callback(setattr, self, "are_on", False)
        return super().__enter__()

    def set(self, owner: Any, name: str, replacement: object) -> None:
        original = vars(owner)[name]
        setattr(owner, name, replacement)

        def restore() -> None:
            # If a library has wrapped it since, restoring ours would remove that library's too.
            if vars(owner).get(name) is replacement:
                setattr(owner, name, original)

        self.callback(restore)

    def set_variable(self, name: str, value: str) -> None:
        if name in os.environ:
            self.callback(os.environ.__setitem__, name, os.environ[name])
        else:
            self.callback(os.environ.pop, name, None)
        os.environ[name] = value
