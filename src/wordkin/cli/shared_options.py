"""The arguments and options that several commands share."""

from enum import StrEnum
from typing import Annotated, Any

import typer


class Target(StrEnum):
    NATIVE = "native"
    TEXT = "text"
    BINARY = "binary"
    GLOVE = "glove"
    PROJECTOR = "projector"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"
    NPY = "npy"
    FASTTEXT = "fasttext"


class TokenizerName(StrEnum):
    WHITESPACE = "whitespace"
    WORDS = "words"
    SYMBOLS = "symbols"
    CHINESE = "chinese"


def unicode_errors_option(panel: str | None = None) -> Any:
    return typer.Option(
        help="What to do with bytes that are invalid in that encoding.",
        metavar="strict|replace|ignore",
        show_default="strict",
        rich_help_panel=panel,
    )


Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A native, word2vec, GloVe or fastText file, even in .gz."
    ),
]
Encoding = Annotated[str, typer.Option(help="The encoding of a word2vec, GloVe or fastText file.")]
UnicodeErrors = Annotated[str | None, unicode_errors_option()]
Limit = Annotated[int | None, typer.Option(min=1, help="Use only this many rows, from the top.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace the output even if it is a file of another kind.")
]
Documents = Annotated[
    bool, typer.Option("--documents", help="Use the documents' vectors, and not the words'.")
]
Among = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Choose only among these keys, one a line, as for a stock."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Do not print what was read.")]
