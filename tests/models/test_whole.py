"""The contract of every kind of model: however it is carried, its answers and settings stay."""

import copy
import csv
import json
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from wordkin import (
    Doc2Vec,
    KeyedVectors,
    TextClassifier,
    Word2Vec,
    load_facebook_model,
    load_vectors,
)

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")

SMALL = "--dim 16 --workers 1 --quiet"
VECTORS = "--min-count 1 --sample 0 --window 3 --negative 4 --epochs 6 --alpha 0.04 --seed 7"
LABELS = "--balanced --epochs 7 --alpha 0.15"


class Kind(NamedTuple):
    corpus: str  # with the flags that every run on it needs
    remembered: str  # the flags that a run with --continue need not repeat
    first_only: str = ""  # those that it must not


KINDS = {
    "words": Kind("raw.txt", f"{VECTORS} --tokenizer words --phrases", "--stopwords stop.txt"),
    "subwords": Kind("plain.txt", f"{VECTORS} --subwords --min-n 2 --max-n 4 --buckets 5000"),
    "dm": Kind("raw.txt --documents", f"{VECTORS} --model dm --tokenizer words"),
    "dbow": Kind("raw.txt --documents", f"{VECTORS} --model dbow --tokenizer words"),
    "classifier": Kind("labelled.txt --supervised", LABELS, "--holdout 0"),
    "items": Kind(
        "log.csv", f"{VECTORS} --item item --group-by user --order-by time", "--titles titles.csv"
    ),
    "graph": Kind(
        "edges.txt", f"{VECTORS} --graph --directed --weighted --p 0.5 --q 2 --walk-length 12"
    ),
}
OF_VECTORS = [kind for kind in KINDS if kind != "classifier"]
TEXTS = ["The oak1 of NEW YORK, oak2!", "ELM3 ELM4", "fir5 oak1 unoak1"]


def cases(kinds=KINDS, *, failing=()):
    """The kinds as parameters. Those that are known to break the contract must fail."""
    mark = pytest.mark.xfail(strict=True, reason="this kind loses a part")
    return [pytest.param(kind, marks=[mark] if kind in failing else []) for kind in kinds]


