"""The trainable state of a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordkin.huffman import Tree

Floats = NDArray[np.float32]


@dataclass
class Weights:
    """`outputs` has a row for each word under negative sampling, then one for each inner node
    under hierarchical softmax (and one unused, so that both parts are as long as `inputs`)."""

    inputs: Floats
    outputs: Floats
    locks: Floats  # multiplies each input row's updates; one entry stands for all rows
    counts: NDArray[np.int64]
    tree: Tree | None


def random_inputs(words: int, dimension: int, seed: int | list[int]) -> Floats:
    """Uniform in [-1/dimension, 1/dimension)."""
    inputs = np.random.default_rng(seed).random((words, dimension), dtype=np.float32)
    inputs *= 2
    inputs -= 1
    inputs /= dimension
    return inputs
