"""A file of baskets as a corpus: one row for each, of any length."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Unpack

from wordkin.core.batches import peek
from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.source import Source
from wordkin.sources.tables import account, ids, lists
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy
from wordkin.sources.tables.headers import (
    FirstRow,
    has_index_column,
    header_doubt,
    is_id_name,
    judge_first_row,
)
from wordkin.sources.tables.options import WORKBOOK_SUFFIXES, TableOptions, TableSource, suffix_of
from wordkin.sources.tables.ragged import NumberedRow, ragged_rows
from wordkin.sources.tables.separators import SAMPLE_LINES
from wordkin.sources.tables.text_files import copies_of
from wordkin.storage.files import scratch_folder
from wordkin.storage.room import needing_room

_TITLE_LINES = 10
_MAY_HOLD_FLOAT = re.compile(r"[.,]0|e\+")
_NUMBERED = re.compile(r"(.*?)([0-9]+)")
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", ""}


class Baskets(Source):
    """Each row of a CSV file or a workbook is a basket, and each of its cells an item.

    >>> model = Word2Vec(Baskets("groceries.csv"), window="all")

    `source` is a file, a folder or a list of those. A first row is a header if it numbers the
    columns, as pandas does, or if `header` says so. The `options` are those of
    [TableColumn][wordkin.TableColumn], but for `lists` and `where`.
    """

    holds_ids = True

    def __init__(
        self, source: Any, *, encoding: str = "utf-8", **options: Unpack[TableOptions]
    ) -> None:
        self._source = TableSource(source, encoding, **options)
        if self._source.frame is not None:
            raise SettingsError("Baskets reads files: pass a DataFrame's baskets as lists of items")
        if self._source.conditions or self._source.lists:
            raise SettingsError("baskets have no columns, so they take no where= and no lists=")
        self.table_options = self._source.options | {"baskets": True}

    def __iter__(self) -> Iterator[list[str]]:
        read = Account()
        with needing_room("A file of baskets is copied"), scratch_folder() as folder:
            for path in self._source.files():
                if suffix_of(path) not in (None, "csv", "tsv", *WORKBOOK_SUFFIXES):
                    raise CorpusError(f"{path} has columns: name its column of lists with column=")
                for copy in copies_of(path, self._source, [], folder, read):
                    read.files.append(copy.origin)
                    yield from self._spelt_baskets(copy, read)
        read.report()

    def _spelt_baskets(self, copy: TextCopy, read: Account) -> Iterator[list[str]]:
        baskets = self._baskets(copy, read)
        if any(_MAY_HOLD_FLOAT.search(line) for _, line in copy.numbered_lines()):
            items = (item for basket in self._baskets(copy, Account()) for item in basket)
            if ids.are_all_whole(items):
                return ([ids.as_whole(item) for item in basket] for basket in baskets)
        return baskets

    def _baskets(self, copy: TextCopy, read: Account) -> Iterator[list[str]]:
        head, rows = peek(ragged_rows(copy, self._source, read), SAMPLE_LINES)
        _refuse_lists(head, copy.origin)
        header: list[str] = []
        place = _place_of_header(head, self._source.header, copy.origin)
        if place is not None:
            header = list(islice(rows, place + 1))[-1][1]
            head = head[place + 1 :]
            read.skip(account.TITLE, place)
            read.add_header(header)
        first_item = 1 if _has_id_column(header) else 0
        sample = [cells[first_item:] for _, cells in head]
        is_one_cell = _are_in_one_cell(sample) and self._source.separator in (None, ",")
        no_items = ("", "NA") if _is_padded_by_r(sample) else ("",)
        if not is_one_cell:
            _check_items(sample, copy.origin)
        for _, cells in rows:
            if cells == header:
                read.skip(account.REPEATED_HEADER)
                continue
            items = cells[first_item:]
            if is_one_cell:
                items = [item.strip() for item in ",".join(items).split(",")]
            if basket := [item for item in items if item not in no_items]:
                read.used += 1
                yield basket
            else:
                read.skip("row(s) with no item")


def _counts_up(names: Sequence[str]) -> bool:
    """As 0, 1, 2 or Item 1, Item 2 do."""
    parts = [_NUMBERED.fullmatch(name[:100]) for name in names]
    if len(parts) < 2 or not parts[0] or int(parts[0][2]) > 1:
        return False
    stem, first = parts[0][1], int(parts[0][2])
    return list(names) == [f"{stem}{first + place}" for place in range(len(names))]


def _has_id_column(header: list[str]) -> bool:
    if len(header) < 2 or _counts_up(header):
        return False
    return has_index_column(header) or is_id_name(header[0]) or _counts_up(header[1:])


def _place_of_header(head: list[NumberedRow], has_header: bool | None, origin: str) -> int | None:
    """Among the first rows. A row of one cell above it is a title."""
    if has_header is False or not head:
        return None
    rows = [cells for _, cells in head]
    place = next((at for at, cells in enumerate(rows[:_TITLE_LINES]) if len(cells) > 1), 0)
    first, below = rows[place], rows[place + 1 :]
    is_widest = all(len(cells) <= len(first) for cells in below)
    is_numbered = is_widest and (_counts_up(first) or _counts_up(first[1:]))
    if has_index_column(first) and is_widest:
        return place
    if is_numbered:
        stem = first[-1].rstrip("0123456789")
        items = (cell for cells in below if cells != first for cell in cells[1:] if cell)
        is_like_items = any(ids.as_whole(item).rstrip("0123456789") == stem for item in items)
        if has_header or (below and not is_like_items) or is_id_name(first[0].rstrip("01")):
            return place
    if has_header:
        return 0
    could_be_pandas = is_numbered and first[0] == "0"
    if could_be_pandas or (is_widest and judge_first_row(first, below) is FirstRow.HEADER):
        doubt = header_doubt(f"{origin}, line {head[place][0]}", first)
        raise CorpusError(
            f"{doubt} If each row is one purchase, this is an event log: name its columns with "
            "item= and group_by=."
        )
    return None


def _refuse_lists(head: list[NumberedRow], origin: str) -> None:
    first = head[0][1] if head else []
    for number, cells in head:
        if lists.is_plainly_list(", ".join(cells)):
            raise CorpusError(
                f"{origin}, line {number}: a line is a printed list. Write the items alone, "
                "without brackets and quotes, or pass the lists themselves in Python."
            )
        places = [place for place, cell in enumerate(cells) if lists.is_plainly_list(cell)]
        if not places:
            continue
        column = f"column={places[0] + 1} header=False"
        if places[0] < len(first) and not lists.is_printed_list(first[places[0]]):
            column = f"column={first[places[0]]!r}"
        raise CorpusError(
            f"{origin}, line {number}: a cell is a whole list. These are no Baskets but a "
            f'table\'s column: read them with {column} window="all".'
        )


def _is_padded_by_r(baskets: list[list[str]]) -> bool:
    """R fills short rows up with NA."""
    ends = [basket[basket.index("NA") :] for basket in baskets if "NA" in basket]
    is_even = len({len(basket) for basket in baskets}) == 1
    return is_even and any(len(end) > 1 for end in ends) and all({*end} == {"NA"} for end in ends)


def _are_in_one_cell(baskets: list[list[str]]) -> bool:
    """As "milk,bread" is, in quotes. Taken whole, each would be a basket of one item."""
    is_one_cell = all(len(basket) <= 1 for basket in baskets)
    return is_one_cell and 2 * sum("," in "".join(basket) for basket in baskets) > len(baskets)


def _check_items(baskets: list[list[str]], origin: str) -> None:
    """Refuse the other layouts in which baskets are kept."""
    cells = [cell for basket in baskets for cell in basket]
    rows = baskets[1:]
    if len(rows) > 1 and len(rows[0]) > 2 and all(set(map(str.lower, r)) <= _FLAGS for r in rows):
        raise CorpusError(
            f"{origin}: this has a column for each item, with a mark where it was bought. Write "
            "each basket's items in its row, or a row for each purchase, "
            "and name its columns with item= and group_by=."
        )
    if len(baskets) > 1 and all(len(basket) <= 1 for basket in baskets):
        parted = [cell for cell in cells if re.search(r"[\s,;|:]", cell)]
        if 2 * len(parted) > len(cells):
            raise CorpusError(
                f"{origin}: each basket would be one item, such as {parted[0]!r:.60}. Name what "
                'parts the items, as in separator="space".'
            )
