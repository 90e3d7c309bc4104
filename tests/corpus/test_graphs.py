"""Graphs from each kind of source, and the walks on them."""

from collections import Counter
from itertools import pairwise

import networkx
import numpy as np
import pandas as pd
import pytest
from helpers import small
from scipy import sparse, stats

from wordkin import RandomWalks, WordkinWarning
from wordkin.errors import CorpusError, SettingsError

WEIGHTS = {(0, 1): 1, (0, 2): 3, (1, 2): 0.5, (2, 3): 2, (3, 4): 1, (1, 4): 4, (4, 0): 1, (2, 2): 1}
TRIPLES = [(*edge, weight) for edge, weight in WEIGHTS.items()]
SQUARE = {("01", "2"), ("2", "3"), ("3", "4"), ("4", "01")}


def steps_of(walks):
    return {pair for walk in walks for pair in pairwise(walk)}


def edges_in(path, **options):
    return steps_of(RandomWalks(path, directed=True, walks=60, walk_length=2, **options))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (3, 0.5), (1e-3, 1), (50, 50)])
def test_steps_are_as_frequent_as_the_formula_says(p, q, weighted, directed):
    weights = np.zeros((5, 5))
    for (a, b), weight in WEIGHTS.items():
        weights[a, b] = weight if weighted else 1
    weights = weights if directed else np.maximum(weights, weights.T)
    options = {"p": p, "q": q, "weighted": weighted, "directed": directed}
    walks = np.array(list(RandomWalks(TRIPLES, walks=4000, walk_length=3, **options)))

    first = weights / weights.sum(axis=1, keepdims=True)
    bias = np.where(np.eye(5), 1 / p, np.where(weights > 0, 1, 1 / q))
    second = bias[:, None, :] * weights[None]
    expected = 4000 * first[:, :, None] * second / second.sum(axis=2, keepdims=True)
    found = np.zeros((5, 5, 5))
    np.add.at(found, tuple(walks.T), 1)
    assert not found[expected == 0].any()
    chances = stats.binom(4000, expected[expected > 0] / 4000)
    counts = found[expected > 0]
    assert np.minimum(chances.cdf(counts), chances.sf(counts - 1)).min() > 1e-5


def test_one_seed_gives_the_same_walks_on_any_number_of_threads():
    walks = RandomWalks(networkx.karate_club_graph(), q=0.5)
    one, many = (np.concatenate(list(walks.id_blocks(workers))) for workers in (1, 16))
    np.testing.assert_array_equal(one, many)
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(range(34), 10)
    assert {len(walk) for walk in walks} == {80}
    assert list(walks) != list(RandomWalks(networkx.karate_club_graph(), q=0.5, seed=2))


