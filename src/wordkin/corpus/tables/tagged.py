"""A table's texts with their tags."""

from collections.abc import Iterator, Sequence

from wordkin.corpus.tables.column import read_rows
from wordkin.corpus.tables.loading import checked_name
from wordkin.corpus.tables.sources import Source
from wordkin.errors import CorpusError


def tagged_cells(
    source: Source, column: str | int, tags: Sequence[str | int]
) -> Iterator[tuple[str | list[str], list[str]]]:
    """Each row that is not blank, in file order. An empty text is kept, so that none shifts."""
    wanted = [checked_name("column", column), *(checked_name("a tag", name) for name in tags)]
    for row in read_rows(source, wanted, skips=False):
        if row.is_blank:
            continue
        if tags and not any(row.others):
            raise CorpusError(
                f"{row.locate()}: it has no tag in {', '.join(map(repr, tags))}. Fill the cell "
                "in, or leave the tags out to number the rows."
            )
        yield row.content, list(dict.fromkeys(filter(None, row.others)))
