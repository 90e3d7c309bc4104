import lzma
import threading
from unittest import mock

import numpy as np
import pytest
from gensim.test.utils import common_texts, datapath
from helpers import (
    ALL_MODELS,
    FOUR_MODELS,
    assert_same_model,
    cpu_backend,
    name_of,
    small,
    task_of,
    topic_purity,
    walks,
)

from wordkin import CallbackAny2Vec, Word2Vec
from wordkin.core.machine import usable_cores
from wordkin.errors import CorpusError, SettingsError, TrainingError, WordkinWarning
from wordkin.training.backends import cpu, tables, word_schemes


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_the_textbook_update_finds_the_topics(topics, model):
    trained = small(topics, batching="pair", **model)
    assert topic_purity(trained.wv) == 1
    assert len(trained.loss_history) == 5
    assert trained.loss_history[-1] < trained.loss_history[0]


@pytest.fixture(scope="module")
def english(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("english") / "part.txt"
    with lzma.open(shared / "data" / "english.txt.xz") as whole:
        path.write_bytes(b"".join(whole.readlines(25_000_000)))
    return path


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_each_model_learns_english(english, model):
    vectors = Word2Vec(corpus_file=english, epochs=5, workers=1, **model).wv
    assert vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0] > 0.35
    assert {"two", "four", "five"} <= dict(vectors.most_similar("three")).keys()


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_each_model_learns_a_name_from_real_news(model):
    path = datapath("lee_background.cor")
    trained = small(corpus_file=path, tokenizer="words", min_count=3, epochs=15, **model)
    assert "bin" in dict(trained.predict_output_word(["osama", "laden"], topn=3))


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
@pytest.mark.parametrize(
    ("words", "settings"),
    [
        (34, {"window": 500}),
        (2, {"window": 500}),
        (34, {"negative": 300}),
        (34, {"vector_size": 1}),
        (34, {"alpha": 0.2}),
    ],
    ids=str,
)
def test_small_vocabularies_stay_stable(model, words, settings):
    rng = np.random.default_rng(0)
    sentences = [rng.choice(rng.choice(words, 3), 300) for _ in range(40)]
    sentences += [rng.choice(words, 75).repeat(8) for _ in range(20)]
    trained = small(sentences, epochs=3, **model | settings)
    assert np.abs(trained.wv.vectors).max() < 20
    decisions = (trained.negative and trained.negative + 1) + trained.hs * np.log2(words)
    assert trained.loss_history[-1] < decisions * np.log(2)  # an untrained model's loss


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_every_token_and_pair_of_one_long_line_is_trained_once_an_epoch(tmp_path, workers):
    length, path = 300_000, tmp_path / "line.txt"
    path.write_text(" ".join(map(str, np.arange(length) % 50)))
    model = small(sg=1, window=2, shrink_windows=False, workers=workers, epochs=2)
    model.build_vocab(corpus_file=path)
    assert model.train(corpus_file=path) == (2 * length, 2 * length)
    if workers == 1:
        pairs = 4 * length - 6
        assert model.get_latest_training_loss() == pytest.approx(sum(model.loss_history) * pairs)


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_one_worker_and_one_seed_give_the_same_bits(topics, topics_file, model):
    first = small(topics, sample=0.01, **model)
    assert_same_model(first, small(corpus_file=topics_file, sample=0.01, **model))
    assert_same_model(first, small(iter(topics), sample=0.01, **model))
    assert not np.array_equal(
        first.wv.vectors, small(topics, sample=0.01, seed=2, **model).wv.vectors
    )


def test_defaults():
    model = Word2Vec()
    assert (model.alpha, model.workers) == (0.05, usable_cores())
    assert Word2Vec(sg=1).alpha == 0.05
    assert Word2Vec(sg=1, hs=1).alpha == Word2Vec(hs=1).alpha == 0.025
    assert Word2Vec(workers=-1).workers == usable_cores()


