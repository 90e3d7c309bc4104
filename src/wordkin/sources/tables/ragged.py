"""Rows of any length, as baskets and edge lists have them. This needs no DuckDB."""

import csv
from collections.abc import Iterable, Iterator
from itertools import takewhile

from wordkin.errors import CorpusError
from wordkin.sources.tables import account
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.separators import (
    SAMPLE_LINES,
    choose_separator,
    declared_separator,
    split_line,
)

NumberedRow = tuple[int, list[str]]  # with its line's number


def split_lines(
    lines: Iterable[tuple[int, str]],
    separator: str,
    quotes: bool | None,
    origin: str,
    read: Account,
) -> Iterator[NumberedRow]:
    """A row loses its empty cells at the end. Blank lines are counted in the account."""
    for number, line in lines:
        try:
            cells = split_line(line, separator, quotes)
        except csv.Error as error:
            raise CorpusError(
                f"{origin}, line {number}: a quote is broken ({error}). If quotes are ordinary "
                "characters in this file, add quotes=False. Otherwise put a cell "
                "that holds one in double quotes, write its own quotes twice, and keep it on one "
                "line."
            ) from error
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells
        else:
            read.skip(account.BLANK)


def ragged_rows(copy: TextCopy, source: TableSource, read: Account) -> Iterator[NumberedRow]:
    head = copy.head(source.skip + SAMPLE_LINES)
    declared = declared_separator(head[0])
    skip = max(source.skip, 1 if declared else 0)
    read.skip(account.TITLE, min(skip, copy.lines))
    comments = sum(1 for _ in takewhile(lambda line: line.startswith("# "), head[skip:]))
    read.skip(account.COMMENT, comments)
    skip += comments
    separator = copy.separator or source.separator or declared
    if separator is None:
        separator = choose_separator(head[skip:], copy.origin, suffix=copy.suffix, is_ragged=True)
    lines = (line for line in copy.numbered_lines() if line[0] > skip)
    return split_lines(lines, separator, source.quotes, copy.origin, read)
