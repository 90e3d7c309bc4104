"""fastText's own files: `.bin` in its three layouts, and the quantised `.ftz`.

docs/subwords.md has the layout. The whole file is checked before any matrix is made.
"""

import dataclasses
import math
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.machine import usable_memory
from wordkin.core.settings import MAX_DIMENSION
from wordkin.core.types import Counts, Floats, Ids, Key, PathLike
from wordkin.errors import FormatError
from wordkin.formats.foreign import describe_foreign
from wordkin.formats.quantised import CENTROIDS, QuantisedRows
from wordkin.storage.decoding import checked_encoding
from wordkin.storage.files import open_write
from wordkin.storage.mapping import content_of

HS, NS = 1, 2  # of the losses
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3

_MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
_NOT_PRUNED = -1  # in the place of the number of buckets that are kept
_ARGUMENTS = struct.Struct("<12id")
HEADER_BYTES = 8 + _ARGUMENTS.size  # as many as `arguments_in` needs
_ENTRY = np.dtype([("count", "<i8"), ("is_label", "u1")])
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


class CodedMatrices(NamedTuple):
    """Those of a quantised file, as they are stored."""

    inputs: QuantisedRows  # the words' rows, and then the n-grams' by rising bucket
    outputs: QuantisedRows | None = None


class FastTextFile(NamedTuple):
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
    coded: CodedMatrices | None = None  # if given, these are written in the place of the rows


def arguments_in(head: bytes) -> Arguments | None:
    """The settings in a file's first bytes. None if those are cut short, or make no sense."""
    start = 8 if head.startswith(_MAGIC) else 0
    if len(head) < start + _ARGUMENTS.size:
        return None
    arguments = Arguments._make(_ARGUMENTS.unpack_from(head, start))
    return arguments if arguments.is_plausible else None


def starts_like_fasttext(head: bytes) -> bool:
    """The oldest layout has no mark, but neither text nor a native file passes for its numbers."""
    return head.startswith(_MAGIC) or arguments_in(head) is not None


def damaged(path: PathLike, cause: str) -> FormatError:
    return FormatError(f"{path}: this fastText model is damaged: {cause}. Write or fetch it again.")


