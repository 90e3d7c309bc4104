"""Telling what a file is from its content, whatever its name.

`identify` reads only a header, and is for choosing how to open a file. `possible_kinds` also
guesses at files that have no header, and is for deciding whether one may be replaced.
"""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, import_extra
from wordkin.formats import fasttext_codec, native, projector, tables
from wordkin.formats.kinds import Kind, known_kind
from wordkin.formats.layout import detect_layout, is_number
from wordkin.formats.storable import naming
from wordkin.storage.decoding import without_bom
from wordkin.storage.files import is_local, is_stream, open_read, plain_size, scratch_folder


@dataclass(frozen=True)
class Identity:
    """What a file holds, as far as its header tells."""

    format: Literal["native", "fasttext", "other"]
    kind: Kind | None = None
    """A file of fastText's holds a "model" only if it can go on training as a model of words."""
    has_subwords: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)  # only a native file has any

    @property
    def is_native(self) -> bool:
        return self.format == "native"

    @property
    def is_fasttext(self) -> bool:
        return self.format == "fasttext"

    @property
    def has_documents(self) -> bool:
        return "documents" in self.metadata

    @property
    def has_trained_words(self) -> bool:
        return not self.metadata.get("is_untrained")

    @property
    def has_phrases(self) -> bool:
        return "phrases" in self.metadata

    @property
    def has_tokenizer(self) -> bool:
        return "tokenizer" in self.metadata


def identify(path: PathLike) -> Identity:
    """A pipe can be read only once, so it is "other". A damaged header raises FormatError."""
    if is_stream(path):
        return Identity("other")
    with open_read(path) as stream:
        head = stream.read(fasttext_codec.HEADER_BYTES)
    if fasttext_codec.starts_like_fasttext(head):
        return _identify_fasttext(head)
    if native.starts_like_native(head):
        return _identify_native(path)
    return Identity("other")


def _has_ngrams(min_n: int, max_n: int, buckets: int) -> bool:
    return buckets > 0 and max_n >= max(min_n, 1)


def _identify_fasttext(head: bytes) -> Identity:
    arguments = fasttext_codec.arguments_in(head)
    if arguments is None:  # it is damaged, and reading it will say how
        return Identity("fasttext")
    kind: Kind = "vectors"
    if arguments.model == fasttext_codec.SUPERVISED:
        kind = "classifier"
    elif arguments.is_of_words:
        kind = "model"
    return Identity("fasttext", kind, _has_ngrams(arguments.minn, arguments.maxn, arguments.bucket))


def _identify_native(path: PathLike) -> Identity:
    metadata = native.read_metadata(path)
    has_subwords = False
    if sizes := metadata.get("subwords"):
        with naming(path):
            has_subwords = _has_ngrams(sizes["min_n"], sizes["max_n"], sizes["bucket"])
    return Identity("native", known_kind(metadata.get("kind")), has_subwords, metadata)


# Files that have no header to name their kind

_HEAD_BYTES = 1 << 20
_SAMPLE_ROWS = 100
# The names of a table's columns, joined by commas.
_COLUMNS: dict[Kind, bytes] = {
    "table": rb"key,(vector|d0(,d\d+)*)(,title)?",
    "neighbours": rb"key,rank,neighbour,score(,title,neighbour_title)?",
    "classes": rb"key,class(,title)?",
    "predictions": rb"(id,)?text(,label(_\d+)?,probability(_\d+)?)+,note",
    "text_vectors": rb"(id,)?(vector|d0(,d\d+)*)",
    "changes": rb"word,(change,low,high,is_significant,.*|distance,gained,lost|first_count,.*)",
}
_SIGNATURES: list[tuple[Kind, bytes]] = [
    ("npy", rb"\x93NUMPY"),
    ("keys", rb'\[("|-?\d+[,\]]|\])'),
    ("projector", re.escape(projector.CONFIG) + rb"\Z"),
    ("predictions", rb'\{("id": "[^\n]*", )?"results": \[[^\n]*"has_known_word": '),
    ("text_vectors", rb'\{("id":"[^\n]*",)?"vector":\[[-+.,e\d]*\]\}\n'),
    ("model2vec", rb'\{\s*"written_by": "wordkin",\s*"model_type": "model2vec"'),
    ("changes", rb'\{"word": [^\n]*"(is_significant|gained|second_count)": '),
    # Matplotlib signs these formats, which tells a figure from a screenshot or a paper.
    ("figure", rb"(\x89PNG|<\?xml|%!PS).{,1000}Matplotlib|%PDF-1\.\d\n%\xac\xdc \xab\xba"),
    ("figure", rb"\xff\xd8\xff|RIFF.{4}WEBP|II\*\0|MM\0\*"),
]
_PREDICTION = re.compile(rb"(\t[^\t]*\t[01]\.\d{4})+|\t\(no known word\)|\t")
_KEY_AND_NUMBER = re.compile(rb"([^ ]*) (\d{1,18})")


def _parquet_columns(path: PathLike) -> bytes:
    duckdb = import_extra("duckdb", "tables")
    with scratch_folder() as folder, duckdb.connect() as database:
        if is_local(path) and plain_size(path) is not None:
            file = Path(path).expanduser().absolute()
        else:
            file = folder / "table"
            with open_read(path) as stream, file.open("wb") as copy:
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
    numbers = [int(pair[2]) for pair in pairs]
    kinds: set[Kind] = set()
    if 0 in numbers and max(numbers) < len(numbers):
        kinds.add("classes")
    if pairs[0][1] == b"</s>" and numbers[1:] == sorted(numbers[1:], reverse=True):
        kinds.add("vocabulary")
    return kinds


def _are_predictions(lines: list[bytes]) -> bool:
    if lines and all(_PREDICTION.fullmatch(b"\t" + line) for line in lines):
        return True
    # After an id. An answer may be empty, but any text could be followed by a tab alone.
    answers = [b"".join(line.partition(b"\t")[1:]) for line in lines]
    return all(map(_PREDICTION.fullmatch, answers)) and any(len(each) > 1 for each in answers)


def possible_kinds(path: PathLike) -> set[Kind] | None:
    """Each kind that the file may be of, or None if it is empty. Damage raises FormatError."""
    with open_read(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if not head:
        return None
    identity = identify(path)
    if identity.is_native:
        return {identity.kind} if identity.kind else set()
    if identity.is_fasttext:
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
    if _are_predictions(lines):
        kinds.add("predictions")
    return kinds | _list_kinds(lines) | _vector_kinds(path, head, is_whole, lines)
