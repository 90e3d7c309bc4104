import copy
import inspect
import pickle

import numpy as np
import pytest
from helpers import FIXTURES, FOUR_MODELS, assert_same_model, name_of, small, topic_purity

import wordkin
from wordkin import CallbackAny2Vec, FastText, FastTextKeyedVectors, KeyedVectors, Word2Vec
from wordkin.errors import FormatError, SettingsError, TrainingError, WordkinWarning
from wordkin.explanation import explain
from wordkin.models.fasttext import ft_ngram_hashes
from wordkin.vectors import UnknownKeyError

gensim = pytest.importorskip("gensim")


def fast(*corpus, **settings):
    return small(*corpus, kind=FastText, **settings)


@pytest.fixture(scope="module")
def trained(topics):
    return fast(topics, sg=1, bucket=5000)


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def assert_same_parts(first, second):
    assert_same_model(first, second)
    np.testing.assert_array_equal(first.wv.vectors_vocab, second.wv.vectors_vocab)
    np.testing.assert_array_equal(first.wv["2_77"], second.wv["2_77"])


def assert_composed(wv):
    rows = copy.copy(wv).vectors_ngrams
    for row, word in enumerate(wv.index_to_key):
        bag = [wv.vectors_vocab[row], *rows[ft_ngram_hashes(word, wv.min_n, wv.max_n, wv.bucket)]]
        np.testing.assert_allclose(wv[word], np.mean(bag, axis=0), atol=1e-5)


def test_the_signature_is_gensims():
    theirs, ours = (
        inspect.signature(kind).parameters for kind in (gensim.models.FastText, FastText)
    )
    assert list(ours)[:-1] == list(theirs)
    chosen = {"alpha", "epochs", "sample", "min_n", "max_n", "workers"}
    assert {n for n in theirs if ours[n].default != theirs[n].default} == chosen
    for name in wordkin.models.fasttext.__all__:
        assert hasattr(gensim.models.fasttext, name)


@pytest.mark.parametrize("options", [{}, {"replicas": 3}, {"batching": "pair"}], ids=str)
@pytest.mark.parametrize("kind", FOUR_MODELS, ids=name_of)
def test_an_unseen_word_lies_with_those_that_share_its_ngrams(topics, kind, options):
    wv = fast(topics, **kind, **options).wv
    assert topic_purity(wv) == 1
    assert {word[0] for word, _ in wv.most_similar("2_x", topn=10)} == {"2"}
    assert "2_x" in wv
    assert not wv.has_index_for("2_x")


@pytest.mark.parametrize("options", [{}, {"min_n": 1}, {"bucket": 1}, {"window": "all"}], ids=str)
@pytest.mark.parametrize("kind", FOUR_MODELS, ids=name_of)
def test_ids_that_share_nearly_all_their_ngrams_stay_stable(topics, kind, options):
    lines = [[f"item-000000{word}" for word in sentence * 4] for sentence in topics]
    model = fast(lines, **kind, **options)
    assert np.abs(model.wv.vectors).max() < 5
    assert model.fixed_sample_losses[-1] < model.fixed_sample_losses[0] + 0.01


def test_only_the_buckets_in_use_have_rows(topics, tmp_path):
    model = fast(topics)
    used = {at for word in model.wv.index_to_key for at in ft_ngram_hashes(word, 3, 6, 2_000_000)}
    assert model.wv.subwords.buckets.tolist() == sorted(used)
    assert model.estimate_memory()["vectors_ngrams"] == len(used) * 64
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 30_000


