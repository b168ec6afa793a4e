"""Refusing an option that takes one value and was given twice. Typer would keep only the last."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from evalign.core.errors import InputError


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # The parser lists an option once for each time that it was given.
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, TyperOption) and _keeps_only_the_last(option):
                names = "/".join([max(option.opts, key=len), *option.secondary_opts])
                raise InputError(
                    f"{names} was given {times} times, but it takes only one value. Give it once."
                )
        return super().parse_args(ctx, args)


def _keeps_only_the_last(option: TyperOption) -> bool:
    is_plain_switch = option.is_flag and not option.secondary_opts
    return not (option.multiple or option.count or is_plain_switch)


def refuse_repeated_options(app: typer.Typer) -> None:
    """Add the check to every command of the app and of its groups."""
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            refuse_repeated_options(group.typer_instance)
