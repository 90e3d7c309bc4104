"""The input rows of a classifier's texts, and the share of a text's error that each row takes."""

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats, Ids
from wordkin.kernels.jit import entry_point
from wordkin.kernels.simd import prefetch_item

_IDS_IN_A_LINE = 16  # of the cache
# Texts come in a random order, and so do rows: both are fetched this long before they are needed.
_LISTS_AHEAD, _ROWS_AHEAD = 8, 64


@entry_point
def gather_lists(chosen: Ids, starts: Counts, ids: Ids) -> tuple[Counts, Ids]:
    """The starts and the ids of the chosen lists. List n is `ids[starts[n] : starts[n + 1]]`."""
    firsts, new_starts = np.empty(len(chosen), np.int64), np.zeros(len(chosen) + 1, np.int64)
    for place, number in enumerate(chosen):
        firsts[place] = starts[number]
        new_starts[place + 1] = new_starts[place] + starts[number + 1] - starts[number]

    gathered = np.empty(new_starts[-1], np.int32)
    for place in range(len(chosen)):
        soon = min(place + _LISTS_AHEAD, len(chosen) - 1)
        for at in range(0, new_starts[soon + 1] - new_starts[soon], _IDS_IN_A_LINE):
            prefetch_item(ids, firsts[soon] + at)
        source, target = np.uint64(firsts[place]), np.uint64(new_starts[place])
        for step in range(np.uint64(new_starts[place + 1] - new_starts[place])):
            gathered[target + step] = ids[source + step]
    return new_starts, gathered


@entry_point
def with_subwords(
    starts: Counts, ids: Ids, word_starts: Counts, word_rows: Ids
) -> tuple[Counts, Ids]:
    """These bags, with `word_rows[word_starts[w] : word_starts[w + 1]]` in the place of word w.

    An id beyond those words stands for itself.
    """
    words, size = len(word_starts) - 1, len(ids)
    for row in ids:
        if row < words:
            size += word_starts[row + 1] - word_starts[row] - 1

    new_starts, rows, filled = np.zeros(len(starts), np.int64), np.empty(size, np.int32), 0
    for bag in range(len(starts) - 1):
        for at in range(np.uint64(starts[bag]), np.uint64(starts[bag + 1])):
            row = ids[at]
            if row >= words:
                rows[np.uint64(filled)] = row
                filled += 1
                continue
            for part in range(np.uint64(word_starts[row]), np.uint64(word_starts[row + 1])):
                rows[np.uint64(filled)] = word_rows[part]
                filled += 1
        new_starts[bag + 1] = filled
    return new_starts, rows


@entry_point
def paces_in_bags(starts: Counts, rows: Ids, row_paces: Floats, divisors: Floats) -> Floats:
    """Beside `rows`: the row's own pace, over its bag's divisor."""
    paces, last = np.empty(len(rows), np.float32), len(rows) - 1
    for bag, divisor in enumerate(divisors):
        for at in range(np.uint64(starts[bag]), np.uint64(starts[bag + 1])):
            soon = min(int(at) + _ROWS_AHEAD, last)
            prefetch_item(row_paces, rows[np.uint64(soon)])
            paces[at] = row_paces[np.uint64(rows[at])] / divisor
    return paces


@entry_point
def count_repeats(starts: Counts, rows: Ids, seen: Ids) -> Ids:
    """Beside `rows`: how often the bag holds that row at its first place there, and else 0.

    `seen` has a zero for each row of the matrix, and is left so.
    """
    repeats = np.empty(len(rows), np.int32)
    for bag in range(len(starts) - 1):
        first, stop = np.uint64(starts[bag]), np.uint64(starts[bag + 1])
        for at in range(first, stop):
            seen[np.uint64(rows[at])] += 1
        for at in range(first, stop):
            repeats[at] = seen[np.uint64(rows[at])]
            seen[np.uint64(rows[at])] = 0
    return repeats


@entry_point
def count_bags(rows: Ids, repeats: Ids, counts: Doubles) -> None:
    """Add to each row's count the number of bags that hold it."""
    for at in range(len(rows)):
        counts[np.uint64(rows[at])] += repeats[at] > 0


@entry_point
def mean_moves(starts: Counts, rows: Ids, repeats: Ids, row_paces: Doubles) -> Floats:
    """How far each bag's mean moves if each of its entries takes a step of its row's pace.

    A row that is there k times takes k steps, and counts k times in the mean.
    """
    moves = np.empty(len(starts) - 1, np.float32)
    for bag in range(len(moves)):
        total = 0.0
        for at in range(np.uint64(starts[bag]), np.uint64(starts[bag + 1])):
            total += row_paces[np.uint64(rows[at])] * np.float64(repeats[at]) ** 2
        moves[bag] = total / max(starts[bag + 1] - starts[bag], 1)
    return moves
