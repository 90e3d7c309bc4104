"""What counts as a table, and getting each file to where DuckDB can read it."""

import copy
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from wordkin.core.types import PathLike
from wordkin.corpus.tables import workbooks
from wordkin.corpus.tables.conditions import Condition, conditions_of
from wordkin.corpus.text import STDIN, name_of, open_source
from wordkin.errors import CorpusError, DecodingError, SettingsError, warn
from wordkin.storage.decoding import BAD_BYTES_ADVICE, checked_encoding, open_text, without_bom
from wordkin.storage.files import compression_of, content_suffix, is_local, list_files

_TABLE_NAME = re.compile(
    rf"\.(csv|tsv|jsonl|ndjson|json|parquet|{'|'.join(workbooks.SUFFIXES)})"
    r"(\.(gz|bz2|xz|lzma|zst|lz4|zip))?$",
    re.IGNORECASE,
)
_TABLE_CLASSES = (("pandas", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch"))
_SPACES_ONLY_LINE = re.compile(r"\n[ \t]+(?=\n|\Z)")
_BLOCK_CHARACTERS = 1 << 20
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


class TableOptions(TypedDict, total=False):
    header: bool | None  # False numbers the columns from 1
    separator: str | None
    sheet: str | int | None
    lists: bool  # text cells may hold printed lists
    where: Any


def checked_separator(separator: str | None) -> str | None:
    if separator is None:
        return None
    mark = _NAMED_SEPARATORS.get(str(separator).lower(), separator)
    if not (isinstance(mark, str) and 0 < len(mark.encode()) <= 4) or set(mark) & set('"\r\n'):
        raise SettingsError(
            f"the separator is {separator!r}: give tab, space, or a few signs such as ; or ::"
        )
    return mark


class Source:
    """A table in memory, or the paths of files and folders, with how they are to be read."""

    time_format: str | None = None  # for a condition on times
    # A pickled source may be older than these.
    header: bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    lists = False
    conditions: Sequence[Condition] = ()

    def __init__(self, source: Any, encoding: str, **options: Unpack[TableOptions]) -> None:
        for name in options.keys() - TableOptions.__annotations__.keys():
            raise TypeError(f"a table has no option {name!r}")
        checked_encoding(encoding)
        self.encoding, self.header = encoding, options.get("header")
        self.separator = checked_separator(options.get("separator"))
        self.sheet, self.lists = options.get("sheet"), bool(options.get("lists"))
        self.conditions = conditions_of(options.get("where"))
        self.frame = source if is_table_object(source) else None
        self._paths = [] if is_table_object(source) else _paths_of(source)
        self._stdin_is_spent = False

    @property
    def options(self) -> dict[str, Any]:
        """Those that are set, as JSON values, and the suffix of the first file's name."""
        options = {"header": self.header, "separator": self.separator, "sheet": self.sheet}
        options |= {"lists": self.lists or None}
        where = {"where": list(map(str, self.conditions))} if self.conditions else {}
        suffix = {"suffix": content_suffix(self._paths[0])} if self._paths else {}
        return {k: v for k, v in options.items() if v is not None} | where | suffix

    def with_files(self, files: list[str]) -> Self:
        """The same source, for a caller that has listed its files already."""
        twin = copy.copy(self)
        twin._paths, twin._stdin_is_spent = files, False
        return twin

    def files(self) -> Iterator[str]:
        for path in self._paths:
            if path != STDIN:
                yield from _table_files(path)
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


def _table_files(path: str) -> list[str]:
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


@contextmanager
def local_bytes(path: str, folder: Path) -> Iterator[Path]:
    """The file itself if it is local and not compressed, or else a copy in `folder` that is."""
    if is_local(path) and compression_of(path) is None:
        yield Path(path).expanduser().absolute()
        return
    copy = folder / "bytes"
    with open_source(path) as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    yield copy
    copy.unlink()  # after an error it goes with the folder


@contextmanager
def local_text(path: str, encoding: str, folder: Path) -> Iterator[Path]:
    """A copy in `folder`, in the one form of text that DuckDB always reads: UTF-8 with LF."""
    copy = folder / "text"
    with (
        open_source(path) as stream,
        open_text(stream, encoding) as text,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        try:
            target.write(without_bom(text.readline()))
            while block := text.read(_BLOCK_CHARACTERS) + text.readline():
                target.write(_SPACES_ONLY_LINE.sub("\n", "\n" + block)[1:])
        except UnicodeError as error:
            raise DecodingError(
                f"{name_of(path)}: not {encoding} text{_context_of(error)}. "
                "Name its encoding with --encoding (encoding= of TableColumn or EventLog). "
                + BAD_BYTES_ADVICE,
                error,
            ) from error
    yield copy
    copy.unlink()


def _context_of(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    nearby = error.object[max(error.start - 30, 0) : error.end + 10]
    return f", near {nearby.decode(error.encoding, 'replace')!r}"
