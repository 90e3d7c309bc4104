"""Where an update puts new words in the tree of hierarchical softmax.

An update hardly moves the old nodes. So a new word can be predicted only from the inputs that
already come down the path to its place. It is put beside an old word that it occurs with.
"""

from collections import defaultdict

import numpy as np

from wordkin.core.types import Counts, Ids
from wordkin.layers.huffman import Tree

_NO_HOST = -1
# A host is at most so many times as common as its guest. The node that parts the two is trained
# only briefly, and would hand the guest too much of a popular word's chance.
MAX_HOST_RATIO = 20


def grafted(tree: Tree, counts: Counts, old_words: int, ids: Ids) -> Tree:
    """`tree` has just been grown from one of `old_words`, by the new words of the corpus `ids`."""
    if len(counts) == old_words or old_words < 2:
        return tree
    guests: dict[int, list[int]] = defaultdict(list)
    for word, host in enumerate(_hosts(counts, old_words, ids).tolist(), old_words):
        guests[host].append(word)

    strangers = guests.pop(_NO_HOST, [])
    rows = np.array([*range(old_words), *strangers])
    children = _before_growing(tree, old_words).grown(counts[rows]).relabelled(rows).children
    step_into = np.empty(len(counts), np.int64)
    step_into[~children[children < 0]] = np.flatnonzero(children < 0)

    parts, nodes = [children], len(children)
    for host, words in guests.items():
        added = Tree.from_counts(counts[words]).relabelled(np.array(words)).children
        added[added >= 0] += nodes
        joint = nodes + len(added)
        added_root = joint - 1 if len(added) else ~words[0]
        parts += [added, np.array([[added_root, ~host]])]  # the old side has bit 1, as in `grown`
        children.flat[step_into[host]] = joint
        nodes = joint + 1
    return Tree(np.concatenate(parts).astype(np.int32))


def _before_growing(tree: Tree, old_words: int) -> Tree:
    """`Tree.grown` ends with the one node that joins the new words to an old subtree."""
    children, joint = tree.children[: old_words - 1].copy(), len(tree.children) - 1
    children[children == joint] = tree.children[joint, 1]
    return Tree(children)


def _hosts(counts: Counts, old_words: int, ids: Ids) -> Counts:
    """For each new word, the old one that it stands next to most markedly, if there is one."""
    places = np.flatnonzero(ids >= old_words)
    words = np.tile(ids[places], 2).astype(np.int64)
    neighbours = ids[np.concatenate([places - 1, places + 1]).clip(0, len(ids) - 1)]
    is_old = (neighbours >= 0) & (neighbours < old_words)
    pairs, times = np.unique(words[is_old] * old_words + neighbours[is_old], return_counts=True)
    words, neighbours = np.divmod(pairs, old_words)
    may_host = counts[neighbours] <= MAX_HOST_RATIO * counts[words]
    words, neighbours, times = words[may_host], neighbours[may_host], times[may_host]
    strengths = times / np.maximum(counts[neighbours], 1)
    order = np.lexsort((-strengths, words))
    hosted, best = np.unique(words[order], return_index=True)
    hosts = np.full(len(counts) - old_words, _NO_HOST)
    hosts[hosted - old_words] = neighbours[order[best]]
    return hosts
