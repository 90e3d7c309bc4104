"""Look-ups that could be silently wrong: integers, zero vectors, and files that change."""

import itertools
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from wordkin import ApproximateIndex, KeyedVectors, WordkinWarning, load_vectors
from wordkin.errors import SettingsError

MATRIX = [[1, 0, 0], [0, 1, 0], [0.9, 0.1, 0], [0.1, 0.9, 0]]


def vectors_of(keys=("3", "2", "1", "50"), are_ids=False):
    vectors = KeyedVectors(3)
    vectors.add_vectors(keys, MATRIX)
    vectors.keys_are_ids = are_ids
    return vectors


def reloaded(vectors, path, **options):
    vectors.save(path)
    return load_vectors(path, **options)


@pytest.mark.parametrize(
    "carry",
    [
        lambda vectors, _: vectors,
        reloaded,
        lambda vectors, path: reloaded(vectors, path, limit=3),
        lambda vectors, _: pickle.loads(pickle.dumps(vectors)),
        lambda vectors, _: vectors.vectors_for_all([2, 3, "3", np.int64(1), 0]),
    ],
)
def test_an_integer_is_the_id_that_it_spells(tmp_path, carry):
    vectors = carry(vectors_of(are_ids=True), tmp_path / "a")
    assert set(vectors.index_to_key) - {"50"} == {"1", "2", "3"}
    assert (1 in vectors, 0 in vectors) == (True, False)
    assert np.array_equal(vectors[[1, np.int32(3)]], vectors[["1", "3"]])
    assert vectors.most_similar(1)[0][0] == "3"
    assert vectors.most_similar(1, indexer=ApproximateIndex(vectors))[0][0] == "3"
    assert vectors.most_similar(np.array([1, 2])) == vectors.most_similar(["1", "2"])
    assert vectors.most_similar_batch(np.array([1]), topn=1)[0][0][0] == "3"
    with pytest.raises(KeyError, match="Key 0 not"):
        vectors[0]


def test_an_id_is_written_where_it_is_read():
    vectors = vectors_of(are_ids=True)
    vectors[50] = [7, 7, 7]
    assert vectors.add_vector(9, [1, 2, 3]) == 4
    assert vectors.index_to_key == ["3", "2", "1", "50", "9"]
    assert vectors["50"].tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    "use",
    [
        lambda v, n: v[n],
        lambda v, n: v[["2", n]],
        lambda v, n: n in v,
        lambda v, n: v.get_index(n, -1),
        lambda v, n: v.most_similar(n),
        lambda v, n: v.most_similar_batch([n], ignore_missing=True),
        lambda v, n: v.similarity("2", n),
        lambda v, n: v.get_mean_vector([n]),
        lambda v, n: v.vectors_for_all([n]),
        lambda v, n: v.__setitem__(n, [7, 7, 7]),
    ],
)
def test_an_integer_that_may_be_a_row_or_another_key_is_refused(use):
    for first, number in itertools.product(["3", "</s>"], [0, 1, np.int64(1), 50]):
        with pytest.raises(SettingsError, match=rf"pass '{number}'.*index_to_key\[{number}\]"):
            use(vectors_of([first, "2", "1", "50"]), number)


def test_after_a_text_file_the_advice_finds_the_node_or_the_row(tmp_path):
    vectors_of(are_ids=True).save_word2vec_format(tmp_path / "nodes.vec")
    vectors = load_vectors(tmp_path / "nodes.vec")
    with pytest.raises(SettingsError, match="keys_are_ids"):
        vectors[1]
    assert vectors[vectors.index_to_key[1]].tolist() == MATRIX[1]
    vectors.keys_are_ids = True
    assert vectors[1].tolist() == vectors["1"].tolist() == pytest.approx(MATRIX[2])


def test_an_integer_is_a_row_if_it_can_mean_nothing_else():
    vectors = vectors_of(["0", "1", "3", "2"])
    assert (vectors.get_index(1), 9 in vectors) == (1, False)
    vectors[1] = [7, 7, 7]
    assert (len(vectors), vectors["1"].tolist()) == (4, [7, 7, 7])
    assert vectors_of(["oak", "elm", "1", "fir"]).get_index(1) == 1
    assert vectors_of().find_row(1, by_number=False) is None


@pytest.mark.parametrize(
    "query",
    [
        lambda v: v.most_similar("zero"),
        lambda v: v.most_similar("2", "2"),
        lambda v: v.most_similar_batch(["2", "zero"]),
        lambda v: v.most_similar_cosmul(["2", "zero"]),
        lambda v: v.similar_by_vector([0, 0, 0]),
        lambda v: v.most_similar_to_given("zero", ["1", "2"]),
        lambda v: v.similarity("2", "zero"),
        lambda v: v.n_similarity(["zero"], ["2"]),
        lambda v: v.distances("zero"),
        lambda v: v.rank("zero", "2"),
        lambda v: v.doesnt_match(["zero"]),
        lambda v: v.cosine_similarities([0, 0, 0], v.vectors),
        lambda v: ApproximateIndex(v).most_similar([0, 0, 0], 1),
    ],
)
def test_a_query_of_a_zero_vector_warns(query):
    vectors = vectors_of()
    vectors["zero"] = [0, 0, 0]
    with pytest.warns(WordkinWarning, match="zero vector"):
        query(vectors)


def test_a_list_of_unknown_words_warns():
    with pytest.warns(WordkinWarning, match=r"none of \['oak'\] is in the vocabulary"):
        assert vectors_of().n_similarity(["1"], ["oak"]) == 0


@pytest.mark.parametrize("command", ["similar a", "similar a --limit 9", "analogy a"])
def test_a_command_that_stays_open_outlives_its_file(wordkin, monkeypatch, command):
    class Typist(SimpleNamespace):
        def __iter__(self):
            yield "1 2 3\n"
            with Path("a").open("r+b") as file:
                file.write(bytes(Path("a").stat().st_size))
            yield "1 2 3\n"

    vectors_of().save("a")
    monkeypatch.setattr(sys, "stdin", Typist(isatty=bool))
    code, output, _ = wordkin(command)
    assert code == 0
    assert output == 2 * output[: len(output) // 2] != ""


def test_a_file_too_large_for_memory_is_still_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin.formats.native.usable_memory", lambda: 100)
    assert not reloaded(vectors_of(), tmp_path / "a", lasting=True).vectors.flags.owndata
