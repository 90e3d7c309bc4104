"""`wordkin.fasttext`, held against Debian's program."""

import multiprocessing
import pickle
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import wordkin.fasttext as fasttext
from wordkin.errors import FormatError, SettingsError, WordkinWarning
from wordkin.fasttext.FastText import _FastText
from wordkin.formats.fasttext_codec import read_fasttext

pytestmark = pytest.mark.skipif(not shutil.which("fasttext"), reason="fasttext is not installed")

TEXTS = ["oak1 any2 oak3", "elm1 zebra 森林 any4 elm2", "fir1 __label__oak ash2 fir3"]


def program(line, folder, lines=()):
    text = "".join(f"{each}\n" for each in lines).encode()
    done = subprocess.run(["fasttext", *line.split()], cwd=folder, input=text, capture_output=True)
    assert done.returncode == 0, done.stderr
    return [each.split() for each in done.stdout.decode().splitlines()]


def assert_predicts_as_the_program(model, path, texts, k, tolerance=1e-3):
    printed = program(f"predict-prob {path.name} - {k}", path.parent, texts)
    for fields, labels, chances in zip(printed, *model.predict(texts, k), strict=True):
        theirs, ours = dict(zip(fields[::2], map(float, fields[1::2]), strict=True)), labels[0]
        assert theirs[ours] == pytest.approx(max(theirs.values()), abs=1e-5)
        for label, chance in zip(labels, chances, strict=True):
            assert theirs.get(label, 0) == pytest.approx(chance, abs=tolerance)


@pytest.fixture
def model(labelled_file):
    return fasttext.train_supervised(labelled_file, 1.0, dim=16, wordNgrams=2, bucket=99, verbose=0)


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_classifiers_pass_both_ways(labelled_file, tmp_path, loss):
    # Its sigmoids come from a table with steps of 1/32.
    tolerance, settings = 1e-3 if loss in ("softmax", "hs") else 9e-3, {"loss": loss, "dim": 16}
    settings |= {"wordNgrams": 3, "minn": 2, "maxn": 3, "bucket": 500, "lr": 0.5, "thread": 1}
    flags = " ".join(f"-{name} {value}" for name, value in settings.items())
    program(f"supervised -input labelled.txt -output theirs {flags}", tmp_path)
    program("quantize -input labelled.txt -output theirs -cutoff 300 -qnorm", tmp_path)
    ours = fasttext.train_supervised(input=str(labelled_file), verbose=0, **settings)
    ours.save_model(tmp_path / "ours.bin")
    assert_predicts_as_the_program(ours, tmp_path / "ours.bin", TEXTS, 4, tolerance)
    for name in "theirs.bin", "theirs.ftz", "ours.bin":
        loaded = fasttext.load_model(str(tmp_path / name))
        assert_predicts_as_the_program(loaded, tmp_path / name, TEXTS, 4, tolerance)
        assert loaded.is_quantized() == name.endswith("ftz")
        vectors = np.array(program(f"print-sentence-vectors {name}", tmp_path, TEXTS), float)
        np.testing.assert_allclose([*map(loaded.get_sentence_vector, TEXTS)], vectors, 1e-3, 1e-5)
        loaded.own.partial_fit(labelled_file)
        assert loaded.test(labelled_file)[1] > 0.95
    printed = [float(line[1]) for line in program("test ours.bin labelled.txt 2", tmp_path)]
    assert ours.test(labelled_file, 2) == pytest.approx(printed, abs=1e-3)


