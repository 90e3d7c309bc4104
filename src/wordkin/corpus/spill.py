"""Counting exactly in bounded memory.

A lexicon that is full goes to disk, with its words dealt into partitions by their hash. A word is
in the same partition of every lexicon, so the counts can be merged one partition at a time.
"""

import marshal
import os
import tempfile
import weakref
from collections.abc import Iterator

import numpy as np

from wordkin.core.types import Key
from wordkin.corpus.lexicon import Counted, Entries
from wordkin.storage.room import needing_room

PARTITIONS = 128  # merging holds one of these in memory


class SpilledLexicons:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.sizes: list[int] = []  # of each lexicon
        # The offsets and sizes of the pieces in the file: by lexicon, and then by partition.
        self._places: list[list[list[tuple[int, int]]]] = []

    def add(self, lexicon: Counted) -> None:
        places: list[list[tuple[int, int]]] = [[] for _ in range(PARTITIONS)]
        self._file.seek(0, os.SEEK_END)
        for ids, words, counts in lexicon.entries(1):
            hashes = np.fromiter(map(hash, words), np.int64, len(words))
            # An integer is its own hash. The prime spreads ids that are multiples of 128.
            partitions = hashes % (2**31 - 1) % PARTITIONS
            for partition in np.unique(partitions).tolist():
                chosen = np.flatnonzero(partitions == partition)
                their_words = [words[i] for i in chosen.tolist()]
                data = marshal.dumps((ids[chosen].tobytes(), their_words, counts[chosen].tobytes()))
                places[partition].append((self._file.tell(), len(data)))
                with needing_room("Words beyond max_vocab_size are counted", self._file):
                    self._file.write(data)
        self.sizes.append(len(lexicon))
        self._places.append(places)

    def _read(self, lexicon: int, partition: int) -> Iterator[Entries]:
        for offset, size in self._places[lexicon][partition]:
            self._file.seek(offset)
            ids, words, counts = marshal.loads(self._file.read(size))
            yield Entries(np.frombuffer(ids, np.int64), words, np.frombuffer(counts, np.int64))

    def entries_of(self, lexicon: int) -> Iterator[Entries]:
        for partition in range(PARTITIONS):
            yield from self._read(lexicon, partition)

    def merged(self, min_count: int) -> Iterator[Entries]:
        """Each word once, with its total count, and an id that tells when it first appeared."""
        offsets = np.cumsum([0, *self.sizes])
        for partition in range(PARTITIONS):
            parts = [
                part._replace(ids=part.ids + offsets[lexicon])
                for lexicon in range(len(self.sizes))
                for part in self._read(lexicon, partition)
            ]
            if not parts:
                continue
            words = [word for part in parts for word in part.words]
            # Each count is added up at the place where its word first stands in `words`.
            first_place: dict[Key, int] = {}
            firsts = np.fromiter(map(first_place.setdefault, words, range(len(words))), np.int64)
            totals = np.zeros(len(words), np.int64)
            np.add.at(totals, firsts, np.concatenate([part.counts for part in parts]))
            chosen = np.flatnonzero(totals >= max(min_count, 1))
            ids = np.concatenate([part.ids for part in parts])[chosen]
            yield Entries(ids, [words[i] for i in chosen.tolist()], totals[chosen])
