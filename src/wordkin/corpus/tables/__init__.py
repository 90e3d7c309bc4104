"""Tables and event logs as corpora, read through DuckDB."""

from wordkin.corpus.tables.baskets import Baskets
from wordkin.corpus.tables.column import TableColumn
from wordkin.corpus.tables.events import EventLog
from wordkin.corpus.tables.sources import is_table_object, looks_like_rows, looks_like_table
from wordkin.corpus.tables.titles import read_titles

__all__ = [
    "Baskets",
    "EventLog",
    "TableColumn",
    "is_table_object",
    "looks_like_rows",
    "looks_like_table",
    "read_titles",
]
