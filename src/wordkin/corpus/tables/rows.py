"""Rows of any length, as baskets and adjacency lists have them. DuckDB wants them all alike."""

import csv
from collections.abc import Iterable, Iterator
from typing import Any

from wordkin.corpus.blocks import peek
from wordkin.corpus.tables import workbooks
from wordkin.corpus.tables.column import read_rows
from wordkin.corpus.tables.header import Position
from wordkin.corpus.tables.sources import Source, looks_like_table, suffix_of
from wordkin.corpus.text import name_of, read_lines
from wordkin.errors import CorpusError, SettingsError

SAMPLE_LINES = 100
_SEPARATORS = "\t,;|"

Row = tuple[int, list[str]]  # with its line's number


def separator_in(sample: Iterable[str]) -> str | None:
    """The one that the most lines hold. None stands for whitespace."""
    lines = [line.strip() for line in sample]
    counts = {
        mark: (sum(mark in line for line in lines), sum(line.count(mark) for line in lines))
        for mark in _SEPARATORS
    }
    best = max(counts, key=counts.__getitem__)
    return best if counts[best][0] else None


def split_lines(lines: Iterable[tuple[int, str]], mark: str | None, origin: str) -> Iterator[Row]:
    """Cells lose the spaces around them, and a row its empty cells at the end."""
    for number, line in lines:
        if mark is None or mark == " ":
            cells = line.split()
        else:
            is_quoted = '"' in line and len(mark) == 1
            cells = _quoted_cells(line, mark, origin, number) if is_quoted else line.split(mark)
            cells = list(map(str.strip, cells))
            while cells and not cells[-1]:
                cells.pop()
        if cells:
            yield number, cells


def _quoted_cells(line: str, mark: str, origin: str, number: int) -> list[str]:
    try:
        return next(
            csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True, strict=True)
        )
    except csv.Error as error:
        if mark == "\t":  # in the standard for TSV, a quote is just a character
            return line.split(mark)
        raise CorpusError(
            f"{origin}, line {number}: a quote is broken ({error}). Put a cell that holds a quote "
            "in double quotes, write its own quotes twice, and keep it on one line."
        ) from error


def first_cells(path: str) -> list[str]:
    """Of a table, the first column; of any other file, its lines."""
    if looks_like_table(path) and suffix_of(path) not in ("csv", "tsv", *workbooks.SUFFIXES):
        return [
            str(row.content) for row in read_rows(Source(path, "utf-8"), [Position(0)], skips=True)
        ]
    if looks_like_table(path):
        return [basket[0] for basket in Baskets(path)]
    return [*filter(None, map(str.strip, read_lines(path, "utf-8")))]


class Baskets:
    """Each row of a CSV file or a workbook is a basket, and each of its cells an item.

    >>> model = Word2Vec(Baskets("groceries.csv"), window="all")

    `source` is a file, a folder or a list of those. With `header`, each file's first row is
    skipped. `separator`, `sheet` and `encoding` are as for [TableColumn][wordkin.TableColumn].
    """

    holds_ids = True

    def __init__(
        self,
        source: Any,
        *,
        header: bool | None = False,
        separator: str | None = None,
        sheet: str | int | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self._source = Source(source, encoding, header=header, separator=separator, sheet=sheet)
        if self._source.frame is not None:
            raise SettingsError("Baskets reads files: pass a DataFrame's baskets as lists of items")
        self.table_options = self._source.options | {"baskets": True}

    def _rows(self, file: str) -> Iterator[list[str]]:
        source, suffix = self._source, suffix_of(file)
        if suffix in workbooks.SUFFIXES:
            return (list(map(str.strip, row)) for row in workbooks.sheet_rows(file, source.sheet))
        if suffix not in (None, "csv", "tsv"):
            raise CorpusError(f"{file} has columns: name its column of lists with --column")
        head, lines = peek(read_lines(file, source.encoding), SAMPLE_LINES)
        usual = {"csv": ",", "tsv": "\t"}.get(suffix or "")
        mark = source.separator or separator_in(head) or usual
        return (cells for _, cells in split_lines(enumerate(lines, 1), mark, name_of(file)))

    def __iter__(self) -> Iterator[list[str]]:
        for file in self._source.files():
            baskets = filter(None, ([*filter(None, cells)] for cells in self._rows(file)))
            if self._source.header:
                next(baskets, None)
            yield from baskets