def test_vectors_are_means_of_rows_and_untrained_buckets_are_zeros(model):
    assert_composed(model.wv)
    unseen, rows = model.wv["2_77"], model.wv.vectors_ngrams[ft_ngram_hashes("2_77", 3, 6, 5000)]
    assert 0 < rows.any(axis=1).sum() < len(rows)
    np.testing.assert_allclose(unseen, rows.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(model.wv["2_77"], unseen, atol=1e-6)


def test_a_word_with_no_trained_ngram_gets_a_warning_even_if_buckets_collide(topics, model):
    with pytest.warns(WordkinWarning, match="'oak': an unseen word with no trained n-gram"):
        assert not model.wv["oak"].any()
    with pytest.warns(WordkinWarning, match="no trained n-gram"):
        assert fast(topics, bucket=3, epochs=1).wv["oak"].any()


@pytest.mark.parametrize("given", [{"max_n": 0}, {"bucket": 0}, {"min_n": 4, "max_n": 3}], ids=str)
def test_without_ngrams_an_unseen_word_is_unknown(topics, given):
    wv = fast(topics, **given).wv
    assert (topic_purity(wv), wv.bucket, "2_x" in wv) == (1, 0, False)
    with pytest.raises(UnknownKeyError):
        wv["2_x"]


def test_every_query_takes_unseen_words(trained):
    wv, twin = trained.wv, trained.wv.vectors_for_all([*trained.wv.index_to_key, "2_x", "3_y"])
    assert type(twin) is KeyedVectors
    for query, arguments in {
        "__getitem__": [["1_1", "2_x"]],
        "get_vector": ["2_x", True],
        "similarity": ["2_x", "3_y"],
        "distances": ["2_x", ["3_y", "1_1"]],
        "n_similarity": [["2_x", "1_1"], ["3_y"]],
        "get_mean_vector": [["2_x", "1_1"]],
        "wmdistance": [["2_x", "1_1"], ["3_y"]],
    }.items():
        found, expected = (getattr(each, query)(*arguments) for each in (wv, twin))
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=query)
    assert wv.doesnt_match(["2_x", "2_y", "2_1", "3_y"]) == "3_y"
    assert wv.most_similar_to_given("2_x", ["3_y", "2_y"]) == "2_y"
    assert wv.most_similar_batch(["2_x"]) == [wv.most_similar("2_x")]
    assert wv.most_similar_cosmul(["2_x"], topn=1)[0][0][0] == "2"
    assert wv.rank("2_x", "3_y") > 10 >= wv.rank("2_x", "2_1")
    assert trained.predict_output_word(["2_x"], topn=1)[0][0][0] == "2"
    assert wv.vectors_for_all(["2_x", "1_1"], allow_inference=False).index_to_key == ["1_1"]
    units = [wv.get_vector(word, norm=True) for word in ("2_x", "1_1")]
    np.testing.assert_allclose(wv.get_sentence_vector(["2_x", "1_1", "</s>"]), np.mean(units, 0))


def test_texts_take_the_unseen_words_that_ngrams_tell_of(trained):
    expected = trained.wv[["1_1", "2_x", "2_x"]].mean(axis=0)
    np.testing.assert_allclose(trained.embed([["2_x", "oak", "1_1", "2_x"]])[0], expected, 1e-5)


def test_an_unseen_word_is_spelled_as_training_would(topics):
    lines = [" ".join(f"topic{word}" for word in sentence) for sentence in topics]
    wv = fast(lines, tokenizer="words").wv
    np.testing.assert_array_equal(wv["TOPIC2_X"], wv["topic2_x"])


def test_the_evaluators_take_unseen_words_unless_the_vocabulary_is_cut(trained, tmp_path):
    (pairs := tmp_path / "pairs").write_text(
        "1_1 1_2 9\n1_1 2_1 1\n2_X 2_1 8\n2_x 3_y 2\nab 1_1 5\n"
    )
    assert trained.wv.evaluate_word_pairs(pairs)[2] == 20
    assert trained.wv.evaluate_word_pairs(pairs)[0][0] > 0.9
    longer = copy.deepcopy(trained.wv)
    longer["rarest"] = np.ones(16)
    assert longer.evaluate_word_pairs(pairs, restrict_vocab=40)[2] == 60
    (questions := tmp_path / "questions").write_text(": all\n1_x 1_2 2_1 2_2\n")
    total = trained.wv.evaluate_word_analogies(questions)[1][-1]
    assert len(total["correct"] + total["incorrect"]) == 1


def test_the_vectorizer_and_the_classifier_take_unseen_words(topics):
    from wordkin.classification import classify_texts
    from wordkin.sklearn import Word2VecVectorizer

    options = {"vector_size": 16, "min_count": 1, "sample": 0}
    vectorizer = Word2VecVectorizer(subwords=True, max_n=4, **options).fit(topics)
    np.testing.assert_array_equal(vectorizer.transform([["2_x"]]), vectorizer.model_.wv[["2_x"]])
    texts, labels = [[f"{n % 4}_x{n}"] for n in range(80)], np.arange(80) % 4
    with pytest.warns(WordkinWarning, match="only 0% .* another 100% from n-grams"):
        report = classify_texts(vectorizer.model_, texts, labels)
    assert (report.accuracy, report.unseen_tokens) == (1, 80)


def test_a_map_marks_unseen_words(trained):
    from wordkin.plots import plot_words

    labels = {text.get_text() for text in plot_words(trained, ["2_x", "1_1"]).axes[0].texts}
    assert labels == {"2_x (unseen)", "1_1"}


