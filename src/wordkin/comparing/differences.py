"""Scores on an axis or by WEAT on both sides, and their difference, with intervals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Doubles, Floats, RowNumbers
from wordkin.vectors.axes import associations, axis_scores, effect_size

# The documents' part of the variance is found by a subtraction, which can give too little.
SMALLEST_SHARE = 1 / 3


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    """A score on each side, and the second less the first."""

    first: Estimate
    second: Estimate
    difference: Estimate


def _estimates(values: Doubles, variances: Doubles, freedom: int) -> list[Estimate]:
    from scipy.special import stdtrit

    reaches = stdtrit(freedom, 0.975) * np.sqrt(variances)
    rows = np.column_stack([values, values - reaches, values + reaches])
    return [Estimate(*row) for row in rows.tolist()]


def _differences(
    halves: NDArray[Any], rows: list[RowNumbers], score: Callable[..., Any]
) -> list[Difference]:
    """`score` takes one model's vectors for each list of `rows`, and gives one or more scores."""

    def scores_in(model: NDArray[Any]) -> Any:
        vectors: list[Floats] = [model[each].astype(np.float32) for each in rows]
        return score(*vectors)

    deals = halves.shape[1]
    models = halves.reshape(-1, *halves.shape[3:])
    scores = np.array([scores_in(model) for model in models], np.float64).reshape(2, deals, 2, -1)
    middles, gaps = scores.mean(axis=2), (scores[:, :, 0] - scores[:, :, 1]) / 2
    # The gaps vary with the documents and with training, and the middles with training alone.
    total, training = np.square(gaps).mean(axis=1), middles.var(axis=1, ddof=1)
    variances = np.maximum(total - training, SMALLEST_SHARE * total) + training / deals
    means = middles.mean(axis=1)
    columns = (
        _estimates(means[0], variances[0], deals - 1),
        _estimates(means[1], variances[1], deals - 1),
        _estimates(means[1] - means[0], variances.sum(axis=0), deals - 1),
    )
    return [Difference(*row) for row in zip(*columns, strict=True)]


def on_axis(
    halves: NDArray[Any], words: RowNumbers, firsts: RowNumbers, seconds: RowNumbers
) -> list[Difference]:
    return _differences(halves, [words, firsts, seconds], axis_scores)


def of_weat(
    halves: NDArray[Any], x: RowNumbers, y: RowNumbers, a: RowNumbers, b: RowNumbers
) -> Difference:
    def score(targets: Floats, near_x: Floats, near_y: Floats) -> float:
        return effect_size(associations(targets, near_x, near_y), in_x=len(x))

    return _differences(halves, [np.append(x, y), a, b], score)[0]
