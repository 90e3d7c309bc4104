"""Telling from a file's content whether it is of a kind that the commands write."""

import re
import shutil
from pathlib import Path
from typing import Literal, cast

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, import_extra
from wordkin.formats import facebook, native, projector, tables
from wordkin.formats.layout import detect_layout, is_number
from wordkin.formats.names import Format
from wordkin.storage.decoding import without_bom
from wordkin.storage.files import is_local, open_read, plain_size, scratch_folder

Kind = Literal[
    # Native files, by the kind in their header.
    "model",
    "classifier",
    "vectors",
    "phrases",
    "index",
    # Vectors in the other formats.
    "word2vec",
    "glove",
    "fasttext",
    "table",
    "npy",
    "projector",
    # Results.
    "keys",
    "neighbours",
    "classes",
    "vocabulary",
    "predictions",
    "figure",
    "corpus",  # no file is known to be this: one text looks like another
]

DESCRIPTIONS: dict[Kind, str] = {
    "model": "a whole model",
    "classifier": "a classifier",
    "vectors": "vectors in the native format",
    "phrases": "phrases",
    "index": "an index",
    "word2vec": "vectors in word2vec's format",
    "glove": "vectors in GloVe's format",
    "fasttext": "a fastText model",
    "table": "a table of vectors",
    "npy": "a NumPy array",
    "projector": "the projector's files",
    "keys": "a list of keys",
    "neighbours": "a table of neighbours",
    "classes": "keys with their classes",
    "vocabulary": "words with their counts",
    "predictions": "predicted labels",
    "figure": "a figure",
    "corpus": "text",
}

_HEAD_BYTES = 1 << 20
_SAMPLE_ROWS = 100
_KIND_OF_FORMAT: dict[Format, Kind] = {
    "text": "word2vec",
    "binary": "word2vec",
    "glove": "glove",
    "fasttext": "fasttext",
    "csv": "table",
    "tsv": "table",
    "parquet": "table",
    "npy": "npy",
    "projector": "projector",
}
# The names of a table's columns, joined by commas.
_COLUMNS: dict[Kind, bytes] = {
    "table": rb"key,(vector|d0(,d\d+)*)(,title)?",
    "neighbours": rb"key,rank,neighbour,score(,title,neighbour_title)?",
    "classes": rb"key,class(,title)?",
    "predictions": rb"text(,label(_\d+)?,probability(_\d+)?)+,note",
}
_SIGNATURES: list[tuple[Kind, bytes]] = [
    ("npy", rb"\x93NUMPY"),
    ("keys", rb'\[("|-?\d+[,\]]|\])'),
    ("projector", re.escape(projector.CONFIG) + rb"\Z"),
    ("predictions", rb'\{"results": \[[^\n]*"has_known_word": '),
    # Matplotlib signs these formats, which tells a figure from a screenshot or a paper.
    ("figure", rb"(\x89PNG|<\?xml|%!PS).{,1000}Matplotlib|%PDF-1\.\d\n%\xac\xdc \xab\xba"),
    ("figure", rb"\xff\xd8\xff|RIFF.{4}WEBP|II\*\0|MM\0\*"),
]
_PREDICTION = re.compile(rb"(\t[^\t]*\t[01]\.\d{4})+|\t\(no known word\)|\t")
_KEY_AND_NUMBER = re.compile(rb"([^ ]*) (\d{1,18})")


def kind_of_format(chosen: Format, if_native: Kind = "model") -> Kind:
    """The kind of file that writing this format gives."""
    return if_native if chosen == "native" else _KIND_OF_FORMAT[chosen]


def _parquet_columns(path: PathLike) -> bytes:
    duckdb = import_extra("duckdb", "tables")
    with scratch_folder() as folder, duckdb.connect() as database:
        if is_local(path) and plain_size(path) is not None:
            file = Path(path).expanduser().absolute()
        else:
            with open_read(path) as stream, (file := folder / "table").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        try:
            query = "DESCRIBE FROM read_parquet(?, hive_partitioning = false)"
            found = database.execute(query, [tables.literal(file)])
            return ",".join(column[0] for column in found.fetchall()).encode()
        except duckdb.Error:
            return b""


def _are_vectors(rows: list[bytes], dimension: int) -> bool:
    """Walks, baskets and edges are rows of numbers too, but of whole numbers."""
    for row in rows[:_SAMPLE_ROWS]:
        values = re.split(rb"[ \t]+", row.rstrip())[1:]
        if len(values) != dimension or not all(map(is_number, values)):
            return False
        if all(value.lstrip(b"-+").isdigit() for value in values):
            return False
    return True


def _vector_kinds(path: PathLike, head: bytes, is_whole: bool, lines: list[bytes]) -> set[Kind]:
    try:
        layout = detect_layout(path, head, is_whole, binary=None, no_header=None)
    except FormatError:
        return set()
    rows = lines[layout.line - 1 :]
    if layout.count is None:
        return {"glove"} if _are_vectors(rows, layout.dimension) else set()
    has_rows = bool(rows) or not is_whole or not layout.count
    if layout.binary or (has_rows and _are_vectors(rows, layout.dimension)):
        return {"word2vec"}
    return set()


def _list_kinds(lines: list[bytes]) -> set[Kind]:
    """Lines of `word number`. A list of edges differs in naming a node more than once."""
    pairs = [found for line in lines if (found := _KEY_AND_NUMBER.fullmatch(line))]
    if not lines or len({pair[1] for pair in pairs}) < len(lines):
        return set()
    numbers, kinds = [int(pair[2]) for pair in pairs], set[Kind]()
    if 0 in numbers and max(numbers) < len(numbers):
        kinds.add("classes")
    if pairs[0][1] == b"</s>" and numbers[1:] == sorted(numbers[1:], reverse=True):
        kinds.add("vocabulary")
    return kinds


def kinds_of(path: PathLike) -> set[Kind] | None:
    """Each kind that the file may be of, or None if it is empty. Damage raises FormatError."""
    with open_read(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if not head:
        return None
    if native.is_native(path):
        return {cast(Kind, native.kind_of(path))} & DESCRIPTIONS.keys()
    if facebook.is_facebook(path):
        return {"fasttext"}
    is_whole = len(head) < _HEAD_BYTES
    lines = without_bom(head).split(b"\n")
    if not is_whole or not lines[-1]:
        lines.pop()
    kinds = {kind for kind, start in _SIGNATURES if re.match(start, head, re.DOTALL)}
    if head.startswith(b"PAR1\x15"):
        columns = _parquet_columns(path)
    else:
        columns = lines[0].replace(b"\t", b",") if lines else b""
    kinds |= {kind for kind, names in _COLUMNS.items() if re.fullmatch(names, columns)}
    if lines and all(_PREDICTION.fullmatch(b"\t" + line) for line in lines):
        kinds.add("predictions")
    return kinds | _list_kinds(lines) | _vector_kinds(path, head, is_whole, lines)
