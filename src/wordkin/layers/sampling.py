"""The two distributions of word2vec: which words to skip, and which to draw as noise."""

import math

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles


def keep_probabilities(counts: Counts, sample: float) -> Doubles:
    """min(1, sqrt(t / c) + t / c) for a word of count c, where t = sample * the total count.

    As in gensim, a `sample` of 1 or more is a count, and t is about 2.618 times it.
    """
    if sample == 0:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(1.0, np.sqrt(ratio) + ratio)


def noise_probabilities(counts: Counts, exponent: float) -> Doubles:
    """Proportional to count^exponent, worked out in logarithms so that no exponent overflows."""
    logits = exponent * np.log(np.maximum(counts, 1))
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def _as_thresholds(probabilities: Doubles) -> NDArray[np.uint32]:
    """The form that `kernels.rng.happens` takes."""
    return np.clip(np.rint(probabilities * 2.0**32) - 1, 0, 2.0**32 - 1).astype(np.uint32)


def keep_table(probabilities: Doubles) -> NDArray[np.uint32]:
    """Thresholds up to the last word that may be skipped, then one certainty for all the rest."""
    uncertain = np.flatnonzero(probabilities < 1)
    length = uncertain[-1] + 1 if len(uncertain) else 0
    return _as_thresholds(np.append(probabilities[:length], 1.0))


def noise_table(probabilities: Doubles) -> NDArray[np.uint32]:
    """A table for drawing words in constant time: rows of (threshold, alias, first word, words).

    Neighbours of equal probability share one row, which keeps the table in the processor's cache:
    a hundred thousand words have only a few thousand different counts.
    """
    firsts = np.flatnonzero(np.diff(probabilities, prepend=-1.0))
    sizes = np.diff(firsts, append=len(probabilities))
    thresholds, aliases = _alias_method(probabilities[firsts] * sizes)
    return np.stack([thresholds, aliases, firsts, sizes], axis=1).astype(np.uint32)


def _alias_method(probabilities: Doubles) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Walker's method: draw a slot, and keep its outcome up to a threshold or else take its alias.

    Each slot holds an equal share of the probability. Lay the light outcomes' shortfalls end to
    end, and the heavy ones' surpluses beside them. A light outcome is topped up by the heavy one
    that its shortfall starts in; a heavy one that gave too much is topped up by the next.
    """
    mass = probabilities * len(probabilities)
    is_heavy = mass >= min(1.0, mass.max())
    light, heavy = np.flatnonzero(~is_heavy), np.flatnonzero(is_heavy)
    shortfall = np.concatenate([[0.0], np.cumsum(1 - mass[light])])
    surplus = np.cumsum(mass[heavy] - 1)

    alias = np.empty(len(mass), np.uint32)
    alias[light] = heavy[np.searchsorted(surplus, shortfall[:-1], "right").clip(max=len(heavy) - 1)]
    alias[heavy] = np.append(heavy[1:], heavy[-1])
    given = shortfall[np.searchsorted(shortfall, surplus).clip(max=len(light))]
    mass[heavy] = 1 - (given - surplus)
    return _as_thresholds(mass), alias
