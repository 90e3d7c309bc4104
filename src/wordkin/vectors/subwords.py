"""Vectors that are made of parts: a word's is the mean of its own row and its n-grams' rows."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordkin.core.batches import map_ahead
from wordkin.core.types import Floats, Ids, Key, RowNumbers
from wordkin.errors import FormatError, SettingsError, TrainingError
from wordkin.formats.native import Archive
from wordkin.formats.tiered import CodedRows
from wordkin.layers.bags import Bags
from wordkin.layers.ngram_index import NGramIndex
from wordkin.layers.ngrams import END_OF_LINE, NGrams
from wordkin.layers.subwords import Subwords, in_parts
from wordkin.layers.weights import InputLayer
from wordkin.storage.mapping import spooled
from wordkin.vectors import search
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.order import NEW
from wordkin.vectors.store import refuse_string

# The names of the parts in a native file.
_OWN = "subwords.words"
_ROWS = "subwords.ngrams"
_GAPS = "subwords.gaps"  # between the numbers of the buckets that have a row
_LOCKS = "subwords.lockf"


def put_subwords(archive: Archive, subwords: Subwords) -> None:
    """Add the n-grams to the archive of some vectors."""
    ngrams, buckets, matrix, is_pruned = subwords
    gaps = np.diff(buckets, prepend=0)  # mostly a byte each
    archive.tensors[_ROWS] = matrix
    archive.tensors[_GAPS] = gaps.astype(np.min_scalar_type(gaps.max(initial=0)))
    archive.tensors[_LOCKS] = np.ones(1, np.float32)
    archive.metadata["subwords"] = dataclasses.asdict(ngrams) | {"is_pruned": is_pruned}


class _Joined(NamedTuple):
    """The words' own rows above the n-grams', as training has them."""

    words: list[Key]
    subwords: Subwords
    matrix: Floats
    bags: Bags


class FastTextKeyedVectors(KeyedVectors):
    """`KeyedVectors` that have a vector for any string, made from its character n-grams.

    >>> wv.most_similar("unoakable", topn=1), "unoakable" in wv.key_to_index
    ([('unbreakable', 0.83)], False)
    """

    compatible_hash = True
    _ngram_index: NGramIndex | None = None

    def __init__(
        self,
        vector_size: int,
        min_n: int = NGrams.min_n,
        max_n: int = NGrams.max_n,
        bucket: int = NGrams.bucket,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self._start_afresh(NGrams(min_n, max_n, bucket))

    def _start_afresh(self, ngrams: NGrams) -> None:
        self.subwords: Subwords = Subwords.untrained(ngrams, self.vector_size)
        self.vectors_ngrams_lockf: Floats = np.ones(1, np.float32)
        """Multiplies each bucket's updates; one entry stands for all."""
        self._own: Floats = self.subwords.matrix  # of the first words; see `vectors_vocab`
        self._joined: _Joined | None = None
        self._spellings = 0, b""  # how many words are wrapped here, and their bytes
        self._ngram_index = None

    def __getstate__(self) -> dict[str, Any]:
        # A copy's parts are no views of `_joined`, and it makes its own index.
        return super().__getstate__() | {"_joined": None, "_ngram_index": None}

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, n-grams of {self.min_n} to {self.max_n}>"

    min_n = property(lambda self: self.subwords.ngrams.min_n, doc="The shortest n-gram.")
    max_n = property(lambda self: self.subwords.ngrams.max_n, doc="The longest n-gram.")
    bucket = property(lambda self: self.subwords.ngrams.bucket, doc="The number of buckets.")

    # Unseen words

    def can_infer(self, key: Any) -> bool:
        return isinstance(key, str) and bool(self.subwords.ngrams.lengths)

    def has_trained_ngram(self, key: Any) -> bool:
        """By spelling, since any n-gram may share its bucket with a trained one by chance."""
        if not (self.can_infer(key) and len(self.subwords.buckets)):
            return False
        if self.subwords.is_pruned:  # its few buckets also serve words that were dropped
            return bool(self.subwords.bags_of([self.as_trained(key)])[1][0])
        if self._ngram_index is None or self._ngram_index.ngrams != self.subwords.ngrams:
            self._ngram_index = NGramIndex(self.subwords.ngrams)
        return self._ngram_index.shares_ngram(self.as_trained(key), self._wrapped_words())

    def _wrapped_words(self) -> bytes:
        """All trained words as in `<oak><elm>`, so that one search finds an n-gram among them."""
        done, text = self._spellings
        wrap = self.subwords.ngrams.wrap
        count = self.filled_rows()
        if done < count:
            added = self.index_to_key[done:count]
            text += b"".join(b"".join(map(wrap, added[at])) for at in in_parts(len(added)))
            self._spellings = count, text
        return text

    def infer_vectors(self, keys: Sequence[Any]) -> NDArray[Any]:
        self.follow_keys_at([])
        self._check_parts()
        vectors = self.subwords.means([self.as_trained(str(key)) for key in keys])
        if not np.isfinite(vectors).all():
            raise FormatError("the n-grams' vectors hold NaN or infinity: fetch the model again")
        return vectors

    def get_sentence_vector(self, sentence: Sequence[Key]) -> NDArray[Any]:
        """The mean of a list of words' vectors at length 1, as fastText takes it."""
        refuse_string(sentence)
        units = search.unit(self[[w for w in sentence if w != END_OF_LINE and w in self]])
        return units.sum(axis=0) / np.float32(max(units.any(axis=1).sum(), 1))

    def _empty_selection(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    # The parts

    def _check_parts(self) -> None:
        if self._own.shape[1] != self.vector_size or len(self._own) > len(self):
            raise FormatError(
                "the vectors were cut or resized, and no longer fit their subwords: make such "
                "changes to wv.vectors_for_all(wv.index_to_key), which has none"
            )

    def bag_sizes(self, keys: Sequence[Any]) -> Floats:
        spelt = [key if key in self.key_to_index else self.as_trained(key) for key in keys]
        sizes = [self.subwords.bags_of(spelt[part])[1] for part in in_parts(len(spelt))]
        return np.add(np.concatenate(sizes), [*map(self.has_index_for, keys)], dtype=np.float32)

    def _own_rows_for(self, words: Sequence[Key], vectors: NDArray[Any]) -> Floats:
        """Those that make up the difference between the words' n-grams and their vectors."""
        own = np.empty(vectors.shape, np.float32)
        for at in in_parts(len(words)):
            sums, sizes = self.subwords.sums(words[at])
            own[at] = (sizes + 1) * vectors[at] - sums
        return own

    @property
    def vectors_vocab(self) -> Floats:
        """Each word's own row. After editing it, call `adjust_vectors`."""
        if self._own.shape == (len(self._order.keys), self.vector_size):
            return self._own  # as they lie: a script that reorders the keys may move them itself
        return self.own_rows()

    @vectors_vocab.setter
    def vectors_vocab(self, rows: ArrayLike) -> None:
        self._set_own_rows(self._checked("vectors_vocab", rows, self.filled_rows()))

    def _set_own_rows(self, rows: Floats) -> None:
        self._own = rows
        self._joined = None  # these rows lie outside the training matrix

    def own_rows(self) -> Floats:
        """`vectors_vocab`, with a row for each word, in the words' order."""
        self.follow_keys()
        self._check_parts()
        own = self._own  # read once, since two threads' queries may both get here
        done, count = len(own), self.filled_rows()
        if done < count:
            added = self._own_rows_for(
                self.index_to_key[done:count], self.peek_vectors()[done:count]
            )
            self._set_own_rows(np.concatenate([own, added]) if done else added)
        return self._own

    @property
    def vectors_ngrams(self) -> Floats:
        """A row for every bucket: all of them take memory from now on, until a save and a load."""
        self.own_rows()  # it is derived from the n-grams as they are before any edit
        self.subwords = self.all_buckets()
        return self.subwords.matrix

    @vectors_ngrams.setter
    def vectors_ngrams(self, rows: ArrayLike) -> None:
        self.own_rows()  # as in the getter
        matrix = self._checked("vectors_ngrams", rows, self.bucket)
        buckets = np.arange(self.bucket, dtype=np.int32)
        self.subwords = Subwords(self.subwords.ngrams, buckets, matrix)

    def all_buckets(self) -> Subwords:
        """The same subwords, with a row for every bucket."""
        if len(self.subwords.buckets) == self.bucket:
            if isinstance(self.subwords.matrix, CodedRows):
                return self.subwords._replace(matrix=np.asarray(self.subwords.matrix))
            return self.subwords
        if self.subwords.is_pruned:
            raise SettingsError("a pruned model has only some buckets: see wv.subwords")
        return self._spread_over(np.arange(self.bucket, dtype=np.int32))

    def add_buckets(self, buckets: Ids) -> None:
        """Give these a row too, unless the model is pruned."""
        if not self.subwords.is_pruned and len(self.subwords.buckets) < self.bucket:
            self.subwords = self._spread_over(np.union1d(self.subwords.buckets, buckets))

    def _spread_over(self, buckets: Ids) -> Subwords:
        zeros = np.zeros((len(buckets), self.vector_size), np.float32)
        return self.subwords.moved_into(zeros, buckets)

    @property
    def vectors_vocab_lockf(self) -> Floats:
        """Multiplies the updates of the words' own rows. It is `vectors_lockf`."""
        return self.vectors_lockf

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, locks: Floats) -> None:
        self.vectors_lockf = locks

    def _checked(self, name: str, rows: ArrayLike, count: int) -> Floats:
        matrix, shape = np.asarray(rows, np.float32), (count, self.vector_size)
        if matrix.shape != shape:
            raise SettingsError(f"{name} must have the shape {shape}, not {matrix.shape}")
        return matrix

    def _composed(self, words: list[Key], own: Floats) -> Iterator[Floats]:
        def compose(part: slice) -> Floats:
            sums, sizes = self.subwords.sums(words[part])
            return (own[part] + sums) / (sizes + 1)

        return map_ahead(compose, in_parts(len(words)))

    def adjust_vectors(self) -> None:
        """Make `vectors` the means of their parts again. Training does so by itself."""
        own = self.own_rows()
        words = self.index_to_key[: self.filled_rows()]
        if not self.vectors.flags.writeable:
            self.vectors = np.array(self.peek_vectors())
        for at, vectors in zip(in_parts(len(own)), self._composed(words, own), strict=True):
            self.vectors[: len(own)][at] = vectors

    def set_parts(self, words: list[Key], own: Floats, subwords: Subwords) -> None:
        """Take these words and parts, which may be mapped, and compose the vectors."""
        self.subwords = subwords
        if subwords.ngrams.lengths or own.flags.writeable:
            blocks = (block.tobytes() for block in self._composed(words, own))
            data = spooled(blocks, "The words' vectors are kept")
            self.set_rows(words, np.frombuffer(data, np.float32).reshape(own.shape))
        else:  # the vectors equal the own rows, and whichever is edited is copied first
            self.set_rows(words, own.view())
        self.subwords = subwords  # again, since `set_rows` starts afresh
        self._own = own

    # The parts follow every change to the words.

    def set_rows(self, keys: list[Any], vectors: NDArray[Any]) -> None:
        super().set_rows(keys, vectors)
        self._start_afresh(self.subwords.ngrams)

    def _row_arrays(self) -> dict[str, NDArray[Any]]:
        return super()._row_arrays() | {_OWN: self._own}

    def _move_rows(self, name: str, rows: RowNumbers) -> None:
        if name != _OWN:
            super()._move_rows(name, rows)
            return
        # From the first word that has no own row on, `own_rows` derives them from the vectors.
        lacking = np.flatnonzero((rows == NEW) | (rows >= len(self._own)))
        kept = rows[: lacking[0]] if len(lacking) else rows
        self._set_own_rows(self._own[kept])
        self._spellings = 0, self._spellings[1]

    def keep_rows(self, order: RowNumbers) -> None:
        text = self._wrapped_words()  # the n-grams of words that go are still trained
        subwords, locks = self.subwords, self.vectors_ngrams_lockf
        has_own = self.compression is None or len(self._own) > 0
        own = self.own_rows()[order] if has_own else self._own
        super().keep_rows(order)  # which starts afresh
        self.subwords, self.vectors_ngrams_lockf = subwords, locks
        self._own = own
        self._spellings = len(order), text
        self.follow_keys()

    def _assign(self, rows: list[int], vectors: NDArray[Any]) -> None:
        super()._assign(rows, vectors)
        old = [row for row in rows if row < len(self._own)]
        if old:
            if not self._own.flags.writeable:
                self._own = np.array(self._own)
            words = [self.index_to_key[row] for row in old]
            self._own[old] = self._own_rows_for(words, self.peek_vectors()[old])

    def _lock(self, rows: list[int], factor: float) -> None:
        if factor != 1 and self.subwords.ngrams.lengths and np.any(self.vectors_ngrams_lockf):
            raise SettingsError(
                f"lockf={factor} would hold only the words' own rows, and their n-grams would "
                "still move them: pass lockf=1 to train them, or first freeze the n-grams with "
                "wv.vectors_ngrams_lockf[:] = 0"
            )
        super()._lock(rows, factor)

    def input_layer(self, zeros: Callable[[int], Floats]) -> InputLayer:
        """The parts as one matrix, which `zeros(rows)` makes, to be trained in place."""
        own = self.own_rows()  # first, since it may find `_joined` out of date
        joined = self._joined
        if not joined or joined.words != self.index_to_key or joined.subwords is not self.subwords:
            joined = self._join(own, zeros)
        return InputLayer(joined.matrix, self.row_locks(), joined.bags)

    def _join(self, own: Floats, zeros: Callable[[int], Floats]) -> _Joined:
        """Move the own rows and the n-grams' rows into one matrix, and keep views of it."""
        words = list(self.index_to_key)
        count = len(words)
        buckets = self.subwords.buckets_with(words)
        matrix = zeros(count + len(buckets))
        matrix[:count] = own
        self.subwords = self.subwords.moved_into(matrix[count:], buckets)
        ngrams = Bags.chained([self.subwords.bags_of(words[part])[0] for part in in_parts(count)])
        # Each word's bag is its own row, and then the rows of its n-grams.
        rows = np.insert(ngrams.rows + count, ngrams.starts[:-1], np.arange(count))
        self._own = matrix[:count]
        self._joined = _Joined(words, self.subwords, matrix, Bags.of_sizes(ngrams.sizes + 1, rows))
        return self._joined

    def row_locks(self) -> Floats:
        """The factor on the updates of each word's own row and then each n-gram row, or one."""
        self.follow_keys()
        of_words = np.asarray(self.vectors_lockf, np.float32)
        of_buckets = np.asarray(self.vectors_ngrams_lockf, np.float32)
        if of_buckets.shape not in ((1,), (self.bucket,)):
            raise TrainingError(
                f"wv.vectors_ngrams_lockf has the shape {of_buckets.shape}: give it one number, "
                f"or one for each of the {self.bucket} buckets"
            )
        if len(of_words) == 1 and np.array_equal(of_words, of_buckets):
            return of_words
        of_buckets = np.broadcast_to(of_buckets, self.bucket)[self.subwords.buckets]
        return np.concatenate([np.broadcast_to(of_words, len(self)), of_buckets])

    # Files

    def to_archive(self) -> Archive:
        archive = super().to_archive()
        if self.compression is None or self._has_edited_own_rows():
            archive.tensors[_OWN] = self.own_rows()
        is_coded = isinstance(self.subwords.matrix, CodedRows)
        put_subwords(archive, self.subwords if is_coded else self.subwords.compacted())
        archive.tensors[_LOCKS] = np.asarray(self.vectors_ngrams_lockf, np.float32)
        if is_coded:
            archive.metadata.setdefault("compressed", {})
        return archive

    def _has_edited_own_rows(self) -> bool:
        """A compressed model stores no own rows that follow from its vectors and n-grams."""
        self._check_parts()
        count = len(self._own)
        derived = self._own_rows_for(self.index_to_key[:count], self.peek_vectors()[:count])
        return not np.array_equal(self._own, derived)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        vectors = super().from_archive(archive)
        if "subwords" not in archive.metadata:
            raise FormatError(
                "it holds no subwords: open it with KeyedVectors.load or Word2Vec.load"
            )
        vectors.take_parts(archive)
        return vectors

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        parts = super().pickled_parts()
        if parts is None:
            return None
        archive, archived = parts
        derived = "_spellings", "_ngram_index"
        return archive, {*archived, "subwords", "vectors_ngrams_lockf", "_own", *derived}

    def take_parts(self, archive: Archive) -> None:
        """From a native file's content, which has the same words."""
        about = dict(archive.metadata["subwords"])
        is_pruned = about.pop("is_pruned")
        ngrams = NGrams(**about)
        buckets = np.cumsum(archive.tensors[_GAPS], dtype=np.int64)
        matrix = archive.tensors[_ROWS]
        has_own = _OWN in archive.tensors or self.compression is None
        own = archive.tensors[_OWN] if has_own else np.zeros((0, self.vector_size), np.float32)
        # The kernels trust these, so a damaged file must not reach them.
        is_rising = (np.diff(buckets, prepend=-1, append=ngrams.bucket) > 0).all()
        shapes = (len(self) if has_own else 0, self.vector_size), (len(buckets), self.vector_size)
        if not is_rising or (own.shape, matrix.shape) != shapes:
            raise ValueError("its subwords do not match its words and buckets")
        self.subwords = Subwords(ngrams, buckets.astype(np.int32), matrix, bool(is_pruned))
        self.vectors_ngrams_lockf = np.array(archive.tensors[_LOCKS], np.float32)
        self._set_own_rows(own)
        self.follow_keys()
