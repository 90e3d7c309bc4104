"""The Huffman tree of hierarchical softmax."""

import math
import operator
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import SettingsError


@dataclass(frozen=True)
class Paths:
    """Every word's way down from the root: word w takes `steps[starts[w] : starts[w + 1]]`.

    A step is `2 * node + bit`.
    """

    starts: NDArray[np.int64]
    steps: NDArray[np.int32]

    def of(self, word: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The inner nodes on a word's path, and its code."""
        steps = self.steps[self.starts[word] : self.starts[word + 1]]
        return steps >> 1, steps & 1


@dataclass(frozen=True)
class Tree:
    """`children[node, bit]` is an inner node's number, or `~word` for a leaf."""

    children: NDArray[np.int32]

    @classmethod
    def from_counts(
        cls, counts: Sequence[float] | NDArray[np.number], *, as_fasttext: bool = False
    ) -> "Tree":
        """Join the two lightest subtrees until one is left; the lighter gets bit 0.

        Joined subtrees come out in order of weight, so after sorting two queues do it in linear
        time. A leaf wins a tie, which keeps the tree shallow. fastText, whose files do not store
        their tree, has both the tie and the bits the other way.
        """
        weights = np.asarray(counts)
        rising = np.argsort(-weights, kind="stable")[::-1]
        leaves = (~rising).tolist()
        leaf_weights = [*weights[rising].tolist(), np.inf]
        node_weights = [np.inf] * len(leaves)
        wins = operator.lt if as_fasttext else operator.le
        children = []
        next_leaf = next_node = 0
        for node in range(len(leaves) - 1):
            weight = 0.0
            for _bit in (0, 1):
                if wins(leaf_weights[next_leaf], node_weights[next_node]):
                    children.append(leaves[next_leaf])
                    weight += leaf_weights[next_leaf]
                    next_leaf += 1
                else:
                    children.append(next_node)
                    weight += node_weights[next_node]
                    next_node += 1
            node_weights[node] = weight
        pairs = np.array(children, np.int32).reshape(-1, 2)
        return cls(pairs[:, ::-1].copy() if as_fasttext else pairs)

    @property
    def root(self) -> int:
        """A node's number, or the one word as a leaf."""
        return int(self._steps_into()[1].argmin()) if len(self.children) else ~0

    def grown(self, counts: NDArray[np.int64]) -> "Tree":
        """Add the words that `counts` has beyond this tree's. Old paths keep every node and bit.

        The new words get a tree of their own. One new node joins it to an old subtree of about its
        weight, so that repeated growth does not pile up decisions at the root.
        """
        old_words = len(self.children) + 1
        if len(counts) == old_words:
            return self
        added = Tree.from_counts(counts[old_words:]).children
        added = np.where(added < 0, added - old_words, added + len(self.children))
        joint = len(self.children) + len(added)
        added_root = joint - 1 if len(added) else ~old_words

        children = self.children.copy()
        weights, added_weight = self.node_weights(counts), counts[old_words:].sum()
        place, subtree = None, self.root
        while subtree >= 0:
            sides = [
                weights[child] if child >= 0 else counts[~child] for child in children[subtree]
            ]
            if min(sides) < added_weight:
                break
            place = subtree, int(np.argmin(sides))
            subtree = children[place]
        if place is not None:
            children[place] = joint
        return Tree(np.concatenate([children, added, [[added_root, subtree]]]).astype(np.int32))

    def is_over(self, words: int) -> bool:
        """Whether this is one tree, with each of so many words as a leaf."""
        if self.children.shape != (words - 1, 2):
            return False
        children = np.unique(self.children)
        if len(children) != self.children.size or children[words - 1] != -1:
            return False
        if children[0] != -words or children[-1] >= words - 1:
            return False
        # Jump 1, 2, 4... levels up. A node in a cycle never comes to the root.
        to_node = self._steps_into()[1]
        above = np.where(to_node < 0, np.arange(len(to_node)), to_node >> 1)
        for _ in range(words.bit_length()):
            above = above[above]
        return bool((to_node[above] < 0).all())

    def relabelled(self, new_rows: NDArray[np.intp]) -> "Tree":
        """The same tree with word w renumbered to `new_rows[w]`."""
        children = self.children.copy()
        children[children < 0] = ~new_rows[~children[children < 0]]
        return Tree(children)

    def _steps_into(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The step that leads to each word, and to each inner node (-1 for the root)."""
        children = self.children.ravel()
        steps = np.arange(len(children), dtype=np.int32)
        to_word = np.full(len(self.children) + 1, -1, np.int32)
        to_node = np.full(len(self.children), -1, np.int32)
        to_word[~children[children < 0]] = steps[children < 0]
        to_node[children[children >= 0]] = steps[children >= 0]
        return to_word, to_node

    def _climb(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.int32]]]:
        """From all leaves at once, a level at a time: the words not yet at the root, and a step."""
        steps, to_node = self._steps_into()
        words = np.arange(len(steps))
        while (below_root := steps >= 0).any():
            words, steps = words[below_root], steps[below_root]
            yield words, steps
            steps = to_node[steps >> 1]

    def node_weights(self, word_weights: NDArray[np.number]) -> NDArray[np.float64]:
        """The total weight of the words below each inner node."""
        totals, weights = np.zeros(len(self.children)), word_weights.astype(np.float64)
        for words, steps in self._climb():
            np.add.at(totals, steps >> 1, weights[words])
        return totals

    def paths(self) -> Paths:
        starts = np.zeros(len(self.children) + 2, np.int64)
        for height, (words, _) in enumerate(self._climb(), 1):
            starts[words + 1] = height
        np.cumsum(starts, out=starts)
        all_steps = np.empty(starts[-1], np.int32)
        for height, (words, steps) in enumerate(self._climb(), 1):
            all_steps[starts[words + 1] - height] = steps
        return Paths(starts, all_steps)


@dataclass
class PathFinder:
    """A word's inner nodes and bits, in gensim's types. The paths are listed at the first call."""

    tree: Tree
    words: Sequence[Hashable]

    @cached_property
    def _known(self) -> tuple[Paths, dict[Hashable, int]]:
        return self.tree.paths(), {word: row for row, word in enumerate(self.words)}

    def __call__(self, word: Hashable) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        paths, row_of = self._known
        nodes, code = paths.of(row_of[word])
        return nodes.astype(np.uint32), code.astype(np.uint8)


@dataclass(frozen=True)
class HuffmanTree:
    """The tree that training would build, over symbols of your own.

    >>> HuffmanTree.from_weights({"A": 7, "B": 5, "C": 2, "D": 4}).codes
    {'A': '0', 'B': '10', 'C': '110', 'D': '111'}
    """

    weights: dict[Hashable, float]
    codes: dict[Hashable, str]

    @classmethod
    def from_weights(cls, weights: Mapping[Any, float]) -> "HuffmanTree":
        """The lighter child gets bit 0. Of equal weights a leaf does, and of two leaves the later.

        A lone symbol is the root itself, so its code is empty.
        """
        checked = _checked_weights(weights)
        paths = Tree.from_counts(np.array(list(checked.values()), np.float64)).paths()
        codes = ("".join(map(str, paths.of(leaf)[1].tolist())) for leaf in range(len(checked)))
        return cls(checked, dict(zip(checked, codes, strict=True)))

    @property
    def weighted_path_length(self) -> float:
        """The sum of each weight times its code's length. No tree over these weights has less."""
        return sum(weight * len(self.codes[symbol]) for symbol, weight in self.weights.items())


def _checked_weights(weights: Mapping[Any, Any]) -> dict[Hashable, float]:
    """As Python's own numbers, since NumPy's small integers wrap round."""
    if not hasattr(weights, "items") or not len(weights):
        raise SettingsError(f"give symbols their weights, as in {{'A': 7}}, not {weights!r:.60}")
    checked: dict[Hashable, float] = {}
    for symbol, given in weights.items():
        weight = given.item() if isinstance(given, np.generic) else given
        if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
            raise SettingsError(
                f"the weight of {symbol!r} must be a finite number from 0 up (an int or a float), "
                f"not {weight!r:.60}"
            )
        if weight > sys.float_info.max / len(weights) ** 2:  # the path length would overflow
            raise SettingsError(f"the weight of {symbol!r} is too large: scale all weights down")
        if symbol in checked:
            raise SettingsError(f"{symbol!r} is given twice: give each symbol one weight")
        checked[symbol] = weight
    return checked
