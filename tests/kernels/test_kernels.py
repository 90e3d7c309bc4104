import itertools
from collections import Counter

import numpy as np
import pytest
import reference
from helpers import ALL_MODELS, FOUR_MODELS, cpu_backend, name_of, paces_of, task_of, walks
from hypothesis import given
from hypothesis import strategies as st

from wordkin.core.settings import Settings
from wordkin.kernels.architectures import MAX_BATCH
from wordkin.kernels.block_plan import INPUTS, MAX_CONTEXT, form_blocks
from wordkin.kernels.windows import cut_windows
from wordkin.layers.bags import Bags
from wordkin.layers.huffman import Tree
from wordkin.layers.sampling import noise_probabilities
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.word_schemes import ByBlocks

RATES = 0.025, 0.01
UNIT = 8 / 2**15  # of a 16-bit row at the narrowest range


def make_backend(sentences, words, locks=(1,), spread=1.0, buckets=0, **options):
    settings = Settings(**{"sample": 0, "shrink_windows": False, "workers": 1} | options)
    rng, dimension = np.random.default_rng(words), settings.vector_size
    counts = np.sort(rng.integers(1, 9, words) ** 4)[::-1].copy()
    tree = Tree.from_counts(counts) if settings.hs else None
    output = OutputLayer.zeros(range(words), dimension, bool(settings.negative), tree)
    scale = spread / dimension**0.25
    output.matrix[:] = rng.normal(0, scale, output.matrix.shape)
    inputs = rng.normal(0, scale, (words + buckets, dimension)).astype(np.float32)
    bags = None
    if buckets:  # of 1 to 7 rows: some are shared, and some are in a bag twice
        lists = [[word, *words + rng.integers(0, buckets, word % 7)] for word in range(words)]
        bags = Bags.of_sizes(list(map(len, lists)), np.concatenate(lists).astype(np.int32))
    weights = Weights(InputLayer(inputs, np.array(locks, np.float32), bags), output, counts)
    ids = np.array([word for sentence in sentences for word in [*sentence, -1]], np.int32)
    backend = cpu_backend(task_of(settings, max(map(len, sentences))), weights, ids)
    return backend, weights, settings, Chunk(0, len(ids), *RATES, seed=7)


def train_reference(sentences, backend, weights, settings, chunk):
    """Only the noise words are taken from the kernels."""
    inputs, outputs = weights.input.matrix.astype(float), weights.output.matrix.astype(float)
    paces = paces_of(task_of(settings, max(map(len, sentences))), weights)
    bags = weights.input.bags and np.split(weights.input.bags.rows, weights.input.bags.starts[1:-1])
    if isinstance(backend.scheme, ByBlocks):
        how = settings.negative, paces, bags
        return inputs, outputs, reference.train_blocks(inputs, outputs, backend, chunk, *how)
    batch = 1 if settings.batching == "pair" else MAX_BATCH
    words, ends = np.concatenate(sentences), np.cumsum(list(map(len, sentences)))
    positions = [part.tolist() for part in np.split(np.arange(len(words)), ends[:-1])]
    examples = [
        (centre, context[at : at + batch] if settings.sg else context)
        for centre, context in reference.windows(positions, settings.window)
        for at in range(0, len(context) if settings.sg else 1, batch)
    ]
    ring = bags and reference.Ring(inputs, bags, words, paces[0])
    decisions, starts = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
    rates, loss = np.linspace(*chunk[2:4], len(examples), endpoint=False), 0.0
    for number, (centre, context) in enumerate(examples):
        groups = reference.steps_for(words[centre], decisions[starts[number] :], weights, settings)
        how = groups, rates[number], settings.sg, settings.cbow_mean
        if not ring:
            loss += reference.update(inputs, outputs, words[context], *how, paces)
            continue
        if settings.batching == "pair":
            ring.hold([])
        first = max(centre - settings.window, *(end for end in [0, *ends] if end <= centre))
        last = context[-1] + (context[-1] < centre)  # a window is held as if it had its centre
        ring.hold(range(first, max([last, *ring.before]) + 1))
        sizes, unpaced = [len(ring.bags[at]) for at in context], (np.ones(len(words)), paces[1])
        loss += reference.update(ring.now, outputs, context, *how, unpaced, sizes)
    if ring:
        ring.hold([])
    return inputs, outputs, loss


def assert_equals_reference(words, lengths=(9, 1, 2, 14), **options):
    rng = np.random.default_rng(1)
    sentences = [rng.integers(0, words, length).tolist() for length in lengths]
    backend, weights, settings, chunk = make_backend(sentences, words, **options)
    before = weights.input.matrix.copy()
    inputs, outputs, loss = train_reference(sentences, backend, weights, settings, chunk)
    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(weights)
    assert np.abs(inputs - before).max() > 0.005
    np.testing.assert_allclose(weights.input.matrix, inputs, atol=1e-4)
    np.testing.assert_allclose(weights.output.matrix, outputs, atol=1e-4)
    assert outcome.loss == pytest.approx(loss, rel=1e-3)


