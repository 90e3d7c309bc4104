import copy
import inspect
import pickle
import subprocess
import sys

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath
from helpers import (
    ALL_MODELS,
    FIXTURES,
    FOUR_MODELS,
    assert_same_model,
    counts_in,
    name_of,
    small,
    topic_purity,
)

import wordkin
from wordkin import CallbackAny2Vec, KeyedVectors, LineSentence, Word2Vec, from_gensim, to_gensim
from wordkin.errors import CorpusError, FormatError, SettingsError, TrainingError, WordkinWarning
from wordkin.formats.native import read_archive, write_archive

NEWS = datapath("lee_background.cor")


@pytest.mark.parametrize(
    "method",
    [
        *["__init__", "build_vocab", "build_vocab_from_freq", "train", "predict_output_word"],
        *["score", "estimate_memory", "reset_from", "init_sims"],
    ],
)
def test_gensims_arguments_come_first_in_its_order_with_its_defaults(method):
    theirs, ours = (
        [p for p in inspect.signature(getattr(kind, method)).parameters.values() if p.kind == 1]
        for kind in (gensim.models.Word2Vec, Word2Vec)
    )
    assert [p.name for p in ours] == [p.name for p in theirs]
    differing = {a.name for a, b in zip(ours, theirs, strict=True) if a.default != b.default}
    assert differing <= {"alpha", "epochs", "sample", "workers"}


def keep_the_drop_of(word, count, min_count):
    return {"sydney,": wordkin.RULE_KEEP, "of": wordkin.RULE_DISCARD}.get(word.lower(), 0)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_count": 0},
        {"max_final_vocab": 300},
        {"trim_rule": keep_the_drop_of, "min_count": 50},
    ],
)
def test_the_vocabulary_equals_gensims(settings):
    models = Word2Vec(**settings), gensim.models.Word2Vec(**settings)
    for model in models:
        model.build_vocab(
            LineSentence(NEWS), keep_raw_vocab=True, trim_rule=settings.get("trim_rule")
        )
    assert counts_in(models[0]) == counts_in(models[1])
    assert models[0].wv.expandos["count"].tolist() == models[1].wv.expandos["count"].tolist()
    for name in ("corpus_count", "corpus_total_words", "effective_min_count", "raw_vocab"):
        assert getattr(models[0], name) == getattr(models[1], name)


def test_the_order_of_words():
    corpus = [["c", "a", "b", "a"]]
    assert small(corpus).wv.index_to_key == ["a", "b", "c"]
    assert small(corpus, sorted_vocab=0).wv.index_to_key == ["c", "a", "b"]


def test_max_vocab_size_keeps_the_most_frequent_words_and_says_so():
    with pytest.warns(WordkinWarning, match="raised min_count to 3"):
        model = small([list("aaaabbbccd")], max_vocab_size=2)
    assert counts_in(model) == {"a": 4, "b": 3}


def test_a_vocabulary_from_counts_and_from_another_model(topics):
    model, expected = small(), small(topics, seed=1)
    model.build_vocab_from_freq(dict(reversed(counts_in(expected).items())))
    model.train(topics)
    assert_same_model(model, expected)
    model.reset_from(expected)
    model.train_count = 0
    model.train(topics)
    assert_same_model(model, expected)
    with pytest.raises(CorpusError, match="count of 'b'"):
        small().build_vocab_from_freq({"a": 2, "b": -1})


@pytest.mark.parametrize("wrap", [iter, lambda rows: Wrapper(iter(rows))])
def test_a_one_shot_corpus_serves_build_vocab_and_then_train(topics, wrap):
    model, corpus = small(), wrap(topics)
    model.build_vocab(corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)
    assert_same_model(model, small(topics))


class Wrapper:
    def __init__(self, rows):
        self.rows = rows

    def __iter__(self):
        return iter(self.rows)


def test_a_list_changed_after_build_vocab_is_read_again(topics):
    model, corpus = small(epochs=1), list(topics)
    model.build_vocab(corpus)
    del corpus[100:]
    assert model.train(corpus) == (1200, 1200)
    with pytest.warns(WordkinWarning, match="total_examples=600, but the corpus has 100"):
        model.train(corpus, total_examples=model.corpus_count)


class Recorder(CallbackAny2Vec):
    def __init__(self):
        self.events, self.losses = [], []

    def on_train_begin(self, model):
        self.events.append("[")

    def on_epoch_begin(self, model):
        self.events.append("(")

    def on_epoch_end(self, model):
        self.events.append(")")
        self.losses.append(model.get_latest_training_loss())

    def on_train_end(self, model):
        self.events.append("]")


def test_the_constructors_callbacks_and_loss_hold_for_a_later_train(topics):
    recorder = Recorder()
    model = small(callbacks=[recorder], compute_loss=True)
    model.build_vocab(topics)
    model.train(topics, total_examples=600, epochs=2)
    assert "".join(recorder.events) == "[()()]"
    assert recorder.losses == pytest.approx(np.cumsum(model.loss_history) * 7200)


