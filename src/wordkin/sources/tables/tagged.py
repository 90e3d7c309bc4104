"""A table's texts with their tags."""

from collections.abc import Iterator, Sequence

from wordkin.errors import CorpusError
from wordkin.sources.tables.columns import checked_name, checked_names
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.rows import Content, as_one_text, read_rows


def tagged_cells(
    source: TableSource, column: str | int | Sequence[str | int], tags: Sequence[str | int]
) -> Iterator[tuple[Content, list[str]]]:
    """Each row that is not blank, in file order. An empty text is kept, so that none shifts."""
    texts = checked_names("column", column)
    wanted = [*texts, *(checked_name("a tag", name) for name in tags)]
    for row in read_rows(source, wanted, may_be_lists=range(len(texts))):
        if row.is_blank:
            continue
        own = [str(cell) for cell in row.cells[len(texts) :] if cell]
        if tags and not own:
            raise CorpusError(
                f"{row.locate()}: it has no tag in {', '.join(map(repr, tags))}. Fill the cell "
                "in, or leave the tags out to number the rows."
            )
        yield as_one_text(row.cells[: len(texts)]), list(dict.fromkeys(own))
