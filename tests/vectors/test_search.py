import numpy as np
import pytest
from peaks import measured_peak

from wordkin.errors import FormatError, SettingsError, WordkinWarning
from wordkin.vectors import ApproximateIndex, KeyedVectors, search
from wordkin.vectors.clustering import cluster_labels


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def keyed(matrix):
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors([f"w{row}" for row in range(len(matrix))], matrix)
    return vectors


@pytest.mark.parametrize("count", [1, 10, 150, 5000])
@pytest.mark.parametrize("queries", [1, 3, 40])
@pytest.mark.parametrize("rising", [False, True])
def test_tiles_give_what_a_full_sort_gives(monkeypatch, count, queries, rising):
    monkeypatch.setattr(search, "_TILE_SCORES", 4000)
    monkeypatch.setattr(search, "_FIRST_TILE_ROWS", 50)
    monkeypatch.setattr(search, "_QUERIES_AT_ONCE", 16)
    matrix, asked = normal(2000, 12).astype(float)[:, :8], search.unit(normal(queries, 8))
    if rising:
        matrix = matrix[np.argsort(search.cosines(asked[0], matrix))]
    cosines = asked @ (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).T
    excluded = [{int(scores.argmax()), 5} for scores in cosines]
    found = search.nearest(matrix, search.lengths(matrix), asked, count, excluded)
    for (rows, scores), expected, unwanted in zip(found, cosines, excluded, strict=True):
        assert rows.tolist() == [r for r in np.argsort(-expected) if r not in unwanted][:count]
        np.testing.assert_allclose(scores, expected[rows], atol=1e-6)


def test_of_equals_the_earlier_row_wins_and_nan_never_does():
    matrix = np.tile(np.float32([1, 0]), (9000, 1))
    matrix[1] = np.nan
    expected = [("w2", 1), ("w3", 1), ("w4", 1)]
    assert keyed(matrix).most_similar("w0", topn=3) == expected
    assert keyed(matrix).most_similar_batch(["w0"] * 2, topn=3) == [expected] * 2


def test_a_batch_equals_single_queries():
    vectors = keyed(normal(6000, 8))
    queries = [*vectors.index_to_key[:20], ["w1", ("w2", -1)], vectors["w3"]]
    expected = [vectors.most_similar(query, topn=4, restrict_vocab=5000) for query in queries]
    assert vectors.most_similar_batch(queries, 4, restrict_vocab=5000) == expected
    assert vectors.most_similar_batch(vectors[["w3"]], 4, 5000) == expected[-1:]
    assert vectors.most_similar_batch([]) == []


def test_a_batch_needs_little_memory():
    vectors = keyed(normal(100_000, 8))
    with measured_peak() as peak:
        answers = vectors.most_similar_batch(vectors.index_to_key[:1000])
    assert len(answers) == 1000
    assert peak.bytes < 50_000_000  # all the scores would take 400 MB


@pytest.mark.parametrize("name", ["index", "index.gz"])
def test_an_approximate_index_finds_the_neighbours_and_can_be_saved(tmp_path, name):
    pytest.importorskip("usearch")
    vectors = keyed(normal(1000, 16))
    ApproximateIndex(vectors).save(tmp_path / name)
    index = ApproximateIndex.load(tmp_path / name)
    keys = vectors.index_to_key[:50]
    agreeing = sum(vectors.most_similar(k, indexer=index) == vectors.most_similar(k) for k in keys)
    assert agreeing >= 45
    with pytest.raises(SettingsError, match="restrict_vocab"):
        vectors.most_similar("w0", indexer=index, restrict_vocab=5)


def test_a_damaged_index_is_refused(tmp_path):
    pytest.importorskip("usearch")
    ApproximateIndex(keyed(normal(100, 16))).save(tmp_path / "index")
    data = bytearray((tmp_path / "index").read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "index").write_bytes(data)
    with pytest.raises(FormatError, match="damaged"):
        ApproximateIndex.load(tmp_path / "index")


def test_classes_follow_direction_not_length():
    pytest.importorskip("sklearn")
    matrix = np.float32([[1, 0], [100, 1], [0, 1], [1, 100]])
    first, second, third, fourth = cluster_labels(matrix, 2)
    assert first == second != third == fourth
    with pytest.raises(SettingsError, match="1 to 4"):
        cluster_labels(matrix, 5)
    with pytest.warns(WordkinWarning, match="only 1"):
        cluster_labels(np.ones((4, 2)), 2)
