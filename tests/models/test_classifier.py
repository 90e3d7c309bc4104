import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import FIXTURES, small

from wordkin import KeyedVectors, TextClassifier, Word2Vec
from wordkin.errors import CorpusError, FormatError, SettingsError, TrainingError, WordkinWarning
from wordkin.sources.marked import read_marked

LOSSES = ["softmax", "hs", "ns", "ova"]
NEW = ["Oak3, any1 oak7!", "any2 elm1 elm9"]


def quiet(**given):
    return TextClassifier(**{"holdout": 0, "verbose": 0} | given)


@pytest.fixture(scope="module")
def trained(labelled):
    return quiet().fit(*labelled)


def test_with_no_setting_it_learns_sorted_labels_and_says_how_well(labelled, capsys):
    classifier = TextClassifier().fit(*labelled)
    assert classifier.predict(NEW).tolist() == ["oak", "elm"]
    assert (classifier.holdout_.texts, classifier.model_.training_history.corpus_count) == (40, 400)
    assert classifier.holdout_.precision > 0.9
    assert "Held out 40 texts: precision at 1" in capsys.readouterr().err


def test_held_out_texts_are_never_seen_by_the_model_that_is_scored(labelled):
    noise = np.random.default_rng(0).permutation(labelled[1])
    classifier = TextClassifier(holdout=0.5, verbose=0).fit(labelled[0], noise)
    assert classifier.holdout_.precision < 0.4
    assert classifier.score(labelled[0], noise) > 0.9


@pytest.mark.parametrize("options", [{}, {"min_n": 2, "max_n": 4}, {"rate_rule": "flat"}], ids=str)
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_gives_chances_that_sum_to_one(labelled, loss, options):
    classifier = quiet(loss=loss, **options).fit(*labelled)
    chances = classifier.predict_proba(NEW)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    assert classifier.classes_[chances.argmax(axis=1)].tolist() == ["oak", "elm"]
    assert classifier.predict(NEW).tolist() == ["oak", "elm"]
    ranked = [label for label, _ in classifier.predict_top(NEW, 9)[0]]
    assert ranked == classifier.classes_[np.argsort(-chances[0])].tolist()


def test_one_against_all_finds_several_labels(labelled):
    texts, labels = labelled
    pairs = np.random.default_rng(0).integers(0, 400, (600, 2))
    mixed = [f"{texts[a]} {texts[b]}" for a, b in pairs], [{labels[a], labels[b]} for a, b in pairs]
    (found,) = quiet(loss="ova").fit(*mixed).predict_top([f"{texts[0]} {texts[-1]}"], 4, 0.5)
    assert sorted(label for label, _ in found) == ["ash", "oak"]


@pytest.mark.parametrize("loss", LOSSES)
def test_the_default_rate_suits_thousands_of_labels(loss):
    labels = np.arange(6000) % 2000
    texts = [f"the a{label} of b{label // 40} c{n % 7}" for n, label in enumerate(labels)]
    assert quiet(loss=loss, epochs=8).fit(texts, labels).score(texts, labels) > 0.8


def test_a_seed_gives_one_result_and_threads_a_good_one(labelled, trained):
    np.testing.assert_array_equal(
        quiet().fit(*labelled).predict_proba(NEW), trained.predict_proba(NEW)
    )
    assert (quiet(seed=2).fit(*labelled).predict_proba(NEW) != trained.predict_proba(NEW)).any()
    texts, labels = (each * 20 for each in labelled)
    for loss in LOSSES:
        assert quiet(loss=loss, workers=16, epochs=60).fit(texts, labels).score(*labelled) > 0.8


def test_a_short_run_does_not_share_the_labels_learning_among_threads(labelled):
    texts, labels = (each * 20 for each in labelled)
    one, many = (quiet(workers=n, epochs=5).fit(texts, labels).predict_proba(NEW) for n in (1, 16))
    np.testing.assert_array_equal(one, many)


def test_word_ngrams_tell_the_order_of_words():
    texts, labels = ["a b", "b a"] * 50, [0, 1] * 50
    assert quiet().fit(texts, labels).score(texts, labels) == 1
    with pytest.raises(TrainingError, match="learned nothing"):
        quiet(word_ngrams=1).fit(texts, labels)


def test_weights_move_the_chances():
    texts, labels = ["same"] * 200 + ["other"] * 40, ["a"] * 160 + ["b"] * 40 + ["c"] * 40
    for given, weights, expected in [
        ({}, None, 0.2),
        ({"class_weight": "balanced"}, None, 0.5),
        ({"class_weight": {"b": 16}}, None, 0.8),
        ({}, [0] * 120 + [1] * 120, 0.5),
    ]:
        chance = quiet(**given).fit(texts, labels, weights).predict_proba(["same"])[0, 1]
        assert chance == pytest.approx(expected, abs=0.08)


