"""fastText's own files: `.bin` in its three layouts, and the quantised `.ftz`.

docs/subwords.md has the layout. The whole file is checked before any matrix is made.
"""

import itertools
import math
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.machine import usable_memory
from wordkin.core.settings import MAX_DIMENSION
from wordkin.core.types import Counts, Floats, Ids, Key, PathLike
from wordkin.errors import FormatError
from wordkin.formats.foreign import describe_foreign
from wordkin.storage.decoding import checked_encoding
from wordkin.storage.files import is_stream, open_read, open_write
from wordkin.storage.mapping import content_of

HS, NS = 1, 2  # of the losses
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3

_MAGIC, _VERSION = struct.pack("<i", 793712314), 12
_ARGUMENTS = struct.Struct("<12id")
_ENTRY = np.dtype([("count", "<i8"), ("is_label", "u1")])
_CENTROIDS = 256
_VALUES_AT_ONCE = 1 << 18


class Arguments(NamedTuple):
    """By fastText's names, in the file's order."""

    dim: int
    ws: int = 5
    epoch: int = 5
    min_count: int = 5
    neg: int = 5
    word_ngrams: int = 1
    loss: int = NS
    model: int = SKIPGRAM
    bucket: int = 0
    minn: int = 0
    maxn: int = 0
    lr_update_rate: int = 100
    t: float = 1e-4

    @property
    def is_plausible(self) -> bool:
        return 0 < self.dim <= MAX_DIMENSION and 1 <= self.loss <= 4 and 1 <= self.model <= 3

    @property
    def is_of_words(self) -> bool:
        return self.model != SUPERVISED and self.loss in (HS, NS)


class Facebook(NamedTuple):
    """What such a file holds. A bucket that has no row is written as zeros."""

    arguments: Arguments
    words: list[Any]
    counts: Counts
    tokens: int  # in the corpus
    word_rows: Floats
    buckets: Ids  # of the n-grams' rows, rising
    ngram_rows: Floats
    outputs: Floats | None = None  # a row for each word, inner node or label
    is_pruned: bool = False
    encoding: str = "utf-8"
    path: PathLike = ""
    labels: Sequence[str] = ()
    label_counts: Sequence[int] = ()
    is_quantised: bool = False


def _arguments_in(head: bytes) -> Arguments | None:
    at = 8 * head.startswith(_MAGIC)
    is_whole = len(head) >= at + _ARGUMENTS.size
    return Arguments(*_ARGUMENTS.unpack_from(head, at)) if is_whole else None


def _starts_like_facebook(head: bytes) -> bool:
    """The oldest layout has no mark, but neither text nor a native file passes for its numbers."""
    arguments = _arguments_in(head)
    return head.startswith(_MAGIC) or (arguments is not None and arguments.is_plausible)


def _head_of(path: PathLike) -> bytes:
    """A pipe is not looked into."""
    if is_stream(path):
        return b""
    with open_read(path) as stream:
        return stream.read(8 + _ARGUMENTS.size)


def is_facebook(path: PathLike) -> bool:
    return _starts_like_facebook(_head_of(path))


def arguments_of(path: PathLike) -> Arguments | None:
    """The settings in the header of a file of fastText's. None for any other file."""
    arguments = _arguments_in(_head_of(path))
    return arguments if arguments is not None and arguments.is_plausible else None


def holds_word_model(path: PathLike) -> bool:
    """Whether this is a file of fastText's whose model can go on training as one of words."""
    arguments = arguments_of(path)
    return arguments is not None and arguments.is_of_words


def holds_classifier(path: PathLike) -> bool:
    arguments = arguments_of(path)
    return arguments is not None and arguments.model == SUPERVISED


def damaged(path: PathLike, cause: str) -> FormatError:
    return FormatError(f"{path}: this fastText model is damaged: {cause}. Write or fetch it again.")


