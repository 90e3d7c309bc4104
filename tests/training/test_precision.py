"""Runs whose rows are 16-bit integers: when they are, and that nothing is lost to them."""

import numpy as np
import pytest
from helpers import (
    FOUR_MODELS,
    assert_same_model,
    cpu_backend,
    name_of,
    small,
    task_of,
    topic_purity,
    walks,
)
from hypothesis import given
from hypothesis import strategies as st

from wordkin import CallbackAny2Vec, Doc2Vec, FastText, KeyedVectors, Word2Vec
from wordkin.errors import TrainingError, WordkinWarning
from wordkin.formats import native
from wordkin.kernels.fixed_point import OF_INPUTS
from wordkin.kernels.simd import HAS_FAST_INTEGERS
from wordkin.models.doc2vec import TaggedDocument
from wordkin.training import checkpoints, precision, trainer
from wordkin.training.backends import matrices
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.word_schemes import WordScheme
from wordkin.training.precision import FLOATS, Factors, Ranges

pytestmark = pytest.mark.skipif(
    not HAS_FAST_INTEGERS, reason="this processor has no fast 16-bit products"
)


@pytest.fixture
def ranges(monkeypatch, integers):
    """The ranges that runs pass through."""
    seen = []

    def run_workers(backend, *arguments, run=CpuBackend._run_workers):
        if seen[-1:] != [backend.ranges]:
            seen.append(backend.ranges)
        return run(backend, *arguments)

    monkeypatch.setattr(CpuBackend, "_run_workers", run_workers)
    return seen


@pytest.fixture
def narrow(monkeypatch):
    """Runs start at a range that they soon outgrow."""
    monkeypatch.setattr(precision, "NARROWEST", 2.0)


@pytest.mark.parametrize(
    ("settings", "length", "has_integers"),
    [
        ({}, 3_000_000, True),
        ({"sg": 1, "window": 100}, 3_000_000, True),
        ({"sg": 1, "alpha": 0.1}, 3_000_000, True),
        ({}, 1_000_000, False),
        ({"precision": "float32"}, 3_000_000, False),
        ({"batching": "pair"}, 3_000_000, False),
        ({"alpha": 0.005}, 3_000_000, False),
        ({"alpha": 0.3}, 3_000_000, False),
        ({"cbow_mean": 0}, 3_000_000, False),
        ({"window": 100}, 3_000_000, False),
    ],
    ids=str,
)
def test_the_plan_chooses_floats_where_16_bits_do_not_serve(settings, length, has_integers):
    model = small(**settings)
    model.build_vocab_from_freq(dict.fromkeys(range(100), 50))
    ids = np.zeros(length, np.int32)
    backend = cpu_backend(task_of(model.settings, 1000), model.get_weights(), ids)
    assert (backend.ranges != FLOATS) == has_integers


POWERS = st.sampled_from([8.0, 16.0, 32.0, 64.0])


@given(POWERS, POWERS, st.floats(0.002, 1), st.floats(4, 20), st.floats(1, 9), st.floats(0, 1))
def test_every_factor_fits_at_any_rate_of_a_run(inputs, outputs, rate, weight, pace, share):
    factors = Factors(rate, weight, pace)
    chosen = precision.balanced(Ranges(inputs, outputs), factors)
    if chosen.are_floats:
        return
    assert chosen.inputs >= inputs
    assert chosen.outputs >= outputs
    units = precision.units_at(share * rate, chosen, factors)
    assert share * rate * weight * units.gain <= 1 + 1e-9
    assert pace * units.error <= 1 + 1e-9
    assert 0 <= units.output_bits <= 9
    assert 0 <= units.error_bits <= 9


@pytest.mark.usefixtures("narrow")
@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_the_range_follows_the_values_and_no_step_is_lost(topics, ranges, model, workers):
    exact = small(topics * 8, epochs=1, precision="float32", **model)
    rounded = small(topics * 8, epochs=1, workers=workers, **model)
    assert len(ranges) > 2  # with those of the exact run
    assert not ranges[-1].are_floats
    assert topic_purity(rounded.wv) == 1
    if workers == 1:
        assert rounded.fixed_sample_losses == pytest.approx(exact.fixed_sample_losses, rel=0.003)
        assert rounded.loss_history == pytest.approx(exact.loss_history, rel=0.003)


