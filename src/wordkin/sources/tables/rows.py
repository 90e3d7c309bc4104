"""The one way to read a table's rows, whatever its format."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from wordkin.errors import CorpusError
from wordkin.sources.tables import lists
from wordkin.sources.tables.columns import Column
from wordkin.sources.tables.database import scratch_database
from wordkin.sources.tables.loading import load_cells
from wordkin.sources.tables.options import RowIndex, TableSource

Content = str | list[str]  # of a cell; "" if it is empty


class TableRow(NamedTuple):
    cells: list[Content]
    is_blank: bool  # or dropped. All its cells are then empty
    place: int
    origins: RowIndex

    def locate(self) -> str:
        return self.origins.locate(self.place)


def read_rows(
    source: TableSource,
    wanted: Sequence[Column],
    *,
    may_be_lists: Collection[int] = (),
    needed: Sequence[Sequence[int]] = (),
) -> Iterator[TableRow]:
    """Every row, in file order, with the wanted cells. What was read is reported first.

    Columns count from 0 in `wanted`. Only those that `may_be_lists` give lists. A row is dropped
    if it has nothing in some group of the `needed` columns, or if it fails a condition.
    """
    count, listed = len(wanted), sorted(may_be_lists)
    values = [f"coalesce(text{number}, '')" for number in range(count)]
    values += [f"[item FOR item IN items{number} IF item IS NOT NULL]" for number in listed]
    with scratch_database() as database:
        index, printed_lists = load_cells(
            database, source, wanted, may_be_lists=listed, needed=needed
        )
        query = f"SELECT rowid, is_blank, {', '.join(values)} FROM cells"
        for place, is_blank, *found in database.stream(query):
            cells = [""] * count if is_blank else found[:count]
            if listed and not is_blank:
                for number, items in zip(listed, found[count:], strict=True):
                    text = cells[number]
                    if text and number in printed_lists and lists.is_meant_as_list(text):
                        cells[number] = _elements_of(text, index, place) or ""
                    elif items:
                        cells[number] = items
            yield TableRow(cells, is_blank, place, index)


def _elements_of(text: str, index: RowIndex, place: int) -> list[str]:
    try:
        return lists.elements_of(text)
    except ValueError as error:
        raise CorpusError(
            f"{index.locate(place)}: the list {text[:60]!r} {error}. Write the table again, with "
            "whole lists of strings, or as Parquet."
        ) from error


def as_one_text(cells: Sequence[Content]) -> Content:
    """Several columns, such as a title and a body, in their order."""
    if len(cells) == 1:
        return cells[0]
    if all(isinstance(cell, str) for cell in cells):
        return " ".join(str(cell) for cell in cells if cell)
    return [token for cell in cells for token in (cell.split() if isinstance(cell, str) else cell)]
