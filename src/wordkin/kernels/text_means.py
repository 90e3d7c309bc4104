"""The mean of each text's input rows, which is all that a classifier's answer rests on.

Most tokens of a corpus have been met before. So a *memo* keeps what each recent token adds to a
mean: the sum of its word's or its n-grams' rows, and their number. A token has one place there, and
ousts whichever had it. The result has the same bits whether a token was remembered or not.

A compressed classifier's rows are summed from their codes. For any other, `coded` is None, and all
of that is compiled away.
"""

from typing import Any, NamedTuple

import numpy as np

from wordkin.core.types import Bytes, Cells, Floats, Ids, Index
from wordkin.kernels.features import (
    NEWLINE,
    FeatureRules,
    add_ngrams,
    add_word_ngrams,
    find_words,
    is_known_line,
    word_hash,
)
from wordkin.kernels.jit import entry_point, inline
from wordkin.kernels.merging import add_to
from wordkin.kernels.simd import FEW, as_matrix, prefetch_item
from wordkin.kernels.text import cell_at, find_slot, pack_token

# An entry of the memo starts with three 64-bit cells: two of the token's spelling, and its hash for
# word n-grams. Two floats follow, and from column FEW on the sum, padded to a multiple of FEW.
_HASH = 2
_ROW_COUNT, _KIND = 6, 7
_UNKNOWN, _WORD, _PUNCTUATION = range(3)
_LONGEST_KEPT = 15  # bytes. The spelling's last byte is its length
_TOKENS_AHEAD = 24  # how far ahead entries are prefetched


class InputRows(NamedTuple):
    words: Floats  # the means of the words' bags
    bag_sizes: Floats
    # A `layers.subwords.BucketIndex`. It is empty if every bucket has a row.
    first_rows: Ids
    has_rows: Bytes  # a bit for each of `first_rows`, since these stay in the cache
    shift: int
    buckets: Ids
    ngrams: Floats
    is_pruned: bool  # a bucket with no row is then left out, and else it counts as zeros


class CodedRows(NamedTuple):
    """The arrays of a `formats.quantised.QuantisedRows`."""

    codes: Bytes  # by row and part
    centroids: Floats  # by code and column
    part: int
    length_codes: Bytes  # by row
    lengths: Floats  # by code


@inline
def _add_coded(total: Floats, factor: np.float32, rows: CodedRows, row: Any) -> None:
    codes = rows.codes[np.uint64(row)]
    factor *= rows.lengths[rows.length_codes[np.uint64(row)]]
    for number in range(len(codes)):
        centroid, first = rows.centroids[codes[number]], number * rows.part
        for column in range(first, min(first + rows.part, len(total))):
            total[np.uint64(column)] += factor * centroid[np.uint64(column)]


@inline
def _row_from(first: Any, buckets: Ids, bucket: np.int64) -> Any:
    """A bucket's row, which is `first` or soon after it, or else -1."""
    row = first
    while row < len(buckets) and buckets[row] < bucket:
        row += 1
    return row if row < len(buckets) and buckets[row] == bucket else -1


@inline
def _find_rows(features: Ids, count: int, inputs: InputRows) -> int:
    """Turn the first features into the rows of those that have one. Returns how many do."""
    if not len(inputs.first_rows):
        for at in range(count):
            features[np.uint64(at)] = ~features[np.uint64(at)]
        return count
    likely: Any = 0
    for at in range(count):
        features[np.uint64(likely)] = bucket = ~features[np.uint64(at)]
        entry = bucket >> inputs.shift
        likely += (inputs.has_rows[np.uint64(entry >> 3)] >> (entry & 7)) & 1
    found: Any = 0
    for at in range(likely):
        bucket = features[np.uint64(at)]
        row = np.int64(inputs.first_rows[np.uint64(bucket >> inputs.shift)])
        if inputs.shift:
            row = _row_from(row, inputs.buckets, bucket)
        features[np.uint64(found)] = row
        found += row >= 0
    return found