@pytest.mark.usefixtures("narrow")
@pytest.mark.parametrize("kind", [Word2Vec, FastText], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("sg", [0, 1])
def test_a_run_broken_at_every_chunk_ends_with_the_same_bits(
    topics, tmp_path, monkeypatch, ranges, sg, kind
):
    """Its rare words are trained before a range is widened, and not again."""
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)
    monkeypatch.setattr("wordkin.training.plan.LONGEST_CHUNK", 400)
    corpus = [*topics[:20], ["rare", "0_1", "words"], *topics[20:200]]
    settings = {"kind": kind, "sg": sg, "epochs": 1, "vector_size": 15}
    if kind is FastText and not sg:  # at the narrow range, its first steps would overflow
        settings["alpha"] = 0.015
    unbroken = small(corpus, **settings)
    assert len(ranges) > 1
    assert not ranges[-1].are_floats

    def write_and_stop(path, archive):
        native.write_archive(path, archive)
        if "unfinished" in archive.metadata:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "write_archive", write_and_stop)
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}
    breaks = 0
    while True:
        try:
            resumed = small(corpus, **settings, **saving)
            break
        except KeyboardInterrupt:
            breaks += 1
    assert breaks > 3
    assert_same_model(resumed, unbroken)


@pytest.mark.usefixtures("integers")
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_the_padding_of_rows_stays_zero(model):
    built = small(vector_size=9, **model)
    built.build_vocab_from_freq(dict.fromkeys(range(50), 5))
    ids = np.random.default_rng(0).integers(0, 50, 5000, np.int32)
    backend = cpu_backend(task_of(built.settings, 5000), built.get_weights(), ids)
    backend.train(iter([Chunk(0, len(ids), built.alpha, 0.0, seed=0)]), 60)
    for matrix in backend._matrices.inputs, backend._matrices.outputs:
        assert matrix.dtype == np.int16
        assert matrix.any(axis=0).tolist() == [True] * 9 + [False] * (matrix.shape[1] - 9)


@pytest.mark.usefixtures("narrow", "ranges")
def test_ctrl_c_while_a_range_is_widened_halves_no_value(topics, monkeypatch):
    model, stored = small(), []
    model.build_vocab(topics)

    def convert_and_stop(floats, range_, integers, convert=matrices._convert):
        convert(floats, range_, integers)
        if range_ > precision.NARROWEST:
            stored.extend([floats, floats.copy()])
            raise KeyboardInterrupt

    monkeypatch.setattr(matrices, "_convert", convert_and_stop)
    with pytest.raises(KeyboardInterrupt):
        model.train(topics)
    assert np.abs(stored[0]).max() > 0.1
    np.testing.assert_array_equal(*stored)


@pytest.mark.usefixtures("narrow", "ranges")
def test_a_callback_that_only_looks_changes_no_bit(topics):
    assert_same_model(small(topics, callbacks=[CallbackAny2Vec()]), small(topics))


@pytest.mark.usefixtures("narrow")
@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_frozen_and_untouched_rows_keep_their_bits(topics, ranges, model, workers):
    trained = small(workers=workers, epochs=1, **model)
    trained.build_vocab([*topics, ["unused", "alone"]])
    trained.wv.vectors_lockf = np.array([word[0] != "3" for word in trained.wv.index_to_key])
    before = trained.wv.vectors.copy()
    trained.train([*topics * 8, ["alone"]], epochs=1)
    assert len(ranges) > 1
    assert not ranges[-1].are_floats
    is_same = (trained.wv.vectors == before).all(axis=1)
    assert is_same.tolist() == [word[0] not in "012" for word in trained.wv.index_to_key]


def test_a_callback_may_make_values_larger_or_lock_a_row(topics, ranges):
    class Meddle(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.loss_history) == 1:
                model.wv.vectors[0, 0] = 20.123
                model.wv.vectors_lockf = np.arange(len(model.wv)) > 0

    assert small(topics, callbacks=[Meddle()]).wv.vectors[0, 0] == np.float32(20.123)
    assert (ranges[0].inputs, ranges[-1].inputs) == (8, 32)


