"""One column of a table as a corpus."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Unpack

from wordkin.corpus.tables import lists
from wordkin.corpus.tables.database import scratch_database
from wordkin.corpus.tables.header import Column
from wordkin.corpus.tables.loading import checked_name, load_cells
from wordkin.corpus.tables.sources import RowIndex, Source, TableOptions
from wordkin.errors import CorpusError, warn

_WATCHED_ROWS = 20


class TableColumn:
    """The cells of one column, in file order: strings from text, lists of strings from lists.

    `source` is a file, a folder, a list of those, a pandas DataFrame or an Arrow table. Empty
    cells are skipped, with a warning that counts them. Each iteration reads the source again.
    docs/tables.md has the `options`: `header`, `separator`, `sheet`, `lists` and `where`.
    """

    def __init__(
        self,
        source: Any,
        column: str | int,
        *,
        encoding: str = "utf-8",
        **options: Unpack[TableOptions],
    ) -> None:
        self._source = Source(source, encoding, **options)
        self._column = checked_name("column", column)
        self.table_options = self._source.options | {"column": self._column}

    def __iter__(self) -> Iterator[str | list[str]]:
        rows = read_rows(self._source, [self._column], skips=True)
        return (row.content for row in rows if row.content)


class TableRow(NamedTuple):
    content: str | list[str]  # of the first column that was asked for; "" if it is empty
    others: list[str | None]
    is_blank: bool
    place: int
    origins: RowIndex

    def locate(self) -> str:
        return self.origins.locate(self.place)


def read_rows(source: Source, wanted: Sequence[Column], *, skips: bool) -> Iterator[TableRow]:
    """Every row, in file order. One that fails a condition is blank."""
    cells = "".join(f", text{number}" for number in range(1, len(wanted)))
    query = f"""SELECT rowid, is_blank, text0, [item FOR item IN items IF item IS NOT NULL] {cells}
        FROM cells"""
    watched = 0 if source.lists else _WATCHED_ROWS
    with scratch_database() as database:
        index = load_cells(database, source, wanted, allow_lists=True, skips=skips)
        for place, is_blank, text, tokens, *others in database.stream(query):
            if is_blank:
                text = tokens = None
            elif text and source.lists and lists.is_meant_as_list(text):
                tokens, text = _elements_of(text, index, place), None
            elif text and watched:
                watched -= 1
                if (" " in text or "," in text) and lists.is_printed_list(text):
                    watched = 0
                    warn(
                        f"{index.locate(place)}: {text[:60]!r} is a list that was saved as text, "
                        "and is read as text. To read such lists, add --lists (lists=True)."
                    )
            yield TableRow(text or tokens or "", others, is_blank, place, index)


def _elements_of(text: str, index: RowIndex, place: int) -> list[str]:
    try:
        return lists.elements_of(text)
    except ValueError as error:
        raise CorpusError(
            f"{index.locate(place)}: the list {text[:60]!r} {error}. Write the table again, with "
            "whole lists of strings, or as Parquet."
        ) from error


def every_cell(
    source: Any, column: str, encoding: str, **options: Unpack[TableOptions]
) -> Iterator[str | list[str]]:
    """Like `TableColumn`, with "" for an empty cell, so that answers stay in step with the rows."""
    rows = read_rows(Source(source, encoding, **options), [column], skips=False)
    return (row.content for row in rows)
