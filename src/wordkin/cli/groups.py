"""Options that come in groups. A group is a dataclass whose fields are options."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import typer


def option(panel: str, text: str, *names: str, default: Any = False, **more: Any) -> Any:
    """`default` is only what the help shows. The value is None unless the option is given, so
    that each job, or a continued model, can have its own."""
    shown = default if isinstance(default, bool) else str(default)
    return typer.Option(
        *names, help=text, rich_help_panel=panel, show_default=shown, case_sensitive=False, **more
    )


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@dataclasses.dataclass(frozen=True)
class Group:
    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        return {name: value for name, value in vars(self).items() if value != defaults[name]}


def _options_of(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            yield from _options_of(parameter.annotation)  # type: ignore[arg-type]
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_group = dataclasses.is_dataclass(parameter.annotation)
        arguments[name] = _call(parameter.annotation, values) if is_group else values[name]
    return function(**arguments)


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads only a function's own parameters, so it is shown each group's fields as such."""

    def run(**values: Any) -> None:
        _call(command, values)

    options = list(_options_of(command))
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in options}
    return run
