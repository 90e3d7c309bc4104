"""The `wordkin` program: its commands, and how mistakes reach the user."""

from typing import Any

import typer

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
    train,
)
from wordkin.cli.reporting import run

app = typer.Typer(
    help="Train word vectors and text classifiers, and query them.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_GROUPS: list[Any] = [
    queries,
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
for command in (train.train, *(each for group in _GROUPS for each in group.COMMANDS), demo.demo):
    app.command()(command)


def main() -> None:
    run(lambda: app(windows_expand_args=False))  # "*", "~" and "%a%" may be words
