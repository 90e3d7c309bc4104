import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.huffman import Tree
from wordkin.prediction import word_probabilities
from wordkin.weights import OutputLayer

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
