"""From lines of tokens to a classifier's features, by fastText's rules.

A feature is a known word's row, or `~bucket` for an n-gram of an unknown word's characters or of
some words in a row. A line's end counts as a word.
"""

from typing import Any, NamedTuple

import numpy as np

from wordkin.core.types import Bytes, Cells, Counts, Ids, Index
from wordkin.kernels.fnv import FNV_START, fnv_step
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.text import find_slot, find_tokens

_NEXT_WORD = 116049371  # fastText's factor in the hash of some words in a row
_fnv_step = inline(fnv_step)
_OPENING, _CLOSING, _NEWLINE = b"<>\n"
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
def _word_hash(text: Bytes, start: np.int64, stop: np.int64) -> np.uint64:
    digest = np.uint32(FNV_START)
    if text[start] == _NEWLINE:
        for byte in _END_OF_LINE:
            digest = _hashed(digest, byte)
    else:
        for at in range(start, stop):
            digest = _hashed(digest, text[np.uint64(at)])
    return np.uint64(np.int64(np.int32(digest)))


@inline
def _add_ngrams(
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


@entry_point
def find_features(
    text: Bytes, edges: Index, starts: Index, cells: Cells, hashes: Index, rules: FeatureRules
) -> tuple[Counts, Ids, Ids]:
    """Each line's features, and how many of its tokens gave any, its end aside.

    Punctuation does not count if all the line's other tokens are unknown.
    """
    tokens, lengths = len(hashes), max(rules.max_n - rules.min_n + 1, 0)
    features = np.empty((len(text) + tokens) * lengths + tokens * rules.word_ngrams, np.int32)
    firsts = np.zeros(tokens + 1, np.int64)
    known_tokens = np.zeros(tokens + 1, np.int32)
    word_hashes = np.empty(tokens, np.uint64)
    n: Any = np.int64(0)  # with a literal, `_add_ngrams` would be typed twice
    line = line_start = punctuation = 0
    for t in range(tokens):
        start, stop, before = np.int64(edges[2 * t]), np.int64(edges[2 * t + 1]), n
        first_cell, end_cell = np.uint64(starts[t]), np.uint64(starts[t + 1])
        slot = find_slot(cells, first_cell, end_cell, hashes[t], rules.slots, rules.cells)
        row, ends_line = rules.rows[rules.slots[slot, 0]], text[start] == _NEWLINE
        if row >= 0:
            features[n] = row
            n += 1
        elif lengths and not ends_line:
            n = _add_ngrams(features, n, text, start, stop, rules)
        if rules.word_ngrams > 1:
            word_hashes[t] = _word_hash(text, start, stop)
        if not ends_line:
            known_tokens[line] += n > before
            punctuation += row >= 0 and rules.is_punctuation[row] > 0
            continue
        if known_tokens[line] == punctuation and punctuation < t - line_start:
            known_tokens[line] = 0
        for first in range(line_start, t if rules.word_ngrams > 1 else 0):
            digest = word_hashes[first]
            for last in range(first + 1, min(first + rules.word_ngrams, t + 1)):
                digest = digest * np.uint64(_NEXT_WORD) + word_hashes[last]
                features[n] = ~np.int32(digest % np.uint64(rules.buckets))
                n += 1
        line += 1
        line_start, punctuation = t + 1, 0
        firsts[line] = n
    return firsts[: line + 1], features[:n], known_tokens[:line]
