"""From lines of tokens to a classifier's features, by fastText's rules.

A feature is a known word's row, or `~bucket` for an n-gram of an unknown word's characters or of
some words in a row. A line's end counts as a word.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Bytes, Cells, Counts, Ids, Index
from wordkin.kernels.fnv import FNV_START, fnv_step
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.text import find_slot, find_tokens

_NEXT_WORD = 116049371  # fastText's factor in the hash of some words in a row
_fnv_step = inline(fnv_step)
_OPENING, _CLOSING, NEWLINE = b"<>\n"
_END_OF_LINE = tuple(b"</s>")


class FeatureRules(NamedTuple):
    slots: Index  # with `cells`, the table of known tokens
    cells: Cells
    rows: Ids  # for what a slot holds: the word's row, or -1
    min_n: int
    max_n: int
    word_ngrams: int
    buckets: int
    is_punctuation: Bytes  # for each word's row


@entry_point
def find_words(text: Bytes) -> Index:
    """Like `find_tokens`, but the control characters 0x1c to 0x1f are letters, as in fastText."""
    masked = np.empty(len(text), np.uint8)
    for at in range(len(text)):
        masked[at] = _OPENING if 0x1C <= text[at] <= 0x1F else text[at]
    return find_tokens(masked)


@inline
def _hashed(digest: np.uint32, byte: int) -> np.uint32:
    return np.uint32(_fnv_step(np.int64(digest), np.int64(np.int8(byte))))


@inline
def word_hash(text: Bytes, start: np.int64, stop: np.int64) -> np.uint64:
    digest = np.uint32(FNV_START)
    if text[start] == NEWLINE:
        for byte in _END_OF_LINE:
            digest = _hashed(digest, byte)
    else:
        for at in range(start, stop):
            digest = _hashed(digest, text[np.uint64(at)])
    return np.uint64(np.int64(np.int32(digest)))


@inline
def add_ngrams(
    features: Ids, n: int, text: Bytes, start: np.int64, stop: np.int64, rules: FeatureRules
) -> int:
    """Position `start - 1` stands for the opening bracket, and `stop` for the closing one."""
    for first in range(start - 1, stop):
        if first >= start and text[np.uint64(first)] & 0xC0 == 0x80:
            continue
        digest, at = np.uint32(FNV_START), first
        for length in range(1, rules.max_n + 1):
            byte = _OPENING if at < start else _CLOSING if at == stop else text[np.uint64(at)]
            digest, at = _hashed(digest, byte), at + 1
            while at < stop and text[np.uint64(at)] & 0xC0 == 0x80:
                digest, at = _hashed(digest, text[np.uint64(at)]), at + 1
            if length >= rules.min_n and (length > 1 or first >= start):  # no lone bracket
                features[np.uint64(n)] = ~np.int32(digest % np.uint32(rules.buckets))
                n += 1
            if at > stop:
                break
    return n


@inline
def add_word_ngrams(
    features: Ids, n: int, hashes: Cells, line_start: int, line_end: int, rules: FeatureRules
) -> int:
    """`hashes` has each token's, and `line_end` is the place of the line's newline."""
    for first in range(line_start, line_end if rules.word_ngrams > 1 else 0):
        digest = hashes[np.uint64(first)]
        for last in range(first + 1, min(first + rules.word_ngrams, line_end + 1)):
            digest = digest * np.uint64(_NEXT_WORD) + hashes[np.uint64(last)]
            features[np.uint64(n)] = ~np.int32(digest % np.uint64(rules.buckets))
            n += 1
    return n


@inline
def is_known_line(words: int, punctuation: int, tokens: int) -> bool:
    """By its known words and punctuation. The latter counts only where there is nothing else."""
    return words > 0 or 0 < punctuation == tokens


@entry_point
def find_features(
    text: Bytes, edges: Index, starts: Index, cells: Cells, hashes: Index, rules: FeatureRules
) -> tuple[Counts, Ids, NDArray[np.bool_]]:
    """Each line's features, and whether it has a known word."""
    tokens, lengths = len(hashes), max(rules.max_n - rules.min_n + 1, 0)
    features = np.empty((len(text) + tokens) * lengths + tokens * rules.word_ngrams, np.int32)
    firsts = np.zeros(tokens + 1, np.int64)
    is_known = np.empty(tokens, np.bool_)
    word_hashes = np.empty(tokens, np.uint64)
    n: Any = np.int64(0)  # with a literal, `add_ngrams` would be typed twice
    line = line_start = words = punctuation = 0
    for t in range(tokens):
        start, stop, before = np.int64(edges[2 * t]), np.int64(edges[2 * t + 1]), n
        first_cell, end_cell = np.uint64(starts[t]), np.uint64(starts[t + 1])
        slot = find_slot(cells, first_cell, end_cell, hashes[t], rules.slots, rules.cells)
        row, ends_line = rules.rows[rules.slots[slot, 0]], text[start] == NEWLINE
        if row >= 0:
            features[n] = row
            n += 1
        elif lengths and not ends_line:
            n = add_ngrams(features, n, text, start, stop, rules)
        if rules.word_ngrams > 1:
            word_hashes[t] = word_hash(text, start, stop)
        if not ends_line:
            is_punctuation = row >= 0 and rules.is_punctuation[row] > 0
            words += n > before and not is_punctuation
            punctuation += is_punctuation
            continue
        is_known[line] = is_known_line(words, punctuation, t - line_start)
        n = add_word_ngrams(features, n, word_hashes, line_start, t, rules)
        line += 1
        line_start, words, punctuation = t + 1, 0, 0
        firsts[line] = n
    return firsts[: line + 1], features[:n], is_known[:line]