@pytest.mark.parametrize("words", [3, 200], ids=["repeated-rows", "distinct-rows"])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize("dimension", [1, 16, 17, 100])
def test_update_equals_the_reference(dimension, model, words):
    assert_equals_reference(words, vector_size=dimension, **model)


def assert_rounds_to_reference(words, lengths=(9, 1, 2, 14), **options):
    """The error is under 5% of a matrix's change, and under a fifth of any one row's."""
    rng = np.random.default_rng(1)
    sentences = [rng.integers(0, words, length).tolist() for length in lengths]
    backend, weights, settings, chunk = make_backend(sentences, words, alpha=0.05, **options)
    assert backend.ranges == (8, 8)
    chunk = chunk._replace(first_rate=0.05, last_rate=0.04)
    matrices = weights.input.matrix, weights.output.matrix
    for matrix in matrices:
        matrix[:] = np.trunc(matrix / UNIT) * UNIT
    before = [matrix.copy() for matrix in matrices]
    *expected, loss = train_reference(sentences, backend, weights, settings, chunk)
    (outcome,) = backend.train(iter([chunk]), 60)
    backend.store(weights)
    for start, found, wanted in zip(before, matrices, expected, strict=True):
        errors, changes = (np.abs(wanted - other).max(axis=1) for other in (found, start))
        assert (errors <= 0.2 * changes + 2 * UNIT).all()
        assert np.linalg.norm(found - wanted) < 0.05 * np.linalg.norm(wanted - start)
    assert outcome.loss == pytest.approx(loss, rel=2e-3)


@pytest.mark.usefixtures("integers")
@pytest.mark.parametrize("words", [3, 200], ids=["repeated-rows", "distinct-rows"])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize("dimension", [16, 100])
def test_16_bit_rows_round_to_the_reference(dimension, model, words):
    assert_rounds_to_reference(words, vector_size=dimension, **model)


@pytest.mark.usefixtures("integers")
@pytest.mark.parametrize("sg", [0, 1])
def test_long_16_bit_rows_round_to_the_reference(sg):
    assert_rounds_to_reference(200, vector_size=300, sg=sg)


@pytest.mark.usefixtures("integers")
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_bags_of_16_bit_rows_round_to_the_reference(model):
    locks = np.arange(230) % 3 / 2
    assert_rounds_to_reference(200, (9, 1, 2, 60), buckets=30, locks=locks, vector_size=16, **model)


@pytest.mark.usefixtures("integers")
@pytest.mark.parametrize("sg", [0, 1])
def test_steps_far_below_a_unit_are_kept_on_average(sg):
    """Rounded to the nearest, none of these would move a row; rounded up, all would drift."""
    sentences, changes = np.random.default_rng(0).integers(0, 8, (3000, 10)).tolist(), []
    for precision in "float32", "auto":
        options = {"sg": sg, "spread": 0.3, "rate_rule": "flat", "precision": precision}
        backend, weights, _, chunk = make_backend(sentences, 8, vector_size=16, **options)
        start = np.array([weights.input.matrix, weights.output.matrix])
        backend.train(iter([chunk._replace(first_rate=3e-4, last_rate=3e-4)]), 60)
        backend.store(weights)
        changes.append([weights.input.matrix, weights.output.matrix] - start)
    assert backend.ranges == (8, 8)
    for exact, rounded in zip(*changes, strict=True):
        assert np.linalg.norm(rounded - exact) < 0.2 * np.linalg.norm(exact)


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_pair_batching_is_the_textbook_update(model):
    assert_equals_reference(4, vector_size=16, batching="pair", **model)


@pytest.mark.parametrize(("words", "buckets"), [(3, 2), (200, 30)], ids=["crowded", "spread"])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize(
    "options",
    [{}, {"window": 11}, {"batching": "pair"}, {"cbow_mean": 0, "spread": 0.6}],
    ids=str,
)
def test_bags_of_rows_equal_the_reference(options, model, words, buckets):
    locks = np.arange(words + buckets) % 3 / 2
    options = options | {"buckets": buckets, "locks": locks, "vector_size": 16}
    assert_equals_reference(words, (9, 1, 2, 60), **options, **model)


@pytest.mark.parametrize("negative", [1, 2, 3, 6, 7, 25, 70])
@pytest.mark.parametrize("sg", [0, 1])
def test_any_number_of_negatives(sg, negative):
    assert_equals_reference(30, vector_size=16, sg=sg, negative=negative, spread=0.7)


def test_inputs_that_would_overshoot_together_go_one_at_a_time():
    assert_equals_reference(200, vector_size=100, sg=1, hs=1, spread=2.1)


@pytest.mark.parametrize("sg", [0, 1])
def test_the_step_follows_the_gradient_of_the_log_likelihood(sg):
    sentences, rate, step = [[0, 5]], 0.01, 1e-5
    backend, weights, _, _ = make_backend(
        sentences, 8, vector_size=16, sg=sg, hs=1, negative=0, rate_rule="flat"
    )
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


