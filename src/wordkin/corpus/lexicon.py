"""Lexicons: every distinct token of a corpus, numbered as it first appears, with its count.

Id 0 is the end of a sentence.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordkin.core.keys import plain_token
from wordkin.core.types import Ids, Key
from wordkin.errors import CorpusError

END = object()  # the end of a sentence, among Python tokens
BATCH = 1 << 18


class Entries(NamedTuple):
    """Some of a lexicon's tokens, with their ids and counts."""

    ids: NDArray[np.int64]
    words: list[Key]
    counts: NDArray[np.int64]


class Counted(Protocol):
    def __len__(self) -> int:
        """The number of ids in use, 0 included."""

    def entries(self, min_count: int) -> Iterator[Entries]:
        """The tokens seen at least so often, a batch at a time."""


class Lexicon(Counted, Protocol):
    def encode(self, block: Any) -> Ids:
        """Count a block's tokens and return their ids."""


def frequent_ids(counts: NDArray[np.int64], min_count: int) -> Iterator[NDArray[np.int64]]:
    """The ids from 1 on whose count is at least `min_count`, a batch at a time."""
    for start in range(1, len(counts), BATCH):
        yield start + np.flatnonzero(counts[start : start + BATCH] >= min_count)


def with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array, or a longer copy. Its untouched zeros take no memory."""
    if len(array) >= length:
        return array
    longer = np.zeros(max(length, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer


class NumberedLexicon:
    """For blocks that are ids already."""

    def __init__(self, keys: Sequence[Key] = ()) -> None:
        self._words: list[Key] = ["", *keys]
        self._counts = np.zeros(len(self._words), np.int64)

    def __len__(self) -> int:
        return len(self._words)

    def encode(self, block: Any) -> Ids:
        self._counts = with_room(self._counts, len(self))
        np.add.at(self._counts, block, 1)
        return block

    def entries(self, min_count: int) -> Iterator[Entries]:
        for ids in frequent_ids(self._counts[: len(self)], max(min_count, 1)):
            yield Entries(ids, [self._words[i] for i in ids.tolist()], self._counts[ids])


class KeyLexicon(NumberedLexicon):
    """For tokens that are Python objects already. A block is a flat list of them, with ENDs."""

    def __init__(self) -> None:
        super().__init__()
        # Looking up a new token gives it the next id, with no Python code run for it.
        self._ids: dict[Any, int] = defaultdict(itertools.count(1).__next__, {END: 0})

    def encode(self, block: Any) -> Ids:
        try:
            ids = np.fromiter(map(self._ids.__getitem__, block), np.int32, len(block))
            # The new tokens are the dict's last keys, which are quickest to reach from its end.
            new_count = len(self._ids) - len(self._words)
            newest_first = list(itertools.islice(reversed(self._ids), new_count))
            self._words += map(plain_token, reversed(newest_first))
        except (TypeError, CorpusError):  # a TypeError means that a token cannot be hashed
            self._name_bad_token(block)
            raise
        return super().encode(ids)

    def _name_bad_token(self, block: list[Any]) -> None:
        sentence = int(self._counts[0]) + 1
        for token in block:
            if token is END:
                sentence += 1
                continue
            try:
                plain_token(token)
            except CorpusError as error:
                raise CorpusError(f"sentence {sentence}: {error}") from None
