"""The rows of n-grams. Only some buckets have one; the others count as zeros."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Floats, Ids, Key
from wordkin.layers.bags import Bags
from wordkin.layers.ngrams import NGrams

_WORDS_AT_ONCE = 1 << 13
_SMALL_TABLE = 1 << 21  # entries, which the default number of buckets fits into
_ENTRIES_FOR_A_ROW = 16  # in a larger table, at most


def in_parts(words: int) -> Iterator[slice]:
    return (slice(at, at + _WORDS_AT_ONCE) for at in range(0, max(words, 1), _WORDS_AT_ONCE))


class BucketIndex(NamedTuple):
    """Finds a bucket's row, in memory that grows with the rows and not with the unused buckets.

    `first_rows[b >> shift]` is the first row of the buckets that share that entry with b, or -1.
    Usually `shift` is 0, and that is b's own row.
    """

    first_rows: Ids
    shift: int
    buckets: Ids  # the bucket of each row, rising

    def rows_of(self, wanted: Ids) -> Ids:
        """The row of each of these buckets, or -1."""
        rows = self.first_rows[wanted >> self.shift]
        if self.shift:
            rows[rows >= 0] = _search(self.buckets, wanted[rows >= 0])
        return rows


def _search(buckets: Ids, wanted: Ids) -> Ids:
    """Where each wanted bucket is among the rising `buckets`, or -1."""
    rows = np.searchsorted(buckets, wanted).astype(np.int32)
    has_row = rows < len(buckets)
    has_row[has_row] = buckets[rows[has_row]] == wanted[has_row]
    return np.where(has_row, rows, np.int32(-1))


class Subwords(NamedTuple):
    ngrams: NGrams
    buckets: Ids  # the bucket of each row, rising
    matrix: Floats
    is_pruned: bool = False  # by fastText: a bucket with no row is then left out of the mean

    @classmethod
    def untrained(cls, ngrams: NGrams, dimension: int) -> "Subwords":
        return cls(ngrams, np.zeros(0, np.int32), np.zeros((0, dimension), np.float32))

    def _found(self, buckets: Bags) -> Bags:
        if len(self.buckets) == self.ngrams.bucket:
            return buckets
        if self.ngrams.bucket < 100 * len(buckets.rows):  # so many repay a table
            rows = self.bucket_index().rows_of(buckets.rows)
        else:
            rows = _search(self.buckets, buckets.rows)
        return Bags(buckets.starts, rows).only(rows >= 0)

    def bucket_index(self) -> BucketIndex:
        last = max(self.ngrams.bucket - 1, 0)
        shift = (last // max(_SMALL_TABLE, _ENTRIES_FOR_A_ROW * len(self.buckets))).bit_length()
        buckets = np.array(self.buckets, np.int32)
        entries = buckets >> shift
        firsts = np.flatnonzero(np.diff(entries, prepend=-1))
        first_rows = np.full((last >> shift) + 1, -1, np.int32)
        first_rows[entries[firsts]] = firsts
        return BucketIndex(first_rows, shift, buckets)

    def bags_of(self, words: Sequence[Key]) -> tuple[Bags, Counts]:
        """The rows of each word's n-grams, and how many n-grams count in its mean."""
        buckets = self.ngrams.buckets_of(words)
        found = self._found(buckets)
        return found, found.sizes if self.is_pruned else buckets.sizes

    def sums(self, words: Sequence[Key]) -> tuple[Floats, Floats]:
        """Of each word's n-grams: the sum of their rows, and a column of their numbers."""
        bags, sizes = self.bags_of(words)
        return bags.sums(self.matrix), sizes.astype(np.float32)[:, None]

    def means(self, words: Sequence[Key]) -> Floats:
        """The vectors of words that have no row of their own."""
        sums = (self.sums(words[part]) for part in in_parts(len(words)))
        return np.concatenate([total / np.maximum(size, 1) for total, size in sums])

    def buckets_with(self, words: Sequence[Key]) -> Ids:
        """The buckets that have a row, and those that these words need."""
        if self.is_pruned or len(self.buckets) == self.ngrams.bucket:
            return self.buckets
        needed = (self.ngrams.buckets_of(words[part]).rows for part in in_parts(len(words)))
        if self.ngrams.bucket > max(_SMALL_TABLE, 100 * len(words)):  # too many for a flag each
            return np.unique(np.concatenate([self.buckets, *needed])).astype(np.int32)
        is_used = np.zeros(self.ngrams.bucket, bool)
        is_used[self.buckets] = True
        for buckets in needed:
            is_used[buckets] = True
        return np.flatnonzero(is_used).astype(np.int32)

    def moved_into(self, zeros: Floats, buckets: Ids) -> "Subwords":
        """The same values, in a matrix with a row for each of these buckets."""
        zeros[np.searchsorted(buckets, self.buckets)] = self.matrix
        return self._replace(buckets=buckets, matrix=zeros)

    def compacted(self) -> "Subwords":
        """Without the rows of zeros, if that saves enough to be worth a copy."""
        is_used = np.concatenate([self.matrix[at].any(axis=1) for at in in_parts(len(self.matrix))])
        if self.is_pruned or 4 * is_used.sum() >= 3 * len(is_used):
            return self
        return self._replace(buckets=self.buckets[is_used], matrix=self.matrix[is_used])
