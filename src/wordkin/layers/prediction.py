"""What a trained model predicts, in plain NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.core.types import Doubles, Floats
from wordkin.layers.architecture import Architecture
from wordkin.layers.huffman import Paths
from wordkin.layers.subwords import in_parts
from wordkin.layers.weights import OutputLayer

_BITS = np.array([0, 1], np.int32)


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
    return np.concatenate([h @ rows[part].T for part in in_parts(len(rows))], axis=-1)


def log_decisions(logits: Floats | Doubles, bits: NDArray[np.int32]) -> Doubles:
    """log p(bit), where p(0) = sigmoid(logit)."""
    return -np.logaddexp(0, (2 * bits - 1) * logits.astype(np.float64))


def normalised(log_odds: Floats) -> Floats:
    """The logarithms of the softmax, along the last axis."""
    shifted = log_odds - log_odds.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted


def log_chances(h: Floats, output: OutputLayer, log_noise: Floats | float = 0.0) -> Any:
    """log p(word | h) for every word, and for each row of h.

    Negative sampling teaches h . u the logarithm of a word's chance over that of its being drawn
    as noise, so `log_noise` is added back. Under the tree a word's chance is its path's product.
    """
    if output.has_negative or output.tree is None:
        return normalised(_logits(output.word_rows, h) + log_noise)
    logits, found = _logits(output.node_rows, h), np.empty((len(h), len(output.words)))
    nodes, reached = np.array([output.tree.root]), np.zeros((len(h), 1))
    while len(nodes):  # a level at a time
        children = output.tree.children[nodes]
        below = reached[..., None] + log_decisions(logits[:, nodes, None], _BITS)
        found[:, ~children[children < 0]] = below[:, children < 0]
        nodes, reached = children[children >= 0], below[:, children >= 0]
    return found


def word_probabilities(h: Floats, output: OutputLayer) -> Doubles:
    """As gensim has them: a softmax over the words' rows, or else each path's product."""
    return np.exp(log_chances(h[None], output)[0], dtype=np.float64)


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
        if not around:
            continue
        h = inputs[around]
        if architecture.pools:
            h = hidden_vector(h, architecture, None if sizes is None else sizes[around])
        path, code = paths.of(target)
        total += log_decisions(h @ nodes[path].T, code).sum()
    return total
