"""A table's texts with their tags."""

from collections.abc import Iterator, Sequence
from typing import Any

from wordkin.corpus.tables.database import scratch_database
from wordkin.corpus.tables.loading import checked_name, load_cells
from wordkin.corpus.tables.sources import Source
from wordkin.errors import CorpusError


def tagged_cells(
    source: Any, column: str, tags: Sequence[str], encoding: str
) -> Iterator[tuple[str | list[str], list[str]]]:
    """Each row that is not blank, in file order. An empty text is kept, so that none shifts."""
    wanted = [checked_name("column", column), *(checked_name("a tag", name) for name in tags)]
    cells = "".join(f", text{number}" for number in range(1, len(wanted)))
    with scratch_database() as database:
        index = load_cells(
            database, Source(source, encoding), wanted, allow_lists=True, skips=False
        )
        query = f"""SELECT rowid, text0, [item FOR item IN items IF item IS NOT NULL] {cells}
            FROM cells WHERE NOT is_blank"""
        for row, text, tokens, *own in database.stream(query):
            if tags and not any(own):
                raise CorpusError(
                    f"{index.locate(row)}: it has no tag in {', '.join(map(repr, tags))}. Fill "
                    "the cell in, or leave the tags out to number the rows."
                )
            yield text or tokens or "", list(dict.fromkeys(filter(None, own)))
