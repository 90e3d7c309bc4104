import heapq
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.errors import SettingsError
from wordkin.layers.huffman import HuffmanTree, Tree
from wordkin.layers.prediction import word_probabilities
from wordkin.layers.weights import OutputLayer

counts_lists = st.lists(st.integers(1, 10**6), min_size=2, max_size=60)


def steps_of(tree):
    paths = tree.paths()
    return [list(zip(*paths.of(word), strict=True)) for word in range(len(tree.children) + 1)]


def test_the_worked_example():
    weights = [7, 5, 2, 4]
    codes = ["".join(str(bit) for _, bit in path) for path in steps_of(Tree.from_counts(weights))]
    assert codes == ["0", "10", "110", "111"]
    assert np.dot(weights, list(map(len, codes))) == 35


@given(counts_lists)
def test_the_weighted_path_length_is_the_least_possible(counts):
    heap, least = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        least += joined
        heapq.heappush(heap, joined)
    assert np.dot(counts, np.diff(Tree.from_counts(counts).paths().starts)) == least


def test_a_path_may_be_longer_than_the_c_tools_40_steps():
    assert np.diff(Tree.from_counts(2 ** np.arange(50)).paths().starts).max() == 49


@given(counts_lists, st.lists(st.integers(1, 10**6), max_size=9))
def test_probabilities_sum_to_one_in_a_grown_tree_too(counts, added):
    rng, all_counts = np.random.default_rng(0), np.array(counts + added)
    tree = Tree.from_counts(counts).grown(all_counts)
    layer = OutputLayer.zeros(range(len(all_counts)), 5, False, tree)
    layer.matrix[:] = rng.normal(size=layer.matrix.shape)
    assert tree.is_over(len(all_counts))
    assert word_probabilities(rng.normal(size=5), layer).sum() == pytest.approx(1)


@given(counts_lists, st.lists(st.integers(1, 10**6), min_size=1, max_size=9))
def test_growth_keeps_every_old_decision_and_adds_at_most_one(counts, added):
    old = Tree.from_counts(counts)
    for before, after in zip(
        steps_of(old), steps_of(old.grown(np.array(counts + added))), strict=False
    ):
        assert [step for step in after if step[0] < len(old.children)] == before
        assert len(after) <= len(before) + 1


def test_daily_growth_keeps_paths_short():
    counts = 10_000 // np.arange(1, 500)
    tree = Tree.from_counts(counts)
    for _ in range(200):
        counts = np.append(counts, [5, 5, 6])
        tree = tree.grown(counts)
    best = np.dot(counts, np.diff(Tree.from_counts(counts).paths().starts))
    assert np.dot(counts, np.diff(tree.paths().starts)) < 1.2 * best


@pytest.mark.parametrize(
    "children",
    [[[-1, -2], [-3, 1], [-4, 0]], [[-1, -1], [-3, 0], [-4, 1]], [[-1, -2], [-3, 0], [-4, 7]]],
    ids=["cycle", "repeated leaf", "unknown node"],
)
def test_what_is_not_a_tree_is_recognised(children):
    assert not Tree(np.array(children, np.int32)).is_over(4)


def test_symbols_get_the_codes_of_the_worked_example():
    tree = HuffmanTree.from_weights({"A": 7, "B": 5, "C": 2, "D": 4})
    assert tree.codes == {"A": "0", "B": "10", "C": "110", "D": "111"}
    assert tree.weighted_path_length == 35


@pytest.mark.parametrize(
    ("weights", "codes", "length"),
    [
        ([3], [""], 0),
        ([1, 1], ["1", "0"], 2),
        ([2, 1, 1], ["0", "11", "10"], 6),
        ([0, 0, 0, 0], ["11", "10", "01", "00"], 0),
        ([0.5, 0, 0.25], ["1", "00", "01"], 1),
        (np.array([200, 0, 199], np.uint8), ["1", "00", "01"], 598),
        ([10**30, 1, 2], ["1", "00", "01"], 10**30 + 6),
    ],
    ids=["one", "tied leaves", "leaf and node", "zeros", "fractions", "bytes", "huge"],
)
def test_ties_and_odd_weights(weights, codes, length):
    tree = HuffmanTree.from_weights(dict(enumerate(weights)))
    assert (list(tree.codes.values()), tree.weighted_path_length) == (codes, length)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        *[({"A": 1, "B": bad}, "'B' must be a finite") for bad in (-1, np.nan, np.inf, "2", None)],
        ({"A": 1e308, "B": 1e308}, "too large"),
        (pd.Series([1, 2], ["A", "A"]), "twice"),
        ({}, "give symbols their weights"),
        ([7, 5], "give symbols their weights"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(SettingsError, match=message):
        HuffmanTree.from_weights(weights)


def test_a_module_is_an_attribute_of_the_package():
    script = """
import sys, wordkin
assert "numpy" not in sys.modules
assert wordkin.huffman.HuffmanTree.from_weights({"A": 2, "B": 1}).codes == {"A": "1", "B": "0"}
assert not any(hasattr(wordkin, name) for name in ("hufman", "__main__", "a.b", ""))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