def test_the_explorer_marks_unseen_words(trained, tmp_path):
    from wordkin.explorer.app import create_app
    from wordkin.explorer.explored import open_explored

    trained.save(tmp_path / "model")
    page = create_app(open_explored(str(tmp_path / "model"), limit=30), "key").test_client()
    page.environ_base["HTTP_AUTHORIZATION"] = "token key"
    answer = page.get("/api/word?word=2_x").json
    assert (answer["unseen"], answer["rank"], answer["results"][0]["word"][0]) == (
        ["2_x"],
        None,
        "2",
    )
    assert page.get("/api/analogy?a=1_x&b=1_x&c=2_x").json["unseen"] == ["1_x", "2_x"]
    assert page.get("/api/map?word=2_x&size=5").json["words"][0] == "2_x"
    assert page.get("/api/word?word=oak").status_code == 404


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_saved_model_is_whole_and_goes_on_alike(model, topics, tmp_path, mmap):
    model.save(tmp_path / "model")
    twins = [kind.load(tmp_path / "model", mmap) for kind in (FastText, Word2Vec)]
    twins += [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    for wv in KeyedVectors.load(tmp_path / "model", mmap), pickle.loads(pickle.dumps(model.wv)):
        assert type(wv) is FastTextKeyedVectors
        np.testing.assert_array_equal(wv["2_77"], model.wv["2_77"])
    model.train(topics)
    for twin in twins:
        assert type(twin) is FastText
        twin.train(topics)
        assert_same_parts(twin, model)


def test_the_fixture_of_format_version_2_opens():
    wv = FastText.load(FIXTURES / "version-2" / "subwords.wordkin").wv
    assert (wv.min_n, wv.max_n, wv.bucket, len(wv)) == (2, 3, 1000, 63)
    assert_composed(wv)
    assert {word[0] for word, _ in wv.most_similar("b1x", topn=5)} == {"b"}


def test_a_file_of_the_other_kind_is_refused_by_name(trained, topics, tmp_path):
    class Mine(Word2Vec):
        pass

    small(topics).save(tmp_path / "plain")
    trained.save(tmp_path / "subwords")
    for kind in FastText, FastTextKeyedVectors:
        with pytest.raises(FormatError, match=r"plain: it holds .*subwords"):
            kind.load(tmp_path / "plain")
    with pytest.raises(FormatError, match="Mine must derive from FastText"):
        Mine.load(tmp_path / "subwords")


@pytest.mark.parametrize("options", [{}, {"replicas": 2}], ids=str)
@pytest.mark.parametrize("in_hand", [False, True], ids=["afresh", "in-hand"])
def test_a_resumed_run_is_exact(topics, tmp_path, until_epoch_2, options, in_hand):
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    stopped, afresh = (fast(bucket=500, **options) for _ in range(2))
    for each in stopped, afresh:
        each.build_vocab(topics)
    with until_epoch_2:
        stopped.train(topics, **saving)
    resumed = stopped if in_hand else afresh
    resumed.train(topics, resume=True, **saving)
    assert_same_parts(resumed, fast(topics, bucket=500, **options))


def test_a_new_word_starts_where_its_ngrams_put_it(model):
    old, unseen = model.wv.vectors.copy(), model.wv["2_new"]
    model.build_vocab([["2_new", "2_1"]] * 9, update=True)
    np.testing.assert_array_equal(model.wv.vectors[:40], old)
    np.testing.assert_allclose(model.wv["2_new"], unseen, atol=1 / 16)
    model.train([["2_new", "2_1"]] * 9, epochs=1)
    assert_composed(model.wv)
    assert model.wv["new"].any()


def test_a_short_call_trains_the_rows_of_its_words_alone(model):
    before = model.wv.vectors.copy()
    model.train([["2_1", "2_2"]], epochs=1)
    moved = np.array(model.wv.index_to_key)[(model.wv.vectors != before).any(axis=1)]
    assert {"2_1", "2_2", "2_3", "1_1"} <= {*moved}  # the last two by "<2_" and "_1>"
    assert "1_3" not in moved


def test_given_vectors_are_kept_through_the_words_own_rows(model, topics):
    model.wv["1_1"], model.wv["added"] = np.ones(16), np.arange(16)
    model.wv.sort_by_descending_frequency()
    model.wv.adjust_vectors()
    np.testing.assert_allclose(model.wv[["1_1", "added"]], [np.ones(16), np.arange(16)], atol=1e-5)
    started = fast(init=(start := small(topics).wv))
    started.build_vocab(topics)
    started.wv.adjust_vectors()
    np.testing.assert_allclose(started.wv.vectors, start.vectors, atol=1e-5)


def test_edits_to_the_parts_count_and_locks_hold_them(model, topics):
    wv, bucket = model.wv, ft_ngram_hashes("2_1", 3, 6, 5000)[0]
    wv.vectors_ngrams[bucket], wv.vectors_vocab[0] = 0.5, 0.25
    wv.vectors_ngrams_lockf = (np.arange(5000) != bucket).astype(np.float32)
    wv.vectors_vocab_lockf = np.zeros(1, np.float32)
    before = wv.vectors_ngrams.copy()
    model.train(topics)
    assert (wv.vectors_ngrams[bucket] == 0.5).all()
    assert (wv.vectors_vocab[0] == 0.25).all()
    assert (wv.vectors_ngrams != before).any()
    assert_composed(wv)
    wv.vectors_ngrams_lockf = np.ones(2)
    with pytest.raises(TrainingError, match="each of the 5000 buckets"):
        model.train(topics)


def test_ngrams_that_are_set_before_training_count(trained, topics):
    fresh = fast(bucket=5000)
    fresh.build_vocab(topics)
    fresh.wv.vectors_ngrams[:] = copy.copy(trained.wv).vectors_ngrams
    fresh.wv.adjust_vectors()
    assert topic_purity(fresh.wv) == 1


def test_vectors_that_no_longer_fit_their_parts_are_not_saved(model, tmp_path):
    model.wv.vectors = model.wv.vectors[:, :8]
    for use in (lambda: model.wv.save(tmp_path / "model")), (lambda: model.wv["2_x"]):
        with pytest.raises(FormatError, match="vectors_for_all"):
            use()


@pytest.mark.filterwarnings("ignore:every word is frozen")
def test_words_are_locked_only_with_their_ngrams(model, topics, tmp_path):
    model.wv.save_word2vec_format(tmp_path / "vectors")
    with pytest.raises(SettingsError, match="n-grams would still move"):
        model.wv.intersect_word2vec_format(tmp_path / "vectors")
    before, model.wv.vectors_ngrams_lockf[:] = model.wv.vectors.copy(), 0
    model.wv.intersect_word2vec_format(tmp_path / "vectors")
    model.train(topics)
    np.testing.assert_allclose(model.wv.vectors, before, atol=1e-5)


@pytest.mark.parametrize("mean", [0, 1])
def test_prediction_pools_all_the_rows_of_a_context(topics, mean):
    lines = [[word + "long" * (word[2] > "4") for word in words] for words in topics]
    model = fast(lines, hs=1, negative=0, cbow_mean=mean, epochs=1, alpha=0.005)
    (step,) = explain(model, ["2_1", "2_7long"], "2_3")["predictions"]
    chances = dict(model.predict_output_word(["2_1", "2_7long"], 40))
    assert chances["2_3"] == pytest.approx(step["hs"]["product"], rel=1e-4)


def test_a_callback_sees_fresh_vectors_and_may_look_at_all_buckets(topics, trained):
    class Look(CallbackAny2Vec):
        def on_epoch_end(self, model):
            assert_composed(model.wv)
            assert model.wv.vectors_ngrams.shape == (5000, 16)

    assert_same_model(fast(topics, sg=1, bucket=5000, callbacks=[Look()]), trained)


@pytest.mark.parametrize("kind", [{"sg": 0}, {"sg": 0, "cbow_mean": 0}, {"sg": 1}], ids=str)
def test_explain_takes_the_step_on_the_bags(topics, kind):
    model = fast(topics, hs=1, negative=0, bucket=50, epochs=1, **kind)
    wv, context = model.wv, ["2_1", "2_2"]
    result, before = explain(model, context, "2_3"), wv[context]
    bags = [ft_ngram_hashes(word, 3, 6, 50) for word in context]
    errors = [prediction["error"] for prediction in result["predictions"]]
    errors = np.array(errors if kind["sg"] else errors * 2) / (1 if model.cbow_mean else 14)
    for word, bag, error in zip(context, bags, errors, strict=True):
        np.add.at(wv.vectors_ngrams, bag, error)
        wv.vectors_vocab[wv.key_to_index[word]] += error
    wv.adjust_vectors()
    changes = [each["change"] for each in result["input_changes"]]
    np.testing.assert_allclose(wv[context] - before, changes, atol=1e-6)


def test_models_pass_to_gensim_and_back(model, topics):
    theirs = wordkin.to_gensim(model)
    assert type(theirs) is gensim.models.FastText
    assert len(model.wv.subwords.buckets) < 5000
    theirs.train(topics, total_examples=len(topics), epochs=1)
    back = wordkin.from_gensim(theirs)
    for wv in back.wv, wordkin.from_gensim(theirs.wv), wordkin.to_gensim(back.wv):
        for word in "2_1", "2_77":
            np.testing.assert_allclose(wv[word], theirs.wv[word], atol=1e-5)
    back.train(topics)
    assert topic_purity(back.wv) == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"device": "cuda"}, "subwords do not train with device='cuda'"),
        ({"word_ngrams": 2}, "word_ngrams must be 1"),
        ({"freeze": True}, "vectors_ngrams_lockf"),
    ],
)
def test_what_subwords_cannot_do_is_refused_by_name(given, cause):
    with pytest.raises(SettingsError, match=cause):
        FastText(**given)


def test_buckets_that_do_not_fit_in_memory_are_refused(topics, monkeypatch):
    monkeypatch.setattr("wordkin.training.memory.usable_memory", lambda: 30_000)
    with pytest.raises(TrainingError, match="fewer buckets"):
        fast(topics)
