"""With no setting given, a classifier finds answers that were planted in its texts."""

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin import TextClassifier, Tokenizer
from wordkin.errors import TrainingError, WordkinWarning


def quiet(**given):
    return TextClassifier(**{"holdout": 0, "verbose": 0} | given)


def planted(labels, seed=0, noise=15):
    """Each text has common and rare words of no meaning, and two keywords for each label."""
    rng, shares = np.random.default_rng(seed), np.cumsum(1 / np.arange(1, 20001))
    texts = []
    for own in labels:
        words = [f"w{n}" for n in np.searchsorted(shares, rng.random(noise) * shares[-1])]
        words += [f"k{label}x{n}" for label in np.ravel(own) for n in rng.integers(3, size=2)]
        texts.append(" ".join(rng.permutation(words)))
    return texts


@pytest.mark.parametrize(
    "pair", [("👍", "👎"), ("C++", "C#"), ("", "| !!! $$$"), (":)", ":("), ("$5", "5%")], ids=ascii
)
def test_symbols_tell_labels_apart(pair):
    texts = [f"{text} {pair[n % 2]}" for n, text in enumerate(planted([0] * 400, noise=5))]
    labels = [0, 1] * 200
    assert quiet().fit(texts[:300], labels[:300]).score(texts[300:], labels[300:]) > 0.97


@pytest.mark.parametrize("first", ["あ", "ก", "一"], ids=["Japanese", "Thai", "Chinese"])
def test_text_without_spaces_is_served(first):
    rng, letters = np.random.default_rng(0), [chr(ord(first) + n) for n in range(40)]
    keywords = "".join(letters[:3]), "".join(letters[2::-1])  # only their order differs
    labels = [0, 1] * 400
    texts = [
        "".join([*rng.choice(letters, 8), keywords[n], *rng.choice(letters, 8)]) for n in labels
    ]
    assert quiet().fit(texts[:600], labels[:600]).score(texts[600:], labels[600:]) > 0.97


def test_known_punctuation_does_not_make_a_foreign_sentence_known():
    classifier = quiet().fit(["Good, yes! 👍", "Bad, no?"] * 20, [0, 1] * 20)
    texts = ["Wo ist der Bahnhof?", "Nein, danke!", "?", "Prima 👍", "So good!", ""]
    is_known = classifier.get_predictor().answer(texts, 1).is_known
    assert is_known.tolist() == [False, False, True, True, True, False]


def test_a_stored_classifier_keeps_its_tokenizer():
    classifier = TextClassifier.load(FIXTURES / "version-2" / "labels.wordkin")
    classifier.partial_fit(["a1 a2!", "b3 b4?"], [0, 1])
    assert classifier.tokenizer == classifier.model_.text_pipeline.tokenizer == Tokenizer("words")
    assert "!" not in classifier.model_.wv.key_to_index


def test_texts_with_several_labels_get_them_all():
    rng = np.random.default_rng(0)
    labels = [rng.choice(8, 2, replace=False).tolist() for _ in range(1200)]
    texts = planted(labels)
    classifier = quiet().fit(texts[:1000], labels[:1000])
    scores = classifier.evaluate(texts[1000:], labels[1000:], topn=8, threshold=0.5)
    assert min(scores.precision, scores.recall) > 0.98
    assert (classifier.loss, classifier.model_.loss) == (None, "ova")
    assert quiet(loss="softmax").fit(texts, labels).model_.loss == "softmax"
    assert quiet().fit(texts, [own[:1] for own in labels]).model_.loss == "softmax"


def test_one_against_all_suits_many_labels():
    labels = list(range(1500))
    classifier = quiet(loss="ova").fit(planted(labels * 10), labels * 10)
    assert classifier.score(planted(labels, seed=1), labels) > 0.98


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
def test_balanced_weights_raise_a_rare_labels_recall(loss):
    labels, rare = [0] * 4995 + [1] * 5, planted([1] * 300, seed=1)
    texts = planted(labels)
    plain = quiet(loss=loss).fit(texts, labels).predict(rare).mean()
    balanced = quiet(loss=loss, class_weight="balanced").fit(texts, labels)
    assert balanced.predict(rare).mean() > max(plain + 0.05, 0.8)
    assert balanced.predict(planted([0] * 300, seed=2)).mean() < 0.02


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs"])
def test_class_weights_can_be_added_kept_and_dropped_while_going_on(loss):
    texts, labels = ["same"] * 200 + ["other"] * 40, ["a"] * 160 + ["b"] * 40 + ["c"] * 40
    classifier = quiet(loss=loss).fit(texts, labels)
    error = 0.15 if loss == "hs" else 0.1  # a node has one shift for all the labels below it
    for weights, expected in [("balanced", 0.5), ("balanced", 0.5), ({"b": 16}, 0.8), (None, 0.2)]:
        classifier.set_params(class_weight=weights).partial_fit(texts, labels)
        assert classifier.predict_proba(["same"])[0, 1] == pytest.approx(expected, abs=error)


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
@pytest.mark.parametrize("label", [4, 0], ids=["new", "old"])
def test_texts_of_one_label_leave_the_other_labels_known(loss, label):
    old, tested = [0, 1, 2, 3] * 100, [0, 1, 2, 3, label] * 60
    classifier = quiet(loss=loss).fit(planted(old, noise=30), old)
    classifier.partial_fit(planted([label] * 400, seed=1, noise=30), [label] * 400)
    assert classifier.score(planted(tested, seed=2, noise=30), tested) > 0.9


def test_a_new_label_keeps_the_accuracy_on_real_texts(shared):
    from wordkin.sources.marked import read_marked

    train, test = (
        read_marked(shared / f"data/labelled/r8.{part}.xz") for part in ("train", "test")
    )
    is_new = np.array([own == ["trade"] for own in train.labels])
    classifier = quiet().fit(train.only(~is_new))
    scores = classifier.partial_fit(train.only(is_new)).evaluate(test)
    assert scores.precision > 0.95
    assert scores.of_label("trade")[1] > 0.85


@pytest.mark.parametrize("given", [{"alpha": 1e-9}, {"alpha": 1e-9, "epochs": 1}], ids=str)
@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
def test_a_run_that_ends_at_chance_is_an_error(labelled, loss, given):
    classifier = quiet(loss=loss, **given)
    with pytest.raises(TrainingError, match="learned nothing"):
        classifier.fit(*labelled)
    assert not hasattr(classifier, "model_")


@pytest.mark.parametrize(
    "labels", [[0, 1] * 800, [0] * 1595 + [1] * 5, [[0, 1], [2]] * 50], ids=len
)
def test_texts_that_do_not_differ_teach_nothing(labels):
    with pytest.raises(TrainingError, match="learned nothing"):
        quiet().fit(["the same"] * len(labels), labels)


def test_a_label_that_never_comes_first_may_still_be_learned():
    texts, labels = ["safe"] * 1000 + ["risky"] * 1000, [0] * 1700 + [1] * 300
    chances = quiet().fit(texts, labels).predict_proba(["safe", "risky"])[:, 1]
    np.testing.assert_allclose(chances, [0, 0.3], atol=0.05)


def test_fasttexts_own_settings_get_their_result_and_a_warning():
    with pytest.warns(WordkinWarning, match="learned nothing"):
        quiet(rate_rule="flat", epochs=5, alpha=0.1).fit(["the same"] * 40, [0, 1] * 20)