@pytest.mark.parametrize("dimension", [15, 16])
def test_the_vectors_are_a_plain_array_trained_in_place(topics, dimension):
    model = small(topics, vector_size=dimension)
    vectors, before = model.wv.vectors, model.wv.vectors.copy()
    assert type(vectors) is np.ndarray
    assert (vectors.dtype, vectors.flags.c_contiguous, vectors.flags.writeable) == (
        "f4",
        True,
        True,
    )
    model.train(topics)
    assert model.wv.vectors is vectors
    assert not np.array_equal(vectors, before)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[
            (name, 0)
            for name in ("window", "workers", "vector_size", "epochs", "alpha", "negative")
        ],
        *[
            (name, -2)
            for name in ("workers", "negative", "sample", "min_count", "seed", "min_alpha")
        ],
        ("window", 2.5),
        ("window", "wide"),
        ("alpha", float("nan")),
        ("ns_exponent", 1e308),
        ("vector_size", "100"),
        ("vector_size", 10_001),
        ("negative", 10_001),
        ("batching", "line"),
        ("rate_rule", "fast"),
        ("tokenizer", "spaces"),
        ("sg", 2),
    ],
)
def test_a_bad_setting_is_named_before_the_corpus_is_read(name, value):
    with pytest.raises(SettingsError, match=name):
        Word2Vec(map(pytest.fail, ["the corpus was read"]), **{name: value})


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ([], {}, "empty"),
        ([[], []], {}, "empty"),
        ([["a", "b"]], {"min_count": 5}, "min_count=5"),
        ([["a"] * 9], {}, "only one word"),
        ([["a"], ["b"]], {}, "no word pairs"),
        ([["a", "b"]], {"sample": 1e-12}, "sample=1e-12 leaves no word pairs"),
    ],
)
def test_nothing_to_learn_is_an_error(corpus, settings, message):
    with pytest.raises(CorpusError, match=message):
        small(corpus, **settings)


def test_toy_corpora_train_with_the_default_subsampling():
    for toy in common_texts, [["a", "b"]]:
        losses = small(toy, sample="auto", epochs="auto").fixed_sample_losses
        assert losses[-1] < 0.8 * losses[0]


def test_training_on_unknown_or_no_words_is_an_error(topics):
    model, generator = small(topics), iter(topics)
    untrained = small()
    untrained.build_vocab(topics)
    with pytest.raises(CorpusError, match="update=True"):
        untrained.train([["hello", "world"]])
    with pytest.warns(WordkinWarning, match="nothing was trained"):
        assert model.train([["hello", "world"]], epochs=1) == (0, 2)
    model.train(generator)
    with pytest.raises(CorpusError, match="used up"):
        model.train(generator)
    with pytest.raises(TrainingError, match="build_vocab"):
        small().train(topics)


def test_huge_values_are_divergence_even_if_finite(topics):
    class Inflate(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            model.wv.vectors[-1] = 1e5

    with pytest.raises(TrainingError, match="diverged"):
        small(topics, callbacks=[Inflate()], alpha=1e-12, min_alpha=0)


def test_errors_in_an_iterator_or_a_worker_reach_the_caller(topics, monkeypatch):
    def failing():
        yield from topics
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        small(failing())

    real = word_schemes.choose_outputs

    def choose(*arguments):
        if threading.current_thread() is not threading.main_thread():
            raise ZeroDivisionError
        return real(*arguments)

    monkeypatch.setattr(word_schemes, "choose_outputs", choose)
    with pytest.raises(ZeroDivisionError):
        small(topics * 9, workers=2)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("wordkin")]


def test_a_window_is_limited_by_what_it_really_covers(topics):
    assert topic_purity(small(topics, window=999_999_999).wv) == 1
    with pytest.raises(SettingsError, match="limit is 100,000"):
        small([[0, 1] * 60_000], window=200_000)


def test_a_model_too_large_for_memory_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr("wordkin.training.memory.usable_memory", lambda: 10**9)
    with pytest.raises(TrainingError, match=r"need 2\.4 GB"):
        small([list(range(20_000))], vector_size=10_000)