@pytest.mark.parametrize(
    ("loss", "how"),
    [
        ("softmax", {}),
        ("softmax", {"cutoff": 120, "dsub": 3, "qout": True, "qnorm": False}),
        ("hs", {"cutoff": 300, "qnorm": True, "qout": True}),
        ("hs", {"cutoff": 120, "retrain": True, "epoch": 3, "lr": 0.2, "thread": 1, "verbose": 0}),
    ],
)
def test_the_program_reads_what_is_quantized(labelled_file, tmp_path, loss, how):
    settings = {"dim": 16, "wordNgrams": 2, "minn": 3, "maxn": 3, "bucket": 5000, "verbose": 0}
    model, path = (
        fasttext.train_supervised(labelled_file, 1.0, loss=loss, **settings),
        tmp_path / "q",
    )
    counts = model.get_labels(include_freq=True)[1]
    model.quantize(input=labelled_file, **how)
    model.save_model(path)
    assert (model.is_quantized(), model.get_dimension()) == (True, 16)
    assert model.test(labelled_file)[1] > 0.95
    assert_predicts_as_the_program(model, path, TEXTS, 4)

    file = read_fasttext(path)
    inputs, outputs = file.coded
    assert len(inputs) == how.get("cutoff", len(inputs))
    assert (inputs.part, inputs.lengths is not None) == (how.get("dsub", 2), how.get("qnorm", True))
    assert (outputs is not None, file.label_counts) == ("qout" in how, counts.tolist())
    for again in fasttext.load_model(path), pickle.loads(pickle.dumps(model)):
        again.save_model(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_retraining_learns_and_adds_no_word(labelled_file):
    def quantized(**how):
        model = fasttext.train_supervised(labelled_file, 1.0, dim=16, verbose=0)
        model.quantize(cutoff=60, **how)
        return model

    plain, retrained = quantized(), quantized(input=labelled_file, retrain=True, epoch=20)
    assert retrained.words == plain.words
    assert retrained.predict(TEXTS[0])[1] > plain.predict(TEXTS[0])[1]


def test_the_programs_ftz_is_saved_again_unless_it_has_changed(labelled_file, tmp_path):
    files = "-input labelled.txt -output theirs -thread 1"
    program(f"supervised {files} -dim 16 -lr 1 -wordNgrams 2 -bucket 500", tmp_path)
    program(f"quantize {files} -cutoff 300 -qnorm -dsub 3", tmp_path)
    model = fasttext.load_model(tmp_path / "theirs.ftz")
    model.save_model(tmp_path / "again.ftz")
    printed = [program(f"predict-prob {n}.ftz - 4", tmp_path, TEXTS) for n in ("theirs", "again")]
    assert printed[0] == printed[1]
    model.own.model_.wv["oak1"] = np.ones(16)
    with pytest.raises(FormatError, match="has changed"):
        model.save_model(tmp_path / "again.ftz")


def test_autotune_keeps_a_size(labelled_file, tmp_path):
    fixed = {"dim": 16, "lr": 1, "epoch": 5, "wordNgrams": 2, "minn": 0, "maxn": 0, "verbose": 0}
    model = fasttext.train_supervised(
        labelled_file, autotuneValidationFile=labelled_file, autotuneModelSize="12K", **fixed
    )
    model.save_model(tmp_path / "tuned.ftz")
    assert model.is_quantized()
    assert (tmp_path / "tuned.ftz").stat().st_size <= 12_000
    assert_predicts_as_the_program(model, tmp_path / "tuned.ftz", TEXTS, 4)


def test_the_published_model_of_languages_gives_the_programs_answers(shared):
    import lzma

    path, texts = (
        shared / "data" / "lid.176.ftz",
        ["Wo ist der\u00a0Bahnhof?", "Где вокзал?", "駅はどこ"],
    )
    for name in "english", "chinese":
        with lzma.open(shared / "data" / f"{name}.txt.xz", "rt", encoding="utf-8") as lines:
            texts += [next(lines).strip() for _ in range(1000)]
    for k in 1, 176:
        with pytest.warns(WordkinWarning, match="no known word"):  # a few lines have no row
            assert_predicts_as_the_program(fasttext.load_model(path), path, texts, k)


def test_predictions_have_the_packages_types(model):
    labels, chances = model.predict(TEXTS[0], k=2)
    assert (type(labels), labels[0], chances.dtype, chances.shape) == (
        tuple,
        "__label__oak",
        "f8",
        (2,),
    )
    lists, arrays = model.predict(TEXTS, k=-1, threshold=0.2)
    assert (lists[0], type(arrays), arrays[0].dtype) == (["__label__oak"], list, "f4")
    assert [len(each) for each in lists] == [len(each) for each in arrays]
    assert model.predict(TEXTS[0], threshold=1.1)[0] == ()
    assert model.predict("oak1\nany2 oak3\n")[1] == model.predict(TEXTS[0])[1]
    assert model.predict([]) == ([], [])


def test_the_calls_of_corpus_filters_work(labelled_file, tmp_path):
    """As dolma trains and tags, and as datatrove filters."""
    settings = {"lr": 0.1, "dim": 16, "ws": 5, "epoch": 100, "minCount": 1, "minCountLabel": 1}
    settings |= {"minn": 0, "maxn": 0, "neg": 5, "wordNgrams": 2, "loss": "softmax", "bucket": 999}
    settings |= {"thread": 0, "lrUpdateRate": 100, "t": 1e-4, "label": "__label__", "verbose": 0}
    trained = fasttext.train_supervised(input=labelled_file, pretrainedVectors=None, **settings)
    trained.save_model(str(tmp_path / "model"))
    model = _FastText(str(tmp_path / "model"))
    assert model.test(labelled_file) == (400, 1.0, 1.0)
    assert {label.removeprefix("__label__") for label in model.labels} == {
        "ash",
        "elm",
        "fir",
        "oak",
    }
    labels, scores = model.predict(TEXTS[0].strip().replace("\n", " "), k=-1)
    by_name = {
        label.split("__")[2]: score.item() for label, score in zip(labels, scores, strict=True)
    }
    assert (max(by_name, key=by_name.get), len(by_name), trained.epoch) == ("oak", 4, 100)


def test_a_model_pickles_and_works_in_other_processes(model):
    expected = [model.predict(text)[0] for text in TEXTS]
    assert [pickle.loads(pickle.dumps(model)).predict(text)[0] for text in TEXTS] == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert [labels for labels, _ in pool.map(model.predict, TEXTS)] == expected


def test_the_dictionary_and_the_matrices_are_reached(model, labelled_file):
    words, counts = model.get_words(include_freq=True)
    assert (words[0], counts[0], model.get_dimension()) == ("</s>", 400, 16)
    assert model.get_labels(include_freq=True)[1].tolist() == [100] * 4
    assert (model.get_word_id("zebra"), model.get_label_id("__label__ash")) == (-1, 0)
    assert ("oak1" in model, "zebra" in model, model["zebra"].any()) == (True, False, False)
    assert model.get_line("a __label__oak b") == (["a", "b", "</s>"], ["__label__oak"])
    assert fasttext.tokenize("a\tb\nc") == ["a", "b", "</s>", "c"]
    assert model.test_label(labelled_file)["__label__oak"]["f1score"] > 0.95
    inputs, outputs = model.get_input_matrix(), model.get_output_matrix()
    np.testing.assert_array_equal([*map(model.get_input_vector, range(len(inputs)))], inputs)
    model.set_matrices(inputs, outputs[::-1])
    assert model.predict(TEXTS[0])[0] == ("__label__ash",)


def test_another_prefix_and_rare_labels(labelled_file, tmp_path):
    labelled_file.write_text(labelled_file.read_text().replace("__label__", "#") + "#rare oak1\n")
    model = fasttext.train_supervised(
        labelled_file, label_prefix="#", minCountLabel=2, dim=16, lr=1, verbose=0
    )
    model.save_model(tmp_path / "model")
    for each in model, fasttext.load_model(tmp_path / "model"):
        assert (each.labels, each.test(labelled_file)[0]) == (["#ash", "#elm", "#fir", "#oak"], 400)


def test_models_of_words(topics_file, tmp_path):
    model = fasttext.train_unsupervised(
        topics_file, "cbow", dim=16, t=0, thread=1, bucket=999, verbose=0
    )
    model.save_model(tmp_path / "words.bin")
    model, line = fasttext.load_model(tmp_path / "words.bin"), "2_1 2_77"
    (printed,) = program("print-sentence-vectors words.bin", tmp_path, [line])
    np.testing.assert_allclose(model.get_sentence_vector(line), np.array(printed, float), 1e-3)
    assert {word[0] for _, word in model.get_nearest_neighbors("2_x", 5)} == {"2"}
    assert model.get_analogies("2_1", "1_1", "1_2", 1)[0][1][0] == "2"
    subwords, rows = model.get_subwords("2_1")
    assert subwords == ["2_1", "<2_", "<2_1", "<2_1>", "2_1", "2_1>", "_1>"]
    np.testing.assert_allclose(model.get_input_matrix()[rows].mean(axis=0), model["2_1"], atol=1e-6)
    with pytest.raises(SettingsError, match="supervised"):
        model.predict(line)


def test_what_is_not_there_is_refused_by_name(model, labelled_file):
    with pytest.raises(SettingsError, match="input="):
        model.quantize(retrain=True)
    with pytest.raises(SettingsError, match="autotuneModelSize"):
        fasttext.train_supervised(labelled_file, autotuneValidationFile="x", autotuneModelSize="2X")
    with pytest.raises(TypeError, match="epochs"):
        fasttext.train_supervised(labelled_file, epochs=3)
    with pytest.raises(FormatError, match="not a fastText model"):
        fasttext.load_model(labelled_file)
