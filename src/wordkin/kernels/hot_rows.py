"""Each thread's own copies of the rows that are written most often.

Left shared, the top of the Huffman tree would travel between the cores for every word. A thread
trains its copies for one chunk, and then adds its share of their change to the shared rows. The
share is 1 / threads: such a row settles within a chunk, so every thread makes much the same move,
and the sum of those moves would overshoot.
"""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Floats
from wordkin.kernels.jit import entry_point


@entry_point
def borrow(shared: Floats, hot: NDArray[np.int64], copies: Floats, originals: Floats) -> None:
    for i, row in enumerate(hot):
        for column in range(shared.shape[1]):
            copies[i, column] = originals[i, column] = shared[row, column]


@entry_point
def give_back(
    shared: Floats, hot: NDArray[np.int64], copies: Floats, originals: Floats, share: np.float32
) -> None:
    for i, row in enumerate(hot):
        for column in range(shared.shape[1]):
            shared[row, column] += share * (copies[i, column] - originals[i, column])
