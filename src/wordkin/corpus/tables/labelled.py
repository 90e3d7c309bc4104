"""A table's texts with their labels."""

from typing import Any, NamedTuple, Unpack

from wordkin.corpus.tables.rows import read_rows
from wordkin.corpus.tables.sources import Source, TableOptions
from wordkin.errors import SettingsError


class Labelled(NamedTuple):
    texts: list[str | list[str]]
    labels: list[str]
    skipped_rows: int


def read_labelled(
    source: Any, text: str, label: str, encoding: str = "utf-8", **options: Unpack[TableOptions]
) -> Labelled:
    """Two columns, in file order. Rows with an empty cell are skipped, with a warning."""
    if text.casefold() == label.casefold():
        raise SettingsError(f"the texts and the labels cannot be the same column, {text!r}")
    texts, labels, rows = [], [], 0
    for row in read_rows(
        Source(source, encoding, **options), [text, label], may_be_lists=[0], needed=[[0], [1]]
    ):
        rows += 1
        if not row.is_blank:
            texts.append(row.cells[0])
            labels.append(str(row.cells[1]))
    return Labelled(texts, labels, rows - len(labels))
