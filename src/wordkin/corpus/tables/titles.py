"""A table of ids and their names."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from wordkin.corpus.tables.column import read_rows
from wordkin.corpus.tables.header import Position
from wordkin.corpus.tables.loading import checked_name
from wordkin.corpus.tables.sources import Source, TableOptions
from wordkin.errors import CorpusError, warn


def read_titles(
    source: Any,
    key: str | int | None = None,
    title: str | int | None = None,
    *,
    encoding: str = "utf-8",
    **options: Unpack[TableOptions],
) -> dict[str, str]:
    """Each id's name, for `KeyedVectors.set_titles`. By default they are the first two columns.

    >>> model.wv.set_titles(read_titles("movies.csv"))

    `source` and the `options` are as for [TableColumn][wordkin.TableColumn].
    """
    titles: dict[str, str] = {}

    def find(place: int, names: Sequence[str]) -> int:
        is_data = [name.isdigit() for name in names[:2]] == [True, False]
        if is_data and key is title is options.get("header") is None:
            titles.setdefault(names[0], names[1])
        return place + (len(names) > 2 and not names[0])  # pandas' nameless index is no column

    wanted = [
        Position(place, partial(find, place)) if name is None else checked_name(option, name)
        for place, (option, name) in enumerate([("key", key), ("title", title)])
    ]
    clashes = []
    for row in read_rows(Source(source, encoding, **options), wanted, skips=True):
        if isinstance(row.content, list):
            raise CorpusError(f"{row.locate()}: the id is a list. Name the column of ids.")
        name = " ".join((row.others[0] or "").split())
        if row.content and name and titles.setdefault(row.content, name) != name:
            clashes.append(row)
    if clashes:
        warn(
            f"{len(clashes):,} row(s) give an id a second title, and the first is kept: as "
            f"{clashes[0].locate()} does for {clashes[0].content!r:.60}"
        )
    return titles
