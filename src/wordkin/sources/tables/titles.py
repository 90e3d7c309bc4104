"""A table of ids and their names."""

import re
from collections.abc import Sequence
from typing import Any, Unpack

from wordkin.errors import CorpusError, warn
from wordkin.formats.layout import is_number
from wordkin.sources.tables.account import shown_names
from wordkin.sources.tables.columns import Column, DefaultColumn, checked_name, folded
from wordkin.sources.tables.headers import has_index_column, is_id_name, plain_name
from wordkin.sources.tables.options import TableOptions, TableSource
from wordkin.sources.tables.rows import read_rows

# The likeliest first.
_TITLE_NAMES = ("title|标题", "name|名称|品名", ".*_title", ".*_name|.*名称")


class _Finder:
    """Chooses the columns that the user has not named."""

    def __init__(self, key: str | None, title: str | None, item: str | None) -> None:
        self._key, self._title, self._item = key, title, item
        self.names: Sequence[str] = ()
        self.is_key_certain, self.is_title_certain = True, title is not None

    def _named_title(self, names: Sequence[str]) -> int | None:
        if self._title is not None:
            return _place_of(self._title, names)
        for pattern in _TITLE_NAMES:
            for place, name in enumerate(names):
                if re.fullmatch(pattern, plain_name(name)) and name != self._key:
                    return place
        return None

    def key(self, names: Sequence[str]) -> int | None:
        named = _place_of(self._key or self._item, names)
        if named is not None and not names[named].isdigit():
            return named
        if len(names) == 2 and has_index_column(names):
            return 0
        first, title = int(has_index_column(names)), self._named_title(names)
        ids = [place for place, name in enumerate(names) if is_id_name(name) and place != title]
        self.is_key_certain = len(ids) < 2
        # Of several, item_id goes with a log's item, and product_id with product_name.
        stems = [_stem(self._item or ""), _stem("" if title is None else names[title])]
        for stem in filter(None, stems):
            for place in ids:
                if _stem(names[place]) == stem:
                    return place
        if ids:
            return ids[0]
        return first + 1 if self._named_title(names) == first else None

    def title(self, names: Sequence[str]) -> int | None:
        self.names, named = names, self._named_title(names)
        if len(names) == 2 and has_index_column(names):
            self.is_title_certain = True
            return 1
        first = int(has_index_column(names))
        self.is_title_certain = named is not None or len(names) - first == 2
        key = _place_of(self._key, names) if self._key else self.key(names)
        return first if named is None and key == first + 1 else named


def _stem(name: str) -> str:
    return plain_name(name).partition("_")[0]


def _place_of(wanted: str | None, names: Sequence[str]) -> int | None:
    places = (place for place, name in enumerate(names) if folded(name) == folded(wanted or "\0"))
    return next(places, None)


def read_titles(
    source: Any,
    key: str | int | None = None,
    title: str | int | None = None,
    *,
    item: str | None = None,
    encoding: str = "utf-8",
    **options: Unpack[TableOptions],
) -> dict[str, str]:
    """Each id's name, for `KeyedVectors.set_titles`.

    >>> model.wv.set_titles(read_titles("movies.csv"))

    Unless `key` and `title` name them, the ids are in the column that is called as a log's `item`
    is, or else like an id, and the names in the one that is called title or name. Failing that they
    are the first two. `source` and the `options` are as for [TableColumn][wordkin.TableColumn].
    """
    key = None if key is None else checked_name("key", key)
    title = None if title is None else checked_name("title", title)
    finder, table = _Finder(key, title, item), TableSource(source, encoding, **options)
    table.keeps_doubtful_row = True  # as a title, a header belongs to no item
    wanted: list[Column] = [
        DefaultColumn(0, finder.key, "key=") if key is None else key,
        DefaultColumn(1, finder.title, "title=") if title is None else title,
    ]
    titles: dict[str, str] = {}
    clashes, origin = [], ""
    for row in read_rows(table, wanted, needed=[[0], [1]]):
        own_key, name = str(row.cells[0]), " ".join(str(row.cells[1]).split())
        origin = origin or str(row.origins)
        if not row.is_blank and titles.setdefault(own_key, name) != name:
            clashes.append(row)
    if not finder.is_title_certain and 2 * sum(map(is_number, titles.values())) > len(titles):
        raise CorpusError(
            f"{origin}: the column after the ids holds numbers. Name the column of titles with "
            f"title=, among {shown_names(finder.names, 50)}."
        )
    if clashes and not finder.is_key_certain:
        raise CorpusError(
            f"{origin}: several columns look like ids, and the first gives one id several titles. "
            "Name the column of ids with key=."
        )
    if clashes:
        warn(
            f"{len(clashes):,} row(s) give an id a second title, and the first is kept: as "
            f"{clashes[0].locate()} does for {clashes[0].cells[0]!r:.60}"
        )
    return titles
