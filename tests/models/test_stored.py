"""What earlier releases saved opens whole, and what is pickled now names no class's path."""

import copy
import pickle
import shutil
import warnings

import joblib
import numpy as np
import pytest
from fixtures.make import RUN, SENTENCES, TEXTS
from helpers import FIXTURES, assert_same_model, small

from wordkin import CallbackAny2Vec, Word2Vec
from wordkin.errors import FormatError

assert_close = np.testing.assert_allclose


@pytest.fixture(params=sorted(FIXTURES.glob("version-*")), ids=lambda path: path.name)
def folder(request):
    return request.param


@pytest.fixture
def expected(folder):
    return dict(np.load(folder / "expected.npz"))


def repickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("way", ["file", "pickle", "pickled again"])
def test_a_model_opens_whole_and_trains_on(folder, expected, way):
    if way == "file":
        model = Word2Vec.load(folder / "text-model.wordkin")
    else:
        model = pickle.loads((folder / "objects.pickle").read_bytes())["model"]
        model = model if way == "pickle" else repickled(model)
    np.testing.assert_array_equal(model.wv.vectors, expected["vectors"])
    np.testing.assert_array_equal(model.syn1, expected["syn1"])
    np.testing.assert_array_equal(model.syn1neg, expected["syn1neg"])
    assert_close(model.embed(TEXTS[:6]), expected["embedded"], atol=1e-6)
    assert (model.comment, list(model.owner["team"])) == ("kept", ["a", 1])
    assert model.wv.get_vecattr("a1", "colour") == "red"
    assert model.text_pipeline.tokens("The New York") == ["new_york"]
    assert model.rate_rule == ("flat" if folder.name == "version-1" else "frequency")
    model.train(TEXTS, epochs=1)
    assert (len(model.loss_history), model.train_count) == (5, 2)


def test_pickles_keep_a_tokenizer_function_and_an_untrained_model(folder, expected, tmp_path):
    stored = pickle.loads((folder / "objects.pickle").read_bytes())
    for each in (stored, repickled(stored)):
        assert_close(each["by_function"].embed(TEXTS[:6]), expected["by_function"], atol=1e-6)
        assert len(each["untrained"].fit(SENTENCES).wv) == 63
    stored["untrained"].save(tmp_path / "model")  # with no warning of strange attributes


def test_scikit_learn_pipelines_open(folder, expected):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Trying to unpickle")  # scikit-learn's own version
        stored = joblib.load(folder / "sklearn.joblib")
    for each in (stored, repickled(stored)):
        assert_close(each["pipeline"].predict_proba(TEXTS[:6]), expected["chances"], atol=1e-5)
        assert_close(each["on_vectors"].transform(TEXTS[:6]), expected["on_vectors"], atol=1e-6)


def test_a_checkpoint_resumes_to_the_unbroken_runs_vectors(folder, expected, tmp_path):
    saving = {"checkpoint": shutil.copy(folder / "checkpoint.wordkin", tmp_path), "resume": True}
    for _ in range(2):  # the second time from the finished checkpoint, as this release wrote it
        model = Word2Vec(SENTENCES, **RUN, **saving)
        assert_close(model.wv.vectors, expected["whole_run"], atol=1e-3)


def test_one_model_resumes_an_old_checkpoint_twice(folder, expected, tmp_path):
    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.loss_history) == 3:
                raise KeyboardInterrupt

    saving = {"checkpoint": shutil.copy(folder / "checkpoint.wordkin", tmp_path), "resume": True}
    model = Word2Vec(**RUN)
    model.build_vocab(SENTENCES)
    with pytest.raises(KeyboardInterrupt):
        model.train(SENTENCES, callbacks=[Stop()], checkpoint_every=0, **saving)
    model.train(SENTENCES, **saving)
    assert_close(model.wv.vectors, expected["whole_run"], atol=1e-3)


def test_a_damaged_checkpoint_is_not_resumed(topics, tmp_path):
    small(topics, epochs=1, checkpoint=tmp_path / "run")
    data = bytearray((tmp_path / "run").read_bytes())
    data[-2000] ^= 1
    (tmp_path / "run").write_bytes(data)
    with pytest.raises(FormatError, match="damaged"):
        small(topics, epochs=1, checkpoint=tmp_path / "run", resume=True)


def test_a_pickle_names_no_class_of_ours(topics):
    model = small(map(" ".join, topics), tokenizer="words", phrases=True, hs=1, encoding="gbk")
    model.owner = {1, 2}
    data = pickle.dumps(model)
    assert b"wordkin.models" not in data
    assert data.count(b"wordkin.") == 1  # the function that unpickles
    twin = pickle.loads(data)
    assert_same_model(twin, model)
    assert (twin.owner, twin.encoding, twin.tokenizer) == ({1, 2}, "gbk", model.tokenizer)


def test_a_pickle_keeps_what_no_file_could(topics):
    model = small(topics, epochs=1)
    model.wv.owner, model.wv.key_to_index["alias"] = "me", 3
    twin = repickled(model)
    assert (twin.wv.owner, twin.wv.get_index("alias")) == ("me", 3)
    model.alpha = "not yet chosen"
    assert repickled(model).alpha == "not yet chosen"


def test_a_model_and_its_vectors_stay_one_object_and_are_stored_once(topics):
    model = small(topics, epochs=1, vector_size=100)
    twin, vectors = repickled((model, model.wv))
    assert twin.wv is vectors
    assert len(pickle.dumps(model)) < 2.5 * model.wv.vectors.nbytes


def test_a_shallow_copy_shares_the_vectors_but_not_the_tokenizer(topics):
    model = small(topics, epochs=1)
    twin = copy.copy(model)
    twin.tokenizer = str.split
    assert (twin.wv is model.wv, model.tokenizer) == (True, None)
