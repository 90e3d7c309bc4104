"""Whether a word shares an n-gram with the vocabulary, which is given as `<oak><elm>...`.

A search through that text answers for one word. For many, an index says where each hash first
occurs. The search starts there, so two n-grams that share a hash are never confused.
"""

from bisect import bisect_left
from typing import NamedTuple, Self

import numpy as np

from wordkin.core.types import Cells
from wordkin.kernels.fnv import fnv_hash
from wordkin.layers.ngrams import NGrams, character_starts, hashes_of_runs

_INDEX_COST = 10  # making the index takes as long as searching the whole text for so many words
_PART_BYTES = 1 << 18  # hashed at once
_CHARACTER_BYTES = 4  # at most, in UTF-8


def _first_of_each_hash(entries: Cells) -> Cells:
    entries = np.sort(entries)
    hashes = entries >> np.uint64(32)
    is_first = np.ones(len(entries), bool)
    is_first[1:] = hashes[1:] != hashes[:-1]
    return entries[is_first]


class _FirstPlaces(NamedTuple):
    entries: Cells  # sorted; each has a hash in its upper 32 bits, and a place in the lower
    size: int  # of the text that they cover

    @classmethod
    def of(cls, wrapped_words: bytes, length: int) -> Self:
        parts = [np.zeros(0, np.uint64)]
        for start in range(0, len(wrapped_words), _PART_BYTES):
            stop = start + _PART_BYTES + length * _CHARACTER_BYTES
            text = np.frombuffer(wrapped_words[start:stop], np.int8)
            firsts = character_starts(text)
            hashes = hashes_of_runs(text, firsts, range(length, length + 1))[:, 0]
            places = (start + firsts).astype(np.uint64)
            parts.append(_first_of_each_hash(hashes.astype(np.uint64) << np.uint64(32) | places))
        return cls(_first_of_each_hash(np.concatenate(parts)), len(wrapped_words))

    def earliest(self, ngram: bytes) -> int:
        """The n-gram occurs nowhere before this place."""
        digest, entries = fnv_hash(ngram), self.entries.data
        at = bisect_left(entries, digest << 32)
        if at < len(entries) and entries[at] >> 32 == digest:
            return entries[at] & 0xFFFFFFFF
        return self.size


class NGramIndex:
    def __init__(self, ngrams: NGrams) -> None:
        self.ngrams = ngrams
        self._places = _FirstPlaces(np.zeros(0, np.uint64), size=0)
        self._searched = 0  # bytes, that an index would have saved

    def shares_ngram(self, word: str, wrapped_words: bytes) -> bool:
        """From call to call, `wrapped_words` may only gain words at its end."""
        self._searched += len(wrapped_words) - self._places.size
        if self._searched > _INDEX_COST * len(wrapped_words):
            self._searched = 0
            self._places = _FirstPlaces.of(wrapped_words, self.ngrams.lengths.start)
        return any(
            wrapped_words.find(ngram, self._places.earliest(ngram)) >= 0
            for ngram in self.ngrams.shortest(word)
        )
