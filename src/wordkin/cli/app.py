"""The `wordkin` program: its commands, and how mistakes reach the user."""

from typing import Any

import typer

from wordkin.cli import demo, files, phrases, queries, train
from wordkin.cli.reporting import run

app = typer.Typer(
    help="Train word2vec models and query their vectors.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: list[Any] = [train.train, *queries.COMMANDS, *files.COMMANDS, *phrases.COMMANDS]
for command in (*_COMMANDS, demo.demo):
    app.command()(command)


def main() -> None:
    run(app)
