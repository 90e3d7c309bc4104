"""From a chunk of the corpus to training examples: subsampling, then a window round each word."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.rng import below, happens, random_bits

BREAK = -1  # the id that ends a sentence

# An example is a row of three numbers: the centre's position in `words`, and SIZE context words
# from position FIRST on, not counting the centre.
CENTRE, FIRST, SIZE = range(3)
Example: TypeAlias = Ids | tuple[int, int, int]


@inline
def example_at(examples: Ids, e: int) -> Example:
    """A copy, since a row of the array would be read again after every store to a vector."""
    return examples[e, CENTRE], examples[e, FIRST], examples[e, SIZE]


@inline
def context_word(words: Ids, example: Example, i: int) -> int:
    position = example[FIRST] + i
    return words[np.uint64(position + (position >= example[CENTRE]))]


@inline
def _is_kept(ids: Ids, position: int, keep: NDArray[np.uint32], stream: np.uint64) -> bool:
    """The draw depends on the position alone, so neighbouring chunks agree on it."""
    word = min(np.uint64(ids[np.uint64(position)]), np.uint64(len(keep) - 1))
    return happens(random_bits(stream, position), keep[word])


@inline
def _margin(
    ids: Ids, edge: int, step: int, reach: int, keep: NDArray[np.uint32], stream: np.uint64
) -> int:
    """How many ids, from `edge` outward, a window at the chunk's end can reach."""
    position, found = edge, 0
    while found < reach and 0 <= position < len(ids) and ids[position] != BREAK:
        found += _is_kept(ids, position, keep, stream)
        position += step
    return abs(position - edge)


@entry_point
def subsample(
    ids: Ids, start: int, stop: int, reach: int, keep: NDArray[np.uint32], stream: np.uint64
) -> tuple[Ids, int, int]:
    """Drop frequent words from `ids[start:stop]` and from its margins.

    `keep` has the thresholds of the first words; its last, a certainty, serves all other ids.
    Returns `words, first, last`, where `words[first:last]` is what remains of the chunk itself.
    The margins serve as context only, so a sentence loses no pair where a chunk cuts it.
    """
    left = start - _margin(ids, start - 1, -1, reach, keep, stream)
    right = stop + _margin(ids, stop, 1, reach, keep, stream)
    words = np.empty(right - left + 1, np.int32)
    kept = first = last = 0
    for position in range(left, right):
        words[np.uint64(kept)] = ids[np.uint64(position)]
        kept += _is_kept(ids, position, keep, stream)
        first = kept if position < start else first
        last = kept if position < stop else last
    words[kept] = BREAK
    return words[: kept + 1], first, last


@entry_point
def cut_windows(
    words: Ids,
    first: int,
    last: int,
    reach: int,
    window: int,
    batch: int,
    stream: np.uint64,
    radius_bits: int,
) -> Ids:
    """The examples of the centres `words[first:last]`, with at most `batch` context words each.

    Each centre draws its radius from 1 to `window`, or takes the whole `reach` if that is 0.
    2 ** `radius_bits` neighbours draw the same one.
    """
    examples = np.empty(((last - first) * -(-2 * reach // batch), 3), np.int32)
    count, sentence_start, radius = 0, 0, reach
    while sentence_start < last:
        sentence_stop = sentence_start
        while words[np.uint64(sentence_stop)] != BREAK:
            sentence_stop += 1
        for centre in range(max(sentence_start, first), min(sentence_stop, last)):
            if window:
                radius = min(1 + below(random_bits(stream, centre >> radius_bits), window), reach)
            left = max(centre - radius, sentence_start)
            right = min(centre + radius, sentence_stop - 1)
            while left < right:
                e = np.uint64(count)
                examples[e, CENTRE], examples[e, FIRST] = centre, left
                examples[e, SIZE] = min(batch, right - left)
                left += batch
                count += 1
        sentence_start = sentence_stop + 1
    return examples[:count]


@entry_point
def sizes_of(examples: Ids) -> tuple[int, int, int]:
    """How many of them are not empty, their context words in all, and the most that one has."""
    count = total = most = 0
    for e in range(len(examples)):
        size = examples[e, SIZE]
        count, total, most = count + (size > 0), total + size, max(most, size)
    return count, total, most
