"""A classifier's answers: the labels' chances, given the mean of a text's rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Bytes, Cells, Floats, Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.merging import dot_of
from wordkin.kernels.text_means import line_means

SOFTMAX, SIGMOIDS = range(2)


@inline
def _sigmoid(x: np.float32) -> np.float32:
    return np.float32(1) / (np.float32(1) + np.exp(-x))


@inline
def _is_behind(label: int, chance: np.float32, other: int, other_chance: np.float32) -> bool:
    """Of labels with equal chances, the first leads."""
    return bool((chance < other_chance) | ((chance == other_chance) & (label > other)))


@inline
def _replace_last(best: Ids, found: Floats, size: int, label: int, chance: np.float32) -> None:
    """The first `size` labels are a heap, with the least likely at place 0. This one ousts it."""
    place, child, one = np.uint64(0), np.uint64(1), np.uint64(1)
    while child < np.uint64(size):
        other = min(child + one, np.uint64(size - 1))
        child += np.uint64(_is_behind(best[other], found[other], best[child], found[child]))
        if not _is_behind(best[child], found[child], label, chance):
            break
        best[place], found[place] = best[child], found[child]
        place, child = child, child + child + one
    best[place], found[place] = label, chance


@inline
def _sort_heap(best: Ids, found: Floats) -> None:
    """The likeliest label comes first."""
    for size in range(len(best) - 1, 0, -1):
        label, chance = best[size], found[size]
        best[size], found[size] = best[0], found[0]
        _replace_last(best, found, size, label, chance)


@inline
def _descend(
    h: Floats,
    nodes: Floats,
    tree: tuple[Ids, int],
    floor: float,
    stack: tuple[Ids, Floats],
    best: Ids,
    found: Floats,
) -> None:
    """A label's chance is the product along its path. Branches below the floor are not entered.

    The likeliest labels are a heap in `best` and `found`, and the last of them raises the floor.
    If `best` is empty, each label has its own place in `found`.
    """
    children, root = tree
    waiting, products, depth = stack[0], stack[1], 1
    waiting[0], products[0] = root, 1
    while depth:
        depth -= 1
        node, product = waiting[depth], products[depth]
        if product < floor:
            continue
        if node < 0:
            if not len(best):
                found[~node] = product
            elif _is_behind(best[0], found[0], ~node, product):
                _replace_last(best, found, len(best), ~node, product)
                floor = max(floor, found[0])
            continue
        logit = dot_of(nodes[node], h)
        unlikely, bit = _sigmoid(-abs(logit)), np.int64(logit >= 0)
        waiting[depth], products[depth] = children[node, bit], product * unlikely
        waiting[depth + 1], products[depth + 1] = children[node, 1 - bit], product * (1 - unlikely)
        depth += 2


@inline
def _flat_chances(h: Floats, outputs: Floats, kind: int, chances: Floats) -> None:
    top = np.float32(-np.inf)
    for label in range(len(outputs)):
        logit = dot_of(outputs[label], h)
        chances[label] = logit if kind == SOFTMAX else _sigmoid(logit)
        top = max(top, logit)
    if kind == SOFTMAX:
        total = 0.0
        for label in range(len(outputs)):
            chances[label] = math.exp(chances[label] - top)
            total += chances[label]
        for label in range(len(outputs)):
            chances[label] /= total


@inline
def _choose_likeliest(chances: Floats, best: Ids, found: Floats) -> None:
    """Fill the heap of `best` and `found`."""
    if len(best) == 1:  # the usual case, which needs no heap
        first, top = 0, chances[0]
        for label in range(len(chances)):
            if chances[label] > top:
                first, top = label, chances[label]
        best[0], found[0] = first, top
        return
    least = np.float32(-1)
    for label in range(len(chances)):
        if chances[label] > least:
            _replace_last(best, found, len(best), label, chances[label])
            least = found[0] if label + 1 >= len(best) else least


@entry_point
def label_chances(
    means: Floats,
    outputs: Floats,
    tree: tuple[Ids, int] | None,
    kind: int | None,
    floor: float,
    count: int,
) -> tuple[Ids, NDArray[np.float32]]:
    """Each text's `count` likeliest labels and their chances; with 0, all chances in order.

    Give either a tree, as its nodes' children and its root, or a `kind`: the code for the other is
    not compiled. Under a tree, a chance below `floor` may come back as 0, and with any label.
    """
    labels = len(outputs)
    best = np.empty((len(means), count), np.int32)
    found = np.zeros((len(means), count or labels), np.float32)
    chances = np.empty(labels, np.float32)
    stack = np.empty(labels + 1, np.int32), np.empty(labels + 1, np.float32)
    for text in range(len(means)):
        h, own_best, own_found = means[text], best[text], found[text]
        for place in range(count):
            own_best[place] = labels - 1  # at a chance of 0, this is behind every other label
        if tree is not None:
            _descend(h, outputs, tree, floor, stack, own_best, own_found)
        if kind is not None:
            _flat_chances(h, outputs, kind, chances if count else own_found)
            if count:
                _choose_likeliest(chances, own_best, own_found)
        _sort_heap(own_best, own_found)
    return best, found


@entry_point
def answer_lines(
    text: Bytes,
    rules: Any,
    inputs: Any,
    coded: Any,
    memo: Floats,
    memo_cells: Cells,
    outputs: Floats,
    tree: tuple[Ids, int] | None,
    kind: int | None,
    floor: float,
    count: int,
) -> tuple[Ids, NDArray[np.float32], NDArray[np.bool_]]:
    """All steps in one call: for one line, calls cost more than the work."""
    means, is_known = line_means(text, rules, inputs, coded, memo, memo_cells)
    best, chances = label_chances(means, outputs, tree, kind, floor, count)
    return best, chances, is_known
