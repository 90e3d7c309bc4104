import itertools
import pickle
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import (
    ALL_MODELS,
    FOUR_MODELS,
    WORDKIN,
    assert_same_model,
    name_of,
    run_wordkin,
    small,
    task_of,
    topic_purity,
)
from hypothesis import given
from hypothesis import strategies as st

from wordkin import CallbackAny2Vec, Word2Vec
from wordkin.core.settings import Settings
from wordkin.errors import SettingsError, TrainingError
from wordkin.formats import native
from wordkin.kernels.merging import Curvature, changed_rows, merge_rows, principal_axes
from wordkin.training import checkpoints, trainer
from wordkin.training.backends.replicas.rounds import RoundPlan
from wordkin.training.trainer import chunks_of

X, Y, Z = np.eye(3, 16, dtype=np.float32)


def merged_change(changes, along_x=0.0, elsewhere=0.0, shortening=0.5):
    merged = np.ones((1, 16), np.float32)
    copies, row = merged + np.array(changes, np.float32)[:, None], np.arange(1)
    curvatures = np.array([[along_x, elsewhere]] * 2)
    curvature = Curvature(np.array([[X], [X]]), curvatures, np.ones(1, np.float32), 1, shortening)
    merge_rows(merged, copies, row, row, curvature)
    assert (copies == merged).all()
    return merged[0] - 1


def test_changes_add_up_where_the_loss_is_flat_and_are_averaged_where_it_is_steep():
    np.testing.assert_allclose(merged_change([X, Y, Z, 0 * X]), X + Y + Z)
    steep = merged_change([X + Y, X + Z], along_x=1e9)
    np.testing.assert_allclose(steep, X + Y + Z, atol=1e-6)
    np.testing.assert_allclose(merged_change([X, Y], 1e9, 1e9), (X + Y) / 2, atol=1e-6)


@pytest.mark.parametrize("curvature", [0.5, 1, 3])
def test_a_quadratic_loss_is_merged_as_one_machine_would_have_trained_it(curvature):
    change = merged_change([(1 - np.exp(-curvature)) * X] * 4, along_x=curvature)
    assert change[0] == pytest.approx(1 - np.exp(-4 * curvature), rel=0.2)


def test_the_merged_change_is_no_longer_than_orthogonal_ones_would_be():
    np.testing.assert_allclose(merged_change([Y] * 9), 3 * Y)


def test_the_norm_rule_averages_equal_changes_and_sums_orthogonal_ones():
    np.testing.assert_allclose(merged_change([Y] * 9, shortening=1.0), Y, atol=1e-6)
    np.testing.assert_allclose(merged_change([X, Y, Z], shortening=1.0), X + Y + Z)


def test_the_axes_are_the_leading_eigenvectors():
    sample = np.random.default_rng(0).normal(size=(500, 16)) * [1, 9, 4, *[1] * 13]
    values, vectors = np.linalg.eigh(sample.T @ sample)
    axes, found = principal_axes(sample.astype(np.float32), 2)
    np.testing.assert_allclose(found, [values[-1], values[-2], values.sum()], rtol=0.01)
    np.testing.assert_allclose(abs(axes @ vectors[:, [-1, -2]]), np.eye(2), atol=0.01)
    assert not np.concatenate(principal_axes(np.zeros((5, 16), np.float32), 2), axis=None).any()


def test_only_touched_rows_count_as_changed():
    before = np.ones((5, 16), np.float32)
    after = before.copy()
    after[1, 15], after[4, 0] = 2, np.nan
    assert changed_rows(before, after).tolist() == [1, 4]


@given(st.integers(1, 40), st.integers(3, 3000), st.integers(1, 7), st.integers(2, 50))
def test_every_word_is_trained_once_an_epoch(replicas, length, epochs, longest):
    settings = Settings(replicas=replicas, epochs=epochs)
    plan = RoundPlan.of(task_of(settings, longest), 10, length)
    for epoch in {0, epochs - 1}:
        times = np.zeros(length, int)
        chunks = chunks_of(settings, 0, epoch, 0, length, plan.full_round)
        rounds = [round_ for chunk in chunks for round_ in plan.rounds(chunk)]
        for round_, replica in itertools.product(rounds, range(replicas)):
            share = plan.share(round_, replica)
            times[plan.stretch(replica)][share.start : share.stop] += 1
        assert (times == 1).all()
        assert all(
            a.last_rate == pytest.approx(b.first_rate) for a, b in itertools.pairwise(rounds)
        )


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_replicas_learn_the_same_bits_at_any_number_of_workers(topics, model, monkeypatch):
    one = small(topics, replicas=5, **model)
    monkeypatch.setattr("wordkin.training.backends.replicas.threads.VALUES_AT_ONCE", 1000)
    assert_same_model(one, small(topics, replicas=5, workers=3, **model))
    assert topic_purity(one.wv) == 1
    assert one.loss_history[-1] == pytest.approx(small(topics, **model).loss_history[-1], rel=0.05)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_many_replicas_of_few_words_stay_stable(topics, model):
    many = small(topics * 3, replicas=32, window="all", **model)
    assert topic_purity(many.wv) == 1
    alone = small(topics * 3, window="all", **model)
    assert many.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.1)


