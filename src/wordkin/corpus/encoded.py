"""A corpus as int32 ids: in memory when small, and in a temporary mapped file when large."""

import itertools
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkin.core.types import Counts, Ids, Key
from wordkin.corpus.lexicon import Entries, Lexicon
from wordkin.corpus.paging import map_for_writing, release
from wordkin.corpus.spill import SpilledLexicons
from wordkin.kernels.text import UNKNOWN, renumber
from wordkin.kernels.windows import BREAK
from wordkin.storage.room import needing_room

IN_MEMORY_BYTES = 16 << 20
_STEP = 1 << 24  # ids handled between two chances for Ctrl-C
_SMALLEST_SPILL = 100_000  # a lexicon of fewer tokens is not worth a trip to the disk


@dataclass(frozen=True)
class Corpus:
    """What is trained: vocabulary rows, with BREAK after each sentence."""

    ids: Ids
    longest_sentence: int
    words: int  # before unknown words were dropped
    sentences: int
    documents: Any = None  # `layers.documents.Documents`, if the sentences have tags

    new_scheme = None  # sentences are cut into windows

    @property
    def length(self) -> int:
        return len(self.ids)

    def sentence_ends(self) -> Counts:
        starts = range(0, len(self.ids), _STEP)
        found = (at + np.flatnonzero(self.ids[at : at + _STEP] == BREAK) for at in starts)
        return np.concatenate([np.zeros(0, np.int64), *found])

    def shuffle_sentences(self, longer_than: int, seed: int) -> None:
        """Put the words of each such sentence in a random order, in place."""
        rng, ends = np.random.default_rng(seed), self.sentence_ends()
        starts = np.append(0, ends[:-1] + 1)
        is_long = ends - starts > longer_than
        for start, end in zip(starts[is_long], ends[is_long], strict=True):
            rng.shuffle(self.ids[start:end])

    def checksum(self, before: int = 0) -> int:
        """`before` is the checksum of the ids that come before these."""
        for start in range(0, len(self.ids), _STEP):
            before = zlib.crc32(self.ids[start : start + _STEP].data, before)
            release(self.ids[start : start + _STEP])
        if self.documents:
            before = zlib.crc32(self.documents.tags.starts.data, before)
            before = zlib.crc32(self.documents.tags.rows.data, before)
        return before


class CountedCorpus:
    """A corpus read once: every token as its id in a lexicon, before a vocabulary is chosen.

    With `max_tokens`, a lexicon that outgrows it goes to disk, and a new one numbers what follows.
    """

    def __init__(
        self, blocks: Iterable[Any], new_lexicon: Callable[[], Lexicon], max_tokens: int | None
    ) -> None:
        self.words = self.sentences = self.breaks = 0
        self.lone_words = 0  # that are a whole sentence
        self._lexicon = new_lexicon()
        self._spilled: SpilledLexicons | None = None
        self._bounds = [0]  # where each lexicon's ids start
        self._last_two = [False, False]  # whether each of the last two ids was a word
        with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
            for block in blocks:
                if max_tokens and len(self._lexicon) > max(max_tokens, _SMALLEST_SPILL):
                    self._spilled = self._spilled or SpilledLexicons()
                    self._spilled.add(self._lexicon)
                    self._bounds.append(file.tell() // 4)
                    self._lexicon = new_lexicon()
                self._append(file, self._lexicon.encode(block))
            length = file.tell() // 4
            file.seek(0)
            self.ids: Ids = (
                np.asarray(np.memmap(file, np.int32, "r+", shape=length))
                if 4 * length > IN_MEMORY_BYTES
                else np.frombuffer(bytearray(file.read()), np.int32)
            )
        self._bounds.append(length)
        if self._spilled:
            self._spilled.add(self._lexicon)

    def _append(self, file: Any, ids: Ids) -> None:
        is_word = np.concatenate([self._last_two, ids != 0])
        words = int(np.count_nonzero(is_word[2:]))
        self.words += words
        self.breaks += len(ids) - words
        before, here, after = is_word[:-2], is_word[1:-1], is_word[2:]
        self.sentences += int(np.count_nonzero(after & ~here))
        self.lone_words += int(np.count_nonzero(here & ~(before | after)))
        self._last_two = is_word[-2:].tolist()
        with needing_room("The corpus takes 4 bytes a word", file):
            file.write(ids.data)

    def entries(self, min_count: int) -> Iterator[Entries]:
        """Each word seen at least so often. A lower id means an earlier first appearance."""
        if self._spilled:
            return self._spilled.merged(min_count)
        return self._lexicon.entries(min_count)

    def first_sentences(self, count: int, longest: int) -> list[list[Key]]:
        """The start of each, as it was tokenized."""
        ids = self.ids[: min(self._bounds[1], _STEP)]
        pieces = np.split(ids, np.flatnonzero(ids == 0)[: 100 * count] + 1)
        if len(pieces) > 1:
            pieces.pop()  # the rest of the corpus
        heads = [piece[:-1][:longest] for piece in pieces if len(piece) > 1][:count]
        wanted = np.concatenate([ids[:0], *heads])
        word_of: dict[int, Key] = {}
        entries = self._spilled.entries_of(0) if self._spilled else self._lexicon.entries(1)
        for part in entries:
            found = np.flatnonzero(np.isin(part.ids, wanted))
            word_of |= {part.ids[at]: part.words[at] for at in found}
        return [[word_of[each] for each in head] for head in heads]

    def into_rows(self, row_of: Mapping[Key, int], min_count: int = 1) -> Corpus:
        """Turn the ids into vocabulary rows, in place, which uses this object up.

        `min_count` is a promise that no rarer word has a row. It spares a look at the long tail.
        """
        kept = 0  # the ids that are written
        sentence_length = longest = 0
        for number, (start, stop) in enumerate(itertools.pairwise(self._bounds)):
            if self._spilled:
                size, entries = self._spilled.sizes[number], self._spilled.entries_of(number)
            else:
                size, entries = len(self._lexicon), self._lexicon.entries(min_count)
            table = np.full(size, UNKNOWN, np.int32)
            table[0] = BREAK
            for ids, words, _ in entries:
                table[ids] = list(map(row_of.get, words, itertools.repeat(UNKNOWN)))
            for first in range(start, stop, _STEP):
                written, last = kept, min(first + _STEP, stop)
                map_for_writing(self.ids[first:last])
                kept, sentence_length, longest = renumber(
                    self.ids, first, last, table, kept, sentence_length, longest
                )
                release(self.ids[written:last])
        corpus = Corpus(self.ids[:kept], longest, self.words, self.sentences)
        del self.ids, self._lexicon, self._spilled
        return corpus
