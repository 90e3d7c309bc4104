"""Writing vectors for spreadsheets, data frames and NumPy."""

import glob
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Key, PathLike
from wordkin.errors import FormatError, import_extra, warn
from wordkin.formats.writing import check_shape, finite_blocks, format_rows
from wordkin.storage.files import is_stream, open_write, scratch_folder

SEPARATORS = {"csv": ",", "tsv": "\t"}

# A spreadsheet would run these, unless they are plain numbers such as +1, -2.5 or -1e-3. Keys that
# look guarded are guarded too, so that it can be undone.
_NUMBER = r"[-+](?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_FORMULA = re.compile(rf"(?!{_NUMBER}\Z)'*\s*[-=+@\t\r]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NEEDS_QUOTES = re.compile(r'[",;\s]|\A\Z')


def spell_keys(keys: Iterable[Key]) -> list[str]:
    """The keys as a column of text. Raises FormatError if they cannot be told apart there."""
    words = list(map(str, keys))
    if len(set(words)) < len(words):
        word = Counter(words).most_common(1)[0][0]
        raise FormatError(f"two keys would both be written as {word!r}. Rename one.")
    for word in words:
        if _SURROGATE.search(word):
            raise FormatError(f"the key {word!r} holds an invalid character. Rename it.")
    return words


def text_cell(word: str) -> bytes:
    """A cell that a spreadsheet shows as text, and never runs."""
    text = f"'{word}" if _FORMULA.match(word) else word
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def text_cells(path: PathLike, texts: Sequence[str]) -> list[bytes]:
    guarded = [text for text in texts if _FORMULA.match(text)]
    if guarded:
        warn(
            f"{path}: a spreadsheet would take {len(guarded):,} key(s), such as {guarded[0]!r}, "
            "for formulas, so they are written after an apostrophe. Parquet keeps keys as they are."
        )
    return list(map(text_cell, texts))


def header_of(names: Iterable[str], separator: str, texts: Iterable[str]) -> bytes:
    """Without a byte-order mark, Excel reads the system's code page."""
    is_ascii = all(map(str.isascii, texts))
    return f"{separator.join(names)}\n".encode("ascii" if is_ascii else "utf-8-sig")


def write_delimited(
    path: PathLike,
    keys: Sequence[Key],
    values: NDArray[Any],
    separator: str,
    *names: str,
    titles: Sequence[str] | None = None,
) -> None:
    """CSV or TSV with a header. The columns after `key` are d0, d1, ... unless they have names.

    Titles come last.
    """
    words = spell_keys(keys)
    check_shape(words, values)
    gap = separator.encode()
    columns = ["key", *(names or [f"d{n}" for n in range(values.shape[1])])]
    key_cells = iter(text_cells(path, words))
    endings: Iterator[bytes] = repeat(b"\n")
    if titles:
        columns.append("title")
        endings = (gap + cell + b"\n" for cell in text_cells(path, titles))
    dtype = np.float32 if values.dtype == np.float16 else values.dtype
    with open_write(path) as stream:
        stream.write(header_of(columns, separator, [*words, *(titles or ())]))
        for _, block in finite_blocks(words, values, None, dtype):
            rows = format_rows(block, gap)
            stream.write(b"".join([next(key_cells) + gap + row + next(endings) for row in rows]))


def literal(path: Path) -> str:
    """The path as DuckDB must be given it, which takes every name for a pattern."""
    return glob.escape(str(path))


def write_query(
    path: PathLike, query: str, parameters: Sequence[object] = (), rows: Any = None
) -> None:
    """Write a query's result as Parquet. It may name the mapping of columns `rows`."""
    duckdb = import_extra("duckdb", "tables")
    with scratch_folder() as folder, duckdb.connect(config={"temp_directory": str(folder)}) as db:
        try:
            db.execute("SET enable_progress_bar = false")
            if rows is not None:
                db.register("rows", rows)
            target = str(folder / "table").replace("'", "''")
            db.execute(f"COPY ({query}) TO '{target}' (FORMAT parquet)", parameters)
        except duckdb.Error as error:
            raise FormatError(f"cannot write {path} by way of {folder}: {error}") from error
        with (folder / "table").open("rb") as table, open_write(path) as stream:
            shutil.copyfileobj(table, stream)


def write_parquet(
    path: PathLike, keys: Sequence[Key], vectors: NDArray[Any], titles: Sequence[str] | None = None
) -> None:
    """The columns `key`, of text, and `vector`, of lists; and `title`, if there are any."""
    words = spell_keys(keys)
    check_shape(words, vectors)
    vectors = np.asarray(vectors, np.promote_types(vectors.dtype, np.float32))
    for _ in finite_blocks(words, vectors, None, vectors.dtype):  # DuckDB makes NaN a null
        pass
    columns = {f"d{n}": column for n, column in enumerate(vectors.T)}
    chosen = f"key::VARCHAR AS key, [{', '.join(columns)}] AS vector"
    if titles:
        chosen += ", title::VARCHAR AS title"
        columns["title"] = np.array(titles, object)
    write_query(
        path, f"SELECT {chosen} FROM rows", rows={"key": np.array(words, object), **columns}
    )


def keys_file_of(path: PathLike) -> str:
    return f"{path}.keys.json"


def write_npy(path: PathLike, keys: Sequence[Key], vectors: NDArray[Any]) -> None:
    """The matrix alone. Its keys go beside it, as a JSON list in `PATH.keys.json`."""
    check_shape(keys, vectors)
    with open_write(path) as stream:
        # Handed a real file, NumPy writes past the stream, and a pipe fails.
        np.save(SimpleNamespace(write=stream.write), vectors, allow_pickle=False)
        if is_stream(path):
            warn(f"{path} gets the matrix alone: name a file to get its keys too")
            return
        with open_write(keys_file_of(path)) as listed:
            listed.write(json.dumps(keys, default=int).encode())
