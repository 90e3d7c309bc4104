"""Tables and event logs as corpora, read through DuckDB."""

from wordkin.sources.tables.baskets import Baskets
from wordkin.sources.tables.column import TableColumn
from wordkin.sources.tables.events import EventLog
from wordkin.sources.tables.options import is_table_object, looks_like_rows, looks_like_table
from wordkin.sources.tables.titles import read_titles

__all__ = [
    "Baskets",
    "EventLog",
    "TableColumn",
    "is_table_object",
    "looks_like_rows",
    "looks_like_table",
    "read_titles",
]
