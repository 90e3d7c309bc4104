import copy
import io
import pickle

import numpy as np
import pytest

from wordkin.errors import FormatError, SettingsError, WordkinError, WordkinWarning
from wordkin.vectors import KeyedVectors


@pytest.fixture
def wv():
    vectors = KeyedVectors(2)
    matrix = [[1, 0], [2, 1], [0, 3], [-500, 100]]
    vectors.add_vectors(["oak", "elm", "fir", "ash"], matrix, {"count": [1, 3, 3, 9]})
    return vectors


def edit_in_place(wv):
    wv.vectors[3] = [0.01, 0]


def assign(wv):
    wv.vectors = np.float32([[1, 0], [2, 1], [0, 3], [0.01, 0]])


def replace(wv):
    wv["ash"] = [0.01, 0]


def add(wv):
    wv.add_vector("yew", [0.01, 0])


def edit_a_shallow_copy(wv):
    copy.copy(wv).vectors[3] = [0.01, 0]


@pytest.mark.parametrize(
    "change",
    [
        edit_in_place,
        assign,
        replace,
        add,
        edit_a_shallow_copy,
        KeyedVectors.sort_by_descending_frequency,
        KeyedVectors.unit_normalize_all,
    ],
)
def test_no_cosine_is_stale_after_a_change(wv, change):
    wv.most_similar("oak")
    change(wv)
    every, best = wv.most_similar("oak", topn=None), wv.most_similar("oak", topn=1)
    units = wv.vectors / np.linalg.norm(wv.vectors, axis=1, keepdims=True)
    expected = units @ units[wv.get_index("oak")]
    np.testing.assert_allclose(every, expected, atol=1e-6)
    assert best[0][1] == pytest.approx(np.sort(expected)[-2])


@pytest.mark.parametrize("part", [slice(None), 3])
def test_no_cosine_is_stale_after_an_edit_through_a_reference_kept_from_before(wv, part):
    kept = wv.vectors[part]
    wv.most_similar("oak")
    kept.reshape(-1, 2)[-1] = [0.01, 0]
    assert wv.most_similar("oak", topn=1) == [("ash", 1.0)]


def test_norms_are_cached_while_nobody_else_holds_the_vectors(wv):
    kept = wv["oak"]
    wv.most_similar("oak")
    assert wv.norms is wv.norms
    assert kept.tolist() == [1, 0]


def test_an_integer_is_a_row_only_where_no_key_is_an_integer(wv):
    assert wv[1].tolist() == [2, 1]
    assert 4 not in wv
    wv[np.int64(2)] = [7, 7]
    assert wv[2].tolist() == [7, 7]
    assert 1 not in wv
    with pytest.raises(KeyError):
        wv.most_similar(1)
    assert [key for key, _ in wv.most_similar(2)] == ["elm", "oak", "fir", "ash"]
    assert wv.most_similar_batch(np.array([2])) == [wv.most_similar(2)]


@pytest.mark.filterwarnings("ignore:.* is a zero vector")
def test_a_zero_vector_gives_no_nan(wv):
    wv["nil"] = [0, 0]
    assert wv.similarity("nil", "oak") == wv.n_similarity(["nil"], ["oak"]) == 0
    assert [score for _, score in wv.most_similar("nil")] == [0] * 4
    assert dict(wv.most_similar("oak"))["nil"] == 0
    wv.unit_normalize_all()
    for values in (wv.vectors, wv.distances("nil"), wv.most_similar_cosmul("nil", topn=None)):
        assert np.isfinite(values).all()


