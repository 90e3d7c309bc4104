"""Which input rows each sentence of a corpus has for its tags."""

import math
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles
from wordkin.layers.bags import Bags


class Documents(NamedTuple):
    """Document d is the sentence whose closing mark is at position `ends[d]` of the corpus."""

    ends: Counts
    tags: Bags
    offset: int = 0  # the position at which the ids in hand begin

    def at(self, position: int) -> int:
        return int(np.searchsorted(self.ends, self.offset + position))

    def between(self, start: int, stop: int) -> Bags:
        """The tags of the documents that have any of these positions."""
        starts = self.tags.starts[self.at(start) : self.at(stop - 1) + 2]
        return Bags(starts - starts[0], self.tags.rows[starts[0] : starts[-1]])

    def words_by_row(self, rows: int) -> Doubles:
        """How many words each of so many input rows is a tag of."""
        return self.tags.totals(np.diff(self.ends, prepend=-1) - 1.0, rows)

    def tags_of_a_word(self) -> int:
        """On average, rounded up."""
        lengths = np.diff(self.ends, prepend=-1)
        return math.ceil(int(lengths @ self.tags.sizes) / int(lengths.sum()))