@inline
def _add_buckets(total: Floats, features: Ids, count: int, inputs: InputRows, coded: Any) -> int:
    """Add the rows of the first features, which are used up. Returns how many have one."""
    found = _find_rows(features, count, inputs)
    if coded is not None:
        for at in range(found):
            _add_coded(total, np.float32(1), CodedRows(*coded[1]), features[np.uint64(at)])
    elif inputs.ngrams.shape[1] == 1:  # two labels, folded: this sum stays in a register
        number = np.float32(0)
        for at in range(found):
            number += inputs.ngrams[np.uint64(features[np.uint64(at)]), 0]
        total[0] += number
    else:
        for at in range(found):
            add_to(total, 1, inputs.ngrams[np.uint64(features[np.uint64(at)])])
    return found


@inline
def _bounds(edges: Index, token: int) -> tuple[np.int64, np.int64]:
    return np.int64(edges[np.uint64(2 * token)]), np.int64(edges[np.uint64(2 * token + 1)])


@inline
def _spelling(text: Bytes, start: Any, stop: Any) -> tuple[np.uint64, np.uint64]:
    """Two cells that only this token has, if it is short enough to be kept."""
    length, ones = min(stop - start, _LONGEST_KEPT), ~np.uint64(0)
    first = cell_at(text, np.uint64(start)) & (ones >> np.uint64(64 - 8 * min(length, 8)))
    second = cell_at(text, np.uint64(start + 8)) & ~(ones << np.uint64(8 * max(length - 8, 0)))
    return first, second | np.uint64(length) << np.uint64(56)


@inline
def _find_places(text: Bytes, edges: Index, entries: int, places: Index) -> None:
    """Where in the memo each token belongs. The last entry serves all that are too long."""
    half, last = np.uint64(32), np.uint64(entries - 1)
    for t in range(len(edges) // 2):
        start, stop = _bounds(edges, t)
        first, second = _spelling(text, start, stop)
        mixed = first + second * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> half)) * np.uint64(0x9E3779B97F4A7C15)
        place = ((mixed >> half) * last) >> half
        places[t] = place if stop - start <= _LONGEST_KEPT else last


@inline
def _has_letter(text: Bytes, start: np.int64, stop: np.int64) -> bool:
    """By each character's first two bytes of UTF-8, which is enough to tell signs and emoji."""
    for at in range(start, stop):
        first, second = text[at], text[at + 1]
        is_ascii_letter = ord("a") <= (first | 0x20) <= ord("z")
        is_sign = first == 0xE2 and second < 0xB0  # U+2000 to U+2BFF
        is_emoji = (first == 0xF0 and second == 0x9F) or (first == 0xEF and second == 0xB8)
        if is_ascii_letter or (first >= 0xC3 and not (is_sign or is_emoji)):
            return True
    return False


@inline
def _work_out(
    entry: Floats,
    text: Bytes,
    start: np.int64,
    stop: np.int64,
    rules: FeatureRules,
    inputs: InputRows,
    coded: Any,
    cells: Cells,
    features: Ids,
) -> None:
    """Fill the floats of a token's entry. `cells` and `features` are room to work in."""
    for column in range(_ROW_COUNT, len(entry)):
        entry[column] = 0
    total, zero = entry[FEW : FEW + inputs.words.shape[1]], np.uint64(0)
    end, digest = pack_token(text, np.uint64(start), np.uint64(stop), cells, zero)
    slot = find_slot(cells, zero, end, np.uint32(digest), rules.slots, rules.cells)
    row = rules.rows[rules.slots[slot, 0]]
    if row >= 0:
        if coded is None:
            add_to(total, inputs.bag_sizes[row], inputs.words[row])
        else:
            _add_coded(total, inputs.bag_sizes[row], CodedRows(*coded[0]), row)
        entry[_ROW_COUNT] = inputs.bag_sizes[row]
        entry[_KIND] = _PUNCTUATION if rules.is_punctuation[row] else _WORD
    elif rules.max_n and text[start] != NEWLINE:
        count = add_ngrams(features, np.int64(0), text, start, stop, rules)  # type: ignore[arg-type]
        found = _add_buckets(total, features, count, inputs, coded)
        entry[_ROW_COUNT] = found if inputs.is_pruned else count
        # A pruned table keeps the n-grams of words. A number or an emoji hits one by chance.
        is_chance = inputs.is_pruned and 2 * found <= count and not _has_letter(text, start, stop)
        entry[_KIND] = _WORD if found and not is_chance else _UNKNOWN