def test_an_unknown_word_is_a_readable_key_error(wv):
    with pytest.raises(KeyError) as caught:
        wv.most_similar(["oak", "yew"])
    assert isinstance(caught.value, WordkinError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == (
        "Key 'yew' not present in the vocabulary"
    )
    with pytest.warns(WordkinWarning, match="yew"):
        assert wv.doesnt_match(["oak", "elm", "ash", "yew"]) == "ash"


@pytest.mark.parametrize(
    ("old", "new"), [("vocab", "key_to_index"), ("index2word", "index_to_key")]
)
def test_an_old_spelling_names_the_new_one(wv, old, new):
    with pytest.raises(AttributeError, match=new):
        getattr(wv, old)


def test_rows_set_aside_are_filled_first_and_never_answers(tmp_path):
    wv = KeyedVectors(2, count=3)
    assert [wv.add_vector("oak", [1, 0]), wv.add_vector("elm", [-1, 0])] == [0, 1]
    assert wv.most_similar("oak") == [("elm", -1.0)]
    wv.save(tmp_path / "a")
    assert KeyedVectors.load(tmp_path / "a").index_to_key == ["oak", "elm"]
    wv.add_vectors(["fir", "ash"], np.ones((2, 2)))
    assert (wv.index_to_key, len(wv.vectors)) == (["oak", "elm", "fir", "ash"], 4)


def test_adding_keeps_or_replaces_and_never_repeats_a_key(wv):
    wv.add_vectors(["oak", "yew", "yew"], [[5, 5], [6, 6], [7, 7]])
    assert wv[["oak", "yew"]].tolist() == [[1, 0], [6, 6]]
    wv[["oak", "yew"]] = [[5, 5], [8, 8]]
    assert wv[["oak", "yew"]].tolist() == [[5, 5], [8, 8]]
    assert wv.expandos["count"].tolist() == [1, 3, 3, 9, 0]
    with pytest.raises(SettingsError, match="shape"):
        wv.add_vector("box", [1, 2, 3])
    assert len(wv) == 5


def test_attributes_and_locks_follow_their_keys(wv, tmp_path):
    (tmp_path / "a").write_text("elm 4 4\nyew 1 1\n")
    wv.intersect_word2vec_format(tmp_path / "a", lockf=0.25)
    wv.set_vecattr("oak", "weight", 1)
    wv.set_vecattr("elm", "weight", 0.5)
    wv.set_vecattr("elm", "tag", "a long tag")
    wv.set_vecattr("fir", "tag", ["a", 1])
    wv["box"] = [1, 1]
    wv.sort_by_descending_frequency()
    stream = io.BytesIO()
    wv.save(stream)
    (tmp_path / "b").write_bytes(stream.getvalue())
    for each in (
        KeyedVectors.load(tmp_path / "b"),
        copy.deepcopy(wv),
        pickle.loads(pickle.dumps(wv)),
    ):
        assert each.index_to_key == ["ash", "elm", "fir", "oak", "box"]
        assert each["elm"].tolist() == [4, 4]
        assert each.vectors_lockf.tolist() == [1, 0.25, 1, 1, 1]
        assert each.expandos["weight"].tolist() == [0, 0.5, 0, 1, 0]
        assert each.expandos["tag"].tolist() == [0, "a long tag", ["a", 1], 0, 0]
        assert each.expandos["count"].dtype == np.int64


@pytest.mark.parametrize("name", ["save", "save_word2vec_format", "save_projector"])
@pytest.mark.parametrize("rows", [3, 5])
def test_vectors_that_do_not_match_the_keys_are_not_saved(wv, tmp_path, name, rows):
    wv.vectors = np.ones((rows, 2), np.float32)
    with pytest.raises(FormatError, match="4 keys"):
        getattr(wv, name)(tmp_path / "a")


def test_bad_queries_are_named(wv):
    for query, cause in ((None, "no input"), (np.ones(3), "2 numbers"), ([1.5], "a key")):
        with pytest.raises(ValueError, match=cause):
            wv.most_similar(query)
    with pytest.raises(ValueError, match="NaN"):
        wv.similar_by_vector([np.nan, 1])
    assert KeyedVectors(2).similar_by_vector([1, 0]) == []


def test_cosmul_keeps_to_restrict_vocab(wv):
    assert [key for key, _ in wv.most_similar_cosmul("ash", restrict_vocab=2)] == ["elm", "oak"]


def test_intersecting_with_a_file_of_other_words_is_refused(tmp_path):
    (tmp_path / "other.txt").write_text("1 2\nOAK 1 2\n")
    wv = KeyedVectors(2)
    wv["oak"] = [3, 4]
    with pytest.raises(FormatError, match=r"no word in common.*'OAK'.*'oak'"):
        wv.intersect_word2vec_format(tmp_path / "other.txt")
