"""`wordkin.fasttext` on odd texts and odd calls, held against Debian's program where it can be."""

import pickle
import random
import shutil
import subprocess

import numpy as np
import pytest

import wordkin.fasttext as fasttext
from wordkin.errors import CorpusError, DecodingError, SettingsError
from wordkin.layers.sampling import keep_probabilities

pytestmark = pytest.mark.filterwarnings("ignore:a text has no known word")
needs_program = pytest.mark.skipif(not shutil.which("fasttext"), reason="fasttext is not installed")

WORDS = ["oak", "elm", "fir", "Oak", "café", "森林", "👍", "e\u0301", "<", ">", "_", "x" * 40]
LETTERS = [*"\x01\x1c\x1d\x1e\x1f\x7f\x85\xa0\u200b\u2028\u3000", ""]  # to fastText
SPACES = [" ", " ", " ", " ", "  ", "\t", "\v", "\f", "\0"]
MARKS = ["__label__0", "__label__other", "__label_"]
SMALL = {"dim": 16, "bucket": 999, "thread": 1, "verbose": 0}


def odd_texts(seed, count, words, gaps):
    rng = random.Random(seed)
    return [
        "".join(rng.choice(words) + rng.choice(gaps) for _ in range(rng.randrange(1, 12)))
        for _ in range(count)
    ]


def as_bytes(text):
    return text.encode("utf-8", "surrogateescape")


def program(line, folder, lines=()):
    text = b"".join(as_bytes(each) + b"\n" for each in lines)
    done = subprocess.run(["fasttext", *line.split()], cwd=folder, input=text, capture_output=True)
    assert done.returncode == 0, done.stderr
    return [each.decode().split() for each in done.stdout.splitlines()]


def flags(settings):
    return " ".join(f"-{name} {value}" for name, value in settings.items())


def write_labelled(path, texts):
    path.write_bytes(b"".join(as_bytes(f"__label__{n % 3} {x}\n") for n, x in enumerate(texts)))


@needs_program
@pytest.mark.parametrize("more", [{}, {"wordNgrams": 3, "minn": 1, "maxn": 4, "loss": "hs"}])
def test_odd_texts_get_the_programs_labels(tmp_path, more):
    words = [*WORDS, "caf\udce9", "\udc80\udc80"]  # and bytes that are not UTF-8
    write_labelled(tmp_path / "odd.txt", odd_texts(0, 300, words, SPACES + LETTERS))
    program(f"supervised -input odd.txt -output odd -lr 1 {flags(SMALL | more)}", tmp_path)
    model = fasttext.load_model(tmp_path / "odd.bin")
    texts = odd_texts(1, 500, [*words, *MARKS, "</s>"], [*SPACES, *LETTERS, "\r"])
    # The program answers twice for a line with </s> in it, and the package only the first time.
    lines = [line for text in texts for line in (text, "oak")]
    printed = iter(program("predict-prob odd.bin - 3", tmp_path, lines))
    many = model.predict(list(map(as_bytes, texts)), k=3)
    for text, labels, chances in zip(texts, *many, strict=True):
        fields, *_ = (next(printed) for _ in range(fasttext.tokenize(text).count("</s>") + 2))
        theirs = dict(zip(fields[::2], map(float, fields[1::2]), strict=True))
        assert chances == pytest.approx([theirs.get(label, 0) for label in labels], abs=1e-4), text
        assert model.predict(text, k=3)[0] == tuple(labels)
    assert next(printed, None) is None


@needs_program
@pytest.mark.filterwarnings("ignore::wordkin.errors.WordkinWarning")  # the texts are noise
def test_odd_texts_give_the_programs_dictionary_and_vectors(tmp_path):
    texts = odd_texts(2, 300, WORDS + MARKS[:2], SPACES + LETTERS)
    write_labelled(tmp_path / "odd.txt", texts)
    for command, train in [
        ("supervised", fasttext.train_supervised),
        ("skipgram", fasttext.train_unsupervised),
    ]:
        settings = SMALL | {"minCount": 2, "t": 1, "epoch": 20}
        program(f"{command} -input odd.txt -output odd {flags(settings)}", tmp_path)
        theirs, ours = (
            fasttext.load_model(tmp_path / "odd.bin"),
            train(tmp_path / "odd.txt", **settings),
        )
        counts = [dict(zip(*each.get_words(True), strict=True)) for each in (theirs, ours)]
        if command == "skipgram":
            del counts[0]["</s>"]
        else:
            assert sorted(ours.labels) == sorted(theirs.labels)
        assert counts[0] == counts[1]
    texts = odd_texts(3, 100, [*WORDS, "</s>"], SPACES + LETTERS)  # a label would crash the program
    printed = np.array(program("print-sentence-vectors odd.bin", tmp_path, texts), float)
    np.testing.assert_allclose([*map(theirs.get_sentence_vector, texts)], printed, atol=1e-4)


@pytest.fixture
def model(labelled_file):
    return fasttext.train_supervised(labelled_file, lr=1, wordNgrams=2, minn=2, maxn=3, **SMALL)


