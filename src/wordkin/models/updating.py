"""Learning from a little new data without forgetting much old data.

Training on one day's events pulls every row toward that day alone. So the result is taken for a
second estimate, and each row is the mean of the two, weighted by how often each has trained it.
A new item has only the second, and so takes the steps in `missed_steps` too.
"""

import copy
import heapq
import threading
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from wordkin.core.serving import changing
from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Doubles, Floats, Ids, Key
from wordkin.corpus.vocabulary import Tally
from wordkin.layers.sampling import noise_probabilities
from wordkin.layers.weights import InputLayer, Weights
from wordkin.models.grafting import grafted
from wordkin.models.missed_steps import MissedSteps
from wordkin.models.state import ModelState
from wordkin.vectors import KeyedVectors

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


def _copy_to_serve(model: ModelState) -> ModelState:
    """Only what training changes is copied: a user's own attributes may not allow it."""
    twin = copy.copy(model)
    for name, part in vars(model).items():
        if isinstance(part, KeyedVectors):
            setattr(twin, name, copy.deepcopy(part))
    output = model.get_output_layer()
    twin.set_output_layer(replace(output, matrix=np.array(output.matrix)))
    twin.training_history.loss_history = list(model.training_history.loss_history)
    return twin


@contextmanager
def serving_as_before(model: ModelState) -> Iterator[None]:
    """Inside, other threads' queries are answered by the model as it was at the start.

    A program with one thread is spared the copy. A thread that it starts later waits for the end.
    """
    twin = _copy_to_serve(model) if threading.active_count() > 1 else None
    with changing(model, twin), changing(model.wv, None if twin is None else twin.wv):
        yield


def _uses(weights: Weights, counts: Counts, noise: Doubles, settings: Settings) -> list[Doubles]:
    as_noise = settings.negative * counts.sum() * noise
    as_words = counts.astype(np.float64)
    return [weights.input.uses(as_words), weights.output.uses(as_words, as_noise)]


def _old_shares(model: ModelState, old_counts: Counts) -> list[Floats]:
    """For each input row and each output row, the old data's share of all that trains it."""
    settings, weights = model.settings, model.get_weights()
    noise_then = noise_probabilities(old_counts, settings.ns_exponent) * (old_counts > 0)
    noise_now = noise_probabilities(weights.counts, settings.ns_exponent)
    old = _uses(weights, old_counts, noise_then, settings)
    new = _uses(weights, weights.counts - old_counts, noise_now, settings)
    return [
        (had / np.maximum(had + got, 1e-30)).astype(np.float32)
        for had, got in zip(old, new, strict=True)
    ]


def _move_back(rows: Floats, before: Floats, shares: Floats) -> None:
    """Writes over `before`, to spare a third matrix."""
    before -= rows
    before *= shares[:, None]
    rows += before


def _blend_inputs(inputs: InputLayer, before: Floats, shares: Floats, new_words: Counts) -> None:
    """A new word keeps its vector: its own row makes up for the old n-grams that move back."""
    trained = inputs.vectors_of(new_words)
    _move_back(inputs.matrix, before, shares)
    if inputs.bags is not None:
        sizes = inputs.bags.sizes[new_words, None].astype(np.float32)
        inputs.matrix[new_words] += sizes * (trained - inputs.vectors_of(new_words))


@contextmanager
def blending(
    model: ModelState, old_counts: Counts, ids: Ids | None
) -> Iterator[tuple[MissedSteps, ...]]:
    """Around the training of a model whose counts were `old_counts` before it learned new words.

    `ids` is the new data as rows, unless it lies on other machines. Yields callbacks for the run.
    """
    output, counts, old_words = model.get_output_layer(), model.get_counts(), len(old_counts)
    if not (old_counts.any() and output.matrix.any()):  # there is nothing learned to keep
        yield ()
        return
    if output.tree is not None and ids is not None:
        model.set_output_layer(replace(output, tree=grafted(output.tree, counts, old_words, ids)))
    old_counts = np.pad(old_counts, (0, len(counts) - old_words))
    input_shares, output_shares = _old_shares(model, old_counts)
    output_shares[len(output.word_rows) + old_words - 1 :] = 0  # new nodes have no old estimate
    old_inputs, old_outputs = model.get_input_layer().matrix.copy(), output.matrix.copy()
    del output  # training may replace its matrix, which should then go

    missed = MissedSteps(model, old_counts, old_words)
    try:
        yield (missed,) if missed else ()
    finally:  # after Ctrl-C too, since the model lives on
        new_words = np.arange(old_words, len(counts))
        _blend_inputs(model.get_input_layer(), old_inputs, input_shares, new_words)
        _move_back(model.get_output_layer().matrix, old_outputs, output_shares)
        model.follow_weights()
