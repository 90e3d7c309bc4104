"""word2vec in slow, plain NumPy, in float64."""

import itertools

import numpy as np

from wordkin.kernels.architectures import MAX_STALENESS


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def windows(sentences, radius):
    for sentence in sentences:
        for centre, target in enumerate(sentence):
            context = sentence[max(0, centre - radius) : centre] + sentence[centre + 1 :][:radius]
            if context:
                yield target, context


def update(inputs, outputs, context, groups, rate, sg, mean=True, locks=None):
    """One example. Each group of (row, label) is one step, which takes its sigmoids first."""
    h = inputs[context] if sg else inputs[context].sum(axis=0, keepdims=True)
    h = h / len(context) if mean and not sg else h
    error, loss = np.zeros_like(h), 0.0
    is_stale = sg and rate * (h**2).sum() >= MAX_STALENESS
    batches = [[i] for i in range(len(h))] if is_stale else [list(range(len(h)))]
    for batch, group in itertools.product(batches, filter(None, groups)):
        rows, y = map(np.array, zip(*group, strict=True))
        p = sigmoid(h[batch] @ outputs[rows].T)
        loss -= np.log(np.where(y, p, 1 - p)).sum()
        moved = outputs[rows]  # a repeated row moves as two copies, and then takes both changes
        for i, g in zip(batch, rate * (y - p), strict=True):
            error[i] += g @ moved
            moved += np.outer(g, h[i])
        np.add.at(outputs, rows, moved - outputs[rows])
    error = error if sg or mean else error / len(context)
    np.add.at(inputs, context, error * (1 if locks is None else locks[context, None]))
    return loss
