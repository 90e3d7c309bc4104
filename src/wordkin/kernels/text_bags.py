"""The input rows of a classifier's texts, and the share of a text's error that each row takes."""

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats, Ids
from wordkin.kernels.jit import entry_point
from wordkin.kernels.simd import prefetch_item

_IDS_IN_A_LINE = 16  # of the cache


@entry_point
def gather_bags(
    texts: Ids, starts: Counts, ids: Ids, word_starts: Counts, word_rows: Ids
) -> tuple[Counts, Ids]:
    """The starts and the rows of these texts' bags. Text t has `ids[starts[t] : starts[t + 1]]`.

    With character n-grams, word w stands for `word_rows[word_starts[w] : word_starts[w + 1]]`. Any
    id beyond those words stands for itself.
    """
    words, size = len(word_starts) - 1, 0
    for text in texts:
        first, stop = starts[text], starts[text + 1]
        size += stop - first
        for at in range(first, stop, _IDS_IN_A_LINE):
            prefetch_item(ids, at)
        if words:
            for row in ids[first:stop]:
                if row < words:
                    size += word_starts[row + 1] - word_starts[row] - 1

    bag_starts, rows, filled = np.zeros(len(texts) + 1, np.int64), np.empty(size, np.int32), 0
    for number, text in enumerate(texts):
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            row = ids[at]
            if row >= words:
                rows[np.uint64(filled)] = row
                filled += 1
                continue
            for part in range(np.uint64(word_starts[row]), np.uint64(word_starts[row + 1])):
                rows[np.uint64(filled)] = word_rows[part]
                filled += 1
        bag_starts[number + 1] = filled
    return bag_starts, rows


@entry_point
def paces_in_bags(starts: Counts, rows: Ids, row_paces: Floats, divisors: Floats) -> Floats:
    """Beside `rows`: the row's own pace, over its bag's divisor."""
    paces = np.empty(len(rows), np.float32)
    for at in range(len(rows)):  # apart, so that the look-ups do not wait for one another
        paces[at] = row_paces[np.uint64(rows[at])]
    for bag in range(len(divisors)):
        own, divisor = paces[starts[bag] : starts[bag + 1]], divisors[bag]
        for at in range(len(own)):
            own[at] /= divisor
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
