"""The `wordkin` program: its commands, and how mistakes reach the user."""

from typing import Annotated, Any

import typer

import wordkin
from wordkin.cli import (
    classify,
    convert,
    demo,
    evaluate,
    explain,
    explore,
    files,
    phrases,
    plot,
    predict,
    queries,
    shops,
    train,
)
from wordkin.cli.groups import expanded
from wordkin.cli.repeats import Command
from wordkin.cli.reporting import run

app = typer.Typer(
    help="Train word vectors and text classifiers, and query them.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_GROUPS: list[Any] = [
    queries,
    shops,
    evaluate,
    predict,
    convert,
    files,
    phrases,
    explore,
    plot,
    explain,
    classify,
]
app.command(cls=train.TrainCommand)(expanded(train.train))
for command in (*(each for group in _GROUPS for each in group.COMMANDS), demo.demo):
    app.command(cls=Command)(expanded(command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"wordkin {wordkin.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    run(lambda: app(windows_expand_args=False))  # "*", "~" and "%a%" may be words