@pytest.mark.parametrize("hs", [0, 1])
def test_window_batching_keeps_a_graphs_communities_as_close_as_the_textbook_does(hs):
    steps = walks(300, 30, 3000)

    def closeness(batching):
        model = small(steps, sg=1, hs=hs, negative=0 if hs else 5, batching=batching)
        vectors = model.wv.get_normed_vectors()[np.argsort(model.wv.index_to_key)]
        nearest = np.argsort(-vectors @ vectors.T)[:, 1:30]
        return np.mean(nearest // 30 == np.arange(300)[:, None] // 30)

    assert closeness("window") > closeness("pair") - 0.015


def test_a_rising_rate_gets_a_warning(topics):
    with pytest.warns(WordkinWarning, match="the rate rises"):
        small(topics, alpha=0.01, min_alpha=0.02, epochs=1)


def click_stream(lines):
    """Ten of 1,000 items a line, each from the line's group of 20 with a chance of 0.15."""
    rng, shape = np.random.default_rng(0), (lines, 10)
    own = 20 * rng.integers(0, 50, (lines, 1)) + rng.integers(0, 20, shape)
    return np.where(rng.random(shape) < 0.15, own, rng.integers(0, 1000, shape))


@pytest.mark.parametrize(
    ("workers", "model", "hot"),
    [
        *zip([4] * 4, FOUR_MODELS, [(1000, 1000), (0, 0), (1000, 999), (0, 499)], strict=True),
        *zip([16] * 4, FOUR_MODELS, [(0, 0), (0, 0), (0, 124), (0, 124)], strict=True),
        *zip([64] * 4, FOUR_MODELS, [(0, 0), (0, 0), (0, 30), (0, 30)], strict=True),
    ],
    ids=str,
)
def test_threads_copy_only_rows_that_settle_on_one_threads_share(workers, model, hot):
    """Averaged copies of all 1,000 rows left CBOW untrained on 16 threads."""
    built = small(workers=workers, **model)
    built.build_vocab_from_freq(dict.fromkeys(range(1000), 5000))
    ids = np.zeros(5_500_000, np.int32)
    found = cpu_backend(task_of(built.settings, 10), built.get_weights(), ids).plan.rows
    assert (len(found.hot_inputs.rows), len(found.hot_outputs.rows)) == hot


def test_many_threads_find_a_click_streams_groups():
    vectors = small(click_stream(500_000), workers=16, epochs=5, sample=1e-3).wv
    nearest = np.array([[key for key, _ in vectors.most_similar(item)] for item in range(1000)])
    assert np.mean(nearest // 20 == np.arange(1000)[:, None] // 20) > 0.8


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_short_runs_reuse_their_tables_and_give_a_long_runs_bits(model, monkeypatch):
    def trained():
        result = small(vector_size=17, **model)
        result.build_vocab_from_freq({word: 3000 // (word + 1) + 1 for word in range(3000)})
        for call in range(4):
            result.train([[5, 2999, call, 77]], epochs=1)
        result.wv.expandos["count"][2999] = 10**6
        result.wv.vectors[77] = 0.5
        result.train([[5, 2999, 77]], epochs=1)
        return result

    with mock.patch.object(tables, "build_tables", wraps=tables.build_tables) as build:
        short = trained()
    assert build.call_count == 2
    monkeypatch.setattr("wordkin.training.plan.is_short", lambda *_: False)
    assert_same_model(short, trained())


def test_the_output_vectors_are_padded_only_once(topics):
    model = small(topics, vector_size=15, epochs=1)
    first = model.syn1neg
    for _ in range(3):
        model.train(topics[:9])
        assert np.shares_memory(first, model.syn1neg)


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("method", ["train", "measure"])
def test_ctrl_c_leaves_the_model_with_what_it_has_learned(topics, monkeypatch, method, wrapped):
    def interrupted(backend, *arguments):
        real(backend, *arguments)
        if wrapped:  # as when it comes during a call into compiled code
            raise SystemError from KeyboardInterrupt()
        raise KeyboardInterrupt

    model, real = small(vector_size=15), getattr(cpu.CpuBackend, method)
    model.fit(topics)
    before = model.wv.vectors.copy()
    monkeypatch.setattr(cpu.CpuBackend, method, interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.train(topics)
    assert (model.wv.vectors != before).any(axis=1).all()
