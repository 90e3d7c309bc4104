"""Rows of any length, as baskets and adjacency lists have them. DuckDB wants them all alike."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from wordkin.corpus.blocks import peek
from wordkin.corpus.tables import workbooks
from wordkin.corpus.tables.column import read_rows
from wordkin.corpus.tables.header import Position
from wordkin.corpus.tables.sources import Source, looks_like_table, suffix_of
from wordkin.corpus.text import name_of, read_lines
from wordkin.errors import CorpusError, SettingsError, warn

SAMPLE_LINES = 100
_SEPARATORS = "\t;,|"
_QUOTED = re.compile('"[^"]*"')

Row = tuple[int, list[str]]  # with its line's number


def separator_in(sample: Iterable[str]) -> str | None:
    """None stands for whitespace. Names often hold a comma, so a rarer sign beside it wins."""
    lines = [_QUOTED.sub("", line.strip()) for line in sample]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    return next((mark for mark, n in counts.items() if n and 2 * n >= max(counts.values())), None)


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


def ragged_rows(file: str, source: Source) -> Iterator[list[str]]:
    """Of a text file or a workbook."""
    if (suffix := suffix_of(file)) in workbooks.SUFFIXES:
        return (list(map(str.strip, row)) for row in workbooks.sheet_rows(file, source.sheet))
    if suffix not in (None, "csv", "tsv"):
        raise CorpusError(f"{file} has columns: name its column of lists with --column")
    if source.sheet is not None:
        raise CorpusError(f"{file} is not named like a workbook, so it has no sheet to choose")
    head, lines = peek(enumerate(read_lines(file, source.encoding), 1), SAMPLE_LINES)
    mark = separator_in(line for _, line in head) or {"csv": ",", "tsv": "\t"}.get(suffix or "")
    if suffix == "tsv" and any("\t" in line for _, line in head):
        mark = "\t"
    if head and re.fullmatch("sep=.", head[0][1]):  # Excel's
        mark = next(lines)[1][-1]
    return (cells for _, cells in split_lines(lines, source.separator or mark, name_of(file)))


def first_cells(path: str) -> list[str]:
    """Of a table, the first column after any that numbers the rows; of other files, the lines."""
    source = Source(path, "utf-8")
    if suffix_of(path) not in (None, "csv", "tsv", *workbooks.SUFFIXES):
        return [str(row.content) for row in read_rows(source, [Position(0)], skips=True)]
    if not looks_like_table(path):
        source.separator = "\t"
    rows = [cells for cells in ragged_rows(path, source) if any(cells)]
    counts_up = [cells[0] for cells in rows] == ["", *map(str, range(len(rows) - 1))]
    return [*filter(None, ("".join(cells[counts_up : counts_up + 1]) for cells in rows))]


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

    def __iter__(self) -> Iterator[list[str]]:
        for file in self._source.files():
            baskets = ([*filter(None, cells)] for cells in ragged_rows(file, self._source))
            head, rest = peek(filter(None, baskets), SAMPLE_LINES)
            if len(head) > 1 and all(len(basket) == 1 for basket in head):
                warn(
                    f"{name_of(file)}: each basket is one item, such as {head[-1][0]!r:.60}. "
                    "Name what parts the items with --separator (separator=)."
                )
            yield from islice(rest, int(bool(self._source.header)), None)
