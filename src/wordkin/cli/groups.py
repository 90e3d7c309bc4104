"""Options that come in groups. Typer knows only a function's own parameters."""

import dataclasses
import functools
import inspect
import shlex
from collections.abc import Callable
from typing import Annotated, Any

import typer

from wordkin.storage.decoding import with_errors

_ENCODINGS = ("encoding", "model_encoding")


def option(panel: str, text: str, *names: str, default: Any = False, **more: Any) -> Any:
    """The value is None unless given, so that a continued model keeps its own setting."""
    default = default if isinstance(default, bool) else str(default)
    return typer.Option(
        *names, help=text, rich_help_panel=panel, show_default=default, case_sensitive=False, **more
    )


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(options: dict[str, Any]) -> str:
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag_of(name if value else f"no_{name}"))
        else:
            values = value if isinstance(value, list) else [value]
            words += (word for each in values for word in (flag_of(name), str(each)))
    return shlex.join(words)


class Group:
    """The base of a dataclass whose fields are options."""

    def given(self) -> dict[str, Any]:
        return given(**vars(self))


def _unicode_errors(beside: inspect.Parameter) -> inspect.Parameter:
    panel = beside.annotation.__metadata__[0].rich_help_panel
    text = "What to do with bytes that are invalid in that encoding."
    own = option(panel, text, metavar="strict|replace|ignore", default="strict")
    return beside.replace(
        name="unicode_errors", default=None, annotation=Annotated[str | None, own]
    )


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command with its groups' fields as options, and --unicode-errors if it decodes."""
    groups = {}
    flat: list[inspect.Parameter] = []
    parameters = inspect.signature(command).parameters
    has_own = "unicode_errors" in parameters  # convert's takes any of Python's handlers
    for name, parameter in parameters.items():
        if dataclasses.is_dataclass(group := parameter.annotation):
            groups[name] = group
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)
            if name == "encoding" and not has_own:
                flat.append(_unicode_errors(parameter))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        unicode_errors = None if has_own else values.pop("unicode_errors", None)
        for name, group in groups.items():
            own = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**own)  # type: ignore[operator]
        for name in values.keys() & _ENCODINGS:
            values[name] = with_errors(values[name], unicode_errors)
        command(**values)

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
