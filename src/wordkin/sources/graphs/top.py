"""What stands above a graph's rows: a title, a header, or a row that only the rest can tell."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wordkin.formats.layout import is_number
from wordkin.sources.graphs.columns import columns_in
from wordkin.sources.tables.headers import FirstRow, header_doubt, is_title, judge_first_row
from wordkin.sources.tables.ragged import NumberedRow

_MOST_TITLES = 10
_TINY = 10  # rows, too few for a node to come again


class Top(NamedTuple):
    titles: int = 0
    header: list[str] | None = None
    doubtful: NumberedRow | None = None  # is data if one of its nodes comes again


def _count_titles(rows: Sequence[list[str]]) -> int:
    """Titles stand above a header, or are words of another length above rows of numbers."""
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    for place, row in enumerate(rows[:_MOST_TITLES]):
        below = rows[place + 1 :]
        verdict = judge_first_row(row, below)
        if verdict is FirstRow.HEADER and columns_in(row).names_nodes:
            return place
        if is_number(row[0]) and is_title(row, width):
            break
        is_above_header = bool(below) and columns_in(below[0]).names_nodes
        if is_title(row, width) or (verdict is FirstRow.UNKNOWN and is_above_header):
            continue
        are_numbers = all(is_number(each[0]) and len(each) == width for each in below or [row])
        has_words_above = not any(is_number(each[-1]) for each in rows[:place])
        if verdict is FirstRow.HEADER or (are_numbers and has_words_above):
            return place
        break
    return 0


def _shape(cell: str) -> tuple[bool, bool]:
    return cell[:1].isupper(), any(map(str.isdigit, cell))


def find_top(
    head: Sequence[NumberedRow],
    has_header: bool | None,
    origin: str,
    *,
    is_table: bool,
    is_ragged: bool,
) -> Top:
    """`is_table` says that the file is named like a table, as those with a header mostly are."""
    if has_header is False:
        return Top()
    titles = 0 if is_ragged else _count_titles([cells for _, cells in head])
    number, first = head[titles]
    below = [cells for _, cells in head[titles + 1 :]]
    # Neighbours stand in no columns, so a word above numbers tells nothing there.
    judged = first[:2] if is_ragged else first
    verdict = FirstRow.HEADER if has_header else judge_first_row(judged, below)
    if verdict is FirstRow.BOTH:
        raise header_doubt(f"{origin}, line {number}", first)
    if verdict is FirstRow.HEADER:
        return Top(titles, header=first)
    if verdict is FirstRow.DATA or not below:
        return Top(titles)
    shapes = {_shape(cell) for row in below for cell in row}
    if len(head) <= _TINY and not is_table and shapes.issuperset(map(_shape, first)):
        return Top(titles)
    return Top(titles, doubtful=head[titles])
