"""`KeyedVectors.embed`: what its file keeps, its two ways of reading, and its weights."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, small
from raw_texts import RAW_TEXTS, random_vectors

from wordkin import FastText, KeyedVectors, Word2Vec, load_vectors
from wordkin.errors import CorpusError, SettingsError, WordkinWarning
from wordkin.formats.quantised import QuantisedRows
from wordkin.text.tokenizers import Tokenizer
from wordkin.vectors import embedding, text_rows, token_cache
from wordkin.vectors.weighting import Weighting, word_frequencies

pytestmark = pytest.mark.filterwarnings("ignore:.* have no known word")

QUESTION = "Is THE New York oak tall?"


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    lines = [" ".join(f"w{n}" for n in rng.integers(300, size=12)) for _ in range(600)]
    lines += [f"The New York, {line}" for line in lines[:20]] + ["Oak.", "Is"]
    model = small(lines, tokenizer="words", stopwords=["the"], phrases=True, epochs=1)
    assert "new_york" in model.wv.key_to_index
    return model


def reopened(model, how, wordkin):
    model.save("model")
    if how == "saved":
        model.wv.save("vectors")
    elif how == "converted":
        assert wordkin("convert model vectors --vectors-only")[0] == 0
    elif how == "pickled":
        return pickle.loads(pickle.dumps(model.wv))
    elif how == "in a pickled model":
        return pickle.loads(pickle.dumps(model)).wv
    elif how == "selected":
        return model.wv.vectors_for_all(model.wv.index_to_key)
    else:
        return KeyedVectors.load("model", mmap="r")
    return load_vectors("vectors")


@pytest.mark.parametrize(
    "how", ["saved", "converted", "pickled", "in a pickled model", "selected", "whole"]
)
def test_vectors_keep_the_tokenizer_stop_words_and_phrases(model, how, wordkin):
    wv = reopened(model, how, wordkin)
    expected = model.wv[["is", "new_york", "oak"]].mean(axis=0)
    np.testing.assert_allclose(wv.embed(QUESTION), expected, atol=1e-7)
    for weighted in False, True:
        found = wv.embed([QUESTION], weighted=weighted)
        np.testing.assert_array_equal(found, model.embed([QUESTION], weighted=weighted))


@pytest.mark.parametrize("version", [1, 2])
def test_the_vectors_of_an_old_models_file_embed_as_the_model_does(version, wordkin):
    path = ROOT / f"tests/fixtures/version-{version}/text-model.wordkin"
    wv, model = KeyedVectors.load(path), Word2Vec.load(path)
    phrase = next(key for key in model.phrases.phrasegrams if key in wv.key_to_index)
    text = phrase.replace("_", " ").upper()
    np.testing.assert_array_equal(wv.embed(text), wv[phrase])
    assert wordkin(f"info {path}")[0] == 0


def test_a_models_file_holds_its_phrases_once(model):
    names = [name for name in model.to_archive().tensors if "phrases.keys" in name]
    assert names == ["model.phrases.keys"]


def test_vectors_do_not_guess_at_a_tokenizer_function(wordkin):
    def split(text):
        return text.split("|")

    model = small(["a b|c"] * 20, tokenizer=split, epochs=1)
    model.wv.save("vectors")
    for wv in model.wv, KeyedVectors.load("vectors"), pickle.loads(pickle.dumps(model.wv)):
        with pytest.raises(SettingsError, match="tokenizer function"):
            wv.embed("a b|c")
        np.testing.assert_array_equal(wv.embed("a b|c", tokenizer=split), model.embed("a b|c"))
        np.testing.assert_array_equal(wv.embed([["c"]])[0], wv["c"])
    assert "--tokenizer whitespace" in wordkin("embed vectors vectors")[2]


def vectors_for(name):
    """They know two thirds of the raw texts' words."""
    tokenizer = Tokenizer("words" if name == "cleaned" else name, frozenset(["the", "of"]))
    words = sorted({word for text in RAW_TEXTS for word in tokenizer(text)})
    wv = random_vectors([word for number, word in enumerate(words) if number % 3])
    wv.tokenizer = None if name == "cleaned" else tokenizer
    return wv


@pytest.mark.parametrize("name", ["cleaned", "whitespace", "words", "symbols", "chinese"])
@pytest.mark.parametrize("slot_bits", [3, 20], ids=["crowded", "roomy"])
def test_a_text_has_the_same_bits_alone_and_among_many(name, slot_bits, monkeypatch):
    monkeypatch.setattr(token_cache, "_SLOT_BITS", slot_bits)
    monkeypatch.setattr(text_rows, "_REMEMBERED_TOKENS", 40 * slot_bits)
    wv = vectors_for(name)
    texts = [*RAW_TEXTS, "\ud800 oak\0 oak"]
    for weighted in False, True:
        alone = [wv.embedder(weighted=weighted).mean_vectors([text]) for text in texts]
        with monkeypatch.context() as patched:
            patched.setattr(embedding, "_TEXTS_AT_ONCE", 7)
            patched.setattr(text_rows, "_LONG_BLOCK", 0)
            together = wv.embedder(weighted=weighted).mean_vectors(text for text in texts * 3)
        np.testing.assert_array_equal(together.means, [each.means[0] for each in alone] * 3)
        assert together[1:] == tuple(3 * np.sum([each[1:] for each in alone], axis=0))
    assert 0 < together.known_tokens < together.tokens


