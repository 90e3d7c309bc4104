"""Counting exactly in bounded memory: full lexicons go to disk, to be merged share by share."""

import marshal
import tempfile
import weakref
from collections.abc import Iterator

import numpy as np

from wordkin.core.types import Key
from wordkin.corpus.lexicon import Counted, Entries
from wordkin.storage.room import needing_room

SHARES = 128  # merging holds one of these in memory


class SpilledLexicons:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.sizes: list[int] = []
        self._places: list[list[list[tuple[int, int]]]] = []  # by lexicon, then by share

    def add(self, lexicon: Counted) -> None:
        places: list[list[tuple[int, int]]] = [[] for _ in range(SHARES)]
        self._file.seek(0, 2)
        for ids, words, counts in lexicon.entries(1):
            shares = np.fromiter(map(hash, words), np.int64, len(words)) % (2**31 - 1) % SHARES
            for share in np.unique(shares).tolist():
                chosen = np.flatnonzero(shares == share)
                their_words = [words[i] for i in chosen.tolist()]
                data = marshal.dumps((ids[chosen].tobytes(), their_words, counts[chosen].tobytes()))
                places[share].append((self._file.tell(), len(data)))
                with needing_room("Words beyond max_vocab_size are counted", self._file):
                    self._file.write(data)
        self.sizes.append(len(lexicon))
        self._places.append(places)

    def _read(self, lexicon: int, share: int) -> Iterator[Entries]:
        for offset, size in self._places[lexicon][share]:
            self._file.seek(offset)
            ids, words, counts = marshal.loads(self._file.read(size))
            yield Entries(np.frombuffer(ids, np.int64), words, np.frombuffer(counts, np.int64))

    def entries_of(self, lexicon: int) -> Iterator[Entries]:
        for share in range(SHARES):
            yield from self._read(lexicon, share)

    def merged(self, min_count: int) -> Iterator[Entries]:
        """Each word once, with its total count, and an id that tells when it first appeared."""
        offsets = np.cumsum([0, *self.sizes])
        for share in range(SHARES):
            parts = [
                part._replace(ids=part.ids + offsets[lexicon])
                for lexicon in range(len(self.sizes))
                for part in self._read(lexicon, share)
            ]
            if not parts:
                continue
            words = [word for part in parts for word in part.words]
            first_place: dict[Key, int] = {}
            firsts = np.fromiter(map(first_place.setdefault, words, range(len(words))), np.int64)
            totals = np.zeros(len(words), np.int64)
            np.add.at(totals, firsts, np.concatenate([part.counts for part in parts]))
            chosen = np.flatnonzero(totals >= max(min_count, 1))
            ids = np.concatenate([part.ids for part in parts])[chosen]
            yield Entries(ids, [words[i] for i in chosen.tolist()], totals[chosen])
