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


def update(inputs, outputs, context, groups, rate, sg, mean, paces):
    """One example. Each group of (row, label) is one step, which takes its sigmoids first.

    `paces` are the input rows' and the output rows'.
    """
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
            moved += np.outer(paces[1][rows] * g, h[i])
        np.add.at(outputs, rows, moved - outputs[rows])
    error = error if sg or mean else error / len(context)
    np.add.at(inputs, context, error * paces[0][context, None])
    return loss


def update_block(inputs, outputs, windows, noise, weight, rate, paces, share=1.0):
    """One step of skip-gram on `windows` of (centre, context). The contexts count by `share`."""
    centres = [centre for centre, _ in windows]
    h, loss = inputs[centres], 0.0
    chances = [sigmoid(outputs[context] @ inputs[centre]) for centre, context in windows]
    errors = np.zeros_like(h)
    for b, ((_, context), p) in enumerate(zip(windows, chances, strict=True)):
        g = share * rate * (1 - p)
        errors[b] = g @ outputs[context]
        np.add.at(outputs, context, np.outer(paces[1][context] * g, h[b]))
        loss -= share * np.log(p).sum()

    w = weight * np.array([[np.sum(context != m) for _, context in windows] for m in noise])
    p = sigmoid(outputs[noise] @ h.T)
    g = rate * w * (0 - p)
    errors += g.T @ outputs[noise]
    np.add.at(outputs, noise, paces[1][noise, None] * (g @ h))
    np.add.at(inputs, centres, paces[0][centres, None] * errors)
    return loss - (w * np.log(1 - p)).sum()


def windows_in(block, words):
    """A block of the kernels, as (centre, context)."""
    return [
        (words[centre], words[[at + (at >= centre) for at in range(first, first + size)]])
        for centre, first, size in block.tolist()
        if size
    ]


def train_blocks(inputs, outputs, backend, chunk, negative, paces):
    """Only the choice of windows and of noise words is taken from the back end."""
    words, examples, _ = backend.examples(chunk)
    blocks, _, noise = backend.scheme.choose(chunk, words, examples)
    turns, loss = len(noise) // len(blocks), 0.0
    rates = np.linspace(*chunk[2:4], turns * (len(blocks) - 1), endpoint=False)
    for step, rate in enumerate(rates):
        chosen, weight = windows_in(blocks[step // turns], words), negative / noise[:turns].size
        how = weight, rate, paces, 1 / turns
        loss += update_block(inputs, outputs, chosen, noise[step], *how)
    return loss