def test_the_seed_and_the_number_of_replicas_matter(topics):
    runs = [small(topics, epochs=1, replicas=n, seed=seed) for n, seed in [(2, 1), (2, 2), (3, 1)]]
    assert len({run.wv.vectors.tobytes() for run in runs}) == 3


def test_slices_lose_no_pair_where_they_cut_a_sentence():
    def predictions(**settings):
        sentence = [list("abcdefghijklmnopqrst")]
        model = small(sentence, sg=1, shrink_windows=False, epochs=1, **settings)
        return round(model.get_latest_training_loss() / model.loss_history[0])

    assert predictions(replicas=3) == predictions(replicas=50) == predictions() == 170


def test_a_run_broken_again_and_again_equals_an_unbroken_one(topics, tmp_path, monkeypatch):
    def write_and_crash(path, archive):
        native.write_archive(path, archive)
        if next(writes) % 3 == 0:
            raise InterruptedRun

    class InterruptedRun(Exception):
        pass

    settings, writes = {"epochs": 2, "sample": 0.01, "hs": 1, "replicas": 3}, itertools.count(1)
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True}
    monkeypatch.setattr(trainer, "ROUND_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "write_archive", write_and_crash)
    for workers in (1, 2, 3, 1, 2):
        with pytest.raises(InterruptedRun):
            small(topics, **settings, **saving, workers=workers)
    monkeypatch.undo()
    with pytest.raises(SettingsError, match="replicas=3, not 2"):
        small(topics, **settings | {"replicas": 2}, **saving)
    assert_same_model(small(topics, **settings, **saving), small(topics, **settings))


def test_a_killed_command_resumes_to_the_same_bits(topics, tmp_path):
    corpus, checkpoint = tmp_path / "corpus.txt", tmp_path / "run"
    corpus.write_text("".join(" ".join(sentence) + "\n" for sentence in topics) * 300)
    command = ["train", corpus, "-o", tmp_path / "out", "--dim", 16, "--replicas", 2, "--sample", 0]
    command += ["--checkpoint", checkpoint, "--resume", "--checkpoint-every", 0]
    with subprocess.Popen([*WORDKIN, *map(str, command)], stderr=subprocess.DEVNULL) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert run_wordkin(*command, "--workers", 3).returncode == 0
    assert_same_model(Word2Vec.load(tmp_path / "out"), small(corpus_file=corpus, replicas=2))


def test_a_checkpoint_from_before_replicas_resumes_without_them(topics, tmp_path):
    saving = {"checkpoint": tmp_path / "run", "resume": True, "epochs": 1}
    model = small(topics, **saving)
    archive = native.read_archive(tmp_path / "run")
    del archive.metadata["model"]["settings"]["replicas"]
    del archive.metadata["checkpoint"]["run"]["settings"]["replicas"]
    native.write_archive(tmp_path / "run", archive)
    assert Word2Vec.load(tmp_path / "run").replicas is None
    with pytest.raises(SettingsError, match="replicas=None, not 2"):
        small(topics, **saving, replicas=2)
    assert_same_model(small(topics, **saving), model)


def test_the_command_continues_a_model_without_its_replicas(topics, topics_file, tmp_path):
    small(topics, replicas=4, epochs=1).save(tmp_path / "old")
    done = run_wordkin("train", topics_file, "--continue", tmp_path / "old", "-o", tmp_path / "new")
    assert done.returncode == 0, done.stderr
    assert Word2Vec.load(tmp_path / "new").replicas is None


def test_frozen_words_and_a_callbacks_changes_survive_merging(topics):
    class Pin(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if len(model.loss_history) == 2:
                model.wv.vectors[3] = 0.25
                model.wv.vectors_lockf = (np.arange(len(model.wv)) != 3).astype(np.float32)

    model = small(topics, replicas=4, callbacks=[Pin()])
    assert (model.wv.vectors[3] == 0.25).all()


def test_a_saved_model_keeps_its_replicas_and_trains_on_alike(topics, tmp_path):
    model = small(topics, replicas=2, epochs=1, vector_size=15)
    model.save(tmp_path / "model")
    others = Word2Vec.load(tmp_path / "model", mmap="r"), pickle.loads(pickle.dumps(model))
    model.train(topics)
    for other in others:
        other.train(topics)
        assert_same_model(other, model)


def test_divergence_is_reported(topics):
    with pytest.raises(TrainingError, match="diverged"):
        small(topics, replicas=2, alpha=1000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"replicas": 0}, "replicas must be a whole number from 1"),
        ({"replicas": 2, "device": "cuda"}, "train on CPUs"),
        ({"ray": "local", "device": "cuda"}, "train on CPUs"),
        ({"ray": "local"}, "give it with replicas="),
        ({"ray": True, "replicas": 2}, "ray must be"),
    ],
)
def test_impossible_settings_are_refused_at_once(settings, message):
    with pytest.raises(SettingsError, match=message):
        Word2Vec(**settings)


def test_replicas_that_cannot_fit_are_refused(topics, monkeypatch):
    monkeypatch.setattr("wordkin.training.memory.usable_memory", lambda: 100_000)
    small().build_vocab(topics)
    with pytest.raises(TrainingError, match="fewer replicas"):
        small(topics, replicas=100)