def test_unseen_words_count_in_long_blocks_too():
    wv = small([["oak", "elm", "birch"]] * 20, kind=FastText, bucket=1000, epochs=1).wv
    found = wv.embed(["Oaks, elm qqq", "birches"] * 5000)
    expected = [wv[["oaks", "elm"]].mean(axis=0), wv["birches"]] * 5000
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_weights_and_the_direction_follow_the_formula():
    wv = random_vectors(["the", "oak", "elm"])
    wv.expandos["count"] = np.array([9000, 990, 10])
    frequencies = np.array([0.9, 0.099, 0.001])
    weighted = wv.vectors * (0.001 / (0.001 + frequencies))[:, None]
    common = frequencies @ weighted
    mean = weighted[[0, 0, 2]].mean(axis=0)
    expected = mean - common * (mean @ common) / (common @ common)
    np.testing.assert_allclose(wv.embed("the elm the fir", weighted=True), expected, atol=1e-6)


@pytest.mark.parametrize("counts", [None, [3, 2, 1], [900, 899, 898], [1, 1, 1], [0, 0, 0]])
def test_without_real_counts_frequencies_follow_the_ranks(counts):
    wv = random_vectors(["the", "oak", "elm"])
    wv.expandos = {} if counts is None else {"count": np.array(counts)}
    np.testing.assert_allclose(word_frequencies(wv), np.array([6, 3, 2]) / 11)


def test_a_quantised_matrix_is_not_unpacked(monkeypatch):
    rng = np.random.default_rng(0)
    codes = rng.integers(256, size=(3, 8), dtype=np.uint8)
    rows = QuantisedRows(codes, rng.normal(size=(256, 16)).astype(np.float32), part=2)
    wv = random_vectors(["the", "oak", "elm"])
    wv.vectors = rows[:]
    expected = wv.embed(["the elm", "fir"], weighted=True)
    monkeypatch.setattr(wv, "peek_vectors", lambda: rows)
    monkeypatch.delattr(QuantisedRows, "__array__")
    np.testing.assert_array_equal(wv.embed(["the elm", "fir"], weighted=True), expected)


def test_odd_input():
    wv = random_vectors(["oak"])
    assert wv.embed([]).shape == wv.embed(iter([]), weighted=True).shape == (0, 16)
    with pytest.warns(WordkinWarning, match="2 of 3 texts have no known word"):
        assert wv.embed(["", "oak", "elm"]).any(axis=1).tolist() == [False, True, False]
    for texts in None, b"oak", [None], ["oak", b"oak"], [1.5]:
        with pytest.raises(CorpusError, match="cannot embed"):
            wv.embed(texts)


def test_embedding_and_exporting_never_import_numba(model, tmp_path):
    model.save(tmp_path / "model")
    script = (
        "import sys, wordkin; wv = wordkin.KeyedVectors.load('model');"
        "wv.embed(['new york'] * 9000); wv.phrases = None; wv.embed(['an oak'] * 9000);"
        "wv.save_model2vec('folder'); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_phrase_with_no_vector_leaves_its_words_apart(model, tmp_path):
    wv = model.wv.vectors_for_all([word for word in model.wv.index_to_key if word != "new_york"])
    wv.add_vectors(["new", "york"], np.eye(2, wv.vector_size))
    np.testing.assert_allclose(wv.embed("New York"), wv[["new", "york"]].mean(axis=0))
    wv.save_model2vec(tmp_path / "folder")
    static = pytest.importorskip("model2vec").StaticModel.from_pretrained(tmp_path / "folder")
    np.testing.assert_allclose(static.encode("New York"), wv.embed("New York"), atol=1e-6)


def test_chinese_is_not_exported_under_another_tokenizer(tmp_path):
    (wv := KeyedVectors(2)).add_vectors(["森林", "树"], np.eye(2))
    wv.tokenizer = Tokenizer("chinese")
    with pytest.raises(SettingsError, match="segmented"):
        wv.save_model2vec(tmp_path / "folder", tokenizer="words")


@pytest.mark.parametrize("edit", ["row", "held array", "count", "new word", "order"])
def test_the_weights_are_kept_between_calls_but_never_past_an_edit(edit):
    wv = random_vectors(["the", "oak", "elm"])
    wv.expandos["count"] = np.array([5, 900, 40])
    assert Weighting.of(wv) is Weighting.of(wv)
    held = wv.vectors if edit == "held array" else None
    before = wv.embed("oak elm", weighted=True)
    if edit == "row":
        wv["the"] = -50 * wv["the"]
    elif edit == "held array":
        held[0] *= -50
    elif edit == "count":
        wv.set_vecattr("oak", "count", 7)
    elif edit == "new word":
        wv.add_vectors(["fir"], [-50 * wv["the"]], extras={"count": [900]})
    else:
        wv.sort_by_descending_frequency()
    after = wv.embed("oak elm", weighted=True)
    np.testing.assert_array_equal(after, copy.deepcopy(wv).embed("oak elm", weighted=True))
    assert np.allclose(after, before, atol=1e-6) == (edit == "order")
