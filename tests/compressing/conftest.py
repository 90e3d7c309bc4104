import numpy as np
import pytest

from wordkin import FastTextKeyedVectors, KeyedVectors, Tokenizer, compress

WORDS, DIMENSION = 2500, 8


@pytest.fixture(scope="session")
def whole():
    """Word n has the count 2500 - n, and "w5" is a zero vector."""
    matrix = np.random.default_rng(0).normal(size=(WORDS, DIMENSION))
    matrix[5] = 0
    vectors = KeyedVectors(DIMENSION)
    keys = [f"w{n}" for n in range(WORDS)]
    vectors.add_vectors(keys, matrix, extras={"count": range(WORDS, 0, -1)})
    vectors.set_titles({key: f"Title {key}" for key in keys})
    vectors.tokenizer = Tokenizer("words", stopwords=["the"])
    return vectors


@pytest.fixture(scope="session")
def with_subwords(whole):
    vectors = FastTextKeyedVectors(DIMENSION, min_n=2, max_n=4, bucket=6000)
    vectors.vectors_ngrams = np.random.default_rng(1).normal(size=(6000, DIMENSION))
    vectors.add_vectors(whole.index_to_key, whole.vectors, extras={"count": range(WORDS, 0, -1)})
    return vectors


@pytest.fixture(scope="session")
def many():
    """Enough words that a second table of centroids pays."""
    vectors = KeyedVectors(DIMENSION)
    matrix = np.random.default_rng(2).normal(size=(6000, DIMENSION))
    vectors.add_vectors([f"w{n}" for n in range(6000)], matrix)
    return vectors


@pytest.fixture(scope="session")
def small_files(whole, many, with_subwords, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compressed")
    compress(whole).save(folder / "uniform")
    compress(many, size="69kB").save(folder / "tiered")
    compress(with_subwords).save(folder / "subwords")
    return folder


@pytest.fixture(params=["uniform", "tiered", "subwords"])
def small_file(small_files, request):
    return small_files / request.param


@pytest.fixture
def never_unpacked(monkeypatch):
    """Fails at any attempt to unpack a whole matrix."""

    def refuse(*_, **__):
        pytest.fail("the matrix was unpacked")

    monkeypatch.setattr("wordkin.formats.quantised.QuantisedRows.__array__", refuse)
    monkeypatch.setattr("wordkin.formats.tiered.TieredRows.__array__", refuse)
