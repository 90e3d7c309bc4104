"""The `wordkin` program: its commands, and how mistakes reach the user."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import wordkin
from wordkin.cli import (
    classify,
    compare,
    compress,
    convert,
    demo,
    embed,
    evaluate,
    explain,
    explore,
    info,
    phrases,
    plot,
    predict,
    queries,
    recommend,
    train,
)
from wordkin.cli.command import Command, Program
from wordkin.cli.compile import compile_models
from wordkin.cli.filter import filter_records
from wordkin.cli.groups import flattened
from wordkin.cli.reporting import run
from wordkin.errors import FormatError, TruncatedError


class _Wordkin(Program):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except TruncatedError as error:  # Typer takes any EOFError for Ctrl-D, and says "Aborted."
            raise FormatError(str(error)) from error


app = typer.Typer(
    cls=_Wordkin,
    help="Train word vectors and text classifiers, and query them.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_OTHER_COMMANDS: list[Callable[..., None]] = [
    queries.similar,
    queries.analogy,
    queries.cluster,
    recommend.recommend,
    evaluate.evaluate,
    predict.predict,
    embed.embed,
    compare.compare,
    convert.convert,
    compress.compress,
    info.info,
    phrases.phrases,
    explore.explore,
    plot.plot,
    explain.explain,
    explain.huffman,
    classify.classify,
    demo.demo,
]
app.command(cls=train.TrainCommand)(flattened(train.train))
for command in _OTHER_COMMANDS:
    app.command(cls=Command)(flattened(command))
app.command("filter", cls=Command)(flattened(filter_records))
app.command("compile", cls=Command)(flattened(compile_models))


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
