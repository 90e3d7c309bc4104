"""A count may be any NumPy integer, however narrow: sums with it must not overflow."""

import numpy as np
import pytest

from wordkin import ApproximateIndex, FastTextKeyedVectors, KeyedVectors, load_vectors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WORDS = [f"w{n}" for n in range(400)]


@pytest.fixture(scope="module")
def wv():
    vectors = KeyedVectors(8)
    vectors.add_vectors(WORDS, np.random.default_rng(0).normal(size=(400, 8)))
    return vectors


def loaded(wv, name, limit):
    wv.save("native")
    wv.save_word2vec_format("text")
    wv.save_word2vec_format("binary", binary=True)
    return load_vectors(name, limit=limit).vectors


def written_in_parts(wv, total):
    wv.vectors_for_all(WORDS[:100]).save_word2vec_format("parts", total_vec=total)
    wv.vectors_for_all(WORDS[100:total]).save_word2vec_format(
        "parts", append=True, write_header=False
    )
    return load_vectors("parts").vectors


def neighbours_file(wv, topn):
    wv.save_neighbours("pairs.csv", topn)
    return np.loadtxt("pairs.csv", str)


def pairs_score(wv, words):
    np.savetxt("pairs.tsv", [(f"w{n}", f"w{n + 9}", n % 7) for n in range(300)], "%s", "\t")
    return wv.evaluate_word_pairs("pairs.tsv", restrict_vocab=words)[2]


CALLS = {
    "topn": lambda wv, n: wv.most_similar(["w1", "w2"], topn=n),
    "restrict_vocab": lambda wv, n: wv.most_similar("w300", restrict_vocab=n),
    "clip": lambda wv, n: wv.most_similar("w300", clip_start=n),
    "among": lambda wv, n: wv.most_similar("w1", topn=n, among=WORDS[:300]),
    "batch": lambda wv, n: wv.most_similar_batch(["w1", "w2"], n, n),
    "cosmul": lambda wv, n: wv.most_similar_cosmul(["w1", "w2"], topn=n),
    "by vector": lambda wv, n: wv.similar_by_vector(wv["w1"], n),
    "relative": lambda wv, n: wv.relative_cosine_similarity("w1", "w2", n),
    "indexer": lambda wv, n: len(wv.most_similar("w1", topn=n, indexer=ApproximateIndex(wv))),
    "index": lambda wv, n: len(ApproximateIndex(wv, n, n).most_similar(wv["w1"], n)),
    "all neighbours": neighbours_file,
    "test set": pairs_score,
    "native limit": lambda wv, n: loaded(wv, "native", n),
    "text limit": lambda wv, n: loaded(wv, "text", n),
    "binary limit": lambda wv, n: loaded(wv, "binary", n),
    "header": written_in_parts,
    "sizes": lambda _, n: KeyedVectors(n, n).vectors.shape,
    "buckets": lambda _, n: FastTextKeyedVectors(n, bucket=n).infer_vectors(["oak"]),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_narrow_integer_gives_the_same_answer(wv, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in np.int8(127), np.uint8(255):
        np.testing.assert_equal(call(wv, number), call(wv, int(number)))


def test_gensims_term_similarity_matrix_is_as_with_its_own_vectors(wv):
    gensim = pytest.importorskip("gensim")
    theirs = gensim.models.KeyedVectors(8)
    theirs.add_vectors(WORDS, wv.vectors)
    found, expected = (
        gensim.similarities.SparseTermSimilarityMatrix(
            gensim.similarities.WordEmbeddingSimilarityIndex(each),
            gensim.corpora.Dictionary([WORDS]),
        ).matrix.toarray()
        for each in (wv, theirs)
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)
