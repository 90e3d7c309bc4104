"""A table's texts with their labels."""

from typing import Any, NamedTuple

from wordkin.corpus.tables.database import scratch_database
from wordkin.corpus.tables.loading import load_cells
from wordkin.corpus.tables.sources import Source
from wordkin.errors import SettingsError


class Labelled(NamedTuple):
    texts: list[str | list[str]]
    labels: list[str]
    skipped_rows: int


def read_labelled(source: Any, text: str, label: str, encoding: str = "utf-8") -> Labelled:
    """Two columns, in file order. Rows with an empty cell are skipped, with a warning."""
    if text.casefold() == label.casefold():
        raise SettingsError(f"the texts and the labels cannot be the same column, {text!r}")
    texts, labels, rows = [], [], 0
    with scratch_database() as database:
        load_cells(database, Source(source, encoding), [text, label], allow_lists=True)
        query = """SELECT text0, [item FOR item IN items IF item IS NOT NULL], text1
            FROM cells WHERE NOT is_blank"""
        for raw_text, tokens, row_label in database.stream(query):
            rows += 1
            if (raw_text or tokens) and row_label:
                texts.append(raw_text or tokens)
                labels.append(row_label)
    return Labelled(texts, labels, rows - len(labels))
