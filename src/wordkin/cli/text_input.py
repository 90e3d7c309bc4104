"""The texts of a command that answers each line or row: `predict` and `embed`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple

import typer

from wordkin.cli.groups import given
from wordkin.cli.reading import TableFileOptions, refuse_any
from wordkin.errors import SettingsError
from wordkin.sources.labelled import MAX_TEXT
from wordkin.sources.tables import looks_like_table
from wordkin.sources.tables.column import every_text, every_text_with_id
from wordkin.text.lines import read_lines, text_files

TextFile = Annotated[
    str, typer.Argument(help="A text on each line, or a table; - is standard input.")
]
MoreTextFiles = Annotated[
    list[str] | None, typer.Argument(help="Answered after the first.", show_default=False)
]
TextColumns = Annotated[
    list[str] | None, typer.Option(help="A table's column of texts. Several make one text.")
]
IdColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="Start each answer with this column's cell.")
]


class TextInput(NamedTuple):
    ids: Iterator[str | None]  # in step with the texts
    texts: Iterable[Any]


def read_texts(
    paths: list[str],
    column: list[str] | None,
    id_column: str | None,
    encoding: str,
    table: TableFileOptions,
) -> TextInput:
    no_ids = itertools.repeat(None)
    if column is not None and id_column is not None:
        rows = every_text_with_id(paths, column, id_column, encoding, **table.given())
        for_ids, for_texts = itertools.tee(rows)  # it holds only the texts that are read ahead
        return TextInput((own_id for own_id, _ in for_ids), (text for _, text in for_texts))
    if column is not None:
        return TextInput(no_ids, every_text(paths, column, encoding, **table.given()))
    refuse_any(table.given() | given(id_column=id_column), needs="--column")
    files = text_files(paths)
    for name in files:
        if looks_like_table(name):
            raise SettingsError(f"{name} is a table: name its column of texts with --column")
    return TextInput(
        no_ids, (line for each in files for line in read_lines(each, encoding, MAX_TEXT))
    )
