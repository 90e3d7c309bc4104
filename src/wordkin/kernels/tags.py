"""Documents: a tag is one more input row, so these only add to a chunk's examples.

The rows of the chunk's tags are written after its words, where an example can point to them as it
does to a word. Sentence s of `words` has its tags from `places[s]` to `places[s + 1]`. `windows`
are the words' own examples, of which there may be none.
"""

import numpy as np

from wordkin.core.types import Counts, Ids
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.windows import BREAK, CENTRE, FIRST, SIZE

TAGS_FIRST, TAGS_STOP = 3, 4  # two more columns, of an example that pools tags with its context


@inline
def _put(examples: Ids, e: int, centre: int, first: int, size: int) -> int:
    example = examples[np.uint64(e)]
    example[CENTRE], example[FIRST], example[SIZE] = centre, first, size
    return e + 1


@inline
def _copy_windows(examples: Ids, e: int, windows: Ids, w: int, stop: int) -> tuple[int, int]:
    """Those from number w on whose centres lie before `stop`. Returns the next e and w."""
    while w < len(windows) and windows[w, CENTRE] < stop:
        e, w = _put(examples, e, windows[w, CENTRE], windows[w, FIRST], windows[w, SIZE]), w + 1
    return e, w


@entry_point
def pool_tags(words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
    """PV-DM: each word is predicted from its window, which may be empty, and the tags."""
    examples, e, w, s = np.empty((last - first, 5), np.int32), 0, 0, 0
    for centre in range(first, last):
        if words[np.uint64(centre)] == BREAK:
            s += 1
            continue
        _put(examples, e, centre, centre, 0)
        _, w = _copy_windows(examples, e, windows, w, centre + 1)
        examples[e, TAGS_FIRST], examples[e, TAGS_STOP] = places[s], places[s + 1]
        e += 1
    return examples[:e]


@entry_point
def tags_as_contexts(
    words: Ids, first: int, last: int, windows: Ids, places: Counts, batch: int
) -> Ids:
    """PV-DBOW window by window, where each context word is an input that predicts the centre."""
    most, s = len(windows), 0
    for centre in range(first, last):
        most += -(-(places[s + 1] - places[s]) // batch)
        s += words[np.uint64(centre)] == BREAK
    examples, e, w, s = np.empty((most, 3), np.int32), 0, 0, 0
    for centre in range(first, last):
        if words[np.uint64(centre)] == BREAK:
            s += 1
            continue
        e, w = _copy_windows(examples, e, windows, w, centre + 1)
        for tag in range(places[s], places[s + 1], batch):  # past the centre, FIRST counts one less
            e = _put(examples, e, centre, tag - 1, min(batch, places[s + 1] - tag))
    return examples[:e]


@entry_point
def tags_as_centres(words: Ids, first: int, last: int, windows: Ids, places: Counts) -> Ids:
    """PV-DBOW in blocks, where the centre is the input: a tag's context is its whole document."""
    examples = np.empty((len(windows) + places[-1] - places[0], 3), np.int32)
    e, w, start = 0, 0, first
    for s in range(len(places) - 1):
        stop = start
        while stop < last and words[np.uint64(stop)] != BREAK:
            stop += 1
        if start < stop:
            for tag in range(places[s], places[s + 1]):
                e = _put(examples, e, tag, start, stop - start)
        e, w = _copy_windows(examples, e, windows, w, stop)
        start = stop + 1
    return examples[:e]