class _Cursor:
    """Gives views of the file's bytes, and never past their end."""

    def __init__(self, path: PathLike, data: Any) -> None:
        self._path = path
        self._data = data
        self._at = 0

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
        words = []
        facts = bytearray()
        data, at = self._data, self._at
        for _ in range(count):
            end = data.find(b"\0", at)
            self.expect(0 <= end < len(data) - _ENTRY.itemsize, is_cut)
            words.append(data[at:end].decode(encoding, "surrogateescape"))
            at = end + 1 + _ENTRY.itemsize
            facts += data[end + 1 : at]
        self._at = at
        return words, np.frombuffer(facts, _ENTRY)

    def _quantiser(self, what: str, codes: NDArray[np.uint8], dimension: int) -> QuantisedRows:
        found, parts, part, last = self.numbers(what, "<4i")
        fits = (found, parts) == (dimension, codes.shape[1]) and 0 < last <= part
        self.expect(fits and (parts - 1) * part + last == found, f"the parts of its {what} differ")
        sizes = [*[part] * (parts - 1), last]
        centroids = np.hstack([self.array(what, "<f4", CENTROIDS, size) for size in sizes])
        return QuantisedRows(codes, centroids, min(part, dimension))

    def matrix(
        self, what: str, shape: tuple[int, int], is_quantised: bool
    ) -> Floats | QuantisedRows:
        has_lengths = is_quantised and self.flag(what)
        found = self.numbers(what, "<2q")
        self.expect(found == shape, f"its {what} has the shape {found}, not {shape}")
        if not is_quantised:
            return self.array(what, "<f4", *shape)
        rows, dimension = shape
        (size,) = self.numbers(what, "<i")
        self.expect(0 < rows <= size and size % rows == 0, f"its {what} has {size} codes")
        matrix = self._quantiser(what, self.array(what, "u1", rows, size // rows), dimension)
        if has_lengths:
            lengths = self._quantiser(what, self.array(what, "u1", rows, 1), 1)
            matrix = dataclasses.replace(matrix, lengths=lengths)
        if 4 * rows * dimension > usable_memory():
            raise FormatError(f"{self._path}: unpacked, its {what} would not fit in memory")
        return matrix


def _read_arguments(path: PathLike, file: _Cursor, is_old: bool) -> Arguments:
    version = 0 if is_old else file.numbers("header", "<2i")[1]
    if not is_old and version not in (11, 12):
        raise FormatError(f"{path}: this fastText model has version {version}, not 11 or 12.")
    arguments = Arguments._make(file.numbers("header", _ARGUMENTS.format))
    sizes = arguments.bucket, arguments.minn, arguments.maxn
    file.expect(arguments.is_plausible and min(sizes) >= 0, f"its header says {arguments}")
    had_no_ngrams = version == 11 and arguments.model == SUPERVISED
    return arguments._replace(maxn=0) if had_no_ngrams else arguments


def _read_vocabulary(
    file: _Cursor, entries: int, word_count: int, encoding: str
) -> tuple[list[str], Counts]:
    """The words and then the labels, with their counts."""
    spellings, facts = file.entries(entries, encoding)
    labels_come_last = np.array_equal(facts["is_label"], np.arange(entries) >= word_count)
    has_counts = facts["count"].min(initial=0) >= 0
    file.expect(labels_come_last and has_counts, "its vocabulary is unreadable")
    file.expect(len(set(spellings)) == entries, "a word is in its vocabulary twice")
    return spellings, facts["count"].astype(np.int64)


def _read_kept_buckets(file: _Cursor, count: int, arguments: Arguments) -> tuple[Ids, Ids]:
    """The buckets that a pruned model keeps, rising, and the row of each."""
    file.expect(0 <= count <= arguments.bucket, f"it keeps {count} of its buckets")
    kept = file.array("list of buckets", "<i4", count, 2)
    buckets, rows = kept[np.argsort(kept[:, 0])].T
    is_rising = (np.diff(buckets.astype(np.int64), prepend=-1, append=arguments.bucket) > 0).all()
    uses_each_row = np.array_equal(np.sort(rows), np.arange(count))
    file.expect(is_rising and uses_each_row, "its list of buckets does not match their rows")
    return buckets.astype(np.int32), rows


def read_fasttext(
    path: PathLike, encoding: str = "utf-8", lasting: bool = False, shared: bool = False
) -> FastTextFile:
    """A large file's dense matrices stay on disk."""
    encoding = checked_encoding(encoding)
    data = content_of(path, lasting, shared)
    head = bytes(data[:512])
    if not starts_like_fasttext(head):
        other = "not a fastText model. A .vec file has no subwords: open it with load_vectors."
        raise FormatError(f"{path}: {describe_foreign(head) or other}")
    file = _Cursor(path, data)
    is_old = not head.startswith(_MAGIC)  # that layout has neither pruning nor quantising
    arguments = _read_arguments(path, file, is_old)

    entries, word_count, label_count, tokens = file.numbers("header", "<3iq")
    kept_count = _NOT_PRUNED if is_old else file.numbers("header", "<q")[0]
    file.expect(
        min(word_count, label_count) >= 0 and entries == word_count + label_count,
        f"it lists {entries} entries, {word_count} words and {label_count} labels",
    )
    spellings, counts = _read_vocabulary(file, entries, word_count, encoding)
    is_pruned = kept_count != _NOT_PRUNED
    if is_pruned:
        buckets, bucket_rows = _read_kept_buckets(file, kept_count, arguments)

    is_quantised = not is_old and file.flag("input matrix")
    input_rows = word_count + (kept_count if is_pruned else arguments.bucket)
    stored_inputs = file.matrix("input matrix", (input_rows, arguments.dim), is_quantised)
    both_quantised = not is_old and file.flag("output matrix") and is_quantised
    output_rows = label_count if arguments.model == SUPERVISED else word_count
    stored_outputs = file.matrix("output matrix", (output_rows, arguments.dim), both_quantised)
    file.expect(not file.left, f"it has {file.left:,} bytes after its end")

    if not is_pruned:
        buckets = np.arange(arguments.bucket, dtype=np.int32)
    else:
        order = np.append(np.arange(word_count), word_count + bucket_rows)
        if isinstance(stored_inputs, QuantisedRows):
            stored_inputs = stored_inputs.chosen(order)
        else:
            stored_inputs = stored_inputs[order]
    coded = None
    if isinstance(stored_inputs, QuantisedRows):
        coded_outputs = stored_outputs if isinstance(stored_outputs, QuantisedRows) else None
        coded = CodedMatrices(stored_inputs, coded_outputs)
    inputs = np.asarray(stored_inputs)
    return FastTextFile(
        arguments=arguments,
        words=spellings[:word_count],
        counts=counts[:word_count],
        tokens=tokens,
        word_rows=inputs[:word_count],
        buckets=buckets,
        ngram_rows=inputs[word_count:],
        outputs=np.asarray(stored_outputs),
        is_pruned=is_pruned,
        encoding=encoding,
        path=path,
        labels=spellings[word_count:],
        label_counts=counts[word_count:].tolist(),
        coded=coded,
    )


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


def _blocks(
    matrix: Floats, source_rows: Callable[[Counts], Counts], count: int, dimension: int
) -> Iterator[Floats]:
    """`count` rows. `source_rows` maps their numbers to rows of the matrix, or to -1 for zeros."""
    step = max(1, _VALUES_AT_ONCE // dimension)
    for start in range(0, count, step):
        chosen = source_rows(np.arange(start, min(start + step, count)))
        block = np.zeros((len(chosen), dimension), "<f4")
        block[chosen >= 0] = matrix[chosen[chosen >= 0]]
        if not np.isfinite(block).all():
            raise FormatError("the model holds NaN or infinity, so the file could not be read back")
        yield block


def _header_and_vocabulary(model: FastTextFile, order: Counts) -> Iterator[bytes]:
    words, labels = len(model.words), len(model.labels)
    spellings = encode_words([*model.words, *model.labels], model.encoding)
    yield _MAGIC + struct.pack("<i", _VERSION) + _ARGUMENTS.pack(*model.arguments)
    kept = len(model.buckets) if model.is_pruned else _NOT_PRUNED
    yield struct.pack("<3i2q", words + labels, words, labels, model.tokens, kept)
    counts = np.maximum(model.counts, 1).tolist()
    for row in order.tolist():
        yield spellings[row] + struct.pack("<xq?", counts[row], False)
    for spelling, count in zip(spellings[words:], model.label_counts, strict=True):
        yield spelling + struct.pack("<xq?", count, True)
    if model.is_pruned:
        yield np.column_stack([model.buckets, np.arange(kept)]).astype("<i4").tobytes()


def _quantiser(rows: QuantisedRows) -> Iterator[bytes]:
    dimension = rows.shape[1]
    firsts = range(0, dimension, rows.part)
    yield rows.codes.tobytes()
    yield struct.pack("<4i", dimension, len(firsts), rows.part, dimension - firsts[-1])
    for first in firsts:
        yield rows.centroids[:, first : first + rows.part].astype("<f4").tobytes()


def _quantised_matrix(rows: QuantisedRows) -> Iterator[bytes]:
    if rows.codes.size >= 2**31:
        raise FormatError("fastText's files hold at most 2 GB of codes: keep fewer rows")
    yield struct.pack("<2?2qi", True, rows.lengths is not None, *rows.shape, rows.codes.size)
    yield from _quantiser(rows)
    if rows.lengths is not None:
        yield from _quantiser(rows.lengths)


def _input_matrix(model: FastTextFile, order: Counts) -> Iterator[Any]:
    words, buckets, dimension = len(model.words), model.arguments.bucket, model.arguments.dim
    if model.coded is not None:
        ngrams = np.arange(words, len(model.coded.inputs))
        yield from _quantised_matrix(model.coded.inputs.chosen(np.append(order, ngrams)))
        return
    listed = np.append(model.buckets, -1)  # a search may end just past the last bucket

    def rows_of_buckets(numbers: Counts) -> Counts:
        rows = np.searchsorted(model.buckets, numbers.astype(np.int32))
        return np.where(listed[rows] == numbers, rows, -1)

    yield struct.pack("<x2q", words + buckets, dimension)
    yield from _blocks(model.word_rows, order.take, words, dimension)
    yield from _blocks(model.ngram_rows, rows_of_buckets, buckets, dimension)


def _output_matrix(model: FastTextFile, order: Counts) -> Iterator[Any]:
    if model.coded is not None and model.coded.outputs is not None:
        yield from _quantised_matrix(model.coded.outputs)
        return
    outputs, dimension = model.outputs, model.arguments.dim
    if outputs is None:  # zeros take their place
        outputs, rows = model.word_rows, np.full(len(model.words), -1)
    elif model.labels:
        rows = np.arange(len(model.labels))
    elif model.arguments.loss == NS:  # a row for each word, which moves with it
        rows = order
    else:
        rows = np.arange(len(model.words))
    yield struct.pack("<x2q", len(rows), dimension)
    yield from _blocks(outputs, rows.take, len(rows), dimension)


def _pieces(model: FastTextFile) -> Iterator[memoryview]:
    order = np.argsort(-model.counts, kind="stable")
    for section in _header_and_vocabulary, _input_matrix, _output_matrix:
        for piece in section(model, order):
            yield memoryview(piece).cast("B")


def written_size(model: FastTextFile) -> int:
    """The bytes that its file takes."""
    return sum(map(len, _pieces(model)))


def write_fasttext(path: PathLike, model: FastTextFile) -> None:
    """Version 12. Words go by falling count, as fastText needs."""
    if model.is_pruned and model.coded is None:
        raise FormatError(
            "fastText reads no pruned model as .bin: save it in the native format, or compress a "
            "classifier to a .ftz file"
        )
    with open_write(path) as stream:
        for piece in _pieces(model):
            stream.write(piece)
