"""What a trained model predicts, in plain NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Doubles, Floats
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import Paths
from wordkin.layers.subwords import in_parts
from wordkin.layers.weights import OutputLayer


def hidden_vector(
    context: Floats, architecture: Architecture, sizes: Floats | None = None
) -> Floats:
    """A word that is the mean of several rows, so many as `sizes` says, is pooled as all those."""
    if sizes is not None and architecture.pools:
        return sizes @ context / (sizes.sum() if architecture.averages else 1)
    combine = np.mean if architecture.averages else np.sum
    return combine(context, axis=0)


def _logits(rows: Floats, h: Floats) -> Floats:
    """In parts, since NumPy copies a matrix that lies unaligned in a mapped file."""
    return np.concatenate([rows[part] @ h for part in in_parts(len(rows))])


def log_decisions(logits: Floats | Doubles, bits: NDArray[np.int32]) -> Doubles:
    """log p(bit), where p(0) = sigmoid(logit)."""
    return -np.logaddexp(0, (2 * bits - 1) * logits.astype(np.float64))


def word_probabilities(h: Floats, output: OutputLayer) -> Doubles:
    """p(word | h) for every word: a softmax over the words' rows, or else each path's product."""
    if output.has_negative or output.tree is None:
        logits = _logits(output.word_rows, h).astype(np.float64)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()
    paths = output.tree.paths()
    decisions = log_decisions(_logits(output.node_rows, h)[paths.steps >> 1], paths.steps & 1)
    return np.exp(np.add.reduceat(decisions, paths.starts[:-1]))


def log_likelihood(
    sentence: Sequence[int],
    inputs: Floats,
    nodes: Floats,
    paths: Paths,
    settings: Settings,
    architecture: Architecture,
    sizes: Floats | None = None,
) -> float:
    """Under hierarchical softmax, summed over every window at its full width."""
    reach, total = settings.reach(len(sentence)), 0.0
    for centre, target in enumerate(sentence):
        left, right = max(0, centre - reach), centre + reach + 1
        around = [*sentence[left:centre], *sentence[centre + 1 : right]]
        if around:
            h = (
                hidden_vector(
                    inputs[around], architecture, None if sizes is None else sizes[around]
                )
                if architecture.pools
                else inputs[around]
            )
            path, code = paths.of(target)
            total += log_decisions(h @ nodes[path].T, code).sum()
    return total
