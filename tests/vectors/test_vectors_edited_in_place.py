"""However an array came to be in a set of vectors, edits show, and its lengths are cached."""

import copy
import pickle

import numpy as np
import pytest

from wordkin import Doc2Vec, FastText, KeyedVectors, load_facebook_vectors, save_facebook_model
from wordkin.models.doc2vec import TaggedDocument

TEXTS = [["oak", "elm", "fir", "ash"], ["ash", "fir", "oak", "yew"]]


def plain(folder):
    vectors = KeyedVectors(8)
    vectors.add_vectors(TEXTS[0], np.random.default_rng(0).random((4, 8)))
    return vectors


def reshaped(folder):
    vectors = plain(folder)
    vectors.vectors = np.arange(32, dtype=np.float32).reshape(4, 8)
    return vectors


def unpickled(folder):
    return pickle.loads(pickle.dumps(plain(folder), protocol=5))


def mapped(folder):
    plain(folder).save(folder / "a")
    return KeyedVectors.load(folder / "a", mmap="c")


def from_fasttext(folder):
    model = FastText(vector_size=8, min_count=1, bucket=10)
    model.build_vocab(TEXTS)
    save_facebook_model(model, folder / "a.bin")
    return load_facebook_vectors(folder / "a.bin")


def document_model():
    model = Doc2Vec(vector_size=8, min_count=1)
    model.build_vocab([TaggedDocument(words, [tag]) for tag, words in enumerate(TEXTS)])
    model.get_input_layer()
    return model


def of_documents(folder):
    return document_model().dv


SOURCES = [plain, reshaped, unpickled, mapped, from_fasttext, of_documents]


def assert_fresh(vectors):
    cosines = vectors.most_similar(vectors.index_to_key[0], topn=None)
    units = vectors.vectors / np.linalg.norm(vectors.vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines, units @ units[0], atol=1e-6)


@pytest.mark.parametrize("make", SOURCES)
def test_an_edit_through_a_kept_row_shows(make, tmp_path):
    vectors = make(tmp_path)
    row = vectors.vectors[1]
    vectors.fill_norms()
    row *= 5
    assert_fresh(vectors)


@pytest.mark.parametrize("make", SOURCES)
def test_lengths_are_cached_again_once_the_row_is_gone(make, tmp_path):
    vectors = make(tmp_path)
    row = vectors.vectors[1]
    assert vectors.norms is not vectors.norms
    del row
    assert vectors.norms is vectors.norms


def test_an_edit_of_a_larger_array_shows_in_the_part_that_was_assigned(tmp_path):
    vectors, larger = plain(tmp_path), np.random.default_rng(1).random((9, 8))
    vectors.vectors = larger[:4]
    vectors.fill_norms()
    larger[1] *= 5
    assert_fresh(vectors)


def test_words_and_tags_are_copied_into_one_matrix_only_when_one_was_replaced():
    model = document_model()
    first = model.get_input_layer().matrix
    assert model.get_input_layer().matrix is first
    assert not np.shares_memory(copy.deepcopy(model).get_input_layer().matrix, first)
    model.dv.vectors = np.ones_like(model.dv.vectors)
    second = model.get_input_layer().matrix
    second += 1
    assert (model.dv.vectors == 2).all()
    assert np.array_equal(model.wv.vectors, first[: len(model.wv)] + 1)
