"""Learning from a little new data without forgetting much old data.

Training on one day's events pulls every row toward that day alone. So the result is taken for a
second estimate, and each row is the mean of the two, weighted by how often each has trained it.
A new item has only the second.
"""

import heapq
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Doubles, Key
from wordkin.corpus.vocabulary import Tally
from wordkin.layers.sampling import noise_probabilities
from wordkin.layers.weights import Weights
from wordkin.models.state import ModelState

MAX_WAITING = 1_000_000


def counts_with(waiting: Mapping[Key, int], entries: Tally) -> Counter[Key]:
    totals = Counter(waiting)
    for _, words, counts in entries(1):
        totals.update(dict(zip(words, counts.tolist(), strict=True)))
    return totals


def still_waiting(totals: Mapping[Key, int], vocabulary: Container[Key]) -> dict[Key, int]:
    rare = [(word, count) for word, count in totals.items() if word not in vocabulary]
    if len(rare) > MAX_WAITING:  # of equals, the latest stay
        rare = heapq.nlargest(MAX_WAITING, reversed(rare), key=lambda pair: pair[1])[::-1]
    return dict(rare)


def _uses(weights: Weights, counts: Counts, noise: Doubles, settings: Settings) -> list[Doubles]:
    as_noise = settings.negative * counts.sum() * noise
    as_words = counts.astype(np.float64)
    return [weights.input.uses(as_words), weights.output.uses(as_words, as_noise)]


@contextmanager
def blending(model: ModelState, old_counts: Counts) -> Iterator[None]:
    """Around the training of a model whose counts were `old_counts` before it learned new words."""
    settings, weights = model.settings, model.get_weights()
    old_counts = np.pad(old_counts, (0, len(weights.counts) - len(old_counts)))
    noise = noise_probabilities(weights.counts, settings.ns_exponent)
    old = _uses(weights, old_counts, noise * (old_counts > 0), settings)
    new = _uses(weights, weights.counts - old_counts, noise, settings)
    before = weights.input.matrix.copy(), weights.output.matrix.copy()
    del weights
    try:
        yield
    finally:  # after Ctrl-C too, since the model lives on
        inputs, outputs, _ = model.get_weights()
        for rows, start, had, got in zip(
            (inputs.matrix, outputs.matrix), before, old, new, strict=True
        ):
            start -= rows
            start *= (had / np.maximum(had + got, 1e-30)).astype(np.float32)[:, None]
            rows += start
        model.follow_weights()
