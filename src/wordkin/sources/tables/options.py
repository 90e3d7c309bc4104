"""What counts as a table, and the options by which every table is read."""

import copy
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from wordkin.core.types import PathLike
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.sources.tables.conditions import Condition, conditions_of
from wordkin.storage.decoding import checked_encoding
from wordkin.storage.files import content_suffix, is_local, list_files
from wordkin.text.lines import STDIN

WORKBOOK_SUFFIXES = ("xlsx", "xlsm", "xlsb", "xls", "ods")
_TABLE_NAME = re.compile(
    rf"\.(csv|tsv|jsonl|ndjson|json|parquet|{'|'.join(WORKBOOK_SUFFIXES)})"
    r"(\.(gz|bz2|xz|lzma|zst|lz4|zip))?$",
    re.IGNORECASE,
)
_TABLE_CLASSES = (("pandas", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch"))
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def suffix_of(path: PathLike) -> str | None:
    """The table format that the name stands for, such as "csv"."""
    name = os.fspath(path).split("::")[0]
    found = _TABLE_NAME.search(name if is_local(name) else name.partition("?")[0])
    return found[1].lower() if found else None


def looks_like_table(path: PathLike) -> bool:
    """Whether the name is that of a CSV, TSV, JSON or Parquet file or a workbook."""
    return suffix_of(path) is not None


def looks_like_rows(sample: str) -> bool:
    """Whether text starts as JSON Lines, or as CSV with a header, does."""
    lines = sample.splitlines()[:10]
    if len(lines) < 3:
        return False
    is_csv = " " not in lines[0] and any(all(mark in line for line in lines[:3]) for mark in ",;")
    return is_csv or all(line.startswith('{"') for line in lines)


def is_table_object(candidate: object) -> bool:
    """Whether this is a pandas or Arrow table. If it is, its package is already imported."""
    return any(
        isinstance(candidate, getattr(sys.modules.get(package), name, ()))
        for package, name in _TABLE_CLASSES
    )


class LayoutOptions(TypedDict, total=False):
    header: bool | None  # False numbers the columns from 1
    separator: str | None
    quotes: bool | None  # False takes a quote for an ordinary character
    skip: int | None  # lines at the top of each file
    sheet: str | int | Sequence[str | int] | None
    lists: bool | None  # whether text cells such as ['a', 'b'] are lists
    where: Any


class TableOptions(LayoutOptions, total=False):
    time_format: str | None  # of the times in a condition, or in an event log


def checked_separator(separator: str | None) -> str | None:
    if separator is None:
        return None
    mark = _NAMED_SEPARATORS.get(str(separator).lower(), separator)
    if not (isinstance(mark, str) and 0 < len(mark.encode()) <= 4) or set(mark) & set('"\r\n'):
        raise SettingsError(
            f"the separator is {separator!r}: give tab, space, or a few signs such as ; or ::"
        )
    return mark


class TableSource:
    """A table in memory, or the paths of files and folders, with how they are to be read."""

    keeps_doubtful_row = False  # where a header that is taken for data does no harm
    # A pickled source may be older than these.
    header: bool | None = None
    separator: str | None = None
    quotes: bool | None = None
    skip = 0
    time_format: str | None = None
    sheet: str | int | Sequence[str | int] | None = None
    lists: bool | None = None
    conditions: Sequence[Condition] = ()

    def __init__(self, source: Any, encoding: str, **options: Unpack[TableOptions]) -> None:
        if unknown := options.keys() - TableOptions.__annotations__.keys():
            raise TypeError(f"a table has no option {min(unknown)!r}")
        checked_encoding(encoding)
        self.encoding, self.header = encoding, options.get("header")
        self.separator = checked_separator(options.get("separator"))
        self.sheet, self.lists = options.get("sheet"), options.get("lists")
        self.quotes, self.skip = options.get("quotes"), options.get("skip") or 0
        if not isinstance(self.skip, int) or self.skip < 0:
            raise SettingsError(f"skip must be a number of lines, not {self.skip!r}")
        self.conditions = conditions_of(options.get("where"))
        self.time_format = options.get("time_format")
        self.frame = source if is_table_object(source) else None
        self._paths = [] if is_table_object(source) else _paths_of(source)
        self._stdin_is_spent = False

    @property
    def options(self) -> dict[str, Any]:
        """Those that are set, as JSON values, and the suffix of the first file's name."""
        options = {"header": self.header, "separator": self.separator, "sheet": self.sheet}
        options |= {"quotes": self.quotes, "skip": self.skip or None, "lists": self.lists}
        options |= {"time_format": self.time_format}
        where = {"where": list(map(str, self.conditions))} if self.conditions else {}
        suffix = {"suffix": content_suffix(self._paths[0])} if self._paths else {}
        return {k: v for k, v in options.items() if v is not None} | where | suffix

    @property
    def sheets(self) -> list[str | int]:
        if self.sheet is None:
            return []
        return [self.sheet] if isinstance(self.sheet, str | int) else list(self.sheet)

    def is_in_folder(self, file: str) -> bool:
        """Whether the user named a folder or an archive that holds it, and not the file itself."""
        return file not in self._paths

    def with_files(self, files: list[str]) -> Self:
        """The same source, for a caller that has listed its files already."""
        twin = copy.copy(self)
        twin._paths, twin._stdin_is_spent = files, False
        return twin

    def files(self) -> Iterator[str]:
        for path in self._paths:
            if path != STDIN:
                yield from table_files(path)
            elif self._stdin_is_spent:
                raise CorpusError("standard input can be read only once: save it to a file")
            else:
                self._stdin_is_spent = True
                yield path


@dataclass
class RowIndex:
    """Where the rows of `cells` came from: each file's name and number of rows."""

    files: list[tuple[str, int]] = field(default_factory=list)

    def locate(self, rowid: int) -> str:
        for origin, rows in self.files:
            if rowid < rows:
                return f"{origin}, data row {rowid + 1}"
            rowid -= rows
        raise IndexError(rowid)

    def __str__(self) -> str:
        first, others = self.files[0][0], len(self.files) - 1
        return f"{first} and {others:,} more file(s)" if others else first


def _paths_of(source: Any) -> list[str]:
    is_many = isinstance(source, Iterable) and not isinstance(source, str)
    paths = list(source) if is_many else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SettingsError(
            f"cannot read a table from this {type(source).__name__}: "
            "give a path, a list of paths, a pandas DataFrame or an Arrow table"
        )
    return [os.fspath(path) for path in paths]


def table_files(path: str) -> list[str]:
    """The file itself, or the tables in a folder."""
    files = list_files(path)
    if files == [path]:
        return files
    # Spark and Hive leave markers such as _SUCCESS beside their output.
    files = [file for file in files if looks_like_table(file) or Path(file).name[0] != "_"]
    files = [file for file in files if not Path(file).name.startswith("~$")]  # Excel's locks
    if not files:
        raise CorpusError(f"{path} holds no files")
    tables = list(filter(looks_like_table, files))
    if tables and (others := [file for file in files if not looks_like_table(file)]):
        warn(f"left out {len(others):,} file(s) not named like tables, such as {others[0]}")
    return tables or files