def test_callbacks_see_and_change_the_live_model(topics):
    seen = []

    class Meddle(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv.vectors.copy())
            model.wv.vectors = model.wv.vectors * 2
            model.alpha = model.min_alpha = 1e-12

    assert_close = np.testing.assert_allclose
    plain = small(topics, vector_size=15, epochs=1, min_alpha=0.05)
    small(topics, vector_size=15, epochs=2, min_alpha=0.05, callbacks=[Meddle()])
    assert_close(seen[0], plain.wv.vectors)
    assert_close(seen[1], 2 * seen[0], atol=1e-6)


def test_no_cosine_is_stale_after_more_training(topics):
    model = small(topics, epochs=1)
    model.wv.most_similar("0_0")
    model.train(topics)
    np.testing.assert_allclose(model.wv.norms, np.linalg.norm(model.wv.vectors, axis=1), rtol=1e-5)


def through_a_file(model, path, mmap=None):
    model.save(path)
    return Word2Vec.load(path, mmap=mmap)


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
@pytest.mark.parametrize(
    "clone",
    [
        through_a_file,
        lambda model, path: through_a_file(model, path, mmap="r"),
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: copy.deepcopy(model),
    ],
    ids=["file", "mapped", "pickle", "deepcopy"],
)
def test_a_copy_goes_on_training_exactly_as_the_original(topics, tmp_path, model, clone):
    original = small(topics, epochs=1, vector_size=15, callbacks=[Recorder()], **model)
    twin = clone(original, tmp_path / "model")
    assert_same_model(twin, original)
    assert twin.settings == original.settings
    for each in (original, twin):
        each.train(topics)
    assert_same_model(twin, original)


def test_subclasses_and_their_attributes_are_saved(topics, tmp_path):
    class Tagged(Word2Vec):
        pass

    model = Tagged(topics, vector_size=16, comment="first")
    model.tags, model.handle = ["a"], object()
    with pytest.warns(WordkinWarning, match="handle is not saved"):
        model.save(tmp_path / "model")
    loaded = Tagged.load(tmp_path / "model")
    assert (type(loaded), loaded.tags, loaded.comment) == (Tagged, ["a"], "first")


def test_a_model_with_no_vocabulary_is_saved_too(tmp_path):
    assert through_a_file(small(window=3), tmp_path / "model").window == 3


def test_format_version_1_opens_whole():
    model = Word2Vec.load(FIXTURES / "version-1/model.wordkin")
    assert counts_in(model) == {"old_oak": 3, "elm": 2, "fir": 1}
    assert (model.sg, model.hs, model.negative, model.window, model.train_count) == (1, 1, 2, 3, 1)
    assert model.wv.vectors.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert model.syn1neg.tolist() == [[0.5, 0], [0, 0.5], [-0.5, 0]]
    assert model.syn1[:2].tolist() == [[0.25, 0], [0, 0.25]]
    assert model.embed("The OLD oak!").tolist() == [1, 2]
    assert model.score([["elm", "fir"]])[0] == pytest.approx(-4.9035, abs=1e-3)
    model.train(["elm fir old oak"])
    assert len(model.loss_history) == 4


@pytest.mark.parametrize("tensor", ["model.outputs", "model.tree"])
def test_a_damaged_model_never_reaches_the_kernels(topics, tmp_path, tensor):
    small(topics, hs=1, epochs=1).save(tmp_path / "model")
    archive = read_archive(tmp_path / "model")
    archive.tensors[tensor] = archive.tensors[tensor][1:]
    write_archive(tmp_path / "model", archive)
    with pytest.raises(FormatError, match="damaged"):
        Word2Vec.load(tmp_path / "model")


def test_vectors_alone_are_not_a_model(topics, tmp_path):
    small(topics, epochs=1).wv.save(tmp_path / "vectors")
    with pytest.raises(FormatError, match=r"KeyedVectors\.load"):
        Word2Vec.load(tmp_path / "vectors")


