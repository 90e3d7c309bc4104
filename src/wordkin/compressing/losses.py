"""What compressing lost: neighbours, and scores on a test set."""

from typing import Any, NamedTuple

import numpy as np

from wordkin.core.types import Key
from wordkin.formats.testsets import RatedPair, Section
from wordkin.vectors import KeyedVectors, evaluation, search

NEIGHBOURS = 10
SAMPLE_WORDS = 1000
_RESTRICT_VOCAB = 300_000  # as `wordkin evaluate` has it


def _sample(vectors: KeyedVectors) -> list[Key]:
    keys = vectors.index_to_key
    rows = np.random.default_rng(0).choice(len(keys), min(len(keys), SAMPLE_WORDS), replace=False)
    return [keys[row] for row in rows.tolist()]


def _neighbours(vectors: KeyedVectors, words: list[Key], queries: Any) -> list[set[Key]]:
    """Of each word's query, without the word. A zero vector has none."""
    own_rows = [{vectors.key_to_index[word]} for word in words]
    matrix, units = vectors.peek_vectors(), search.unit(queries)
    found = search.nearest(matrix, vectors.norms, units, NEIGHBOURS, own_rows)
    return [
        {vectors.index_to_key[row] for row in rows.tolist()} if query.any() else set()
        for (rows, _), query in zip(found, units, strict=True)
    ]


def neighbours_kept(before: KeyedVectors, after: KeyedVectors, *, as_unseen: bool = False) -> float:
    """For a sample of the kept words, the share of their nearest neighbours that stay so.

    A neighbour that was dropped counts as lost. With `as_unseen`, each word's vector is made from
    its n-grams alone.
    """
    words = _sample(after)
    old, new = (
        _neighbours(side, words, side.infer_vectors(words) if as_unseen else side[words])
        for side in (before, after)
    )
    total = sum(map(len, old))
    return sum(len(a & b) for a, b in zip(old, new, strict=True)) / total if total else 1.0


class ScoreOnTest(NamedTuple):
    value: float | None  # Spearman's correlation for pairs, and accuracy for analogies
    coverage: float


def score_on(
    vectors: KeyedVectors, sections: list[Section] | None, pairs: list[RatedPair] | None
) -> ScoreOnTest:
    """What `wordkin evaluate` gives by default."""
    words = evaluation.words_in(sections or (), pairs or ())
    keys, matrix, _ = evaluation.words_for_test(vectors, words, _RESTRICT_VOCAB, True)
    if pairs:
        rated = evaluation.score_word_pairs(keys, matrix, pairs, restrict_vocab=None)
        return ScoreOnTest(float(rated.spearman[0]), rated.coverage)
    total = evaluation.score_analogies(keys, matrix, sections or [], restrict_vocab=None)[-1]
    return ScoreOnTest(total.accuracy, total.coverage or 0)
