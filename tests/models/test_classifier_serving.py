"""Folding, the memo of tokens, choosing among labels, the temperature, and sharing one file."""

import multiprocessing
import pickle
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from wordkin import TextClassifier, fasttext
from wordkin.errors import FormatError, SettingsError, TrainingError
from wordkin.models.classifier import fasttext_files, predictor
from wordkin.models.classifier.predictor import Predictor
from wordkin.storage import mapping

LOSSES = ["softmax", "hs", "ova", "ns"]
TEXTS = ["oak1 any3 oak2", "elm4 ash7 unseen", "fir1 " * 40, "any2 oak橡树 fir33"]


def trained(labelled, **settings):
    return TextClassifier(holdout=0, tokenizer=None, bucket=5000, **settings).fit(*labelled)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("more", [{}, {"min_n": 2, "max_n": 4, "class_weight": {"oak": 5}}])
def test_folding_changes_no_probability(labelled, loss, more, tmp_path):
    classifier = trained(labelled, loss=loss, **more)
    expected = Predictor(classifier.model_, may_fold=False).answer(TEXTS, 0).chances
    classifier.folded().save(tmp_path / "folded")
    folded = TextClassifier.load(tmp_path / "folded")
    assert folded.model_.wv.vector_size == (3 if loss in ("softmax", "hs") else 4)
    assert classifier.get_predictor().means(TEXTS).shape == (4, 16)
    for each in classifier, folded:
        chances = each.get_predictor().answer(TEXTS, 0).chances
        np.testing.assert_allclose(chances, expected, atol=2e-6)
    with pytest.raises(TrainingError, match="folded classifier only predicts"):
        folded.partial_fit(*labelled)


def test_two_labels_are_folded_to_one_number_by_the_command(labelled, wordkin, tmp_path):
    texts, labels = labelled
    trained((texts, [label == "oak" for label in labels])).save("two")
    trained(labelled, vector_size=3).save("narrow")
    assert wordkin("convert two folded.wordkin --folded")[0] == 0
    assert wordkin("convert two folded.bin --folded --to fasttext")[0] == 0
    expected = TextClassifier.load("two").predict_proba(TEXTS)
    for name in "folded.wordkin", "folded.bin":
        folded = TextClassifier.load(name)
        assert folded.model_.wv.vector_size == 1
        np.testing.assert_allclose(folded.predict_proba(TEXTS), expected, atol=2e-6)
    assert "4 labels, and only 3 dimensions" in wordkin("convert narrow a.wordkin --folded")[2]
    assert "needs a classifier" in wordkin("convert two a.wordkin --folded --limit 3")[2]


def test_a_mean_is_the_same_whatever_the_memo_holds(labelled, monkeypatch):
    """Tokens share their first 8, 15 or 16 bytes. In a memo of one place they oust each other."""
    classifier = trained(labelled, min_n=2, max_n=3, word_ngrams=1)
    words = [("oak1elm2" * 3)[:length] + end for length in range(19) for end in "12"]
    wv = classifier.model_.wv
    sizes, end = wv.bag_sizes(words)[:, None], wv["</s>"]
    expected = (sizes * wv[words] + end) / (sizes + 1)
    roomy = Predictor(classifier.model_, may_fold=False)
    first = roomy.means(words)
    np.testing.assert_allclose(first, expected, atol=1e-6)
    np.testing.assert_array_equal(roomy.means(words), first)
    monkeypatch.setattr(predictor, "MEMO_BYTES", 0)
    np.testing.assert_array_equal(Predictor(classifier.model_, may_fold=False).means(words), first)


@pytest.mark.parametrize("loss", LOSSES)
def test_among_chooses_between_a_few_labels(labelled, loss, tmp_path):
    classifier = trained(labelled, loss=loss)
    whole = classifier.get_predictor()
    expected = whole.answer(TEXTS, 0).chances[:, whole.rows_of(["fir", "ash"])]
    shares = expected / expected.sum(axis=1, keepdims=True)
    among = ["fir", "__label__ash", "fir"]
    np.testing.assert_allclose(classifier.predict_proba(TEXTS, among=among), shares, atol=1e-5)
    best = np.array(["fir", "ash"])[expected.argmax(axis=1)].tolist()
    assert classifier.predict(TEXTS, among=among).tolist() == best
    top = [found[0] for found in classifier.predict_top(TEXTS, among=among)]
    chances = (shares if whole.are_exclusive else expected).max(axis=1)
    assert top == [*zip(best, (pytest.approx(each, abs=1e-5) for each in chances), strict=True)]
    classifier.save(tmp_path / "model")
    labels, _ = fasttext.load_model(tmp_path / "model").predict(TEXTS[2], k=-1, among=among)
    assert labels == ("__label__fir", "__label__ash")
    with pytest.raises(SettingsError, match="'yew' is not one of the labels"):
        classifier.predict(TEXTS, among=["yew"])
    with pytest.raises(SettingsError, match="at least one"):
        classifier.predict(TEXTS, among=[])


