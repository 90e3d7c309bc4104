"""How far each word has changed, and whether that stands above its noise. docs/maths.md derives it.

Two models of one side disagree by noise alone, and models of two sides by noise and change. So

    change = the mean cosine within a side - the mean cosine across the sides
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Counts, Doubles, Floats, RowNumbers

FALSE_DISCOVERIES = 0.05
# Where nothing changed, `change` is a sum of squares less its mean, so its upper tail is long. A
# chi-square with so many degrees of freedom covers the tail that random deals of speeches have.
TAIL_FREEDOM = 10
# Training has small biases that no amount of text averages out.
SMALLEST_ERROR = 0.005
_Z_95 = 1.96
_WORDS_AT_ONCE = 1024
_BAND_STEPS, _FEWEST_IN_STEP = 12, 30


class Changes(NamedTuple):
    """A value of each kind for each word."""

    change: Doubles
    error: Doubles  # the standard deviation of `change`, if the word is unchanged
    low: Doubles
    high: Doubles
    q_values: Doubles

    def ranking(self) -> RowNumbers:
        """The surest changes first."""
        return np.argsort(-self.change / self.error, kind="stable")

    def is_significant(self) -> NDArray[np.bool_]:
        return self.q_values <= FALSE_DISCOVERIES


def _mean_square_product(first: Floats, second: Floats) -> Doubles:
    """For each word, over all pairs of one deal of each. Both are by word and deal."""
    return np.square(first @ second.transpose(0, 2, 1)).mean(axis=(1, 2), dtype=np.float64)


def _measure(halves: NDArray[Any]) -> tuple[Doubles, Doubles, Doubles]:
    """Each word's change, its cosine within the sides, and the variance of its change."""
    deals = halves.shape[1]
    one, other = halves.astype(np.float32).transpose(2, 0, 3, 1, 4)  # by side, word and deal
    middles = (one + other) / 2
    means = middles.mean(axis=2)
    within = (one * other).sum(axis=3).mean(axis=(0, 2), dtype=np.float64)
    across = (means[0] * means[1]).sum(axis=1, dtype=np.float64)

    # A gap holds the noise of the documents and of training. A drift holds that of training alone.
    gaps = (one - other) / 2
    drifts = (middles - means[:, :, None]) * np.float32(np.sqrt(deals / (deals - 1)))
    total = _mean_square_product(gaps[0], gaps[1])
    training = (
        _mean_square_product(gaps[0], drifts[1]) + _mean_square_product(drifts[0], gaps[1])
    ) / 2
    variance = 2 * np.maximum(total - training, 0) + 4 * total / deals
    return within - across, within, variance


def _interval(change: Doubles, error: Doubles, within: Doubles) -> tuple[Doubles, Doubles]:
    """The true changes c that `change` is within 1.96 errors of. Their variance grows with c."""
    reach = np.square(_Z_95 * error)
    growth = 4 / np.maximum(1 - within, 0.1)
    shift = reach * growth / 2
    radius = np.sqrt(reach * np.maximum(1 + growth * change, 0) + np.square(shift))
    return change + shift - radius, change + shift + radius


def measure_changes(halves: NDArray[Any], documents: Doubles) -> Changes:
    """`halves` has the compared words' vectors in one space, by side, deal, half and word.

    Each word's uses are spread over so many `documents`.
    """
    from scipy.stats import chi2, false_discovery_control

    starts = range(0, halves.shape[3], _WORDS_AT_ONCE)
    parts = [_measure(halves[:, :, :, start : start + _WORDS_AT_ONCE]) for start in starts]
    change, within, variance = np.concatenate(parts, axis=1)
    error = np.sqrt(variance + SMALLEST_ERROR**2)
    scale = np.sqrt(2 * TAIL_FREEDOM)  # of the chi-square
    # Chance puts k documents on the sides as they are once in 2^k, so no change is surer than that.
    smallest_p = 0.5 ** np.clip(documents, 2, 1000)
    error = np.maximum(error, change * scale / (chi2.isf(smallest_p, TAIL_FREEDOM) - TAIL_FREEDOM))
    p_values = chi2.sf(TAIL_FREEDOM + scale * change / error, TAIL_FREEDOM)
    low, high = _interval(change, error, within)
    return Changes(change, error, low, high, q_values=false_discovery_control(p_values))


class NoiseBand(NamedTuple):
    """By a word's uses, the range in which its change mostly lies if it is unchanged."""

    uses: Doubles
    low: Doubles
    high: Doubles


def noise_band(measured: Changes, uses: Counts) -> NoiseBand:
    """From the errors of words with about equally many uses."""
    logs = np.log(uses)
    steps = np.linspace(logs.min(), logs.max(), _BAND_STEPS)
    reaches = []
    for step in steps:
        distances = np.abs(logs - step)
        count = max(int((distances <= (steps[1] - steps[0]) / 2).sum()), _FEWEST_IN_STEP)
        errors = measured.error[np.argsort(distances, kind="stable")[:count]]
        reaches.append(_Z_95 * np.sqrt(np.square(errors).mean()))
    return NoiseBand(uses=np.exp(steps), low=-np.array(reaches), high=np.array(reaches))
