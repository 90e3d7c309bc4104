"""What a trained model predicts, in plain NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Doubles, Floats
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import Paths
from wordkin.layers.weights import OutputLayer


def hidden_vector(context: Floats, architecture: Architecture) -> Floats:
    combine = np.mean if architecture.averages else np.sum
    return combine(context, axis=0)


def log_decisions(logits: Floats | Doubles, bits: NDArray[np.int32]) -> Doubles:
    """log p(bit), where p(0) = sigmoid(logit)."""
    return -np.logaddexp(0, (2 * bits - 1) * logits.astype(np.float64))


def word_probabilities(h: Floats, output: OutputLayer) -> Doubles:
    """p(word | h) for every word: a softmax over the words' rows, or else each path's product."""
    if output.has_negative or output.tree is None:
        logits = (output.word_rows @ h).astype(np.float64)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()
    paths = output.tree.paths()
    decisions = log_decisions((output.node_rows @ h)[paths.steps >> 1], paths.steps & 1)
    return np.exp(np.add.reduceat(decisions, paths.starts[:-1]))


def log_likelihood(
    sentence: Sequence[int],
    inputs: Floats,
    nodes: Floats,
    paths: Paths,
    settings: Settings,
    architecture: Architecture,
) -> float:
    """Under hierarchical softmax, summed over every window at its full width."""
    reach, total = settings.reach(len(sentence)), 0.0
    for centre, target in enumerate(sentence):
        left, right = max(0, centre - reach), centre + reach + 1
        around = [*sentence[left:centre], *sentence[centre + 1 : right]]
        if around:
            h = (
                hidden_vector(inputs[around], architecture)
                if architecture.pools
                else inputs[around]
            )
            path, code = paths.of(target)
            total += log_decisions(h @ nodes[path].T, code).sum()
    return total