def write_lines(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def write_corpora():
    rng, trees = np.random.default_rng(0), ["oak", "oak", "elm", "fir"] * 60
    texts = [" ".join(f"{tree}{n}" for n in rng.integers(0, 30, 10)) for tree in trees]
    write_lines("plain.txt", texts)
    endings = [", in New York." if n % 24 == 0 else "." for n in range(len(texts))]
    raw = [f"The {text.title()}{end}" for text, end in zip(texts, endings, strict=True)]
    write_lines("raw.txt", raw)
    write_lines("stop.txt", ["the", "in"])
    write_lines("labelled.txt", map("__label__{} {}".format, trees, texts))

    events = [(user, 10 * (user % 4) + n) for user in range(200) for n in rng.integers(0, 10, 6)]
    rows = [f"{user},{item},{time}" for time, (user, item) in enumerate(events)]
    write_lines("log.csv", ["user,item,time", *rows])
    write_lines("titles.csv", ["id,title", *(f"{item},Film {item}" for item in range(40))])
    edges = [(node, node // 10 * 10 + (node + n) % 10, n) for node in range(40) for n in (1, 2, 4)]
    write_lines("edges.txt", ("{} {} {}".format(*edge) for edge in edges))


@pytest.fixture
def succeed(wordkin):
    """Runs a command that must succeed, in a folder that holds the corpora."""
    write_corpora()

    def run(line):
        code, _, said = wordkin(line)
        assert code == 0, said

    return run


def training(kind):
    return f"train {' '.join(KINDS[kind])} {SMALL}"


def opened(kind, path):
    return (TextClassifier if kind == "classifier" else Word2Vec).load(path)


@pytest.fixture
def model(kind, succeed):
    """It is also in the file model.wordkin."""
    succeed(f"{training(kind)} -o model.wordkin")
    return opened(kind, "model.wordkin")


def main_vectors(model):
    return model.dv if isinstance(model, Doc2Vec) else model.wv


def contents(vectors):
    attributes = {name: column.tolist() for name, column in vectors.expandos.items()}
    return vectors.index_to_key, vectors.vectors, attributes, vectors.keys_are_ids


def answers(model):
    if isinstance(model, TextClassifier):
        return {"labels": model.classes_, "chances": model.predict_proba(TEXTS)}
    vectors = main_vectors(model)
    found = {
        "words": contents(model.wv),
        "outputs": model.syn1neg,
        "neighbours": vectors.most_similar(vectors.index_to_key[3]),
        "tokens": [model.text_pipeline.tokens(text) for text in TEXTS],
    }
    if isinstance(model, Doc2Vec):
        found |= {"tags": contents(model.dv), "texts": model.infer_vectors(TEXTS)}
    elif vectors.keys_are_ids:
        found |= {"next": model.recommend([11, 12]), "title": vectors.title_of(11)}
    else:
        found |= {"texts": model.embed([text.lower() for text in TEXTS])}
    return found


def settings(model):
    if isinstance(model, TextClassifier):
        kept = {"loss", "word_ngrams", "class_weight", "epochs", "alpha", "vector_size"}
        parameters = {name: value for name, value in model.get_params().items() if name in kept}
        return parameters | {
            "settings": model.model_.settings,
            "text": model.model_.text_pipeline.tokenizer,
        }
    return {
        "class": type(model),
        "settings": model.settings,
        "reading": model.table_options,
        "tokenizer": model.wv.tokenizer,
        "phrases": model.phrases and model.phrases.phrasegrams,
        "untrained": model.wv.is_untrained,
    }


def assert_same(found, expected):
    assert settings(found) == settings(expected)
    np.testing.assert_equal(answers(found), answers(expected))


@pytest.mark.parametrize("kind", cases())
def test_the_file_has_all_that_was_asked_for(kind, model):
    if kind == "classifier":
        assert (model.class_weight, model.epochs, model.alpha) == ("balanced", 7, 0.15)
        return
    assert (model.window, model.negative, model.epochs, model.alpha) == (3, 4, 6, 0.04)
    match kind:
        case "words":
            assert answers(model)["tokens"][0] == ["oak1", "of", "new_york", "oak2"]
        case "subwords":
            assert model.wv.most_similar("unoak1")[0][0].startswith("oak")
        case "dm" | "dbow":
            assert (len(model.dv), model.dm) == (240, kind == "dm")
        case "items":
            assert model.wv.title_of(11) == "Film 11"
        case "graph":
            assert int(model.wv.most_similar(11)[0][0]) // 10 == 1


# Carried whole


@pytest.mark.parametrize("kind", cases())
def test_saving_pickling_and_copying(kind, model):
    model.save("again.wordkin.gz")
    assert_same(opened(kind, "again.wordkin.gz"), model)
    assert_same(pickle.loads(pickle.dumps(model)), model)
    assert_same(copy.deepcopy(model), model)


@pytest.mark.parametrize("kind", cases())
def test_converting_to_another_native_file(kind, model, succeed):
    succeed("convert model.wordkin other.wordkin.gz")
    assert_same(opened(kind, "other.wordkin.gz"), model)


@pytest.mark.parametrize("kind", cases())
def test_continuing_needs_no_flag_again(kind, model, succeed):
    going_on = f"train {KINDS[kind].corpus} --continue model.wordkin {SMALL}"
    succeed(f"{going_on} -o bare.wordkin")
    succeed(f"{going_on} {KINDS[kind].remembered} -o told.wordkin")
    bare = opened(kind, "bare.wordkin")
    assert_same(bare, opened(kind, "told.wordkin"))
    assert settings(bare) == settings(model)
    if kind == "items":
        assert bare.wv.title_of(11) == "Film 11"


@pytest.mark.parametrize("kind", cases(OF_VECTORS))
def test_a_rate_that_was_stepped_just_below_zero_is_saved(kind, model):
    model.alpha = model.min_alpha = 0.3 - 0.1 - 0.1 - 0.1
    model.save("stepped.wordkin")
    np.testing.assert_array_equal(opened(kind, "stepped.wordkin").wv.vectors, model.wv.vectors)


@pytest.mark.parametrize("kind", cases(OF_VECTORS))
def test_words_that_were_reordered_by_hand_keep_all_their_parts(kind, model):
    moved, words = copy.deepcopy(model), model.wv.index_to_key
    order = np.random.default_rng(0).permutation(len(words))
    moved.wv.vectors = moved.wv.vectors[order]
    moved.wv.index_to_key = [words[row] for row in order]
    moved.wv.key_to_index = {word: row for row, word in enumerate(moved.wv.index_to_key)}
    moved.save("moved.wordkin")
    moved = opened(kind, "moved.wordkin")
    if kind == "subwords":
        moved.wv.adjust_vectors()
    np.testing.assert_allclose(moved.wv.vectors, model.wv.vectors[order], atol=1e-6)
    np.testing.assert_array_equal(moved.syn1neg, model.syn1neg[order])
    for name, column in model.wv.expandos.items():
        np.testing.assert_array_equal(moved.wv.expandos[name], column[order])


# Exported


def read_word2vec(path):
    vectors = KeyedVectors.load_word2vec_format(path)
    return vectors.index_to_key, vectors.vectors


def read_delimited(path):
    with Path(path).open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t" if path.endswith("tsv") else ","))
    return [row["key"] for row in rows], [[row[f"d{n}"] for n in range(16)] for row in rows]


def read_parquet(path):
    rows = pytest.importorskip("duckdb").read_parquet(path).select("key, vector").fetchall()
    return zip(*rows, strict=True)


def read_npy(path):
    return json.loads(Path(f"{path}.keys.json").read_text()), np.load(path)


def read_projector(path):
    lines = Path(path, "metadata.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines]
    if len(rows[0]) > 1:  # only several columns have a header
        column = rows[0].index("key")
        rows = [[row[column]] for row in rows[1:]]
    return [row[0] for row in rows], np.loadtxt(Path(path, "vectors.tsv"))


EXPORTS = {
    "out.txt": read_word2vec,
    "out.bin --to binary": read_word2vec,
    "out.glove --to glove": read_word2vec,
    "out.csv": read_delimited,
    "out.tsv": read_delimited,
    "out.parquet": read_parquet,
    "out.npy": read_npy,
    "board --to projector": read_projector,
}


def assert_exported(target, vectors):
    keys, matrix = EXPORTS[target](target.split()[0])
    found = dict(zip(map(str, keys), np.array(matrix, np.float32), strict=True))
    expected = dict(zip(map(str, vectors.index_to_key), vectors.vectors, strict=True))
    np.testing.assert_equal(found, expected, target)


@pytest.mark.parametrize("kind", cases(OF_VECTORS))
def test_every_export_holds_the_trained_vectors(kind, model, succeed):
    for target in EXPORTS:
        succeed(f"convert model.wordkin {target}")
        assert_exported(target, model.dv if kind == "dbow" else model.wv)


@pytest.mark.parametrize("kind", cases(OF_VECTORS))
def test_training_straight_to_an_export_gives_the_same_vectors(kind, model, succeed):
    succeed(f"{training(kind)} -o out.bin --to binary")
    assert_exported("out.bin --to binary", main_vectors(model))


@pytest.mark.parametrize("kind", cases(["dm", "dbow"]))
def test_a_model_of_documents_writes_no_untrained_vector(kind, model):
    model.save_word2vec_format("out.txt", prefix="")
    assert_exported("out.txt", model.dv if kind == "dbow" else model.wv)


@pytest.mark.parametrize("kind", ["subwords"])
def test_fasttexts_file_holds_the_subwords(model, succeed):
    succeed("convert model.wordkin out.bin --to fasttext")
    succeed("convert out.bin back.wordkin")
    words = [*model.wv.index_to_key, "unoak1"]
    for found in load_facebook_model("out.bin"), Word2Vec.load("back.wordkin"):
        np.testing.assert_allclose(found.wv[words], model.wv[words], atol=1e-6)
        np.testing.assert_array_equal(found.syn1neg, model.syn1neg)
        assert (found.window, found.negative, found.epochs, found.sg) == (3, 4, 6, model.sg)


@pytest.mark.parametrize("kind", ["dm", "dbow"])
def test_fasttexts_file_holds_the_trained_vectors_of_a_model_of_documents(kind, model, succeed):
    succeed("convert model.wordkin out.bin --to fasttext --vectors-only")
    found, expected = load_vectors("out.bin"), model.dv if kind == "dbow" else model.wv
    np.testing.assert_array_equal(found[map(str, expected.index_to_key)], expected.vectors)


@pytest.mark.parametrize("kind", ["classifier"])
def test_a_classifier_that_fasttext_would_answer_differently_is_refused(kind, model, wordkin):
    for command in "convert model.wordkin", f"{training(kind)} -o":
        code, _, said = wordkin(f"{command} out.bin --to fasttext")
        assert (code, "whitespace" in said, Path("out.bin").exists()) == (1, True, False)


def test_a_classifier_that_splits_at_whitespace_is_exact_in_fasttexts_file(succeed):
    succeed(f"{training('classifier')} --tokenizer whitespace -o model.wordkin")
    succeed("convert model.wordkin out.bin --to fasttext")
    found, expected = TextClassifier.load("out.bin"), TextClassifier.load("model.wordkin")
    texts = [*TEXTS[::2], "elm3 ELM4 elm5"]
    assert found.classes_.tolist() == expected.classes_.tolist()
    np.testing.assert_allclose(found.predict_proba(texts), expected.predict_proba(texts), atol=1e-6)


def test_subwords_are_not_trained_for_a_file_that_would_drop_them(succeed, wordkin):
    code, _, said = wordkin(f"{training('subwords')} -o out.bin")
    assert (code, Path("out.bin").exists()) == (1, False)
    assert "--to fasttext" in said
    assert "--to binary" in said


@pytest.mark.parametrize("kind", ["classifier"])
def test_no_native_file_is_written_under_fasttexts_name(kind, model, wordkin):
    for command in "convert model.wordkin", f"{training(kind)} -o":
        code, _, said = wordkin(f"{command} out.ftz")
        assert (code, ".ftz" in said, Path("out.ftz").exists()) == (1, True, False)