def test_training_counts_the_walks_that_iterating_gives():
    walks = RandomWalks(networkx.ring_of_cliques(4, 8), walk_length=20)
    nodes = small(walks, sg=1).wv
    counts = {node: nodes.get_vecattr(node, "count") for node in nodes.index_to_key}
    assert counts == Counter(node for walk in walks for node in walk)
    assert all(nodes.most_similar(node)[0][0] // 8 == node // 8 for node in range(32))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("01 2\n2 3\n3 4\n4 01", {}),
        ("\ufeff# Nodes: 4\r\n% x\r\n01\t2\r\n\r\n2\t3 # a note\r\n3\t4\r\n4\t01\r\n", {}),
        ("A graph\nSource,Target\n01,2\n2,3\n3,4\n4,01\n", {}),
        ('"id";"to";"from"\n1;"2";"01"\n2;3;2\n3;4;3\n4;01;4\n', {}),
        ("left right\n01  2\n2  3\n3  4\n4  01\n", {"header": True}),
        ("01|2|9\n2|3|9\n3|4|9\n4|01|9\n", {"adjacency": False}),
        ("01::2\n2::3\n3::4\n4::01\n", {"separator": "::"}),
        ("01 2 {}\n2 3 {'a': 1, 'b': 2}\n3 4 {}\n4 01 {}\n", {}),
        ("01 2 {'weight': 2}\n2 3 {'weight': 1.5}\n3 4 1\n4 01 1\n4 2 0\n", {"weighted": True}),
        ("a;b;w\n01;2;0,5\n2;3;1\n3;4;1\n4;01;1e3\n", {"weighted": True}),
        ("01 2 0,5\n2 3 0,125\n3 4 1\n4 01 1,25\n", {"weighted": True}),
        ("01,2,{'weight': 2}\n2,3,{}\n3,4,{'a': 1, 'b': 2}\n4,01,{}\n", {"weighted": False}),
        (",a,b\n0,01,2\n1,2,3\n2,3,4\n3,4,01\n", {"adjacency": False}),
        ("id,source,target\n0,01,2\n1,2,3\n2,3,4\n3,4,01\n9,9,9\n", {"where": "id < 9"}),
        ("%%MatrixMarket matrix coordinate pattern\n4 4 4\n01 2\n2 3\n3 4\n4 01\n", {"skip": 2}),
        (
            "x,b,a\n7,2,01\n7,3,2\n7,4,3\n7,01,4\n1,1,1\n",
            {"source": "a", "target": "b", "where": "x>1"},
        ),
    ],
)
def test_edge_lists_as_they_are_saved(tmp_path, text, options):
    (tmp_path / "edges.txt").write_bytes(text.encode())
    assert edges_in(tmp_path / "edges.txt", **options) == SQUARE


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3 4\n2 3\n3\n",
        "1\t2 3 4\n2\t3\n",
        "1: 2 3 4\n2: 3\n",
        "1: 2, 3, 4\n2: 3\n3:",
        "1,2,3,4\n2,3,\n",
    ],
)
def test_adjacency_lists(tmp_path, text):
    (tmp_path / "graph").write_text(text)
    assert edges_in(tmp_path / "graph") == {("1", "2"), ("1", "3"), ("1", "4"), ("2", "3")}


def test_names_keep_their_spelling(tmp_path):
    (tmp_path / "a.csv").write_text('New York,"Rome, Italy"\nNA,北京\n', "utf-8")
    edges = edges_in(tmp_path / "a.csv", header=False)
    assert edges == {("New York", "Rome, Italy"), ("NA", "北京")}


@pytest.mark.parametrize(
    "text",
    [
        "node0 node1\nnode1 node2\nnode2 node3",
        "fe80:: fe81::\nfe81:: a",
        "Apt # 4,set {x}\nb,set {x}",
        "alice bob\ncarol dave\n1 2\n2 3",
        "#python,#java\na,b",
        "oak elm\nash fir",
    ],
)
def test_names_that_look_like_something_else(tmp_path, text):
    (tmp_path / "edges").write_text(text)
    pairs = {tuple(line.split("," if "," in text else None)) for line in text.splitlines()}
    assert edges_in(tmp_path / "edges") == pairs


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1 2 5\n2 3 -1\n", {"weighted": True}, "line 2: the weight is '-1'"),
        ("1 2 5\n\n2 3\n", {"weighted": True}, "line 3: the weight is missing"),
        ("1 2\n2 3 1\n", {"weighted": True}, "line 1: the weight is missing"),
        ("1 2 1\n2 3 nan\n", {"weighted": True}, "line 2: the weight is 'nan'"),
        ("1 2 0.5\n2 3 0.7\n", {}, "line 1: .*weighted=True.*adjacency=True"),
        ("1 2\n1 3 7\n", {}, "line 2: .*weighted=True"),
        ("source,target\n1,2\n3\n", {}, "line 3: an edge needs two nodes"),
        ("1 2 0.5\n2 3\n3 4 0.7\n", {}, "line 1: .*weighted=True"),
        ("source,target,time,value\na,b,9,1\n", {"weighted": True}, "weight="),
        ("1-2\n2-3\n", {}, "no edges.*separator="),
        ("a,b\nb,\nc,d", {}, "line 2: an edge needs two nodes"),
        ("New York Los Angeles {}\nReno Boston {}", {}, "line 1: .* not two nodes"),
        ("from to\nNew York Boston\n", {}, "line 2: .* more than 2 cells"),
        ("# nothing\n", {}, "holds no edges"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, options, message):
    (tmp_path / "edges.txt").write_text(text)
    with pytest.raises(CorpusError, match=message):
        RandomWalks(tmp_path / "edges.txt", **options)


