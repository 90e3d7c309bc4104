"""TextClassifier's parameters, its inputs, and what scikit-learn expects of it."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError

from wordkin import TextClassifier, Tokenizer
from wordkin.errors import CorpusError, SettingsError, TrainingError


def quiet(**given):
    return TextClassifier(**{"holdout": 0, "verbose": 0} | given)


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"class_weight": "balanced", "epochs": 7, "alpha": 0.15, "seed": np.int64(5), "workers": 2},
        {"class_weight": {1: 2.5}, "loss": "hs", "negative": 3, "min_count": 2, "holdout": 0.2},
        {"stopwords": ["The", "a"], "word_ngrams": 1, "bucket": 77, "label_prefix": "#"},
        {"stopwords": {"b", "a"}, "tokenizer": "whitespace", "phrases": True, "seed": None},
        {"tokenizer": Tokenizer("words", ["a"]), "min_n": 2, "max_n": 3, "rate_rule": "flat"},
    ],
)
def test_the_parameters_come_back_from_a_file(labelled, tmp_path, given):
    classifier = quiet(**given).fit(labelled[0], np.arange(400) // 100)
    classifier.save(tmp_path / "model")
    assert TextClassifier.load(tmp_path / "model").get_params() == classifier.get_params()


def test_a_loaded_classifier_goes_on_as_the_one_that_was_saved(labelled, tmp_path):
    texts, labels = (each[70:] for each in labelled)
    classifier = quiet(class_weight="balanced", epochs=7, alpha=0.15).fit(texts, labels)
    classifier.save(tmp_path / "model")
    loaded = TextClassifier.load(tmp_path / "model")
    for each in classifier, loaded:
        each.partial_fit(texts[::2], labels[::2])
    assert (loaded.model_.settings.epochs, loaded.model_.settings.alpha) == (7, 0.15)
    np.testing.assert_allclose(
        loaded.predict_proba(texts), classifier.predict_proba(texts), atol=1e-5
    )


def test_the_file_names_no_other_file(labelled, tmp_path):
    (stop := tmp_path / "stop.txt").write_text("any1\n")
    quiet(stopwords=stop, checkpoint=tmp_path / "run").fit(*labelled).save(tmp_path / "model")
    assert tmp_path.name.encode() not in (tmp_path / "model").read_bytes()
    loaded = TextClassifier.load(tmp_path / "model")
    assert (loaded.stopwords, loaded.checkpoint) == ({"any1"}, None)


def test_the_score_takes_weights(labelled):
    classifier, texts = quiet().fit(*labelled), ["oak1 oak2", "elm1 elm2"]
    assert classifier.score(texts, ["oak", "fir"]) == 0.5
    assert classifier.score(texts, ["oak", "fir"], sample_weight=[3, 1]) == 0.75
    for weights in [1], [1, -1], [0, 0], [1, np.nan]:
        with pytest.raises(SettingsError, match="weight"):
            classifier.score(texts, ["oak", "fir"], sample_weight=weights)


@pytest.mark.parametrize(
    "use",
    [
        lambda classifier: classifier.predict(["a"]),
        lambda classifier: classifier.predict_proba(["a"]),
        lambda classifier: classifier.predict_top(["a"]),
        lambda classifier: classifier.score(["a"], ["x"]),
        lambda classifier: classifier.evaluate(["a"], ["x"]),
        lambda classifier: classifier.classes_,
    ],
)
def test_before_training_it_raises_scikit_learns_error(use):
    with pytest.raises(NotFittedError) as caught:
        use(quiet())
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), TrainingError)


def test_that_error_needs_no_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; import wordkin\n"
    code += "try: wordkin.TextClassifier().predict(['a'])\n"
    code += "except ValueError as error: print(type(error).__name__)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"NotFittedError"


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
@pytest.mark.parametrize("is_shuffled", [True, False], ids=["shuffled", "sorted"])
def test_batches_need_not_have_every_class(labelled, loss, is_shuffled):
    texts, labels = map(np.array, labelled)
    order = np.random.default_rng(0).permutation(400) if is_shuffled else np.arange(400)
    classifier, classes = quiet(loss=loss), np.unique(labels)
    for batch in np.split(order, [1, 3, *range(25, 400, 25)]):
        classifier.partial_fit(texts[batch], labels[batch], classes=classes)
        assert classifier.classes_.tolist() == classes.tolist()
    assert classifier.score(texts, labels) > 0.9


def test_a_label_outside_the_classes_is_refused():
    with pytest.raises(SettingsError, match="not in classes: 'c'"):
        quiet().partial_fit(["x", "y"], ["a", "c"], classes=["a", "b"])


def test_a_class_weight_of_another_type_than_the_labels_is_refused():
    with pytest.raises(SettingsError, match="not of the labels' type"):
        quiet(class_weight={"1": 5}).fit(["x", "y"], [0, 1])


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"a": "oak1", "b": "elm1"}, "not a dict"),
        ({"oak1", "elm1"}, "not a set"),
        (np.eye(2), "matrix of numbers"),
        (np.eye(2, dtype=int), "matrix of numbers"),
        (scipy.sparse.csr_matrix(np.eye(2)), "matrix of numbers"),
        (np.array("oak1"), "a list or a column"),
        (pd.DataFrame({"a": ["oak1", "elm1"], "b": ["x", "y"]}), "not a table"),
        (pd.Series(["oak1", None]), "missing"),
        (bytearray(b"ab"), "a list or a column"),
        ([b"oak1", b"elm1"], "text 1 is bytes"),
        ([{"text": "oak1"}, {"text": "elm1"}], "text 1 is a dict"),
        (["oak1", np.nan], "text 2 is nan"),
        ([[0.5, 0.1], [0.2, 0.3]], "text 1 holds 0.5"),
        ([["oak1"], ["elm1", None]], "text 2 holds None"),
        ([[b"oak1"], [b"elm1"]], "text 1 holds b'oak1'"),
        ([[["oak1"]], [["elm1"]]], "text 1 holds"),
    ],
)
def test_what_is_no_column_of_texts_is_refused(labelled, texts, cause):
    with pytest.raises(CorpusError, match=cause):
        quiet().fit(texts, ["oak", "elm"])
    with pytest.raises(CorpusError, match=cause):
        quiet(epochs=3).fit(*labelled).predict(texts)


@pytest.mark.parametrize("labels", [{"oak", "elm"}, {"oak": 1, "elm": 2}], ids=["set", "dict"])
def test_labels_need_an_order(labels):
    with pytest.raises(SettingsError, match="a list or a single column"):
        quiet().fit(["oak1", "elm1"], labels)
