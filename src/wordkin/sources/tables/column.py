"""A table's column of texts as a corpus."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from wordkin.sources.source import Source
from wordkin.sources.tables.columns import checked_name, checked_names
from wordkin.sources.tables.options import TableOptions, TableSource
from wordkin.sources.tables.rows import Content, as_one_text, read_rows


class TableColumn(Source):
    """The cells of one column, in file order: strings from text, lists of strings from lists.

    `source` is a file, a folder, a list of those, a pandas DataFrame or an Arrow table. Several
    columns, given as a list, make one text. Empty cells are skipped, with a warning that counts
    them. Each iteration reads the source again. docs/tables.md has the `options`: `header`,
    `separator`, `quotes`, `skip`, `sheet`, `lists` and `where`.
    """

    holds_text = True

    def __init__(
        self,
        source: Any,
        column: str | int | Sequence[str | int],
        *,
        encoding: str = "utf-8",
        **options: Unpack[TableOptions],
    ) -> None:
        self._source = TableSource(source, encoding, **options)
        names = checked_names("column", column)
        self._column = names[0] if len(names) == 1 else names
        self.table_options = self._source.options | {"column": self._column}

    @property
    def may_mix_lists_and_texts(self) -> bool:
        return bool(self._source.lists)

    def __iter__(self) -> Iterator[Content]:
        names = checked_names("column", self._column)
        all_of_them = range(len(names))
        rows = read_rows(self._source, names, may_be_lists=all_of_them, needed=[all_of_them])
        return (as_one_text(row.cells) for row in rows if not row.is_blank)


def every_text(
    source: Any, column: str | Sequence[str], encoding: str, **options: Unpack[TableOptions]
) -> Iterator[Content]:
    """Like `TableColumn`, with "" for an empty cell, so that answers stay in step with the rows."""
    names = checked_names("column", column)
    rows = read_rows(
        TableSource(source, encoding, **options), names, may_be_lists=range(len(names))
    )
    return (as_one_text(row.cells) for row in rows)


def every_text_with_id(
    source: Any,
    column: str | Sequence[str],
    id_column: str,
    encoding: str,
    **options: Unpack[TableOptions],
) -> Iterator[tuple[str, Content]]:
    """Like `every_text`, with each row's id before its text."""
    names = checked_names("column", column)
    wanted = [*names, checked_name("id_column", id_column)]
    table = TableSource(source, encoding, **options)
    rows = read_rows(table, wanted, may_be_lists=range(len(names)))
    return ((str(row.cells[-1]), as_one_text(row.cells[:-1])) for row in rows)
