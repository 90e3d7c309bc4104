from collections import Counter

import gensim
import numpy as np
import pytest
import reference
from helpers import cpu_backend, task_of
from hypothesis import given
from hypothesis import strategies as st

from wordkin.core.settings import Settings
from wordkin.kernels.objectives import PADDING
from wordkin.layers import sampling
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.tables import NOISE_USES
from wordkin.training.trainer import chunks_of

COUNTS = np.array([5000, 900, 900, 300, 40, 40, 40, 7, 1, 1])


def backend_for(ids, counts=COUNTS, **given):
    settings = Settings(**{"vector_size": 16, "workers": 1, "sample": 0} | given)
    output = OutputLayer.zeros(range(len(counts)), 16, True, None)
    weights = Weights(
        InputLayer(np.zeros((len(counts), 16), np.float32), np.ones(1)), output, counts
    )
    return cpu_backend(task_of(settings, len(ids)), weights, np.array(ids, np.int32))


def pairs_in(backend, chunks):
    pairs = []
    for chunk in chunks:
        words, examples, _ = backend.scheme.examples(chunk)
        for centre, first, size in examples.tolist():
            around = [at + (at >= centre) for at in range(first, first + size)]
            pairs += [(words[centre], words[at]) for at in around]
    return pairs


def assert_frequencies(seen, chances, draws, variance=1):
    assert (np.abs(seen - draws * chances) <= 5 * np.sqrt(variance * draws * chances) + 1).all()


@pytest.mark.parametrize("batching", ["window", "pair"])
@pytest.mark.parametrize("exponent", [0.75, 0, 1, -0.5])
def test_noise_follows_the_counts_to_a_power(exponent, batching):
    backend = backend_for([9] * 100_000, ns_exponent=exponent, batching=batching)
    chunk = Chunk(0, 100_000, 0, 0, seed=5)
    decisions, starts = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
    noise = decisions[: starts[-1]].reshape(-1, 6)[:, 1:].ravel()
    assert 9 not in noise >> 1
    seen = np.bincount(np.where(noise == PADDING, 9, noise >> 1), minlength=10)
    chances = COUNTS.astype(float) ** exponent
    assert_frequencies(seen, chances / chances.sum(), len(noise), NOISE_USES)


def test_neighbouring_windows_have_their_own_noise():
    backend = backend_for([0] * 2000, np.ones(100_000, np.int64))
    chunk = Chunk(0, 2000, 0, 0, seed=5)
    decisions, starts = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
    sets = [tuple(row) for row in decisions[: starts[-1]].reshape(-1, 6).tolist()]
    assert all(len(set(sets[at : at + 30])) == 30 for at in range(1970))
    assert max(Counter(sets).values()) == NOISE_USES


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=40), st.floats(-60, 60))
def test_the_noise_table_holds_the_exact_distribution(counts, exponent):
    chances = sampling.noise_probabilities(np.array(counts), exponent)
    table, held = sampling.noise_table(chances).astype(np.int64), np.zeros(len(counts))
    for slot, (threshold, alias, _, _) in enumerate(table):
        own = (threshold + 1) / 2**32
        for row, share in ((slot, own), (alias, 1 - own)):
            first, size = table[row, 2:]
            held[first : first + size] += share / size / len(table)
    np.testing.assert_allclose(held, chances, atol=1e-8)


@pytest.mark.parametrize("sample", [1e-3, 0.02, 100])
def test_subsampling_follows_its_formula(sample):
    ids = np.tile(np.arange(10), 20_000)
    words, _, kept = backend_for(ids, sample=sample).scheme.examples(
        Chunk(0, len(ids), 0, 0, seed=1)
    )
    threshold = sample * COUNTS.sum() if sample < 1 else 261
    chances = np.minimum(1, np.sqrt(threshold / COUNTS) + threshold / COUNTS)
    seen = np.bincount(words[words >= 0])
    assert_frequencies(seen, chances, 20_000)
    assert (seen[chances == 1] == 20_000).all()
    assert kept == seen.sum()


@pytest.mark.parametrize("sample", [1e-3, 1, 100])
def test_subsampling_equals_gensims(sample):
    model = gensim.models.Word2Vec(sample=sample, min_count=0, sorted_vocab=0)
    model.build_vocab_from_freq(dict(zip("abcdefghij", COUNTS.tolist(), strict=True)))
    expected = model.wv.expandos["sample_int"] / 2**32
    np.testing.assert_allclose(sampling.keep_probabilities(COUNTS, sample), expected, atol=1e-6)


def test_neighbours_that_share_a_radius_draw_it_uniformly(monkeypatch):
    monkeypatch.setattr("wordkin.training.plan.FEWEST_POSITIONS", 0)
    _, examples, _ = backend_for([0] * 50_000).scheme.examples(Chunk(100, 49_900, 0, 0, seed=1))
    assert 2000 < np.count_nonzero(np.diff(examples[:, 2])) < 50_000 / 16
    assert_frequencies(np.bincount(examples[:, 2])[2::2], np.full(5, 0.2), len(examples), 16)


def test_a_shrinking_window_draws_its_radius_uniformly():
    _, examples, _ = backend_for([0] * 50_000).scheme.examples(Chunk(100, 49_900, 0, 0, seed=1))
    assert_frequencies(np.bincount(examples[:, 2])[2::2], np.full(5, 0.2), len(examples))


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=30), min_size=1, max_size=6),
    st.integers(1, 25),
    st.integers(1, 20),
    st.sampled_from([0, 1]),
    st.sampled_from([0, 0.01]),
)
def test_chunks_lose_and_repeat_no_pair(sentences, window, chunk_length, sg, sample):
    ids = [word for sentence in sentences for word in [*sentence, -1]]
    backend = backend_for(ids, window=window, shrink_windows=False, sg=sg, sample=sample)
    pairs = pairs_in(backend, chunks_of(Settings(), 0, 0, 0, len(ids), chunk_length))
    assert pairs == pairs_in(backend, chunks_of(Settings(), 0, 0, 0, len(ids), len(ids)))
    if not sample:
        whole = reference.windows(sentences, window)
        assert pairs == [(target, word) for target, context in whole for word in context]


def test_the_rate_falls_linearly_over_all_epochs():
    settings = Settings(alpha=0.05, min_alpha=0.01, epochs=2)
    chunks = [chunk for epoch in (0, 1) for chunk in chunks_of(settings, 0, epoch, 0, 100, 50)]
    assert [chunk.first_rate for chunk in chunks] == pytest.approx([0.05, 0.04, 0.03, 0.02])
    assert [chunk.last_rate for chunk in chunks] == pytest.approx([0.04, 0.03, 0.02, 0.01])
    assert chunks[0].seed != chunks[2].seed
