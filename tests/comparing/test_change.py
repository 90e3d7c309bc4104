"""The statistics, on made-up models whose true change is known."""

import itertools

import numpy as np
import pytest

from wordkin.comparing.change import measure_changes, noise_band
from wordkin.comparing.differences import on_axis

WORDS, DEALS, DOCUMENTS, DIMENSION = 1500, 20, 40, 16
SPREAD = np.full(WORDS, 2.0 * DOCUMENTS)


def made_up_halves(cosine):
    """A half's vector is the side's true one, plus its documents' noise and its training's."""
    rng = np.random.default_rng(0)
    truths = np.zeros((2, DIMENSION))
    truths[:, :2] = [[1, 0], [cosine, np.sqrt(1 - cosine**2)]]
    halves = np.empty((2, DEALS, 2, WORDS, DIMENSION))
    for side in range(2):
        documents = rng.normal(0, 0.5, (DOCUMENTS, WORDS, DIMENSION))
        for deal in range(DEALS):
            dealt = documents[rng.permutation(DOCUMENTS).reshape(2, -1)].mean(axis=1)
            halves[side, deal] = truths[side] + dealt + rng.normal(0, 0.1, dealt.shape)
    return (halves / np.linalg.norm(halves, axis=-1, keepdims=True)).astype(np.float16)


def test_change_is_the_cosine_within_less_the_cosine_across():
    halves = made_up_halves(0.8)[:, :, :, :3]
    for word, change in enumerate(measure_changes(halves, SPREAD[:3]).change):
        first, second = halves[:, :, :, word].astype(float)
        within = np.mean([one @ other for one, other in [*first, *second]])
        pairs = itertools.product(first.reshape(-1, DIMENSION), second.reshape(-1, DIMENSION))
        assert change == pytest.approx(within - np.mean([a @ b for a, b in pairs]), abs=1e-5)


@pytest.mark.parametrize("cosine", [1, 0.8, 0.4])
def test_intervals_hold_the_true_change(cosine):
    measured = measure_changes(made_up_halves(cosine), SPREAD)
    truth = measured.change.mean() if cosine < 1 else 0
    assert 0.93 < np.mean((measured.low <= truth) & (truth <= measured.high)) < 0.998
    assert measured.is_significant().any() == (cosine < 1)


def test_the_band_holds_unchanged_words():
    measured = measure_changes(made_up_halves(1), SPREAD)
    band = noise_band(measured, uses=np.arange(20, 20 + WORDS))
    assert band.uses[[0, -1]] == pytest.approx([20, 19 + WORDS])
    assert 0.93 < np.mean(np.abs(measured.change) < band.high.mean()) < 0.995


def test_intervals_on_an_axis_hold_zero_for_unchanged_words():
    halves = made_up_halves(1)
    halves[:, :, :, :2] = np.eye(DIMENSION)[2:4]
    scores = on_axis(halves, np.arange(2, WORDS), firsts=np.array([0]), seconds=np.array([1]))
    assert 0.92 < np.mean([low <= 0 <= high for _, _, (_, low, high) in scores]) < 0.98
