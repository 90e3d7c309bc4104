"""What scripts written for gensim do beside the usual queries."""

import copy
import gzip
import pickle

import numpy as np
import pytest
from helpers import small
from hypothesis import given
from hypothesis import strategies as st

import wordkin
from wordkin import KeyedVectors, WordkinError, utils

gensim = pytest.importorskip("gensim")


@pytest.fixture(scope="module")
def model(topics):
    return small(topics, hs=1, negative=0)


@given(st.text("aZé_1 ,'ßİ林\u0301कि", max_size=30), st.booleans())
def test_the_text_helpers_are_gensims(text, deacc):
    assert utils.deaccent(text) == gensim.utils.deaccent(text)
    for name, options in ("tokenize", {"lower": deacc}), ("simple_preprocess", {"max_len": 4}):
        ours, theirs = (
            getattr(each, name)(text.encode(), deacc=deacc, **options)
            for each in (utils, gensim.utils)
        )
        assert list(ours) == list(theirs)


def test_rarer_methods_are_gensims(model):
    ours, theirs, words = model.wv, wordkin.to_gensim(model.wv), ["0_1", "0_2", "1_1", "0_3"]
    assert ours.relative_cosine_similarity(*words[:2], 5) == pytest.approx(
        theirs.relative_cosine_similarity(*words[:2], 5)
    )
    assert ours.words_closer_than("0_1", "1_1") == theirs.closer_than("0_1", "1_1")
    for use_norm in True, False:
        found, expected = (
            dict(map(reversed, each.rank_by_centrality(words, use_norm))) for each in (ours, theirs)
        )
        assert (list(found), found) == (list(expected), pytest.approx(expected, abs=1e-5))
    assert ours.vectors_for_all(words).get_vecattr("1_1", "count") == ours.get_vecattr(
        "1_1", "count"
    )


def test_codes_and_points_are_gensims_also_after_saving(model, topics, tmp_path):
    theirs = gensim.models.Word2Vec(hs=1, negative=0, min_count=1)
    theirs.build_vocab(topics)
    model.save(tmp_path / "m")
    for each in model, wordkin.Word2Vec.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        for word in theirs.wv.index_to_key:
            for name in "code", "point":
                assert len(each.wv.get_vecattr(word, name)) == len(
                    theirs.wv.get_vecattr(word, name)
                )
                expected = (
                    wordkin.to_gensim(model).wv.get_vecattr(word, name)
                    if word == "0_1"
                    else model.wv.get_vecattr(word, name)
                )
                np.testing.assert_array_equal(each.wv.get_vecattr(word, name), expected)


def test_keys_added_by_hand_get_rows_and_attributes(model):
    vectors = copy.deepcopy(model.wv)
    vectors.index_to_key.append("new")
    vectors.key_to_index["new"] = 40
    vectors.resize_vectors()
    vectors.allocate_vecattrs(["share"], [np.float32])
    np.testing.assert_array_equal(vectors.vectors[:40], model.wv.vectors)
    assert 0 < np.abs(vectors["new"]).max() <= 1 / 16
    assert [vectors.get_vecattr("new", name) for name in ("count", "share")] == [0, 0]


def test_a_word_is_exactly_itself(model):
    wv = model.wv
    for row, word in enumerate(wv.index_to_key):
        assert (
            wv.distance(word, word) == wv.distances(word)[row] == wv.distances(word, [word])[0] == 0
        )
        assert wv.n_similarity([word], ["0_1"]) == wv.similarity(word, "0_1")


def test_an_except_clause_for_gensim_catches_ours(model, tmp_path):
    (tmp_path / "short.txt").write_text("3 2\na 1 2\n")
    (tmp_path / "short.bin").write_bytes(b"2 3\na " + bytes(12) + b"b " + bytes(11))
    (tmp_path / "short.txt.gz").write_bytes(gzip.compress(b"2 1\na 1\nb 2\n")[:-14])
    (tmp_path / "bad.txt").write_bytes(b"1 1\n\xff\xe9 1\n")
    actions = [
        (EOFError, lambda lib: lib.KeyedVectors.load_word2vec_format(tmp_path / "short.txt")),
        (
            EOFError,
            lambda lib: lib.KeyedVectors.load_word2vec_format(tmp_path / "short.bin", binary=True),
        ),
        (
            EOFError,
            lambda lib: lib.KeyedVectors.load_word2vec_format(str(tmp_path / "short.txt.gz")),
        ),
        (
            UnicodeDecodeError,
            lambda lib: lib.KeyedVectors.load_word2vec_format(tmp_path / "bad.txt"),
        ),
        (UnicodeDecodeError, lambda lib: list(lib.word2vec.LineSentence(tmp_path / "bad.txt"))),
        (RuntimeError, lambda lib: lib.Word2Vec([["a", "b"]])),
        (RuntimeError, lambda lib: lib.Word2Vec([[]])),
        (RuntimeError, lambda lib: lib.Word2Vec().train([["a"]], total_examples=1, epochs=1)),
        (RuntimeError, lambda lib: lib.Word2Vec().build_vocab([["a"]], update=True)),
        (
            AttributeError,
            lambda lib: (
                lib.KeyedVectors(2).save(name := str(tmp_path / "kv")) or lib.Word2Vec.load(name)
            ),
        ),
    ]
    for kind, action in actions:
        with pytest.raises(kind):
            action(gensim.models)
        with pytest.raises(kind) as raised:
            action(wordkin.models)
        assert isinstance(raised.value, WordkinError)
        assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_model_cut_to_common_words_says_to_save_its_vectors(model, tmp_path):
    cut, common = copy.deepcopy(model), ["3_3", "0_1"]
    cut.wv.vectors = cut.wv[common]
    cut.wv.index_to_key, cut.wv.key_to_index = common, {"3_3": 0, "0_1": 1}
    with pytest.raises(WordkinError, match=r"model\.wv\.save"):
        cut.save(tmp_path / "m")
    cut.wv.save(tmp_path / "m")
    saved = KeyedVectors.load(tmp_path / "m")
    np.testing.assert_array_equal(saved[common], model.wv[common])
    assert saved.get_vecattr("0_1", "count") == model.wv.get_vecattr("0_1", "count")