def test_a_tiny_class_can_be_given_its_full_weight(labelled):
    texts, labels = [*labelled[0] * 10, "yew1 any1", "yew1 any2"], [*labelled[1] * 10, "yew", "yew"]
    assert quiet(class_weight="balanced").fit(texts, labels).score(texts, labels) > 0.99


def test_a_failed_partial_fit_changes_nothing(labelled):
    classifier = quiet().fit(*labelled)
    before = classifier.predict_proba(NEW)
    with pytest.raises(CorpusError):
        classifier.partial_fit([" "], ["new"])
    with pytest.raises(TrainingError):
        classifier.set_params(alpha=1e4).partial_fit(labelled[0], labelled[1][::-1])
    np.testing.assert_array_equal(classifier.predict_proba(NEW), before)


def test_lists_of_tokens_and_booleans_stay_as_they_are(tmp_path):
    quiet().fit([["SKU-1"], ["SKU-2"]] * 9, np.array([True, False] * 9)).save(tmp_path / "model")
    found = TextClassifier.load(tmp_path / "model").predict(["SKU-2", "SKU-1"])
    assert (found.dtype, found.tolist()) == (bool, [False, True])


def test_a_tokenizer_function_is_set_again_after_loading(labelled, tmp_path):
    quiet(tokenizer=str.split).fit(*labelled).save(tmp_path / "model")
    with pytest.warns(WordkinWarning, match="tokenizer function"):
        loaded = TextClassifier.load(tmp_path / "model")
    with pytest.raises(SettingsError, match="tokenizer"):
        loaded.predict(["elm1 elm2"])
    assert loaded.set_params(tokenizer=str.split).predict(["elm1 elm2"]) == ["elm"]


def test_pretrained_vectors_tell_of_words_that_no_text_has(topics):
    texts = [
        [word for word in words if word[2] < "5"] or [f"{n % 4}_0"]
        for n, words in enumerate(topics)
    ]
    classifier = quiet(init=small(topics).wv, tokenizer=None).fit(texts, np.arange(600) % 4)
    assert classifier.predict([[f"{n}_8", f"{n}_9"] for n in range(4)]).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("loss", LOSSES)
def test_it_goes_on_with_new_words_and_labels(labelled, tmp_path, loss):
    texts, labels = labelled
    quiet(loss=loss).fit(texts[:300], labels[:300]).save(tmp_path / "model")
    classifier = TextClassifier.load(tmp_path / "model").partial_fit(texts[::3], labels[::3])
    assert classifier.classes_.tolist() == ["ash", "elm", "fir", "oak"]
    assert classifier.score(texts, labels) > 0.95


def test_the_treatment_of_text_is_saved(labelled, tmp_path):
    texts = ["我们喜欢这部电影，非常精彩", "的确是一部糟糕的电影，非常无聊"] * 20
    quiet(tokenizer="chinese", stopwords=["非常"]).fit(texts, ["好", "差"] * 20).save(
        tmp_path / "m"
    )
    loaded = TextClassifier.load(tmp_path / "m")
    assert loaded.predict(["真是精彩", "太无聊了"]).tolist() == ["好", "差"]
    assert "非常" not in loaded.model_.wv.key_to_index
    with pytest.warns(WordkinWarning, match='tokenizer="chinese"'):
        quiet(tokenizer="words").fit(texts, [0, 1] * 20)


def test_phrases_and_a_tokenizer_function_are_followed(labelled):
    texts = [f"{text} new york" * (n % 9 == 0) or text for n, text in enumerate(labelled[0])]
    texts += [" ".join(f"rare{n}x{k}" for k in range(99)) for n in range(40)]
    joined = quiet(phrases=True).fit(texts, labelled[1] + ["oak"] * 40)
    assert "new_york" in joined.model_.wv.key_to_index
    upper = pickle.loads(pickle.dumps(quiet(tokenizer=str.split).fit(*labelled)))
    assert upper.predict(["elm1 elm2"]) == ["elm"]


def test_files_and_pickles_hold_all_of_it(trained, tmp_path):
    trained.save(tmp_path / "model")
    for twin in TextClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained)):
        np.testing.assert_array_equal(twin.predict_proba(NEW), trained.predict_proba(NEW))
    assert "oak3" in KeyedVectors.load(tmp_path / "model")
    with pytest.raises(FormatError, match=r"TextClassifier\.load"):
        Word2Vec.load(tmp_path / "model")
    assert pickle.loads(pickle.dumps(quiet(epochs=3))).epochs == 3


