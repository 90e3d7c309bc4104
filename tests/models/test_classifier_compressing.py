"""Compressed classifiers: what they keep, how large they are, and where they open."""

import copy
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from fixtures.make_compressed_labels import ASKED
from helpers import FIXTURES

from wordkin import TextClassifier, fasttext
from wordkin.errors import FormatError, SettingsError, TrainingError
from wordkin.explorer.explored import open_file
from wordkin.formats.quantised import QuantisedRows
from wordkin.models.classifier.compressing import coded_rows, compress_classifier
from wordkin.models.classifier.predictor import Predictor
from wordkin.models.classifier.pruning import Pruner
from wordkin.vectors import quantising


def drawn(count, seed, shares=(0.25, 0.25, 0.25, 0.25)):
    """A third of a text's words are its label's own. The others have a long tail."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(["ash", "elm", "fir", "oak"], count, p=shares).tolist()
    texts = [
        " ".join(f"{'any' if k % 3 else label}{n}" for k, n in enumerate(rng.zipf(1.4, 9) % 400))
        for label in labels
    ]
    return texts, labels


NEW_TEXTS, NEW_LABELS = drawn(400, seed=1)


def trained(data=None, **settings):
    defaults = {"vector_size": 16, "epochs": 10, "holdout": 0, "tokenizer": None, "verbose": 0}
    return TextClassifier(**defaults | settings).fit(*data or drawn(800, seed=0))


def chances_of(classifier):
    return classifier.get_predictor().answer_all(NEW_TEXTS, 0).chances


@pytest.fixture(scope="module")
def whole():
    return trained()


@pytest.fixture(scope="module")
def small(whole):
    return compress_classifier(whole, size="20kB")


@pytest.mark.parametrize(
    "settings",
    [{}, {"loss": "ova"}, {"word_ngrams": 1}, {"min_n": 3, "max_n": 4}, {"vector_size": 1}],
    ids=str,
)
def test_the_codes_answer_as_their_rows_would(settings):
    source = trained(**settings)
    before = chances_of(source)
    small = compress_classifier(source)
    answers = chances_of(small)
    assert isinstance(small.model_.wv.peek_vectors(), QuantisedRows)
    assert np.abs(answers - before).max(axis=1).mean() < 0.02
    np.testing.assert_array_equal(Predictor(source.model_).answer_all(NEW_TEXTS, 0).chances, before)

    unpacked = copy.deepcopy(small)
    assert isinstance(unpacked.model_.wv.vectors, np.ndarray)
    np.testing.assert_allclose(chances_of(unpacked), answers, atol=1e-5)


@pytest.mark.parametrize("to", ["native", "fasttext"])
def test_a_size_is_kept_and_the_smallest_is_named(whole, to, tmp_path):
    with pytest.raises(SettingsError, match="smallest") as refusal:
        compress_classifier(whole, size=100, to=to)
    least = int(re.findall(r"[\d,]+ bytes", str(refusal.value))[-1][:-6].replace(",", ""))
    with pytest.raises(SettingsError, match="smallest"):
        compress_classifier(whole, size=least - 1, to=to)
    for size in least, 20_000, 30_000:
        made, path = compress_classifier(whole, size=size, to=to), tmp_path / "small"
        made.save(path) if to == "native" else made.save_facebook(path)
        assert 0.95 * size < path.stat().st_size <= size
        np.testing.assert_allclose(
            chances_of(TextClassifier.load(path)), chances_of(made), atol=1e-6
        )
        assert made.score(NEW_TEXTS, NEW_LABELS) > 0.95


def test_a_short_row_keeps_its_length_among_long_ones():
    rows = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    rows[0] *= 0.01
    rows[1] = 0
    lengths = coded_rows(rows, 2, lengths_apart=True, seed=1).lengths[:].ravel()
    np.testing.assert_allclose(lengths, np.linalg.norm(rows, axis=1), rtol=0.02)


def test_the_rows_that_tell_the_labels_stay(whole):
    words = Pruner(whole.model_).pruned(100, as_fasttext=False).wv.index_to_key
    assert "</s>" in words
    assert sum(not word.startswith("any") for word in words) > 0.9 * len(words)


@pytest.mark.parametrize("as_fasttext", [False, True])
@pytest.mark.parametrize("settings", [{"loss": "ova"}, {"class_weight": {"ash": 30}}], ids=str)
def test_the_bias_and_the_class_weights_outlast_the_dropped_rows(settings, as_fasttext):
    source = trained(drawn(800, seed=0, shares=(0.05, 0.05, 0.1, 0.8)), **settings).model_
    pruned = Pruner(source).pruned(300, as_fasttext=as_fasttext)
    column = 0 if "loss" in settings else -1
    before, after = (
        Predictor(each).means(NEW_TEXTS)[:, column].mean() for each in (source, pruned)
    )
    assert after == pytest.approx(before, rel=0.2)  # the rows' uses are only estimated


def test_it_stays_coded_in_files_maps_and_pickles(small, tmp_path):
    small.save(tmp_path / "small")
    opened = [TextClassifier.load(tmp_path / "small", mmap) for mmap in (None, "r")]
    for again in *opened, pickle.loads(pickle.dumps(small)):
        np.testing.assert_array_equal(chances_of(again), chances_of(small))
        assert isinstance(again.model_.wv.peek_vectors(), QuantisedRows)
        assert isinstance(again.model_.wv.subwords.matrix, QuantisedRows)
        again.save(tmp_path / "again")
        assert (tmp_path / "again").stat().st_size == (tmp_path / "small").stat().st_size
        with pytest.raises(TrainingError, match="compressed"):
            again.partial_fit(NEW_TEXTS, NEW_LABELS)
        with pytest.raises(SettingsError, match="compressed already"):
            compress_classifier(again)


def test_a_stored_one_answers_as_it_did():
    folder = FIXTURES / "compressed" / "version-3"
    answers = TextClassifier.load(folder / "labels.wordkin").predict_proba(ASKED)
    np.testing.assert_allclose(answers, np.load(folder / "labels.npy"), atol=1e-5)


@pytest.mark.parametrize("how", ["native", "fasttext", "quantize"])
def test_the_few_long_rows_of_a_rare_label_stay_long(how, monkeypatch, tmp_path):
    texts, _ = drawn(3000, seed=0)
    labels = ["ok" if number % 100 else "bad" for number in range(len(texts))]
    texts = [f"{x} scam" if y == "bad" else x for x, y in zip(texts, labels, strict=True)]
    before, asked = trained((texts, labels)), [f"{text} scam" for text in NEW_TEXTS]
    monkeypatch.setattr(quantising, "SAMPLE_ROWS", 300)  # as small a share as of a large model
    if how == "quantize":
        before.save_facebook(tmp_path / "bin")
        model = fasttext.load_model(tmp_path / "bin")
        model.quantize()
        after = model.own
    else:
        after = compress_classifier(before, to=how)
    assert np.mean(before.predict(asked) == "bad") > 0.9
    assert np.mean(after.predict(asked) == "bad") > 0.9


def test_fasttexts_format_is_refused_for_a_tokenizer():
    with pytest.raises(FormatError, match="tokenizer"):
        compress_classifier(trained(tokenizer="symbols"), to="fasttext")


@pytest.fixture
def files(whole, wordkin):
    whole.save("whole.wordkin")
    pairs = zip(NEW_TEXTS, NEW_LABELS, strict=True)
    Path("test.txt").write_text("".join(f"__label__{y} {x}\n" for x, y in pairs))


@pytest.mark.parametrize("name", ["small.wordkin", "small.ftz"])
def test_the_result_opens_in_every_command(files, wordkin, whole, name):
    code, said, _ = wordkin(f"compress whole.wordkin -o {name} --size 20kB --test test.txt --json")
    facts, small = json.loads(said), TextClassifier.load(name)
    assert (code, facts["bytes"]) == (0, Path(name).stat().st_size)
    assert facts["same_labels"] == np.mean(small.predict(NEW_TEXTS) == whole.predict(NEW_TEXTS))
    old, new = whole.predict(NEW_TEXTS), small.predict(NEW_TEXTS)
    shares = {label: np.mean(new[old == label] == label) for label in whole.classes_}
    worst = facts["worst_label"]
    assert worst["kept"] / worst["texts"] == shares[worst["label"]] == min(shares.values())
    assert facts["tests"][0]["score"] == small.score(NEW_TEXTS, NEW_LABELS)
    assert "made-up texts" in wordkin(f"compress whole.wordkin -o {name} --size 20kB")[1]

    assert wordkin(f"predict {name} test.txt")[1].split()[::2] == small.predict(NEW_TEXTS).tolist()
    scores = json.loads(wordkin(f"evaluate {name} test.txt --json")[1])
    assert scores["precision"] == facts["tests"][0]["score"]
    assert wordkin(f"filter {name} test.txt --keep oak --threshold 0.5 -o kept.txt")[0] == 0
    assert Path("kept.txt").read_text().count("__label__oak") > 80
    assert "oak" in wordkin(f"similar {name} oak1")[1]
    assert wordkin(f"info {name} --verify")[0] == 0
    assert open_file(name, limit=50).answer_text("oak1 oak2", 1)["labels"][0]["label"] == "oak"
    for target in "copy.wordkin", "copy.bin --to fasttext":
        assert wordkin(f"convert {name} {target}")[0] == 0
        again = TextClassifier.load(target.split()[0])
        np.testing.assert_allclose(chances_of(again), chances_of(small), atol=1e-5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compress whole.wordkin -o whole.wordkin --force", "is being read"),
        ("compress whole.wordkin -o test.txt.ftz --size 1kB", "smallest"),
        ("compress whole.wordkin -o out.bin", "small.ftz"),
        ("compress whole.wordkin -o out --test other.txt", "no text has a label"),
        ("compress whole.wordkin -o out --test table.csv", "is a table"),
        ("compress small.wordkin -o out", "compressed already"),
        ("train test.txt --continue small.wordkin -o out", "compressed"),
    ],
)
def test_a_refusal_changes_no_file(files, small, wordkin, line, cause):
    small.save("small.wordkin")
    Path("other.txt").write_text("__label__yew oak1\n")
    Path("table.csv").write_text("text,label\noak1,oak\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, said = wordkin(line)
    assert (code, cause in said) == (1, True), said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