def test_nothing_that_a_model_hands_out_is_its_own(model):
    def everything():
        return [
            model.get_input_matrix(),
            model.get_output_matrix(),
            model.get_input_vector(1),
            model.get_input_vector(len(model.get_words()) + 1),
            model["oak1"],
            model.get_sentence_vector("oak1 elm2"),
            model.get_nearest_neighbors("oak1"),
            *model.get_words(include_freq=True),
            *model.get_labels(include_freq=True),
            *model.get_subwords("oak1"),
            *model.get_line("__label__oak oak1"),
            *(part[0] for part in model.predict(["oak1 oak2"], k=-1)),
        ]

    before = pickle.loads(pickle.dumps(everything()))
    given = model.get_input_matrix(), model.get_output_matrix()
    for each in [*everything(), model.words, model.labels]:
        if isinstance(each, list):
            each.reverse()
        else:
            each[...] = 7
    np.testing.assert_equal(everything(), before)
    assert model.words is model.words
    model.set_matrices(*given)
    given[0][:] = given[1][:] = 7
    np.testing.assert_array_equal(model.get_output_matrix(), before[1])
    np.testing.assert_allclose(model.get_input_matrix(), before[0])


def test_the_lists_follow_further_training(model, labelled):
    assert ("yew1" in model.words, "__label__yew" in model.labels) == (False, False)
    model.own.partial_fit([*labelled[0], "yew1"], [*labelled[1], "yew"])
    assert ("yew1" in model.words, "__label__yew" in model.labels) == (True, True)


def test_bytes_are_taken_wherever_a_string_is(model):
    methods = "word_vector sentence_vector nearest_neighbors word_id subword_id subwords line"
    for call in *(getattr(model, f"get_{name}") for name in methods.split()), model.predict:
        for word in "oak1", "oaké":
            np.testing.assert_equal(call(word.encode()), call(word))
    assert model.get_analogies(b"oak1", b"elm1", b"elm2") == model.get_analogies(
        "oak1", "elm1", "elm2"
    )
    assert (b"oak1" in model, model.get_label_id(b"__label__ash")) == (True, 0)
    with pytest.raises(TypeError, match="a string or bytes, not None"):
        model.get_word_vector(None)


@pytest.mark.parametrize("t", [1, 5.5])
def test_a_large_t_keeps_every_word(topics_file, t):
    own = fasttext.train_unsupervised(topics_file, t=t, **SMALL).own
    assert keep_probabilities(own.get_counts(), own.sample).min() == 1


@pytest.mark.parametrize("loss", ["ns", "hs"])
@pytest.mark.filterwarnings("ignore:3 of 42 words start from")
def test_every_pretrained_word_joins_the_vocabulary(topics_file, tmp_path, loss):
    vectors = np.random.default_rng(0).normal(size=(3, 16)).round(3)
    rows = (
        " ".join([word, *map(str, row)])
        for word, row in zip(["0_0", "rare", "absent"], vectors, strict=True)
    )
    (tmp_path / "start.vec").write_text("\n".join(["3 16", *rows, ""]))
    topics_file.write_text(topics_file.read_text() + "0_0 rare 0_1 rarer\n")
    settings = SMALL | {"t": 1, "maxn": 0, "loss": loss}
    model = fasttext.train_unsupervised(
        topics_file, pretrainedVectors=tmp_path / "start.vec", **settings
    )
    model.save_model(tmp_path / "words.bin")
    model = fasttext.load_model(tmp_path / "words.bin")
    assert ["rare" in model, "absent" in model, "rarer" in model] == [True, True, False]
    np.testing.assert_allclose(model["absent"], vectors[2], atol=1e-6)
    assert not np.allclose(model["rare"], vectors[1], atol=1e-6)


def test_the_advice_on_an_encoding_works(labelled_file):
    labelled_file.write_bytes(labelled_file.read_text().replace("oak1", "café").encode("cp1252"))
    for train, more in (
        (fasttext.train_unsupervised, {"t": 1}),
        (fasttext.train_supervised, {"lr": 1}),
    ):
        with pytest.raises(DecodingError, match="encoding="):
            train(labelled_file, **SMALL | more)
        assert "caf\ufffd" in train(labelled_file, encoding="utf-8:replace", **SMALL | more)
        model = train(labelled_file, encoding="cp1252", **SMALL | more)
        assert "café" in model
    model.save_model(labelled_file.with_suffix(".bin"))
    loaded = fasttext.load_model(labelled_file.with_suffix(".bin"))
    assert loaded.test(labelled_file, encoding="cp1252") == model.test(labelled_file) == (400, 1, 1)


def test_an_error_names_the_settings_as_they_are_called_here(labelled_file, tmp_path):
    with pytest.raises(SettingsError, match="epochs is called epoch"):
        fasttext.train_supervised(labelled_file, epoch=0)
    with pytest.raises(TypeError, match=r"tokenizer= to wordkin\.TextClassifier"):
        fasttext.train_supervised(labelled_file, tokenizer="chinese")
    (tmp_path / "tiny.txt").write_text("a b\n" * 5)
    with pytest.raises(CorpusError, match=r"turn subsampling off with t=0"):
        fasttext.train_unsupervised(tmp_path / "tiny.txt", t=1e-9, **SMALL)


def test_a_loaded_model_trains_on_with_its_files_settings(topics_file, tmp_path):
    fasttext.train_unsupervised(topics_file, t=1e-3, **SMALL).save_model(tmp_path / "words.bin")
    own = fasttext.load_model(tmp_path / "words.bin").own.fit(topics_file, update=True)
    assert (own.epochs, own.sample, own.alpha) == (5, 1e-3, 0.05)
