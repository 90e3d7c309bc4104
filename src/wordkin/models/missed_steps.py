"""The steps that a new item's output vector would have taken, had the old events been trained too.

In training afresh, every old event may draw a new item as noise, and so teaches that the item does
not come next. An update has no old events. Without them a new output vector learns only to agree
with the direction that all input vectors share, and the item is recommended to everyone.

Such a step needs no old event, but only an input vector, drawn by its old count. Under
hierarchical softmax it is taken by a new node, for the events of the old words below that node.
"""

from collections.abc import Iterator

import numpy as np

from wordkin.core.types import Counts, Doubles, Floats
from wordkin.layers import prediction
from wordkin.layers.huffman import Tree
from wordkin.layers.sampling import keep_probabilities, noise_probabilities
from wordkin.layers.weights import OutputLayer
from wordkin.models.state import ModelState

SAMPLED_INPUTS = 2048
MAX_STEPS = 256  # for one row at a time. Further ones would change little, as the error has shrunk.
ROWS_AT_ONCE = 512


class MissedSteps:
    """Make it before the update trains, while the old input vectors are as they will stay."""

    def __init__(self, model: ModelState, old_counts: Counts, old_words: int) -> None:
        """`old_counts` has a 0 for each word after the `old_words`."""
        settings, counts = model.settings, model.get_counts()
        self._model, self._old_words = model, old_words
        self._rng = np.random.default_rng([settings.seed, model.train_count])
        events = old_counts * keep_probabilities(counts, settings.sample)
        sampled = self._rng.choice(len(events), SAMPLED_INPUTS, p=events / events.sum())
        self._inputs = np.asarray(model.wv.peek_vectors()[sampled], np.float32)

        predictions = events * _predictions_of_an_event(model)
        noise_then = noise_probabilities(old_counts, settings.ns_exponent) * (old_counts > 0)
        more_noise = (noise_probabilities(counts, settings.ns_exponent) - noise_then).clip(min=0)
        as_noise = settings.negative * predictions.sum() * more_noise
        as_noise[counts <= 2 * old_counts] = 0  # the old data has had the greater say in these

        output = model.get_output_layer()
        self._steps = np.zeros(len(output.matrix))  # that each row misses in an epoch
        if output.has_negative:
            self._steps[: len(counts)] = as_noise
        if output.tree is not None:
            new_nodes = slice(len(output.word_rows) + old_words - 1, None)
            self._steps[new_nodes] = output.uses(predictions)[new_nodes]

    def take(self, rate: float) -> None:
        output = self._model.get_output_layer()
        if not output.matrix.flags.writeable:
            output.matrix = np.array(output.matrix)
        for rows, chosen in self._plan(output):
            vectors = output.matrix[rows]
            for step, picks in enumerate(chosen):
                inputs = self._inputs[picks]
                logits = np.einsum("ij,ij->i", vectors, inputs)
                errors = 0.5 + 0.5 * np.tanh(0.5 * logits)  # the sigmoid, with no overflow
                shares = (self._steps[rows] - step).clip(0, 1)
                vectors -= (rate * shares * errors).astype(np.float32)[:, None] * inputs
            output.matrix[rows] = vectors

    def _plan(self, output: OutputLayer) -> Iterator[tuple[Counts, Counts]]:
        """Some rows, and for each step and each of those rows the sampled input that it meets."""
        missing, first_node = np.flatnonzero(self._steps), len(output.word_rows)
        above = {}
        if output.tree is not None:
            above = _paths_to(output.tree, missing[missing >= first_node] - first_node)
        for at in range(0, len(missing), ROWS_AT_ONCE):
            rows = missing[at : at + ROWS_AT_ONCE]
            steps = int(min(np.ceil(self._steps[rows].max()), MAX_STEPS))
            chosen = self._rng.integers(SAMPLED_INPUTS, size=(steps, len(rows)))
            for column in np.flatnonzero(rows >= first_node):
                chances = self._chances_of_coming(
                    output.node_rows, above[rows[column] - first_node]
                )
                chosen[:, column] = self._rng.choice(SAMPLED_INPUTS, steps, p=chances)
            yield rows, chosen

    def _chances_of_coming(self, node_rows: Floats, path: Counts) -> Doubles:
        """Each sampled input's share of the events that come down this path."""
        logits = self._inputs @ node_rows[path >> 1].T
        log_chances = prediction.log_decisions(logits, (path & 1).astype(np.int32)).sum(axis=1)
        chances = np.exp(log_chances - log_chances.max())
        return chances / chances.sum()


def _predictions_of_an_event(model: ModelState) -> float:
    """CBOW makes one, and skip-gram one for each word of the window."""
    if model.get_architecture().pools:
        return 1.0
    others = max(model.corpus_total_words / max(model.corpus_count, 1) - 1, 1.0)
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
