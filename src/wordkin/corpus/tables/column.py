"""One column of a table as a corpus."""

from collections.abc import Iterator
from typing import Any

from wordkin.corpus.tables.database import scratch_database
from wordkin.corpus.tables.loading import checked_name, load_cells
from wordkin.corpus.tables.sources import Source


class TableColumn:
    """The cells of one column, in file order: strings from text, lists of strings from lists.

    `source` is a file, a folder, a list of those, a pandas DataFrame or an Arrow table. Empty
    cells are skipped, with a warning that counts them. Each iteration reads the source again.
    """

    def __init__(self, source: Any, column: str, *, encoding: str = "utf-8") -> None:
        self._source = Source(source, encoding)
        self._column = checked_name("column", column)

    def __iter__(self) -> Iterator[str | list[str]]:
        return filter(None, _cells(self._source, self._column, skips=True))


def _cells(source: Source, column: str, skips: bool) -> Iterator[str | list[str]]:
    with scratch_database() as database:
        load_cells(database, source, [column], allow_lists=True, skips=skips)
        items = "[item FOR item IN items IF item IS NOT NULL]"
        for text, tokens in database.stream(f"SELECT text0, {items} FROM cells"):
            yield text or tokens or ""


def every_cell(source: Any, column: str, encoding: str) -> Iterator[str | list[str]]:
    """Like `TableColumn`, with "" for an empty cell, so that answers stay in step with the rows."""
    return _cells(Source(source, encoding), column, skips=False)