@pytest.mark.parametrize("precision", ["float32", "auto"])
@pytest.mark.parametrize("buckets", [0, 300])
@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_a_thread_adds_the_damped_change_of_its_hot_rows(
    model, buckets, precision, monkeypatch, integers
):
    monkeypatch.setattr("wordkin.training.hot_rows.SETTLING_USES", 0)
    monkeypatch.setattr("wordkin.training.hot_rows.CURVATURE", 10)
    monkeypatch.setattr("wordkin.training.hot_rows.CURVATURE_FOR_A_THREAD", 10)
    sentences = np.random.default_rng(2).integers(0, 300, (3000, 8)).tolist()
    options = {"vector_size": 16, "buckets": buckets, "precision": precision, "spread": 0.6}
    changes = []
    for workers in (1, 2):
        backend, weights, *_ = make_backend(sentences, 300, workers=workers, **options, **model)
        before = weights.input.matrix.copy(), weights.output.matrix.copy()
        backend.train(iter([Chunk(0, 500, *RATES, seed=3)]), 60)
        backend.store(weights)
        changes.append([weights.input.matrix - before[0], weights.output.matrix - before[1]])
    hot_rows = backend.plan.rows.hot_inputs, backend.plan.rows.hot_outputs
    for alone, beside_another, hot in zip(*changes, hot_rows, strict=True):
        assert 0 < len(hot.rows) < len(alone)
        x = 500 * np.mean(RATES) * hot.curvatures
        shares = np.expm1(-2 * x) / (2 * np.expm1(-x))
        assert shares.min() < 0.9
        bound = np.zeros_like(alone) + (1e-6 if precision == "float32" else 2 * UNIT)
        bound[hot.rows] += 0.06 * np.abs(alone[hot.rows])  # the kernel approximates the exponential
        alone[hot.rows] *= shares[:, None]
        assert (np.abs(beside_another - alone) <= bound).all()


def test_walks_in_far_apart_blocks_equal_the_reference():
    sentences = walks(200, 4, 12).tolist()
    backend, weights, settings, chunk = make_backend(sentences, 200, vector_size=16, sg=1)
    blocks, *_ = backend.scheme.choose(chunk, *backend.scheme.examples(chunk)[:2])
    assert (np.diff(blocks[0, :, 0]) > 20).all()
    inputs, outputs, _ = train_reference(sentences, backend, weights, settings, chunk)
    backend.train(iter([chunk]), 60)
    backend.store(weights)
    np.testing.assert_allclose(weights.input.matrix, inputs, atol=2e-4)
    np.testing.assert_allclose(weights.output.matrix, outputs, atol=2e-4)


@pytest.mark.parametrize(("words", "window", "negative"), [(3, 2, 5), (40, 5, 5), (40, 14, 20)])
def test_blocks_have_the_textbooks_expected_gradient(words, window, negative):
    sentences = np.random.default_rng(0).integers(0, words, (2, 30)).tolist()
    options = {"sg": 1, "window": window, "negative": negative, "rate_rule": "flat"}
    backend, weights, _, chunk = make_backend(sentences, words, vector_size=16, **options)
    start = weights.input.matrix.copy(), weights.output.matrix.copy()
    pairs = np.zeros((words, words))
    for target, context in reference.windows(sentences, window):
        np.add.at(pairs, (context, target), 1)
    p, noise = reference.sigmoid(start[0] @ start[1].T), noise_probabilities(weights.counts, 0.75)
    g = pairs * (1 - p) - negative * noise * (pairs.sum(axis=1, keepdims=True) - pairs) * p

    rate, runs, changes = 1e-4, 400, np.zeros((2, words, 16))
    for seed in range(runs):
        weights.input.matrix[:], weights.output.matrix[:] = start
        backend.load(weights)
        backend.train(iter([Chunk(0, chunk.stop, rate, rate, seed)]), 60)
        backend.store(weights)
        changes += np.subtract([weights.input.matrix, weights.output.matrix], start)
    for found, expected in zip(
        changes / (rate * runs), (g @ start[1], g.T @ start[0]), strict=True
    ):
        assert np.linalg.norm(found - expected) < 0.04 * np.linalg.norm(expected)


@given(
    st.lists(st.lists(st.integers(0, 30), max_size=40), min_size=1, max_size=6),
    st.integers(1, 25),
    st.sampled_from([1, INPUTS]),
    st.integers(1, INPUTS),
    st.integers(1, 3),
    st.integers(1, MAX_CONTEXT),
)
def test_blocks_hold_every_pair_once_within_their_limits(
    sentences, window, lanes, room, repeats, widest
):
    words = np.array([word for sentence in sentences for word in [*sentence, -1]], np.int32)
    examples = cut_windows(words, 0, len(words), window, 0, 2 * window, np.uint64(0), 0)
    *blocks, last = (
        reference.windows_in(block, words)
        for block in form_blocks(words, examples, lanes, room, repeats, widest)
    )
    assert not last
    for block in blocks:
        assert 0 < len(block) <= room
        assert max(Counter(centre for centre, _ in block).values()) <= repeats
        assert max(len(context) for _, context in block) <= widest

    def pairs(windows):
        return Counter((centre, word) for centre, context in windows for word in context)

    assert pairs(itertools.chain(*blocks)) == pairs(reference.windows(sentences, window))
