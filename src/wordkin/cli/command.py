"""What every command does with its flags, beyond what the parsers do."""

import argparse
import copy
import shlex
from typing import Any

from typer.core import TyperCommand, TyperGroup

from wordkin.cli import wording


def _conflict(first: str, second: str) -> str:
    return f"{first} and {second} cannot both hold: give one of them"


def _as_typed(option: Any, value: object) -> str:
    if isinstance(value, bool):
        return str(option.opts[0] if value else option.secondary_opts[0])
    return shlex.join([option.opts[0], str(value)])


def _with_plain_help(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` after a flag that takes no value, and Python's `<list[str]>`."""
    for each in parameters:
        if each.param_type_name == "option" and each.metavar is None:
            if each.is_flag:
                each.metavar = ""
            elif each.multiple:
                each.metavar = "<str>"
    return parameters


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_plain_help(super().get_params(ctx))


class Command(TyperCommand):
    """Refuses two different values for an option that takes one. Typer would take the last."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_plain_help(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [each for each in self.params if each.param_type_name == "option"]
        wording.set_flags(flag for each in options for flag in (*each.opts, *each.secondary_opts))
        single = [option for option in options if not option.multiple]
        parser = self.make_parser(ctx)
        for option in single:
            collecting = copy.copy(option)
            collecting.multiple = True
            collecting.add_to_parser(parser, ctx)
        given, _, _ = parser.parse_args(list(args))
        for option in single:
            values = list(dict.fromkeys(given.get(option.name or "", ())))
            if len(values) > 1 and not ctx.resilient_parsing:
                ctx.fail(_conflict(_as_typed(option, values[0]), _as_typed(option, values[1])))
        return super().parse_args(ctx, args)


class StoreOnce(argparse.Action):
    """The same rule for argparse."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        first_values = vars(namespace).setdefault("first_values", {})
        first = first_values.setdefault(self.dest, values)
        if first is not values and first != values:
            parser.error(_conflict(f"{option_string} {first!r}", f"{option_string} {values!r}"))
        setattr(namespace, self.dest, values)
