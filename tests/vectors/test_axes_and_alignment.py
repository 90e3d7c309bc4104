import itertools

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import wordkin
from wordkin import KeyedVectors, WordkinWarning, align, weat
from wordkin.errors import SettingsError


def vectors_of(keys, rows):
    vectors = KeyedVectors(len(rows[0]))
    vectors.add_vectors(list(keys), np.array(rows, np.float32))
    return vectors


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.fixture
def random():
    return vectors_of([f"w{n}" for n in range(60)], np.random.default_rng(0).normal(1, 1, (60, 8)))


def test_align_undoes_a_rotation_whatever_the_order_and_lengths(random):
    rows = 3 * random.vectors[::-1] @ ortho_group.rvs(8, random_state=0)
    other = vectors_of([*random.index_to_key[::-1], "new"], [*rows, rows[0]])
    before = other.vectors.copy()
    first, second = align(random, other)
    np.testing.assert_allclose(second[random.index_to_key], first.vectors, atol=1e-5)
    np.testing.assert_allclose(second["new"], first["w59"], atol=1e-5)
    np.testing.assert_array_equal(other.vectors, before)


def test_align_is_procrustes_on_unit_and_centred_rows(random):
    other = vectors_of(random.index_to_key, np.random.default_rng(1).normal(1, 1, (60, 8)))
    a, b = (unit(unit(v.vectors) - unit(v.vectors)[:30].mean(axis=0)) for v in (random, other))
    first, second = align(random, other, words=random.index_to_key[:30])
    np.testing.assert_allclose(first.vectors, a, atol=1e-5)
    expected = b @ orthogonal_procrustes(b[:30], a[:30])[0]
    np.testing.assert_allclose(second.vectors, expected, atol=1e-4)


def test_align_refuses_what_it_cannot_fit(random):
    with pytest.raises(SettingsError, match="dimensions 8 and 2"):
        align(random, vectors_of(["w0"], [[1, 2]]))
    with pytest.raises(SettingsError, match="0 word"):
        align(random, vectors_of(["W0", "W1"], random.vectors[:2]))
    with pytest.warns(WordkinWarning, match="only 5 words"):
        align(random, random, words=random.index_to_key[:5])


def test_an_axis_is_the_mean_of_unit_differences():
    rows = {"rich": [5, 0, 0], "poor": [-1, 0, 0], "up": [0, 1, 1], "down": [0, -1, 1]}
    vectors = vectors_of([*rows, "yacht"], [*rows.values(), [3, 0, 4]])
    pairs = [("rich", "poor"), ("up", "down")]
    expected = np.array([0.6, -1]) / np.sqrt(2)
    np.testing.assert_allclose(vectors.project(["yacht", "poor"], pairs), expected, rtol=1e-6)
    assert vectors.project("yacht", [("poor", "rich")]) == pytest.approx([-0.6])


@pytest.mark.parametrize("pairs", [[], ("w1", "w2"), [("w1", "w1")], [("w1", "w2", "w3")]])
def test_an_axis_needs_pairs(random, pairs):
    with pytest.raises(SettingsError, match="pair"):
        random.project(["w0"], pairs)


def test_weat_follows_its_definition(random):
    keys = random.index_to_key
    x, y, a, b = keys[:5], keys[5:12], keys[20:24], keys[24:30]
    score = {
        word: np.mean([random.similarity(word, each) for each in a])
        - np.mean([random.similarity(word, each) for each in b])
        for word in x + y
    }

    def statistic(chosen):
        return sum(score[word] if word in chosen else -score[word] for word in score)

    gap = np.mean([score[word] for word in x]) - np.mean([score[word] for word in y])
    as_large = [statistic(some) >= statistic(x) for some in itertools.combinations(score, 5)]
    result = weat(random, x, y, a, b)
    assert result.effect_size == pytest.approx(gap / np.std([*score.values()], ddof=1), abs=1e-5)
    assert result.statistic == pytest.approx(statistic(x), abs=1e-5)
    assert (result.p_value, result.is_exact) == (np.mean(as_large), True)
    sampled = weat(random, x, y, a, b, permutations=700)
    assert not sampled.is_exact
    assert sampled.p_value == pytest.approx(result.p_value, abs=0.06)


def test_weat_names_every_word_that_is_missing(random):
    with pytest.raises(SettingsError, match=r"2 of the words.*'rose', 'ant'"):
        weat(random, ["w0", "rose"], ["w1", "ant"], ["w2"], ["w3"])
    with pytest.raises(SettingsError, match="B is empty"):
        weat(random, ["w0"], ["w1"], ["w2"], [])


def test_align_names_a_spoiled_vector():
    vectors = wordkin.KeyedVectors(2)
    vectors.add_vectors(["oak", "elm", "fir"], np.array([[1, 0], [np.nan, 1], [1, 1]]))
    with pytest.raises(wordkin.errors.FormatError, match="'elm' holds NaN"):
        wordkin.align(vectors, vectors)
