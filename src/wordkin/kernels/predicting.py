"""A classifier's answers: the mean of a text's rows, and the labels' chances given that."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Bytes, Counts, Floats, Ids
from wordkin.kernels.features import FeatureRules, find_features, find_words
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.merging import add_to, dot_of
from wordkin.kernels.text import pack_tokens

SOFTMAX, SIGMOIDS, TREE = range(3)


@inline
def _row_from(first: int, buckets: Ids, bucket: int) -> int:
    """A bucket's row, which is `first` or soon after it, or else -1."""
    row = first
    while row < len(buckets) and buckets[row] < bucket:
        row += 1
    return row if row < len(buckets) and buckets[row] == bucket else -1


@entry_point
def mean_rows(
    starts: Counts,
    features: Ids,
    words: Floats,
    bag_sizes: Floats,
    first_rows: Ids,
    shift: int,
    buckets: Ids,
    ngram_rows: Floats,
    is_pruned: bool,
) -> Floats:
    """`words` has the means of the words' bags. A bucket with no row is zeros, unless pruned.

    `first_rows`, `shift` and `buckets` are a `layers.subwords.BucketIndex`.
    """
    means = np.zeros((len(starts) - 1, words.shape[1]), np.float32)
    rows = np.empty(len(features), np.int32)
    for at in range(len(features)):  # apart, so that the look-ups do not wait for one another
        rows[at] = first_rows[np.uint64(max(~features[at], 0) >> shift)]
    if shift:
        for at in range(len(features)):
            if rows[at] >= 0:
                rows[at] = _row_from(rows[at], buckets, ~features[at])
    for text in range(len(means)):
        h, size = means[text], 0.0
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            if features[at] >= 0:
                word = np.uint64(features[at])
                add_to(h, bag_sizes[word], words[word])
                size += bag_sizes[word]
            elif rows[at] >= 0:
                add_to(h, 1, ngram_rows[np.uint64(rows[at])])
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
def _rank(best: Ids, found: Floats, label: int, chance: np.float32) -> None:
    """Put a label in its place among the likeliest, if it has one. Of equals, the first leads."""
    place = len(best)
    while place and (
        chance > found[place - 1] or (chance == found[place - 1] and label < best[place - 1])
    ):
        if place < len(best):
            best[place], found[place] = best[place - 1], found[place - 1]
        place -= 1
    if place < len(best):
        best[place], found[place] = label, chance


@inline
def _descend(
    h: Floats,
    nodes: Floats,
    children: Ids,
    root: int,
    floor: float,
    stack: tuple[Ids, Floats],
    best: Ids,
    found: Floats,
) -> None:
    """A label's chance is the product along its path. Branches below the floor are not entered.

    The likeliest labels are ranked in `best` and `found`, and the last of them raises the floor.
    If `best` is empty, each label has its own place in `found`.
    """
    waiting, products, depth = stack[0], stack[1], 1
    waiting[0], products[0] = root, 1
    while depth:
        depth -= 1
        node, product = waiting[depth], products[depth]
        if product < floor:
            continue
        if node < 0:
            if len(best):
                _rank(best, found, ~node, product)
                floor = max(floor, found[len(best) - 1])
            else:
                found[~node] = product
            continue
        logit = dot_of(h, nodes[node])
        unlikely, bit = _sigmoid(-abs(logit)), int(logit >= 0)
        waiting[depth], products[depth] = children[node, bit], product * unlikely
        waiting[depth + 1], products[depth + 1] = children[node, 1 - bit], product * (1 - unlikely)
        depth += 2


@inline
def _flat_chances(h: Floats, outputs: Floats, kind: int, chances: Floats) -> None:
    top = np.float32(-np.inf)
    for label in range(len(outputs)):
        logit = dot_of(h, outputs[label])
        chances[label] = logit if kind == SOFTMAX else _sigmoid(logit)
        top = max(top, logit)
    if kind == SOFTMAX:
        total = 0.0
        for label in range(len(outputs)):
            chances[label] = math.exp(chances[label] - top)
            total += chances[label]
        for label in range(len(outputs)):
            chances[label] /= total


@entry_point
def label_chances(
    means: Floats, outputs: Floats, children: Ids, root: int, kind: int, floor: float, count: int
) -> tuple[Ids, NDArray[np.float32]]:
    """Each text's `count` likeliest labels and their chances; with 0, all chances in order.

    Under a tree, a chance below `floor` may come back as 0, and with any label.
    """
    labels = len(outputs)
    best = np.empty((len(means), count), np.int32)
    found = np.zeros((len(means), count or labels), np.float32)
    chances = np.empty(labels, np.float32)
    stack = np.empty(labels + 1, np.int32), np.empty(labels + 1, np.float32)
    # Ranking takes about count² steps, so for many labels a sort of them all is quicker.
    is_ranked = 0 < count * count <= 16 * labels
    for text in range(len(means)):
        h, own_best, own_found = means[text], best[text], found[text]
        own_best[:] = labels - 1  # at a chance of 0, this is behind every other label
        if kind == TREE and is_ranked:
            _descend(h, outputs, children, root, floor, stack, own_best, own_found)
            continue
        if kind == TREE:
            chances[:] = 0
            _descend(h, outputs, children, root, floor, stack, own_best[:0], chances)
        else:
            _flat_chances(h, outputs, kind, chances)

        if count == 1:  # the usual case, which needs no ranking
            first, top = 0, chances[0]
            for label in range(labels):
                if chances[label] > top:
                    first, top = label, chances[label]
            own_best[0], own_found[0] = first, top
        elif is_ranked:
            least = np.float32(-1)
            for label in range(labels):
                if chances[label] > least:
                    _rank(own_best, own_found, label, chances[label])
                    least = own_found[count - 1] if label + 1 >= count else least
        elif count:
            order = np.argsort(-chances, kind="mergesort")
            for place in range(count):
                own_best[place], own_found[place] = order[place], chances[order[place]]
        else:
            for label in range(labels):
                own_found[label] = chances[label]
    return best, found


@entry_point
def answer_lines(
    text: Bytes, rules: Any, rows: Any, outputs: Any, floor: float, count: int
) -> tuple[Ids, NDArray[np.float32], NDArray[np.bool_]]:
    """All steps in one call, and with plain tuples: for one line, calls cost more than the work."""
    edges = find_words(text)
    overlapping = np.lib.stride_tricks.as_strided(text.view(np.uint64), (len(text) - 7,), (1,))
    starts, cells, hashes = pack_tokens(overlapping, edges)
    firsts, features, known_tokens = find_features(
        text, edges, starts, cells, hashes, FeatureRules(*rules)
    )
    means = mean_rows(firsts, features, *rows)
    matrix, children, root, kind = outputs
    best, chances = label_chances(means, matrix, children, root, kind, floor, count)
    return best, chances, known_tokens > 0
