"""word2vec in slow, plain NumPy, in float64."""

import itertools

import numpy as np

from wordkin.kernels.architectures import MAX_STALENESS
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.targets import TILE


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def windows(sentences, radius):
    for sentence in sentences:
        for centre, target in enumerate(sentence):
            context = sentence[max(0, centre - radius) : centre] + sentence[centre + 1 :][:radius]
            if context:
                yield target, context


def steps_for(target, decisions, weights, settings):
    """Groups of (row, label) that predict a word. Only the noise is taken from `decisions`."""
    chosen, tile = [], 1 if settings.batching == "pair" else TILE
    if settings.hs:
        nodes, code = weights.output.tree.paths().of(target)
        chosen += zip(nodes + len(weights.output.word_rows), 1 - code, strict=True)
    if settings.negative:
        chosen.append((target, 1))
        noise = decisions[len(chosen) :][: settings.negative]
        assert target not in noise >> 1
        chosen += [None if word == PADDING else (word >> 1, 0) for word in noise]
    return [list(filter(None, chosen[at : at + tile])) for at in range(0, len(chosen), tile)]


def update(inputs, outputs, context, groups, rate, sg, mean, paces, sizes=None):
    """One example. Each group of (row, label) is one step, which takes its sigmoids first.

    `paces` are the input rows' and the output rows'. An input may be the mean of `sizes` rows.
    """
    sizes = np.ones((1, len(context))) if sizes is None else np.array([sizes])
    h = inputs[context] if sg else sizes @ inputs[context]
    h = h / sizes.sum() if mean and not sg else h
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
    error = error if sg or mean else error / sizes.sum()
    np.add.at(inputs, context, error * paces[0][context, None])
    return loss


def update_block(inputs, outputs, windows, noise, weight, rate, paces, share=1.0, bags=None):
    """One step of skip-gram on `windows` of (centre, context). The contexts count by `share`."""
    rows = [[centre] if bags is None else bags[centre] for centre, _ in windows]
    h, loss = np.array([inputs[bag].mean(axis=0) for bag in rows]), 0.0
    chances = [sigmoid(outputs[context] @ h[b]) for b, (_, context) in enumerate(windows)]
    errors = np.zeros_like(h)
    for b, ((_, context), p) in enumerate(zip(windows, chances, strict=True)):
        g = share * rate * (1 - p)
        for word, own in zip(context, g, strict=True):
            errors[b] += own * outputs[word]
            outputs[word] += paces[1][word] * own * h[b]
        loss -= share * np.log(p).sum()

    w = weight * np.array([[np.sum(context != m) for _, context in windows] for m in noise])
    p = sigmoid(outputs[noise] @ h.T)
    g = rate * w * (0 - p)
    errors += g.T @ outputs[noise]
    np.add.at(outputs, noise, paces[1][noise, None] * (g @ h))
    for bag, error in zip(rows, errors, strict=True):
        np.add.at(inputs, bag, paces[0][bag, None] * error)
    return loss - (w * np.log(1 - p)).sum()


def windows_in(block, words):
    """A block of the kernels, as (centre, context)."""
    return [
        (words[centre], words[[at + (at >= centre) for at in range(first, first + size)]])
        for centre, first, size in block.tolist()
        if size
    ]


def train_blocks(inputs, outputs, backend, chunk, negative, paces, bags=None):
    """Only the choice of windows and of noise words is taken from the back end."""
    words, examples, _ = backend.scheme.examples(chunk)
    blocks, noise = backend.scheme.choose(chunk, words, examples)
    turns, loss = len(noise) // len(blocks), 0.0
    rates = np.linspace(*chunk[2:4], turns * (len(blocks) - 1), endpoint=False)
    for step, rate in enumerate(rates):
        chosen, weight = windows_in(blocks[step // turns], words), negative / noise[:turns].size
        how = weight, rate, paces, 1 / turns, bags
        loss += update_block(inputs, outputs, chosen, noise[step], *how)
    return loss


class Ring:
    """The composed vectors of the positions in reach. Their rows take a change as they leave."""

    def __init__(self, inputs, bags, words, paces):
        self.inputs, self.bags, self.paces = inputs, [bags[word] for word in words], paces
        self.now, self.before = np.zeros((len(words), inputs.shape[1])), {}

    def hold(self, positions):
        for at in [at for at in self.before if at not in positions]:
            bag, change = self.bags[at], self.now[at] - self.before.pop(at)
            np.add.at(self.inputs, bag, self.paces[bag, None] * change)
        for at in [at for at in positions if at not in self.before]:
            self.now[at] = self.before[at] = self.inputs[self.bags[at]].mean(axis=0)