@inline
def _count_lines(text: Bytes) -> int:
    lines = 0
    for at in range(len(text)):
        lines += text[at] == NEWLINE
    return lines


@entry_point
def line_means(
    text: Bytes, rules: Any, inputs: Any, coded: Any, memo: Floats, memo_cells: Cells
) -> Any:
    """Each line's mean, padded as in the memo, and whether any of its words is known.

    `rules` and `inputs` are plain tuples, which are the quickest to pass. So are the two
    `CodedRows` in `coded`, of words and of n-grams; with those, the matrices of `inputs` give only
    the width. `memo_cells` is a view of `memo`.
    """
    own_rules, rows = FeatureRules(*rules), InputRows(*inputs)
    edges: Index = find_words(text)
    tokens, lines, width = len(edges) // 2, _count_lines(text), memo.shape[1] - FEW
    means, is_known = np.zeros((lines, width), np.float32), np.empty(lines, np.bool_)
    lengths = max(own_rules.max_n - own_rules.min_n + 1, 0)
    features = np.empty(max((len(text) + 1) * lengths, tokens * own_rules.word_ngrams), np.int32)
    cells, hashes = np.empty(len(text) // 8 + 1, np.uint64), np.empty(tokens, np.uint64)
    parts, mean_parts, memo_parts = width // FEW, as_matrix(means, FEW), as_matrix(memo, FEW)
    places = np.zeros(tokens + _TOKENS_AHEAD, np.uint32)
    _find_places(text, edges, len(memo), places)

    line = line_start = words = punctuation = 0
    row_count = 0.0
    for t in range(tokens):
        upcoming = places[np.uint64(t + _TOKENS_AHEAD)] * memo.shape[1]
        prefetch_item(memo, upcoming)
        prefetch_item(memo, upcoming + memo.shape[1] - 1)
        (start, stop), place = _bounds(edges, t), np.uint64(places[t])
        first, second = _spelling(text, start, stop)
        is_long = stop - start > _LONGEST_KEPT
        if is_long | (memo_cells[place, 0] != first) | (memo_cells[place, 1] != second):
            _work_out(memo[place], text, start, stop, own_rules, rows, coded, cells, features)
            memo_cells[place, 0], memo_cells[place, 1] = first, second
            memo_cells[place, _HASH] = word_hash(text, start, stop)
        sum_start = np.int64(place) * (1 + parts) + 1
        for part in range(parts):
            mean_parts[line * parts + part][0] += memo_parts[sum_start + part][0]
        row_count += memo[place, _ROW_COUNT]
        hashes[np.uint64(t)] = memo_cells[place, _HASH]
        if text[np.uint64(start)] != NEWLINE:
            words += memo[place, _KIND] == _WORD
            punctuation += memo[place, _KIND] == _PUNCTUATION
            continue

        mean = means[line, : rows.words.shape[1]]
        count = add_word_ngrams(features, np.int64(0), hashes, line_start, t, own_rules)  # type: ignore[arg-type]
        found = _add_buckets(mean, features, count, rows, coded)
        row_count += found if rows.is_pruned else count
        for column in range(len(mean)):
            mean[column] /= np.float32(max(row_count, 1))
        is_known[line] = is_known_line(words, punctuation, t - line_start)
        line, line_start, words, punctuation, row_count = line + 1, t + 1, 0, 0, 0.0
    return means, is_known
