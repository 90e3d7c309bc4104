"""A classifier's answers: the mean of a text's rows, and the labels' chances given that."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Bytes, Counts, Floats, Ids
from wordkin.kernels.features import FeatureRules, find_features
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.merging import add_to, dot_of
from wordkin.kernels.text import find_tokens, pack_tokens

SOFTMAX, SIGMOIDS, TREE = range(3)


@entry_point
def mean_rows(
    starts: Counts,
    features: Ids,
    words: Floats,
    bag_sizes: Floats,
    row_of_bucket: Ids,
    buckets: Floats,
    is_pruned: bool,
) -> Floats:
    """`words` has the means of the words' bags. A bucket with no row is zeros, unless pruned."""
    means = np.zeros((len(starts) - 1, words.shape[1]), np.float32)
    rows = np.empty(len(features), np.int32)
    for at in range(len(features)):  # apart, so that the look-ups do not wait for one another
        rows[at] = row_of_bucket[np.uint64(max(~features[at], 0))]
    for text in range(len(means)):
        h, size = means[text], 0.0
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            if features[at] >= 0:
                word = np.uint64(features[at])
                add_to(h, bag_sizes[word], words[word])
                size += bag_sizes[word]
            elif rows[at] >= 0:
                add_to(h, 1, buckets[np.uint64(rows[at])])
                size += 1
            else:
                size += not is_pruned
        for column in range(len(h)):
            h[column] /= np.float32(max(size, 1))
    return means


@inline
def _sigmoid(x: np.float32) -> np.float32:
    return np.float32(1) / (np.float32(1) + np.exp(-x))


@inline
def _descend(
    h: Floats,
    nodes: Floats,
    children: Ids,
    root: int,
    floor: float,
    best_only: bool,
    stack: tuple[Ids, Floats],
    chances: Floats,
) -> None:
    """A label's chance is the product along its path. Branches below the floor keep 0."""
    waiting, products, depth = stack[0], stack[1], 1
    waiting[0], products[0] = root, 1
    while depth:
        depth -= 1
        node, product = waiting[depth], products[depth]
        if product < floor:
            continue
        if node < 0:
            chances[~node], floor = product, product if best_only else floor
            continue
        logit = dot_of(h, nodes[node])
        unlikely, bit = _sigmoid(-abs(logit)), int(logit >= 0)
        waiting[depth], products[depth] = children[node, bit], product * unlikely
        waiting[depth + 1], products[depth + 1] = children[node, 1 - bit], product * (1 - unlikely)
        depth += 2


@entry_point
def label_chances(
    means: Floats, outputs: Floats, children: Ids, root: int, kind: int, floor: float, count: int
) -> tuple[Ids, NDArray[np.float32]]:
    """Each text's `count` likeliest labels and their chances; with 0, all chances in order.

    Under a tree, a chance below `floor` may come back as 0.
    """
    labels = len(outputs)
    best = np.empty((len(means), count), np.int32)
    found, chances = (
        np.empty((len(means), count or labels), np.float32),
        np.empty(labels, np.float32),
    )
    stack = np.empty(labels + 1, np.int32), np.empty(labels + 1, np.float32)
    for text in range(len(means)):
        if kind == TREE:
            chances[:] = 0
            _descend(means[text], outputs, children, root, floor, count == 1, stack, chances)
        else:
            for label in range(labels):
                logit = dot_of(means[text], outputs[label])
                chances[label] = logit if kind == SOFTMAX else _sigmoid(logit)
        if kind == SOFTMAX:
            top, total = chances.max(), 0.0
            for label in range(labels):
                chances[label] = math.exp(chances[label] - top)
                total += chances[label]
            for label in range(labels):
                chances[label] /= total

        if count == 1:
            first, top = 0, chances[0]
            for label in range(labels):
                if chances[label] > top:
                    first, top = label, chances[label]
            best[text, 0], found[text, 0] = first, top
        elif count:
            order = np.argsort(-chances, kind="mergesort")
            for place in range(count):
                best[text, place], found[text, place] = order[place], chances[order[place]]
        else:
            for label in range(labels):
                found[text, label] = chances[label]
    return best, found


@entry_point
def answer_lines(
    text: Bytes, rules: Any, rows: Any, outputs: Any, floor: float, count: int
) -> tuple[Ids, NDArray[np.float32], NDArray[np.bool_]]:
    """All steps in one call, and with plain tuples: for one line, calls cost more than the work."""
    edges = find_tokens(text)
    overlapping = np.lib.stride_tricks.as_strided(text.view(np.uint64), (len(text) - 7,), (1,))
    starts, cells, hashes = pack_tokens(overlapping, edges)
    firsts, features, clues = find_features(
        text, edges, starts, cells, hashes, FeatureRules(*rules)
    )
    means = mean_rows(firsts, features, *rows)
    best, chances = label_chances(
        means, outputs[0], outputs[1], outputs[2], outputs[3], floor, count
    )
    return best, chances, clues > 0