def test_the_fixture_of_format_version_2_opens():
    classifier = TextClassifier.load(FIXTURES / "version-2" / "labels.wordkin")
    assert classifier.predict(["A1 a2", "b3 b4"]).tolist() == [0, 1]


def test_a_resumed_run_is_exact(labelled, trained, tmp_path, until_epoch_2):
    saving = {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with until_epoch_2:
        quiet(**saving).fit(*labelled)
    with pytest.raises(SettingsError, match="another corpus"):
        quiet(resume=True, **saving).fit(*labelled, sample_weight=[1, 2] * 200)
    resumed = quiet(resume=True, **saving).fit(*labelled)
    np.testing.assert_array_equal(resumed.predict_proba(NEW), trained.predict_proba(NEW))


def test_it_is_an_estimator_of_scikit_learn(labelled):
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    assert is_classifier(quiet())
    assert clone(quiet(epochs=3)).get_params() == quiet(epochs=3).get_params()
    grid = {"textclassifier__word_ngrams": [1, 2]}
    search = GridSearchCV(make_pipeline(quiet()), grid, cv=2, scoring="roc_auc_ovr").fit(*labelled)
    assert search.best_score_ > 0.95
    assert search.predict(NEW).tolist() == ["oak", "elm"]


def test_it_needs_no_scikit_learn(labelled_file):
    code = "import sys; sys.modules['sklearn'] = None; import wordkin\n"
    code += "print(wordkin.TextClassifier().fit(sys.argv[1]).predict(['oak1'])[0])"
    assert subprocess.check_output([sys.executable, "-c", code, labelled_file]).strip() == b"oak"


def test_a_text_with_no_known_word_is_said_to_be_so(trained):
    with pytest.warns(WordkinWarning, match="2 of 3 texts have no known word"):
        assert len(trained.predict(["", "oak1", "zebra crossing"])) == 3
    assert trained.predict_proba([]).shape == (0, 4)


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["a", "b"], None, "there are no labels"),
        ([], [], "no texts and no labels"),
        (["a", "b"], ["x", "x"], "every label is 'x'"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["a", "b"], ["x", float("nan")], "label 2 is nan"),
        (["a", "b"], ["x", []], "such as text 2"),
        (["a", "b"], ["x", 1], "some labels are strings"),
        (["a", None], ["x", "y"], "text 2 is None"),
        (["", " "], ["x", "y"], "hold no words"),
        ("ab", ["x", "y"], "a list or a column of texts"),
        (["a", "b"], [[0, 1, 0], [1, 0, 0]], "A matrix of zeros and ones"),
        (["a", "b"], np.eye(2), "A matrix of zeros and ones"),
    ],
)
def test_bad_data_is_named(texts, labels, cause):
    with pytest.raises((CorpusError, SettingsError), match=cause):
        quiet().fit(texts, labels)


@pytest.mark.parametrize(
    "given",
    [{"loss": "hinge"}, {"word_ngrams": 0}, {"holdout": 0.9}, {"bucket": 0}, {"class_weight": "x"}],
    ids=str,
)
def test_bad_settings_are_named(labelled, given):
    with pytest.raises(SettingsError, match=next(iter(given))):
        quiet(**given).fit(*labelled)


def test_an_untrained_or_diverged_classifier_never_answers(labelled):
    classifier = quiet(alpha=1e4)
    with pytest.raises(TrainingError, match="diverged"):
        classifier.fit(*labelled)
    with pytest.raises(TrainingError, match="call fit first"):
        classifier.predict(NEW)


def test_marked_lines_are_read_as_people_save_them(tmp_path):
    path = tmp_path / "lines.csv"
    path.write_bytes(
        "\ufeff__label__a\tone x__label__y\r\n\r\ntwo __label__b __label__a\r\nbare".encode()
    )
    with pytest.warns(WordkinWarning, match=r"skipped 1 line\(s\) .*lines.csv, line 4"):
        data = read_marked(path)
    assert ([text.split() for text in data], list(data.labels)) == (
        [["one", "x__label__y"], ["two"]],
        [["a"], ["b", "a"]],
    )
    path = tmp_path / "lines"
    for text, cause in {
        "a\nb\n": "line 1: none of the 2 lines",
        "__label__ a": "line 1: .* no label after",
    }.items():
        path.write_text(text)
        with pytest.raises(CorpusError, match=cause):
            read_marked(path)


def test_a_generator_may_fill_one_list_again_and_again(labelled):
    def refilled(texts):
        tokens = []
        for text in texts:
            tokens[:] = text.split()
            yield tokens

    texts, labels = labelled
    assert TextClassifier(holdout=0).fit(refilled(texts), labels).score(texts, labels) > 0.9