def noisy(count, seed):
    """One word tells the label, and is right three times in four. The others are easy to learn."""
    rng = np.random.default_rng(seed)
    hints = rng.integers(0, 2, count)
    others = rng.integers(0, 3000, (count, 10))
    texts = [
        f"hint{hint} " + " ".join(map(str, own)) for hint, own in zip(hints, others, strict=True)
    ]
    return texts, hints ^ (rng.random(count) < 0.25)


def overconfidence(classifier):
    texts, labels = noisy(4000, seed=1)
    chances = classifier.predict_proba(texts)
    return chances.max(axis=1).mean() - (chances.argmax(axis=1) == labels).mean()


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
def test_probabilities_mean_what_they_say(loss):
    data = noisy(5000, seed=0)
    assert overconfidence(TextClassifier(loss=loss, holdout=0).fit(*data)) > 0.1
    assert abs(overconfidence(TextClassifier(loss=loss).fit(*data))) < 0.04


def test_training_goes_on_without_the_temperature_and_then_takes_it_again(tmp_path):
    data, more = noisy(1000, seed=0), noisy(200, seed=2)
    TextClassifier().fit(*data).save(tmp_path / "model")
    calibrated = TextClassifier.load(tmp_path / "model").partial_fit(*more)
    plain = TextClassifier(holdout=0).fit(*data).partial_fit(*more)
    temperature = calibrated.model_.temperature
    assert temperature > 1.5
    outputs = [each.model_.get_output_layer().matrix for each in (calibrated, plain)]
    np.testing.assert_allclose(outputs[0] * temperature, outputs[1], atol=1e-3)


@pytest.fixture(params=["native", "fasttext"])
def large_file(request, labelled, tmp_path, monkeypatch):
    classifier, path = trained(labelled), tmp_path / "model"
    (classifier.save if request.param == "native" else classifier.save_facebook)(path)
    monkeypatch.setattr(mapping, "SMALL", 10)
    return path


def test_a_large_model_is_mapped_and_needs_no_temporary_folder(large_file, labelled, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(large_file / "missing"))
        model = fasttext.load_model(large_file)
    wv = model.own.model_.wv
    for matrix in wv.vectors, wv.subwords.matrix:
        assert not matrix.flags.owndata and not matrix.flags.writeable
    assert model.predict(TEXTS[0])[0] == ("__label__oak",)
    assert model.own.partial_fit(*labelled).score(*labelled) == 1
    assert len(ForkingPickler.dumps(model)) > 10_000  # it is no longer the file's model


def test_workers_get_the_name_of_the_file_while_it_is_the_same(large_file, labelled):
    model = fasttext.load_model(large_file)
    sent, stored = ForkingPickler.dumps(model), pickle.dumps(model)
    assert len(sent) < 2000
    if large_file.read_bytes()[8:9] != b"{":  # once is enough
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            assert pool.submit(model.predict, TEXTS[0]).result()[0] == ("__label__oak",)

    trained((labelled[0], labelled[1][::-1])).save(large_file)  # by a rename
    for each in model, pickle.loads(stored), pickle.loads(ForkingPickler.dumps(model)):
        assert each.predict(TEXTS[0])[0] == ("__label__oak",)
    with pytest.raises(FormatError, match="was replaced"):
        pickle.loads(sent)


def test_damage_in_a_mapped_model_is_found_before_it_answers(large_file, monkeypatch):
    monkeypatch.setattr(fasttext_files, "_CHECKED", 1)
    row = TextClassifier.load(large_file).model_.wv.subwords.matrix[-1].tobytes()
    before, _, after = large_file.read_bytes().rpartition(row)
    large_file.write_bytes(before + b"\xff" * len(row) + after)
    with pytest.raises(FormatError, match=r"NaN|checksum"):
        TextClassifier.load(large_file, mmap="r").predict(TEXTS)
    with pytest.raises(FormatError, match=r"NaN|checksum"):
        TextClassifier.load(large_file)


def test_a_word_is_unknown_if_none_of_its_n_grams_has_a_row(labelled):
    classifier = TextClassifier(holdout=0, min_n=3, max_n=4, word_ngrams=1).fit(*labelled)
    is_known = classifier.get_predictor().answer(["oaken", "zzz", "zzz oaken"], 1).is_known
    assert is_known.tolist() == [True, False, True]
