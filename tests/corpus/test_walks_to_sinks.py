"""In a directed graph, a node with no way out gets a vector too."""

from collections import Counter

import pytest

from wordkin import RandomWalks, Word2Vec


def test_each_sink_is_in_as_many_walks_as_start_from_other_nodes():
    edges = [(f"shop{item % 3}", f"item{item}") for item in range(300)]
    walks = RandomWalks(edges, directed=True)
    assert {tuple(walk) for walk in walks} == set(edges)
    assert min(Counter(walk[1] for walk in walks).values()) == 10
    assert len(Word2Vec(walks, vector_size=16, sg=1, epochs=1, workers=1).wv) == 303


def test_a_way_in_is_drawn_by_its_chance():
    edges = [("a", "sink", 1), ("a", "other", 999), ("b", "other", 997), ("b", "sink", 3)]
    walks = RandomWalks(edges, directed=True, weighted=True, walks=1000)
    sources = Counter(source for source, target in walks if target == "sink")
    assert sources["b"] / sources.total() == pytest.approx(0.75, abs=0.04)
