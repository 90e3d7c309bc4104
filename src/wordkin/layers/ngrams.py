"""A word's character n-grams, and the buckets that fastText hashes them to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordkin.core.ranges import whole_number
from wordkin.core.types import Counts, Key
from wordkin.kernels.fnv import FNV_START, fnv_hash, fnv_step
from wordkin.layers.bags import Bags

END_OF_LINE = "</s>"  # fastText's word for it, which has no n-grams
MAX_LENGTH, MAX_BUCKETS = 100, 2**31 - 1


@dataclass(frozen=True)
class NGrams:
    """Every run of `min_n` to `max_n` characters of `<word>`, but for a lone bracket."""

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for name, most in ("min_n", MAX_LENGTH), ("max_n", MAX_LENGTH), ("bucket", MAX_BUCKETS):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), 0, most))

    @property
    def lengths(self) -> range:
        """Empty if there are no n-grams."""
        longest = self.max_n if self.bucket else -1
        return range(max(self.min_n, 1), longest + 1)

    def encode(self, word: Key) -> bytes:
        try:  # a word of fastText's need not be valid text
            return str(word).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            return str(word).encode(self.encoding, "replace")

    def wrap(self, word: Key) -> bytes:
        return b"" if word == END_OF_LINE else b"<%b>" % self.encode(word)

    def buckets_of(self, words: Sequence[Key]) -> Bags:
        """Each word's buckets, by the n-gram's start and then its length."""
        wrapped = list(map(self.wrap, words))
        text = np.frombuffer(b"".join(wrapped), np.int8)
        firsts = character_starts(text)
        edges = np.searchsorted(firsts, np.cumsum([0, *map(len, wrapped)]))  # in characters
        # For each character, how many there are from it to the end of its word.
        left = np.repeat(edges[1:], np.diff(edges)) - np.arange(len(firsts))
        lengths = range(self.lengths.start, min(self.lengths.stop, left.max(initial=0) + 1))
        hashes = hashes_of_runs(text, firsts, lengths)

        fits = left[:, None] >= np.array(lengths, int)
        if 1 in lengths:  # a bracket alone is no n-gram
            openings = edges[:-1][np.diff(edges) > 0]
            fits[openings, 0] = False
            fits[left == 1, 0] = False
        starts = np.append(0, np.cumsum(fits.sum(axis=1)))[edges]
        return Bags(starts, (hashes[fits] % np.uint32(max(self.bucket, 1))).astype(np.int32))

    def spelt(self, word: str) -> list[str]:
        """The n-grams themselves, in the order of `buckets_of`."""
        if word == END_OF_LINE:
            return []
        text, ngrams = f"<{word}>", []
        for start in range(len(text) - 1):
            for length in self.lengths:
                is_lone_bracket = start == 0 and length == 1
                if start + length <= len(text) and not is_lone_bracket:
                    ngrams.append(text[start : start + length])
        return ngrams

    def bucket_of(self, ngram: str) -> int:
        return fnv_hash(self.encode(ngram)) % max(self.bucket, 1)

    def shortest(self, word: Key) -> Iterator[bytes]:
        """A word's shortest n-grams. Two words that share any n-gram share one of these."""
        if not self.lengths:
            return
        text = self.wrap(word)
        edges = [at for at, byte in enumerate(text) if byte & 0xC0 != 0x80] + [len(text)]
        for start, stop in zip(edges, edges[self.lengths.start :], strict=False):
            if text[start:stop] not in b"<>":
                yield text[start:stop]


def character_starts(text: NDArray[np.int8]) -> Counts:
    """In UTF-8, any byte but 10xxxxxx starts a character."""
    return np.flatnonzero(text >= -64)


def hashes_of_runs(text: NDArray[np.int8], firsts: Counts, lengths: range) -> NDArray[np.uint32]:
    """A row for each character, whose bytes start at `firsts`, and a column for each length.

    The hashes of all runs grow together, by one character at a time.
    """
    hashes = np.zeros((len(firsts), len(lengths)), np.uint32)
    if not lengths:
        return hashes
    values = text.astype(np.uint32)  # which extends each byte's sign
    widths = np.diff(firsts, append=len(text))
    digests = np.full(len(firsts), FNV_START, np.uint32)
    for length in range(1, lengths.stop):
        last, width = firsts[length - 1 :], widths[length - 1 :]  # of each run's last character
        digests = fnv_step(digests[: len(last)], values[last])
        longer, byte = np.flatnonzero(width > 1), 1
        while len(longer):  # the characters that have a further byte
            digests[longer] = fnv_step(digests[longer], values[last[longer] + byte])
            byte += 1
            longer = longer[width[longer] > byte]
        if length in lengths:
            hashes[: len(digests), length - lengths.start] = digests
    return hashes
