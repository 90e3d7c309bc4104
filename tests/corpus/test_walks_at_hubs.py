"""Extreme biases at a node of many neighbours, where nearly every try is refused."""

from collections import Counter

import numpy as np
import pytest

from wordkin import RandomWalks
from wordkin.kernels import walks as kernels

LEAVES = 4 * kernels.HUB_DEGREE
HUB, BEFORE, NEAR = 500, 300, (0, 301, 700, LEAVES)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1000), (1e6, 500), (1e-3, 1), (1e-6, 1e-3)])
def test_a_step_from_a_hub_has_node2vecs_chances(p, q, weighted):
    weights = 1 + weighted * np.arange(LEAVES + 1) / 200
    weights[HUB] = 0
    star = [(HUB, leaf, weights[leaf]) for leaf in range(LEAVES + 1)]
    numbering = [(node, node, 0) for node in range(LEAVES + 1)]
    edges = numbering + star + [(BEFORE, node, 1e-9) for node in NEAR]
    edges = edges if weighted else numbering + [(a, b, float(w > 0)) for a, b, w in edges]
    walks = RandomWalks(edges, weighted=True)
    graph = walks._edges if weighted else walks._edges._replace(totals=np.zeros(0))

    firsts = np.full(40_000, BEFORE, np.int32)
    found = kernels.walk(graph, kernels.Biases(1 / p, 1.0, 1 / q), firsts, 3, np.uint64(1)) - 1
    steps = Counter(found[found[:, 1] == HUB, 2].tolist())
    biases = np.full(LEAVES + 1, 1 / q)
    biases[[*NEAR]], biases[BEFORE] = 1, 1 / p
    expected = weights * biases / (weights @ biases)
    seen = np.array([steps[node] for node in range(LEAVES + 1)]) / steps.total()
    np.testing.assert_allclose(seen.cumsum(), expected.cumsum(), atol=0.02)


def test_a_large_star_with_an_extreme_q_ends():
    """Weighing each of the hub's edges at each step would take minutes."""
    star = [(0, leaf) for leaf in range(1, 100_000)]
    walks = np.array(list(RandomWalks(star, walks=1, walk_length=4, q=1e6)))
    from_leaves = walks[walks[:, 0] > 0]
    returns = np.mean(from_leaves[:, 2] == from_leaves[:, 0])
    assert returns == pytest.approx(1 / (1 + 99_998e-6), abs=0.01)
