import numpy as np
import pytest
import reference
from helpers import ALL_MODELS, FOUR_MODELS, name_of, task_of

from wordkin.core.settings import Settings
from wordkin.kernels.architectures import MAX_BATCH, TILE
from wordkin.kernels.objectives import PADDING
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.cpu import CpuBackend

RATES = 0.05, 0.02


def make_backend(sentences, words, locks=(1,), spread=1.0, **given):
    settings = Settings(**{"sample": 0, "shrink_windows": False, "workers": 1} | given)
    rng, dimension = np.random.default_rng(words), settings.vector_size
    counts = np.sort(rng.integers(1, 9, words) ** 4)[::-1].copy()
    tree = Tree.from_counts(counts) if settings.hs else None
    output = OutputLayer.zeros(range(words), dimension, bool(settings.negative), tree)
    scale = spread / dimension**0.25
    output.matrix[:] = rng.normal(0, scale, output.matrix.shape)
    inputs = rng.normal(0, scale, (words, dimension)).astype(np.float32)
    weights = Weights(InputLayer(inputs, np.array(locks, np.float32)), output, counts)
    ids = np.array([word for sentence in sentences for word in [*sentence, -1]], np.int32)
    backend = CpuBackend(task_of(settings, max(map(len, sentences))), weights, ids)
    return backend, weights, settings, Chunk(0, len(ids), *RATES, seed=7)


def train_reference(sentences, backend, weights, settings, chunk):
    """Only the noise words are taken from the kernels."""
    inputs, outputs = weights.input.matrix.astype(float), weights.output.matrix.astype(float)
    batch, tile = (1, 1) if settings.batching == "pair" else (MAX_BATCH, TILE)
    examples = [
        (target, context[at : at + batch] if settings.sg else context)
        for target, context in reference.windows(sentences, settings.window)
        for at in range(0, len(context) if settings.sg else 1, batch)
    ]
    decisions, starts = backend.decisions(chunk, *backend.examples(chunk)[:2])
    locks = np.broadcast_to(weights.input.locks, len(inputs))
    rates, loss = np.linspace(*RATES, len(examples), endpoint=False), 0.0
    for number, (target, context) in enumerate(examples):
        chosen = []
        if settings.hs:
            nodes, code = weights.output.tree.paths().of(target)
            chosen += zip(nodes + len(weights.output.word_rows), 1 - code, strict=True)
        if settings.negative:
            chosen.append((target, 1))
            noise = decisions[starts[number] + len(chosen) :][: settings.negative]
            assert target not in noise >> 1
            chosen += [None if word == PADDING else (word >> 1, 0) for word in noise]
        groups = [list(filter(None, chosen[at : at + tile])) for at in range(0, len(chosen), tile)]
        how = rates[number], settings.sg, settings.cbow_mean, locks
        loss += reference.update(inputs, outputs, context, groups, *how)
    return inputs, outputs, loss


def assert_equals_reference(words, lengths=(9, 1, 2, 14), **given):
    rng = np.random.default_rng(1)
    sentences = [rng.integers(0, words, length).tolist() for length in lengths]
    backend, weights, settings, chunk = make_backend(sentences, words, **given)
    before = weights.input.matrix.copy()
    inputs, outputs, loss = train_reference(sentences, backend, weights, settings, chunk)
    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(weights)
    assert np.abs(inputs - before).max() > 0.01
    np.testing.assert_allclose(weights.input.matrix, inputs, atol=1e-4)
    np.testing.assert_allclose(weights.output.matrix, outputs, atol=1e-4)
    assert outcome.loss == pytest.approx(loss, rel=1e-3)


@pytest.mark.parametrize("words", [3, 200], ids=["repeated-rows", "distinct-rows"])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize("dimension", [1, 15, 16, 17, 100, 300])
def test_update_equals_the_reference(dimension, model, words):
    assert_equals_reference(words, vector_size=dimension, **model)


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_pair_batching_is_the_textbook_update(model):
    assert_equals_reference(4, vector_size=16, batching="pair", **model)


@pytest.mark.parametrize("negative", [1, 2, 3, 6, 7, 25, 70])
@pytest.mark.parametrize("sg", [0, 1])
def test_any_number_of_negatives(sg, negative):
    assert_equals_reference(30, vector_size=16, sg=sg, negative=negative, spread=0.7)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_a_wide_window(model):
    assert_equals_reference(50, lengths=[45], vector_size=16, window=20, spread=0.7, **model)


def test_inputs_that_would_overshoot_together_go_one_at_a_time():
    assert_equals_reference(200, vector_size=100, sg=1, hs=1, spread=1.5)


def test_cbow_by_sum_divides_the_error():
    assert_equals_reference(9, vector_size=16, cbow_mean=0, spread=0.6)


@pytest.mark.parametrize("sg", [0, 1])
def test_lock_factors_scale_the_input_updates(sg):
    assert_equals_reference(4, vector_size=16, sg=sg, locks=[0, 1, 0.5, 1])


@pytest.mark.parametrize("sg", [0, 1])
def test_the_step_follows_the_gradient_of_the_log_likelihood(sg):
    sentences, rate, step = [[0, 5]], 0.01, 1e-5
    backend, weights, _, _ = make_backend(sentences, 8, vector_size=16, sg=sg, hs=1, negative=0)
    inputs, nodes = weights.input.matrix.astype(float), weights.output.matrix.astype(float)
    path, code = weights.output.tree.paths().of(0)

    def log_likelihood():
        return np.log(reference.sigmoid((1 - 2 * code) * (nodes[path] @ inputs[5]))).sum()

    def gradient(matrix):
        result = np.zeros_like(matrix)
        for place in np.ndindex(matrix.shape):
            matrix[place] += step
            above = log_likelihood()
            matrix[place] -= 2 * step
            result[place] = (above - log_likelihood()) / (2 * step)
            matrix[place] += step
        return result

    backend.train(iter([Chunk(0, 1, rate, rate, seed=0)]), 60)  # word 5 predicts word 0
    backend.store(weights)
    assert np.abs(gradient(inputs)).max() > 0.1
    np.testing.assert_allclose((weights.input.matrix - inputs) / rate, gradient(inputs), atol=1e-4)
    np.testing.assert_allclose((weights.output.matrix - nodes) / rate, gradient(nodes), atol=1e-4)


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_a_thread_adds_its_share_of_the_change_in_hot_rows(model, monkeypatch):
    monkeypatch.setattr("wordkin.training.backends.cpu.HOT_ROUNDS", 0)
    sentences = np.random.default_rng(2).integers(0, 300, (3000, 8)).tolist()
    changes = []
    for workers in (1, 2):
        backend, weights, *_ = make_backend(
            sentences, 300, vector_size=16, workers=workers, **model
        )
        before = weights.input.matrix.copy(), weights.output.matrix.copy()
        backend.train(iter([Chunk(0, 500, *RATES, seed=3)]), 60)
        backend.store(weights)
        changes.append([weights.input.matrix - before[0], weights.output.matrix - before[1]])
    hot_rows = backend.tables.hot_inputs, backend.tables.hot_outputs
    for alone, beside_another, hot in zip(*changes, hot_rows, strict=True):
        assert 0 < len(hot) < len(alone)
        alone[hot] /= 2
        np.testing.assert_allclose(beside_another, alone, atol=1e-6)
