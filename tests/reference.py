"""word2vec in slow, plain NumPy, in float64."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def windows(sentences, radius):
    for sentence in sentences:
        for centre, target in enumerate(sentence):
            context = sentence[max(0, centre - radius) : centre] + sentence[centre + 1 :][:radius]
            if context:
                yield target, context


def update(inputs, outputs, context, groups, rate, sg, mean=True, locks=None):
    """One example. Each group of (row, label) is one step, taken at the old values of its rows."""
    h = inputs[context] if sg else inputs[context].sum(axis=0, keepdims=True)
    h = h / len(context) if mean and not sg else h
    error, loss = np.zeros_like(h), 0.0
    for group in filter(None, groups):
        rows, y = map(np.array, zip(*group, strict=True))
        u = outputs[rows]
        p = sigmoid(h @ u.T)
        loss -= np.log(np.where(y, p, 1 - p)).sum()
        g = rate * (y - p)
        error += g @ u
        np.add.at(outputs, rows, g.T @ h)
    error = error if sg or mean else error / len(context)
    np.add.at(inputs, context, error * (1 if locks is None else locks[context, None]))
    return loss
