"""The trainable state of a model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats, Ids
from wordkin.errors import TrainingError
from wordkin.layers.bags import Bags
from wordkin.layers.huffman import Tree

WORDS_REMOVED = (
    "words were removed from model.wv, so it no longer fits the rest of the model: use model.wv "
    "alone, and save it with model.wv.save(path), or train again with a smaller vocabulary"
)


class InputLayer(NamedTuple):
    """The input vectors: a row for each word, and then any others that a model has."""

    matrix: Floats
    locks: Floats  # multiplies each row's updates; one entry stands for all rows
    bags: Bags | None = None  # without them, a word stands for its own row alone

    def uses(self, of_words: Doubles) -> Doubles:
        """How often each row is trained, given how often each word is."""
        if self.bags is not None:
            return self.bags.totals(of_words, len(self.matrix))
        return np.pad(of_words, (0, len(self.matrix) - len(of_words)))

    def rows_of(self, words: Ids) -> Ids:
        """The rows that these different words stand for, each once."""
        return words if self.bags is None else np.unique(self.bags.chosen(words).rows)

    def vectors_of(self, words: Counts) -> Floats:
        if self.bags is None:
            return self.matrix[words]
        bags = self.bags.chosen(words)
        return bags.sums(self.matrix) / bags.sizes.astype(np.float32)[:, None]


@dataclass(eq=False)
class OutputLayer:
    """The output vectors, in one matrix of up to two parts, each with as many rows as words.

    Negative sampling's part comes first, with a row for each word. Hierarchical softmax's has a row
    for each inner node of the tree, and one unused.
    """

    words: list[Hashable]
    matrix: Floats
    has_negative: bool
    tree: Tree | None

    @classmethod
    def zeros(
        cls, words: Sequence[Hashable], dimension: int, has_negative: bool, tree: Tree | None
    ) -> "OutputLayer":
        parts = [has_negative, tree is not None].count(True)
        rows = parts * len(words)
        return cls(list(words), np.zeros((rows, dimension), np.float32), has_negative, tree)

    @property
    def word_rows(self) -> Floats:
        return self.matrix[: len(self.words) if self.has_negative else 0]

    @property
    def node_rows(self) -> Floats:
        return self.matrix[len(self.word_rows) :]

    def uses(self, of_words: Doubles, as_noise: Doubles | float = 0.0) -> Doubles:
        """How often each row is trained, given how often each word is a target, and noise."""
        parts = [of_words + as_noise] if self.has_negative else []
        if self.tree is not None:
            parts.append(np.append(self.tree.node_weights(of_words), 0))
        return np.concatenate(parts)

    def following(self, words: Sequence[Hashable], counts: Counts) -> "OutputLayer":
        """This layer for a vocabulary that has since gained words, or been sorted or renamed."""
        row_of = {word: row for row, word in enumerate(words)}
        moved = np.array([row_of.get(word, -1) for word in self.words])
        if (moved < 0).any():
            in_place = np.arange(len(moved))
            if len(words) < len(moved) or (moved != in_place)[moved >= 0].any():
                raise TrainingError(WORDS_REMOVED)
            moved = in_place
        tree = None
        if self.tree is not None:
            order = np.append(moved, np.setdiff1d(np.arange(len(words)), moved))
            tree = self.tree.grown(counts[order]).relabelled(order)
        layer = OutputLayer.zeros(words, self.matrix.shape[1], self.has_negative, tree)
        if self.has_negative:
            layer.word_rows[moved] = self.word_rows
        old_nodes = self.node_rows[:-1]
        layer.node_rows[: len(old_nodes)] = old_nodes
        return layer


class Weights(NamedTuple):
    input: InputLayer
    output: OutputLayer
    counts: Counts  # of the words


def random_inputs(words: int, dimension: int, seed: int | list[int]) -> Floats:
    """Uniform in [-1/dimension, 1/dimension)."""
    inputs = np.random.default_rng(seed).random((words, dimension), dtype=np.float32)
    inputs *= 2
    inputs -= 1
    inputs /= dimension
    return inputs
