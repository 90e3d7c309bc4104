"""The steps that a new item's output vector would have taken, had the old events been trained too.

In training afresh, every old event may draw a new item as noise, and so teaches that the item does
not come next. An update has no old events. Without them a new output vector learns only to agree
with the direction that all input vectors share, and the item is recommended to everyone.

Such a step needs no old event, but only an input vector, drawn by its old count. Under
hierarchical softmax it is taken by a new node, for the events of the old words below that node.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.layers import prediction
from wordkin.layers.huffman import Tree
from wordkin.layers.sampling import keep_probabilities, noise_probabilities
from wordkin.layers.weights import OutputLayer
from wordkin.models.callbacks import CallbackAny2Vec
from wordkin.models.state import ModelState

SAMPLED_INPUTS = 2048
MAX_STEPS = 256  # of one row in an epoch. Further ones change little, as the error has shrunk.
ROWS_AT_ONCE = 512


class MissedSteps(CallbackAny2Vec):
    """Takes each epoch's steps at its end. All taken at once would drown what the new data teaches.

    Make it before the update trains, while the old input vectors are as they will stay.
    """

    def __init__(self, model: ModelState, old_counts: Counts, old_words: int) -> None:
        """`old_counts` has a 0 for each word after the `old_words`."""
        settings, counts = model.settings, model.get_counts()
        self._earlier_epochs = model.training_history.passes_trained
        events = old_counts * keep_probabilities(counts, settings.sample)
        rng = _generator(model)
        sampled = rng.choice(len(events), SAMPLED_INPUTS, p=events / events.sum())
        self._inputs = np.asarray(model.wv.peek_vectors()[sampled], np.float32)

        predictions = events * _predictions_of_an_event(model)
        noise_then = noise_probabilities(old_counts, settings.ns_exponent)
        noise_then[old_counts == 0] = 0
        more_noise = (noise_probabilities(counts, settings.ns_exponent) - noise_then).clip(min=0)
        as_noise = settings.negative * predictions.sum() * more_noise
        as_noise[counts <= 2 * old_counts] = 0  # the old data has had the greater say in these

        output = model.get_output_layer()
        self._steps = np.zeros(len(output.matrix))  # that each row misses in an epoch
        if output.has_negative:
            self._steps[: len(counts)] = as_noise
        self._coming: dict[int, Counts] = {}  # to each new node: some of the sampled inputs
        if output.tree is not None:
            new_nodes = slice(len(output.word_rows) + old_words - 1, None)
            self._steps[new_nodes] = output.uses(predictions)[new_nodes]
            nodes = np.flatnonzero(self._steps[len(output.word_rows) :])
            for node, path in _paths_to(output.tree, nodes).items():
                chances = self._chances_of_coming(output.node_rows, path)
                self._coming[node] = rng.choice(SAMPLED_INPUTS, MAX_STEPS, p=chances)

    def __bool__(self) -> bool:
        return bool(self._steps.any())

    def on_epoch_end(self, model: Any) -> None:
        settings, output = model.settings, model.get_output_layer()
        epochs_done = model.training_history.passes_trained - self._earlier_epochs
        done = (epochs_done - 0.5) / settings.epochs  # at the middle of the last epoch
        rate = settings.alpha + done * (settings.min_alpha - settings.alpha)
        for rows, chosen in self._plan(output, _generator(model)):
            vectors = output.matrix[rows]
            for step, picks in enumerate(chosen):
                inputs = self._inputs[picks]
                logits = np.einsum("ij,ij->i", vectors, inputs)
                errors = 0.5 + 0.5 * np.tanh(0.5 * logits)  # the sigmoid, with no overflow
                shares = (self._steps[rows] - step).clip(0, 1)
                vectors -= (rate * shares * errors).astype(np.float32)[:, None] * inputs
            output.matrix[rows] = vectors

    def _plan(
        self, output: OutputLayer, rng: np.random.Generator
    ) -> Iterator[tuple[Counts, Counts]]:
        """Some rows, and for each step and each of those rows the sampled input that it meets."""
        missing, first_node = np.flatnonzero(self._steps), len(output.word_rows)
        for at in range(0, len(missing), ROWS_AT_ONCE):
            rows = missing[at : at + ROWS_AT_ONCE]
            steps = int(min(np.ceil(self._steps[rows].max()), MAX_STEPS))
            chosen = rng.integers(SAMPLED_INPUTS, size=(steps, len(rows)))
            for column in np.flatnonzero(rows >= first_node):
                chosen[:, column] = rng.choice(self._coming[rows[column] - first_node], steps)
            yield rows, chosen

    def _chances_of_coming(self, node_rows: Floats, path: Counts) -> Doubles:
        """Each sampled input's share of the events that come down this path."""
        logits = self._inputs @ node_rows[path >> 1].T
        log_chances = prediction.log_decisions(logits, (path & 1).astype(np.int32)).sum(axis=1)
        chances = np.exp(log_chances - log_chances.max())
        return chances / chances.sum()


def _generator(model: ModelState) -> np.random.Generator:
    """One for each epoch, so that a resumed run draws what an unbroken one does."""
    return np.random.default_rng([model.settings.seed, model.training_history.passes_trained])


def _predictions_of_an_event(model: ModelState) -> float:
    """CBOW makes one, and skip-gram one for each word of the window."""
    if model.get_architecture().pools:
        return 1.0
    history = model.training_history
    mean_length = history.corpus_total_words / max(history.corpus_count, 1)
    others = max(mean_length - 1, 1.0)
    window = model.settings.window
    return others if window == "all" else min(others, window + 1)


def _paths_to(tree: Tree, nodes: Counts) -> dict[int, Counts]:
    """The steps from the root to each of these nodes. A step is `2 * node + bit`."""
    children = tree.children.ravel()
    step_into = np.full(len(tree.children), -1)
    step_into[children[children >= 0]] = np.flatnonzero(children >= 0)
    paths = {}
    for node in nodes.tolist():
        path, step = [], step_into[node]
        while step >= 0:
            path.append(step)
            step = step_into[step >> 1]
        paths[node] = np.array(path, np.int64)
    return paths
