"""Sequences that are numbers already, so that reading them looks no token up."""

from collections.abc import Iterator

import numpy as np

from wordkin.core.types import Ids, Key
from wordkin.sources.source import Source


class Numbered(Source):
    keys: list[Key]

    def id_blocks(self, workers: int | None = None) -> Iterator[Ids]:
        """Whole sequences, in which `keys[k]` is k + 1, and 0 is the end."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[list[Key]]:
        keys = np.array([None, *self.keys], object)
        for block in self.id_blocks():
            for sequence in np.split(block, np.flatnonzero(block == 0) + 1)[:-1]:
                yield keys[sequence[:-1]].tolist()