def test_every_source_gives_the_same_walks():
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from(TRIPLES)
    expected = list(RandomWalks(TRIPLES, weighted=True, directed=True))
    assert list(RandomWalks(graph)) == expected
    assert list(RandomWalks(networkx.to_scipy_sparse_array(graph))) == expected
    assert list(RandomWalks(np.array(TRIPLES), weighted=True, directed=True)) == expected
    frame = pd.DataFrame(TRIPLES, columns=["a", "b", "w"])
    as_text = [list(map(str, walk)) for walk in expected]
    assert list(RandomWalks(frame, weight="w", directed=True)) == as_text
    named = frame.set_axis(["from", "to", "weight"], axis=1).iloc[:, ::-1]
    assert list(RandomWalks(named, weighted=True, directed=True)) == as_text
    assert steps_of(RandomWalks(graph.edges, directed=True)) == set(WEIGHTS)
    assert (
        list(RandomWalks(networkx.to_dict_of_dicts(graph), weighted=True, directed=True))
        == expected
    )
    assert list(RandomWalks(graph.to_undirected())) == list(RandomWalks(TRIPLES, weighted=True))
    assert steps_of(RandomWalks({"a": ["b"], "b": []}, directed=True)) == {("a", "b")}


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (sparse.csr_array([[0, -2], [1, 0]]), {}, "row 0, column 1: the weight is -2"),
        (sparse.csr_array([[0, 1, 1]]), {}, "square"),
        (np.eye(4).tolist(), {}, "edge 1 .*dense"),
        (np.eye(3), {}, "adjacency=True"),
        ([(0, 1, 0), (0, 1, 1)], {}, "multigraph's key"),
        ([(1, 2), (2, None)], {}, "edge 2"),
        (networkx.path_graph(3), {"weighted": True}, "no edge has a weight"),
        (networkx.Graph([(0.5, 1)]), {}, "a node must be a string or an integer"),
        (pd.DataFrame({"a": [1, 2], "b": [2, None]}), {}, "data row 2: an edge needs"),
        ({"a": "bob"}, {}, "neighbours of 'a'"),
        ([(1, 2)], {"p": 0}, "p must be"),
        ([(1, 2)], {"walk_length": 1}, "walk_length must be"),
        ([(1, 2)], {"source": "a"}, "no table"),
    ],
)
def test_a_bad_graph_is_refused(edges, options, message):
    with pytest.raises((CorpusError, SettingsError), match=message):
        RandomWalks(edges, **options)


def test_a_walk_ends_where_no_edge_leads_on_and_lost_nodes_are_named():
    graph = networkx.DiGraph([("a", "b"), ("b", "c")])
    graph.add_node("alone")
    walks = RandomWalks(graph, walks=1, q=2)
    assert sorted(walks) == [["a", "b", "c"], ["b", "c"]]
    with pytest.warns(WordkinWarning, match="2 of 4 nodes get no vector.*'a', 'alone'"):
        assert set(small(walks, min_count=2).wv.index_to_key) == {"b", "c"}


def test_the_command(wordkin, tmp_path):
    networkx.write_edgelist(networkx.ring_of_cliques(4, 8), tmp_path / "edges.txt")
    code, _, said = wordkin(
        "train edges.txt --graph --q 2 --dim 16 --sample 0 --workers 1 -o nodes"
    )
    assert (code, "Read 320 sequences, of 25,600 words" in said) == (0, True)
    assert int(wordkin("similar nodes 3 -n 1")[1].split()[1]) < 8
    assert "--p needs --graph" in wordkin("train edges.txt --p 2 -o nodes")[2]