def test_loading_and_querying_never_imports_numba(topics, tmp_path):
    small(topics, epochs=1).save(tmp_path / "model")
    script = f"""
import sys
from wordkin import *
model = Word2Vec.load({str(tmp_path / "model")!r})
model.wv.most_similar("0_0"), model.embed("0_0"), model.predict_output_word(["0_0"])
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_output_vectors_follow_their_words_when_wv_is_sorted_or_added_to(topics, model):
    trained = small(topics, sorted_vocab=0, **model)
    before = trained.predict_output_word(["1_1"], topn=5)
    trained.wv.sort_by_descending_frequency()
    assert dict(trained.predict_output_word(["1_1"], topn=5)) == pytest.approx(dict(before))
    trained.wv.add_vector("0_pad", trained.wv["0_0"])
    trained.train(topics)
    assert topic_purity(trained.wv) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: setattr(model, "hs", 1), "has changed"),
        (lambda model: setattr(model.wv, "vectors", np.ones((3, 16))), "shape"),
        (lambda model: setattr(model.wv, "vectors_lockf", np.ones(3)), "vectors_lockf"),
        (lambda model: setattr(model, "wv", model.wv.vectors_for_all(["0_0"])), "removed"),
        (lambda model: model.wv.key_to_index.update({"0_0": 40}), "key_to_index"),
        (lambda model: model.wv.expandos.update(count=np.ones(41)), "count"),
        (lambda model: model.wv.vectors.fill(np.nan), "NaN"),
    ],
)
def test_a_model_that_no_longer_fits_together_is_refused(topics, change, message):
    model = small(topics, epochs=1)
    change(model)
    with pytest.raises(TrainingError, match=message):
        model.train(topics)


def test_gensim_3_spellings_name_the_new_ones():
    for old, new in (("size", "vector_size"), ("iter", "epochs")):
        with pytest.raises(TypeError, match=f"use {new}="):
            Word2Vec(**{old: 5})
    with pytest.raises(AttributeError, match="use epochs"):
        _ = Word2Vec().iter
    with pytest.raises(TypeError, match="unexpected keyword argument 'windows'"):
        Word2Vec(windows=5)


@pytest.fixture(scope="module", params=ALL_MODELS, ids=name_of)
def gensim_model(request, topics):
    settings = {"vector_size": 16, "sample": 0, "workers": 1, "window": 3}
    return gensim.models.Word2Vec(topics, **settings, **request.param)


def test_predictions_and_scores_agree_with_gensim(gensim_model, topics):
    model = from_gensim(gensim_model)
    if model.negative:
        expected = dict(gensim_model.predict_output_word(["1_1", "1_2", "?"]))
        assert dict(model.predict_output_word(["1_1", "1_2", "?"])) == pytest.approx(expected, 1e-4)
    if model.hs:  # gensim looks its sigmoids up in a table that is 2% off
        np.testing.assert_allclose(
            model.score(topics[:9]), gensim_model.score(topics[:9]), rtol=0.03
        )
    else:
        with pytest.raises(TrainingError, match="hs=1"):
            model.score(topics)
    with pytest.warns(WordkinWarning, match="none of the context"):
        assert model.predict_output_word(["?"]) is None


def test_a_model_crosses_from_gensim_and_back_and_trains_on(gensim_model, topics):
    model = from_gensim(gensim_model)
    model.train(topics, epochs=1)
    assert model.loss_history[0] < 0.9 * small(topics, **{**vars(model.settings)}).loss_history[0]
    back = to_gensim(model)
    assert back.min_count == 5
    returned = from_gensim(back)
    returned.loss_history = model.loss_history
    assert_same_model(returned, model)
    assert returned.settings == model.settings
    assert returned.predict_output_word(["0_0"]) == model.predict_output_word(["0_0"])
    back.train(topics, total_examples=600, epochs=1)
    assert topic_purity(back.wv) == 1


def test_vectors_cross_both_ways(gensim_model):
    vectors = from_gensim(gensim_model.wv)
    back = to_gensim(vectors)
    assert (type(vectors), type(back)) == (KeyedVectors, gensim.models.KeyedVectors)
    assert back.most_similar("0_0") == gensim_model.wv.most_similar("0_0")
    assert back.get_vecattr("0_0", "count") == gensim_model.wv.get_vecattr("0_0", "count")
    with pytest.raises(SettingsError, match="TfidfModel"):
        from_gensim(gensim.models.TfidfModel())


def test_the_memory_estimate_covers_the_matrices(topics):
    model = small(topics, hs=1, epochs=1)
    report = model.estimate_memory()
    for name, matrix in [
        ("vectors", model.wv.vectors),
        ("syn1", model.syn1),
        ("syn1neg", model.syn1neg),
    ]:
        assert report[name] == matrix.nbytes
    assert 2 * report["total"] == sum(report.values())


def on_epoch_end(action):
    return type("Hook", (CallbackAny2Vec,), {"on_epoch_end": lambda _, model: action(model)})()


@pytest.mark.parametrize(
    "action",
    [
        lambda model: model.wv.sort_by_descending_frequency(),
        lambda model: model.wv.add_vector("pad", np.zeros(16)),
        lambda model: model.reset_from(small([["a", "b"]])),
    ],
)
def test_a_callback_may_not_change_the_vocabulary(topics, action):
    with pytest.raises(TrainingError, match="changed the vocabulary"):
        small(topics, sorted_vocab=0, callbacks=[on_epoch_end(action)])


def test_a_callback_stops_early_by_lowering_epochs(topics):
    stop = on_epoch_end(lambda model: setattr(model, "epochs", 2))
    assert len(small(topics, callbacks=[stop]).loss_history) == 2


def test_empty_sentences_count_as_in_gensim(topics):
    model = small(topics + [[]] * 600, epochs=1)
    assert model.corpus_count == 1200
    model.train(topics + [[]] * 600, total_examples=1200)


def test_a_gensim_model_with_an_added_vector_crosses(gensim_model, topics, tmp_path):
    padded = copy.deepcopy(gensim_model)
    padded.wv["0_pad"] = padded.wv["0_0"]
    from_gensim(padded.wv).save(tmp_path / "vectors")
    model = through_a_file(from_gensim(padded), tmp_path / "model")
    model.train(topics, epochs=1)
    assert (len(model.wv), topic_purity(model.wv)) == (41, 1)
