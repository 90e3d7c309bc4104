"""The counts of words and pairs, as the string table left them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Cells, Counts, Index
from wordkin.corpus.packed import take, unpack


@dataclass(frozen=True)
class PackedCounts:
    starts: Index
    cells: Cells
    counts: Counts
    is_word: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.counts)

    def select(self, wanted: NDArray[np.bool_]) -> Self:
        ids = np.flatnonzero(wanted)
        starts, cells = take(self.starts, self.cells, ids)
        return type(self)(starts, cells, self.counts[ids], self.is_word[ids])

    def to_dict(self) -> dict[str, int]:
        return dict(zip(unpack(self.starts, self.cells), self.counts.tolist(), strict=True))
