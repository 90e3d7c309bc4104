"""Where an update puts new words in the tree of hierarchical softmax.

An update hardly moves the old nodes. So a new word can be predicted only from the inputs that
already come down the path to its place. It is put beside an old word that it occurs with: its
sibling.
"""

from collections import defaultdict

import numpy as np

from wordkin.core.types import Counts, Ids
from wordkin.layers.huffman import Tree

_NO_SIBLING = -1
# The old word is at most so many times as common as the new one. The node that parts the two is
# trained only briefly, and would hand the new word too much of a popular word's chance.
MAX_SIBLING_RATIO = 20


def grafted(tree: Tree, counts: Counts, old_words: int, ids: Ids) -> Tree:
    """`tree` has just been grown from one of `old_words`, by the new words of the corpus `ids`."""
    if len(counts) == old_words or old_words < 2:
        return tree
    beside: dict[int, list[int]] = defaultdict(list)
    for word, sibling in enumerate(_siblings(counts, old_words, ids).tolist(), old_words):
        beside[sibling].append(word)

    unplaced = beside.pop(_NO_SIBLING, [])
    rows = np.array([*range(old_words), *unplaced])
    children = _before_growing(tree, old_words).grown(counts[rows]).relabelled(rows).children
    step_into = np.empty(len(counts), np.int64)
    step_into[~children[children < 0]] = np.flatnonzero(children < 0)

    parts, nodes = [children], len(children)
    for sibling, words in beside.items():
        added = Tree.from_counts(counts[words]).relabelled(np.array(words)).children
        added[added >= 0] += nodes
        joint = nodes + len(added)
        added_root = joint - 1 if len(added) else ~words[0]
        parts += [
            added,
            np.array([[added_root, ~sibling]]),
        ]  # the old side has bit 1, as in `grown`
        children.flat[step_into[sibling]] = joint
        nodes = joint + 1
    return Tree(np.concatenate(parts).astype(np.int32))


def _before_growing(tree: Tree, old_words: int) -> Tree:
    """`Tree.grown` ends with the one node that joins the new words to an old subtree."""
    children, joint = tree.children[: old_words - 1].copy(), len(tree.children) - 1
    children[children == joint] = tree.children[joint, 1]
    return Tree(children)


def _siblings(counts: Counts, old_words: int, ids: Ids) -> Counts:
    """For each new word, the old one that it stands next to most markedly, if there is one."""
    places = np.flatnonzero(ids >= old_words)
    words = np.tile(ids[places], 2).astype(np.int64)
    neighbours = ids[np.concatenate([places - 1, places + 1]).clip(0, len(ids) - 1)]
    is_old = (neighbours >= 0) & (neighbours < old_words)
    pairs, times = np.unique(words[is_old] * old_words + neighbours[is_old], return_counts=True)
    words, neighbours = np.divmod(pairs, old_words)
    is_eligible = counts[neighbours] <= MAX_SIBLING_RATIO * counts[words]
    words, neighbours, times = words[is_eligible], neighbours[is_eligible], times[is_eligible]
    strengths = times / np.maximum(counts[neighbours], 1)
    order = np.lexsort((-strengths, words))
    placed, best = np.unique(words[order], return_index=True)
    siblings = np.full(len(counts) - old_words, _NO_SIBLING)
    siblings[placed - old_words] = neighbours[order[best]]
    return siblings