class _Quantised(NamedTuple):
    """Each part of a row is one of 256 centroids, and the row may have a length apart."""

    codes: NDArray[np.uint8]
    centroids: Floats
    part: int  # columns; the last part may have fewer
    lengths: "_Quantised | None" = None

    def decoded(self) -> Floats:
        matrix = np.empty((len(self.codes), len(self.centroids) // _CENTROIDS), np.float32)
        for number, first in enumerate(range(0, matrix.shape[1], self.part)):
            centroids = self.centroids[first * _CENTROIDS : (first + self.part) * _CENTROIDS]
            chosen = centroids.reshape(_CENTROIDS, -1)[self.codes[:, number]]
            matrix[:, first : first + self.part] = chosen
        if self.lengths is not None:
            with np.errstate(over="ignore", invalid="ignore"):  # the caller looks for infinity
                matrix *= self.lengths.decoded()
        return matrix


class _Cursor:
    """Gives views of the file's bytes, and never past their end."""

    def __init__(self, path: PathLike, data: Any) -> None:
        self._path, self._data, self._at = path, data, 0

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def expect(self, holds: Any, cause: str) -> None:
        if not holds:
            raise damaged(self._path, cause)

    def array(self, what: str, dtype: str, *shape: int) -> NDArray[Any]:
        size = np.dtype(dtype).itemsize * math.prod(shape)
        self.expect(size <= self.left, f"it is truncated, and ends in its {what}")
        self._at += size
        return np.frombuffer(self._data, dtype, math.prod(shape), self._at - size).reshape(shape)

    def numbers(self, what: str, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.array(what, "u1", struct.calcsize(layout)).data)

    def flag(self, what: str) -> bool:
        (value,) = self.numbers(what, "<B")
        self.expect(value <= 1, f"its {what} starts with {value}, not with 0 or 1")
        return bool(value)

    def entries(self, count: int, encoding: str) -> tuple[list[str], NDArray[Any]]:
        is_cut = "it is truncated, and ends in its vocabulary"
        self.expect(count * (1 + _ENTRY.itemsize) <= self.left, is_cut)
        words, facts, data, at = [], bytearray(), self._data, self._at
        for _ in range(count):
            end = data.find(b"\0", at)
            self.expect(0 <= end < len(data) - _ENTRY.itemsize, is_cut)
            words.append(data[at:end].decode(encoding, "surrogateescape"))
            at = end + 1 + _ENTRY.itemsize
            facts += data[end + 1 : at]
        self._at = at
        return words, np.frombuffer(facts, _ENTRY)

    def _quantiser(self, what: str, codes: NDArray[np.uint8], dimension: int) -> _Quantised:
        found, parts, part, last = self.numbers(what, "<4i")
        fits = (found, parts) == (dimension, codes.shape[1]) and 0 < last <= part
        self.expect(fits and (parts - 1) * part + last == found, f"the parts of its {what} differ")
        return _Quantised(codes, self.array(what, "<f4", _CENTROIDS * dimension), part)

    def matrix(self, what: str, shape: tuple[int, int], is_quantised: bool) -> Floats | _Quantised:
        has_lengths = is_quantised and self.flag(what)
        found = self.numbers(what, "<2q")
        self.expect(found == shape, f"its {what} has the shape {found}, not {shape}")
        if not is_quantised:
            return self.array(what, "<f4", *shape)
        (rows, dimension), (size,) = shape, self.numbers(what, "<i")
        self.expect(0 < rows <= size and size % rows == 0, f"its {what} has {size} codes")
        matrix = self._quantiser(what, self.array(what, "u1", rows, size // rows), dimension)
        if has_lengths:
            lengths = self._quantiser(what, self.array(what, "u1", rows, 1), 1)
            matrix = matrix._replace(lengths=lengths)
        if 4 * rows * dimension > usable_memory():
            raise FormatError(f"{self._path}: unpacked, its {what} would not fit in memory")
        return matrix


def _read_arguments(path: PathLike, file: _Cursor, is_old: bool) -> Arguments:
    version = 0 if is_old else file.numbers("header", "<2i")[1]
    if not is_old and version not in (11, 12):
        raise FormatError(f"{path}: this fastText model has version {version}, not 11 or 12.")
    arguments = Arguments(*file.numbers("header", _ARGUMENTS.format))
    sizes = arguments.bucket, arguments.minn, arguments.maxn
    file.expect(arguments.is_plausible and min(sizes) >= 0, f"its header says {arguments}")
    had_no_ngrams = version == 11 and arguments.model == SUPERVISED
    return arguments._replace(maxn=0) if had_no_ngrams else arguments


def read_facebook(path: PathLike, encoding: str = "utf-8", lasting: bool = False) -> Facebook:
    """A large file's dense matrices stay on disk."""
    encoding, data = checked_encoding(encoding), content_of(path, lasting)
    if not _starts_like_facebook(head := bytes(data[:512])):
        other = "not a fastText model. A .vec file has no subwords: open it with load_vectors."
        raise FormatError(f"{path}: {describe_foreign(head) or other}")
    file, is_old = _Cursor(path, data), head[:4] != _MAGIC
    arguments = _read_arguments(path, file, is_old)

    entries, size, labels, tokens = file.numbers("header", "<3iq")
    (pruned,) = (-1,) if is_old else file.numbers("header", "<q")
    sizes = f"it lists {entries} entries, {size} words and {labels} labels"
    file.expect(min(size, labels) >= 0 and entries == size + labels, sizes)
    words, facts = file.entries(entries, encoding)
    is_sorted = np.array_equal(facts["is_label"], np.arange(entries) >= size)
    file.expect(is_sorted and facts["count"].min(initial=0) >= 0, "its vocabulary is unreadable")
    file.expect(len(set(words)) == entries, "a word is in its vocabulary twice")
    file.expect(-1 <= pruned <= arguments.bucket, f"it keeps {pruned} of its buckets")
    kept = file.array("list of buckets", "<i4", max(pruned, 0), 2)
    buckets, order = kept[np.argsort(kept[:, 0])].T
    is_rising = (np.diff(buckets.astype(np.int64), prepend=-1, append=arguments.bucket) > 0).all()
    is_whole = np.array_equal(np.sort(order), np.arange(len(order)))
    file.expect(is_rising and is_whole, "its list of buckets does not match their rows")

    is_quantised = not is_old and file.flag("input matrix")
    shape = size + (arguments.bucket if pruned < 0 else pruned), arguments.dim
    inputs = file.matrix("input matrix", shape, is_quantised)
    both_are = not is_old and file.flag("output matrix") and is_quantised
    shape = labels if arguments.model == SUPERVISED else size, arguments.dim
    outputs = file.matrix("output matrix", shape, both_are)
    file.expect(not file.left, f"it has {file.left:,} bytes after its end")

    inputs, outputs = (m.decoded() if isinstance(m, _Quantised) else m for m in (inputs, outputs))
    if pruned < 0:
        ngrams = np.arange(arguments.bucket, dtype=np.int32), inputs[size:]
    else:
        ngrams = buckets.astype(np.int32), inputs[size:][order]
    vocabulary = words[:size], facts["count"][:size].astype(np.int64), tokens
    content = Facebook(arguments, *vocabulary, inputs[:size], *ngrams, outputs, pruned >= 0)
    content = content._replace(labels=words[size:], label_counts=facts["count"][size:].tolist())
    return content._replace(encoding=encoding, path=path, is_quantised=is_quantised)


def encode_words(words: Iterable[Key], encoding: str) -> list[bytes]:
    """Raises FormatError if one would not read back."""
    remedy = "or save in the native format, which takes any key"
    try:
        encoded = [str(word).encode(encoding, "surrogateescape") for word in words]
    except UnicodeEncodeError as error:
        raise FormatError(f"{error.object!r} is not {encoding}: replace it, {remedy}") from error
    for word, times in Counter(encoded).items():
        if b"\0" in word or times > 1:
            raise FormatError(
                f"in a fastText model no word holds NUL or comes twice, as {word!r} would: "
                f"rename it, {remedy}"
            )
    return encoded


def _blocks(matrix: Floats, rows: Any, count: int, dimension: int) -> Iterator[Floats]:
    """So many rows: `rows(numbers)` says which row of the matrix each is, or -1 for zeros."""
    for start in range(0, count, step := max(1, _VALUES_AT_ONCE // dimension)):
        chosen = rows(np.arange(start, min(start + step, count)))
        block = np.zeros((len(chosen), dimension), "<f4")
        block[chosen >= 0] = matrix[chosen[chosen >= 0]]
        if not np.isfinite(block).all():
            raise FormatError("the model holds NaN or infinity, so the file could not be read back")
        yield block


def write_facebook(path: PathLike, model: Facebook) -> None:
    """Version 12. Words go by falling count, as fastText needs, and the outputs of NS with them."""
    if model.is_pruned:
        raise FormatError("fastText reads no pruned model as .bin: save it in the native format")
    arguments, size, labels = model.arguments, len(model.words), len(model.labels)
    spelt = encode_words([*model.words, *model.labels], model.encoding)
    order, ends = np.argsort(-model.counts, kind="stable"), np.append(model.buckets, -1)
    counts = [*np.maximum(model.counts, 1).tolist(), *model.label_counts]
    entries = [*order.tolist(), *range(size, size + labels)]

    def of_buckets(numbers: Counts) -> Counts:
        rows = np.searchsorted(model.buckets, numbers.astype(np.int32))
        return np.where(ends[rows] == numbers, rows, -1)

    outputs, follow_words = model.outputs, arguments.loss == NS and not labels
    of_outputs = order if follow_words else np.arange(labels or size)
    if outputs is None:
        outputs, of_outputs = model.word_rows, np.full(size, -1)
    parts: Iterable[Any] = itertools.chain(
        [_MAGIC, struct.pack("<i", _VERSION), _ARGUMENTS.pack(*arguments)],
        [struct.pack("<3i2q", size + labels, size, labels, model.tokens, -1)],
        (spelt[at] + struct.pack("<xq?", counts[at], at >= size) for at in entries),
        [struct.pack("<x2q", size + arguments.bucket, arguments.dim)],
        _blocks(model.word_rows, order.take, size, arguments.dim),
        _blocks(model.ngram_rows, of_buckets, arguments.bucket, arguments.dim),
        [struct.pack("<x2q", len(of_outputs), arguments.dim)],
        _blocks(outputs, of_outputs.take, len(of_outputs), arguments.dim),
    )
    with open_write(path) as stream:
        for part in parts:
            stream.write(memoryview(part).cast("B"))
