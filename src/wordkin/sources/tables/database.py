"""A scratch DuckDB database that stays offline, spills to disk and leaves nothing behind."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordkin.errors import CorpusError, import_extra
from wordkin.storage.files import scratch_folder
from wordkin.storage.room import needing_room

MEMORY_LIMIT = "1GB"
# Each thread holds buffers of its own, and all of them must fit the limit.
_MAX_THREADS = 4
_BATCH_ROWS = 2048

# Ids lose the spaces around them, and a cell of spaces is an empty cell.
_TRIMMED = """
    CREATE MACRO trimmed(cell) AS nullif(
        CASE WHEN ascii(cell) BETWEEN 33 AND 126 AND ascii(cell[-1]) BETWEEN 33 AND 126 THEN cell
        ELSE trim(cell, ' \t\r\n\u00a0\u3000') END, '')
"""


@dataclass(frozen=True)
class Database:
    connection: Any
    folder: Path
    # DuckDB's base class of errors, which cannot be imported before it is needed.
    error: type[Exception]

    def run(self, query: str, *parameters: object) -> Any:
        return self.connection.execute(query, parameters)

    def first(self, query: str, *parameters: object) -> Any:
        """The first row of the result, or None."""
        return self.run(query, *parameters).fetchone()

    def stream(self, query: str) -> Iterator[Any]:
        result = self.run(query)
        while batch := result.fetchmany(_BATCH_ROWS):
            yield from batch


def summary_of(error: Exception) -> str:
    """The first line of DuckDB's message. The rest is about SQL that the user never wrote."""
    return str(error).partition("\n")[0].split("Error: ", 1)[-1].rstrip(". ")


def raise_if_full(error: Exception) -> None:
    """DuckDB has only its message to tell a full disk from a bad file."""
    if re.match(r"IO Error: Could not write|Out of Memory Error: failed to offload", str(error)):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error


@contextmanager
def scratch_database() -> Iterator[Database]:
    duckdb = import_extra("duckdb", "tables")
    config = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": MEMORY_LIMIT,
        "threads": min(os.cpu_count() or 1, _MAX_THREADS),
    }
    with (
        needing_room("A table is copied and sorted"),
        scratch_folder() as folder,
        closing(duckdb.connect(config=config | {"temp_directory": str(folder / "spill")})) as db,
    ):
        db.execute(
            "SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET Calendar = 'gregorian';"
            # A type guessed from a sample would fail on, or drop, the rows that differ.
            f"SET pandas_analyze_sample = {2**62}; {_TRIMMED}"
        )
        try:
            yield Database(db, folder, duckdb.Error)
        except duckdb.Error as error:
            raise_if_full(error)
            raise CorpusError(
                f"cannot work through the table: {summary_of(error)}. "
                "If the disk is full, set TMPDIR to a folder with more room."
            ) from error
        except RuntimeError as error:
            # DuckDB wraps what a signal handler raises during a query, such as Ctrl-C.
            if str(error) == "Query interrupted":
                raise (error.__cause__ or KeyboardInterrupt()) from None
            raise