@pytest.mark.parametrize("size", [0.3, 1, 3, 100])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_large_pretrained_vectors_train_as_in_floats(topics, ranges, model, size):
    """Any clipping would be a warning, and so an error here."""
    start = KeyedVectors(16)
    words = sorted({word for sentence in topics for word in sentence})
    start.add_vectors(words, np.random.default_rng(0).normal(0, size, (len(words), 16)))
    settings = {"init": start, "alpha": 0.01, "epochs": 1, **model}
    try:
        exact = small(topics, precision="float32", **settings)
    except TrainingError:
        with pytest.raises(TrainingError):
            small(topics, **settings)
        return
    ranges.clear()
    rounded = small(topics, **settings)
    assert ranges[0].are_floats == (size == 100)
    assert rounded.loss_history == pytest.approx(exact.loss_history, rel=0.05)


@pytest.mark.parametrize("alpha", [0.05, 0.1])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_a_long_run_on_a_graph_ends_as_in_floats(ranges, model, alpha):
    settings = {"epochs": 60, "alpha": alpha, **model}
    exact = small(walks(100, 10, 200), precision="float32", **settings)
    ranges.clear()
    rounded = small(walks(100, 10, 200), **settings)
    assert not ranges[0].are_floats
    assert rounded.fixed_sample_losses[-1] == pytest.approx(exact.fixed_sample_losses[-1], rel=0.02)


def test_a_graph_that_changes_between_runs_overflows_no_error(ranges):
    """Every context word is then a surprise. Clipping would be a warning, and so an error here."""
    pairs = [[node, node + 1] * 20 for node in range(0, 20, 2)] * 40
    model = small(pairs, sg=1, window=10, alpha=0.025, epochs=20)
    model.train([[a, (b + 2) % 20] * 20 for a, b, *_ in pairs])
    assert not ranges[-1].are_floats


@pytest.mark.parametrize("sg", [0, 1])
def test_an_overflow_is_said_and_the_run_goes_on_in_floats(topics, ranges, monkeypatch, sg):
    monkeypatch.setattr(precision, "OVERFLOWING", 0.5)
    monkeypatch.setattr(precision, "NARROWEST", 2.0)
    with pytest.warns(WordkinWarning, match="may have been clipped.*precision='float32'"):
        trained = small(topics, sg=sg)
    assert ranges == [(2, 2), FLOATS]
    exact = small(topics, sg=sg, precision="float32")
    assert trained.loss_history == pytest.approx(exact.loss_history, rel=0.003)


@pytest.mark.parametrize("sg", [0, 1])
def test_a_crowded_value_that_one_thread_sees_stops_the_others(topics, ranges, monkeypatch, sg):
    """Each of 64 threads would otherwise add to it until it saw that value for itself."""
    peaks, stops = [], []

    def train(scheme, chunk, rows, train=WordScheme.train):
        if chunk.stop == 0:  # this call only compiles
            return train(scheme, chunk, rows)
        peaks.append(rows.peaks)
        if len(peaks) == 1:
            rows.peaks[OF_INPUTS] = 0.8
        outcome = train(scheme, chunk, rows)
        stops.append(rows.stopped_at)
        return outcome

    monkeypatch.setattr(WordScheme, "train", train)
    trained = small(topics * 8, sg=sg, workers=3)
    assert all(each is peaks[0] for each in peaks)
    assert 0 < min(filter(None, stops)) <= 4
    assert ranges[:2] == [(8, 8), (16, 8)]
    assert topic_purity(trained.wv) == 1


def test_past_the_widest_range_a_run_goes_on_in_floats(topics, ranges, narrow, monkeypatch):
    monkeypatch.setattr(precision, "WIDEST", 2.0)
    assert topic_purity(small(topics).wv) == 1
    assert ranges == [(2, 2), FLOATS]


@pytest.mark.parametrize("dm", [0, 1])
def test_documents_train_and_infer(topics, ranges, dm):
    documents = [TaggedDocument(words, [number]) for number, words in enumerate(topics)]
    model = small(documents, kind=Doc2Vec, dm=dm, epochs=20)
    assert not ranges[-1].are_floats
    exact = small(documents, kind=Doc2Vec, dm=dm, epochs=20, precision="float32")
    cosines = (model.dv.get_normed_vectors() * exact.dv.get_normed_vectors()).sum(axis=1)
    assert cosines.mean() > 0.95
    assert np.dot(model.infer_vector(topics[1]), exact.infer_vector(topics[1])) > 0


def test_a_mapped_model_goes_on_training(topics, ranges, tmp_path):
    small(topics, epochs=1, alpha=0.01).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model", mmap="r")
    model.train(topics)
    assert not ranges[-1].are_floats
    assert model.loss_history[1] < model.loss_history[0]
