"""Each layout of a graph gives its own edges, direction and weights, or advice that works."""

import gzip
import json
import logging
import random
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from wordkin import RandomWalks, Word2Vec, read_titles
from wordkin.errors import CorpusError, SettingsError
from wordkin.sources.graphs.graph import Reading
from wordkin.sources.graphs.sources import read_graph

ROADS = [("hall", "attic", 2), ("attic", "wine cellar", 0.5), ("wine cellar", "hall", 3)]
ROADS += [("hall", "porch", 1)]


def edges_of(given, directed=None, weighted=None, adjacency=None, comments=None, **options):
    """Each way out, with its weight."""
    columns = tuple(options.pop(name, None) for name in ("source", "target", "weight"))
    reading = Reading(directed, weighted, adjacency, comments, columns, "utf-8", options)
    graph = read_graph(given, reading)
    return {
        (key, graph.keys[graph.targets[at]]): 1 if graph.weights is None else graph.weights[at]
        for node, key in enumerate(graph.keys)
        for at in range(graph.starts[node], graph.starts[node + 1])
    }


def one_way(text):
    """'a b, b c 2' has two edges, of which the second weighs 2."""
    edges = map(str.split, text.split(","))
    return {(a, b): float(weight[0]) if weight else 1 for a, b, *weight in edges}


def both_ways(text):
    return one_way(text) | {(b, a): weight for (a, b), weight in one_way(text).items()}


def roads(kind):
    graph = kind()
    graph.add_weighted_edges_from(ROADS)
    return graph


def written(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


WRITERS = {
    "g.gml": nx.write_gml,
    "g.gml.gz": nx.write_gml,
    "g.graphml": nx.write_graphml,
    "g.graphml.bz2": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "g.tsv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, sep="\t"),
}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_the_graph_that_was_written(tmp_path, name, kind):
    WRITERS[name](roads(kind), tmp_path / name)
    assert edges_of(tmp_path / name) == edges_of(roads(kind))
    assert RandomWalks(tmp_path / name).table_options["directed"] is (kind is nx.DiGraph)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_matrix_is_the_same_in_every_form(tmp_path, kind):
    matrix = nx.to_scipy_sparse_array(roads(kind))
    expected = edges_of(nx.convert_node_labels_to_integers(roads(kind)))
    assert edges_of(matrix) == edges_of(matrix.toarray()) == expected
    assert edges_of(nx.to_pandas_adjacency(roads(kind)).iloc[::-1]) == edges_of(roads(kind))

    sparse.save_npz(tmp_path / "g.npz", matrix)
    io.savemat(tmp_path / "g.mat", {"network": matrix, "group": np.ones((4, 2))})
    io.mmwrite(tmp_path / "g.mtx", matrix)
    np.savetxt(tmp_path / "g.txt", matrix.toarray())
    (tmp_path / "g.mtx.gz").write_bytes(gzip.compress((tmp_path / "g.mtx").read_bytes()))
    from_0 = {(str(a), str(b)): weight for (a, b), weight in expected.items()}
    from_1 = {(str(a + 1), str(b + 1)): weight for (a, b), weight in expected.items()}
    assert edges_of(tmp_path / "g.npz") == edges_of(tmp_path / "g.mat") == from_0
    assert edges_of(pd.DataFrame(matrix.toarray())) == from_0
    assert edges_of(tmp_path / "g.txt", adjacency=True) == from_0
    assert edges_of(tmp_path / "g.mtx") == edges_of(tmp_path / "g.mtx.gz") == from_1


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "g.npz", format=np.array([Trap()], object))
    pd.to_pickle(Trap(), tmp_path / "g.gpickle")
    for name in "g.npz", "g.gpickle":
        with pytest.raises(CorpusError, match=name):
            RandomWalks(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("e.csv", "user,movie\nann,Alien\nbob,Alien\n", both_ways("ann Alien, bob Alien")),
        ("e.csv", "source,target,weight\na,b,2\nb,c,3\n", both_ways("a b 2, b c 3")),
        ("e.csv", "source,target\n1,2.0\n2,3.0\n", both_ways("1 2, 2 3")),
        ("e.csv", "source,target\n1,2\nsource,target\n2,3\n", both_ways("1 2, 2 3")),
        ("e.csv", "sep=;\nfrom;to\n1;2\n", both_ways("1 2")),
        ("e.csv", "a,b,c\n0,1,0\n1,0,1\n0,1,0\n", both_ways("a b, b c")),
        ("e.csv", "weight,a,b\n2,1,3\n4,3,5\n", both_ways("1 3 2, 3 5 4")),
        ("e.csv", 'from,to,note\na,b,"two\nlines"\nb,c,\n', both_ways("a b, b c")),
        ("e.adjlist", "hub 1 2 3\n1 2\n2 3\n", both_ways("hub 1, hub 2, hub 3, 1 2, 2 3")),
        ("e.adjlist", "hub x y\n1 2\n2 x\n", both_ways("hub x, hub y, 1 2, 2 x")),
        ("e.jsonl", '{"from": "a", "to": "b", "weight": 2}\n', both_ways("a b 2")),
        ("e.txt", "1.5 2.0\n2.0 2\n", both_ways("1.5 2.0, 2.0 2")),
        ("e.txt", "a b {'weight': 2}\nb c {}\n", both_ways("a b 2, b c")),
        ("e.txt", "root hub\n1 2\n2 hub\n", both_ways("root hub, 1 2, 2 hub")),
        ("e.txt", "# tags\n#ai ml\nml #nlp\n", both_ways("#ai ml, ml #nlp")),
        ("e.txt", "#source target\na b\nb c\n", both_ways("a b, b c")),
        ("e.txt", "#my graph\n1 2\n2 3\n", both_ways("1 2, 2 3")),
        ("e.txt", "Roads of the north\n1 2\n2 3\n", both_ways("1 2, 2 3")),
        ("e.txt", "A graph\nsource target\n1 2\n", both_ways("1 2")),
        ("e.txt", "std::map std::pair\n", both_ways("std::map std::pair")),
        ("e.txt", "0 1 0\n0 0 1\n0 0 0\n", one_way("0 1, 1 2")),
        ("e.net", "1 2\n2 3\n", both_ways("1 2, 2 3")),
        ("e.net", "*Vertices 3\n*Arcs\n*Edges\n1 2\n2 3 4\n", both_ways("1 2, 2 3 4")),
        ("e.net", "*Vertices 3\n*Arcslist\n1 2 3\n*Edges\n2 3\n", one_way("1 2, 1 3, 2 3, 3 2")),
        ("e.net", '*Vertices 2\n1 "a"\n2 "a"\n*Arcs\n1 2\n', one_way("1 2")),
        ("out.e", "% asym unweighted\n1 2\n2 3\n", one_way("1 2, 2 3")),
        ("out.e", "% sym posweighted\n1 2 4 1999\n2 3 5 2001\n", both_ways("1 2 4, 2 3 5")),
        ("out.e", "% bip unweighted\n1 1\n1 2\n", both_ways("left_1 right_1, left_1 right_2")),
        (
            "e.mtx",
            "%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 3\n1 2 1\n",
            both_ways("left_1 right_1 3, left_1 right_2"),
        ),
    ],
)
def test_layouts_that_need_no_option(tmp_path, name, text, expected):
    assert edges_of(written(tmp_path, name, text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "advice", "nodes"),
    [
        ("e.txt", "root hub\n1 2\n2 3\n", "--no-header", "root hub 1 2 3"),
        ("e.txt", "start end\nend a\n", "--no-header", "start end a"),
        ("e.csv", "Hero,Friend\nAnn,Bob\nBob,Eve\n", "--header", "Ann Bob Eve"),
        ("e.txt", "a b\n#ai b\n", "--no-comments", "a b #ai"),
        ("e.txt", "1 2\n#2 3\n", "--comments", "1 2"),
        ("e.txt", "a\teats\tb\nb\teats\tc\n", "--source 1 --target 3", "a b c"),
        ("e.txt", "a b red\nb c blue\n", "--source 1 --target 2", "a b c"),
        ("e.txt", "a\tb c\nb\tc\nc\ta\n", "--separator tab", "a b c b~c"),
        ("e.txt", "1 2 7 99\n2 3 8 99\n", "--weight 3", "1 2 3"),
        ("e.txt", "1 2\n2 3\n3\n", "--adjacency", "1 2 3"),
        ("e.csv", "from,to,weight\na,b,-1\n", "--unweighted", "a b"),
        ("e.mtx", "5 2\n2 1\n3 1\n", "--header", "1 2 3"),
    ],
)
def test_a_doubt_is_refused_with_advice_that_works(wordkin, tmp_path, name, text, advice, nodes):
    written(tmp_path, name, text)
    train = f"train {name} --graph --dim 16 --workers 1 --sample 0 -o m"
    code, _, said = wordkin(train)
    assert code == 1
    assert advice in " ".join(said.split())
    assert wordkin(f"{train} {advice}")[0] == 0
    assert wordkin(f"train {name} --continue m -o m")[0] == 0
    keys = Word2Vec.load("m").wv.index_to_key
    assert {key.replace(" ", "~") for key in keys} == set(nodes.split())


def test_a_model_that_ignored_weights_goes_on_without_them(wordkin, tmp_path):
    written(tmp_path, "e.csv", "source,target,weight\na,b,2\nb,c,3\n")
    wordkin("train e.csv --graph --unweighted --dim 16 --workers 1 --sample 0 -o m")
    model = Word2Vec.load("m")
    model.table_options = {"graph": True}  # all that version 0.1 saved
    model.save("m")
    assert wordkin("train e.csv --graph --continue m -o m")[0] == 0
    assert Word2Vec.load("m").table_options["weighted"] is False


def test_graphs_in_memory():
    parallel = nx.MultiGraph([("a", "b"), ("a", "b"), ("b", "c")])
    assert edges_of(parallel) == both_ways("a b 2, b c")
    assert edges_of(parallel.edges) == edges_of(parallel, weighted=False) == both_ways("a b, b c")
    partly = nx.Graph([("a", "b"), ("b", "c", {"weight": 3})])
    assert edges_of(partly) == edges_of(partly.edges(data=True)) == both_ways("a b, b c 3")
    assert edges_of(nx.to_pandas_edgelist(roads(nx.Graph))) == edges_of(ROADS)
    assert set(edges_of(nx.grid_2d_graph(1, 2))) == {("(0, 0)", "(0, 1)"), ("(0, 1)", "(0, 0)")}


def test_triples_with_a_relation_in_memory():
    facts = [("otter", "eats", "perch"), ("perch", "eats", "fly"), ("heron", "eats", "perch")]
    for given in facts, pd.DataFrame(facts):
        with pytest.raises(CorpusError, match=r"source=.*target="):
            RandomWalks(given)
    assert edges_of(facts, source=1, target=3) == both_ways("otter perch, perch fly, heron perch")


def test_files_of_both_directions_are_refused(tmp_path):
    paths = [written(tmp_path, kind, f"% {kind} unweighted\n1 2\n") for kind in ("sym", "asym")]
    with pytest.raises(CorpusError, match="directed=False"):
        RandomWalks(paths)
    assert edges_of(paths, directed=False) == both_ways("1 2")


def test_every_line_is_reported_and_no_extra_is_needed(tmp_path, caplog, monkeypatch):
    for package in "duckdb", "networkx":
        monkeypatch.setitem(sys.modules, package, None)
    path = written(tmp_path, "e.csv", "Roads\n# a note\nfrom,to\n1,2\n\n2,3\n")
    with caplog.at_level(logging.INFO):
        RandomWalks(path)
    assert set(caplog.messages[-1].removeprefix(f"{path}: ").rstrip(".").split("; ")) == {
        "2 row(s) used",
        "the header 'from', 'to'",
        "1 title line(s)",
        "1 comment line(s)",
        "1 blank line(s)",
    }


def random_file(rng):
    """A text, and the edges in it."""
    mark = rng.choice([" ", "  ", "\t", ",", ", ", ";", "|"])
    spell = rng.choice(["{}", "n{}", "00{}", "#tag{}", "Port {}", "北京{}", "Rome, {}"]).format
    pairs = {(spell(rng.randrange(9)), spell(rng.randrange(9))) for _ in range(rng.randint(1, 25))}
    header = rng.choice([None, ["source", "target"], ["From", "To"], ["user", "item"]])
    if header == ["user", "item"]:  # whose ids must differ
        pairs = {(user, item + "0") for user, item in pairs}
    weights = rng.choice([None, "column" if header else "attributes"])
    edges = {pair: rng.randint(1, 9) if weights else 1 for pair in sorted(pairs)}
    quotes_all = rng.random() < 0.2 and weights != "attributes"

    def line(cells):
        signs = mark.strip() or mark[0]
        return mark.join(f'"{c}"' if quotes_all or signs in c else c for c in cells)

    lines = rng.choice([[], ["# made up"], ["% one", "% two, three"]])
    if header:
        lines += rng.choice([[], ["Roads"], ["Roads", ""]])
        lines.append(line([*header, "weight"] if weights else header))
    for pair, weight in edges.items():
        end = {None: "", "column": f"{mark}{weight}", "attributes": f"{mark}{{'weight': {weight}}}"}
        lines += [line(pair) + end[weights], *rng.choice([[], [], [], [""]])]
    return rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines), edges


def test_a_random_graph_comes_back_whole_or_is_refused(tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        text, edges = random_file(rng)
        (path := tmp_path / rng.choice(["e.txt", "e.csv", "e"])).write_bytes(text.encode())
        try:
            assert edges_of(path, directed=True) == edges, text
        except CorpusError:
            refused += 1
    assert refused < 40


@pytest.mark.parametrize("named", [{}, {"source": "Source", "target": "Target"}], ids=str)
def test_gephis_column_of_types_gives_the_direction(tmp_path, named):
    def read(first, second, **options):
        (tmp_path / "e.csv").write_text(f"Source,Target,Type\na,b,{first}\nb,c,{second}\n")
        return {"".join(edge) for edge in edges_of(tmp_path / "e.csv", **named, **options)}

    both_ways = {"ab", "ba", "bc", "cb"}
    assert read("Directed", "directed") == {"ab", "bc"}
    assert read("Undirected", "Undirected") == read("friend", "kin") == both_ways
    assert read("Directed", "Undirected", directed=False) == both_ways
    with pytest.raises(CorpusError, match=r"is directed, and .* is not.*directed=False"):
        read("Directed", "Undirected")


@pytest.mark.parametrize("order", [list, reversed])
def test_what_one_table_says_holds_in_any_order_of_the_files(tmp_path, order):
    def read(*records):
        paths = [tmp_path / f"{number}.jsonl" for number in range(len(records))]
        for path, record in zip(paths, order(records), strict=True):
            path.write_text(json.dumps(record) + "\n")
        return {"".join(edge) for edge in edges_of(paths)}

    typed = {"Source": "a", "Target": "b", "Type": "Directed"}
    assert read(typed, {"Source": "undirected", "Target": "c"}) == {"ab", "undirectedc"}


@pytest.mark.parametrize("order", [list, reversed])
def test_users_and_items_are_kept_apart_in_any_order_of_the_files(tmp_path, order):
    (tmp_path / "a.csv").write_text("userId,movieId,day\n1,1,3\n")
    (tmp_path / "b.csv").write_text("from,to,day\n3,4,3\n")
    paths = list(order([tmp_path / "a.csv", tmp_path / "b.csv"]))
    with pytest.raises(CorpusError, match="'1' is in both 'userId' and 'movieId'"):
        edges_of(paths, where="day=3", adjacency=False)


def test_the_fields_of_json_have_no_order_to_tell_the_direction_by(tmp_path):
    (tmp_path / "e.jsonl").write_text('{"user": "x", "follows": "y"}\n')
    with pytest.raises(CorpusError, match=r"JSON has no column 1.*source="):
        edges_of(tmp_path / "e.jsonl", directed=True)
    with pytest.raises(CorpusError, match=r"JSON has no column 2.*target="):
        edges_of(tmp_path / "e.jsonl", directed=True, source="user")
    with pytest.raises(SettingsError, match="give both source= and target="):
        edges_of(tmp_path / "e.jsonl", directed=True, source="follows")
    named = {"source": "user", "target": "follows"}
    assert set(edges_of(tmp_path / "e.jsonl", directed=True, **named)) == {("x", "y")}


@pytest.mark.parametrize(("source", "target"), [(2, 3), ("u", "v"), ("U", "V")])
def test_a_chosen_column_is_not_also_taken_for_another(tmp_path, source, target):
    (tmp_path / "e.csv").write_text("n,u,v\n5,1,2\n1,1,3\n")
    with pytest.raises(SettingsError, match="give both source= and target="):
        edges_of(tmp_path / "e.csv", source=source)
    with pytest.raises(CorpusError, match="name the column of weights"):
        edges_of(tmp_path / "e.csv", source=source, target=target, weighted=True)


@pytest.mark.parametrize("named", [{}, {"source": "userId", "target": "movieId"}], ids=str)
def test_a_user_and_an_item_with_one_id_are_not_merged(tmp_path, named):
    (tmp_path / "e.csv").write_text("userId,movieId\n1,7\n2,7\n2,8\n")
    assert len(edges_of(tmp_path / "e.csv", **named)) == 6
    (tmp_path / "e.csv").write_text("userId,movieId\n1,7\n2,7\n2,1\n")
    with pytest.raises(CorpusError, match="'1' is in both 'userId' and 'movieId'"):
        edges_of(tmp_path / "e.csv", **named)


def as_table(frame, form, path):
    """`frame` itself, or its file."""
    path = path.with_suffix(f".{form}")
    if form == "frame":
        return frame
    if form == "csv":
        frame.to_csv(path, index=frame.index.names != [None])
    else:
        frame.to_parquet(path)
    return path


@pytest.mark.parametrize("form", ["csv", "parquet", "frame"])
class TestEveryFormOfTable:
    @pytest.mark.parametrize("names", ["id u v", "date sender recipient", "source relation obj"])
    def test_three_columns_leave_the_nodes_in_doubt(self, form, names, tmp_path):
        frame = pd.DataFrame([["x", "a", "b"], ["y", "b", "c"]], columns=names.split())
        with pytest.raises(CorpusError, match="not plain which two"):
            edges_of(as_table(frame, form, tmp_path / "e"), header=True)

    @pytest.mark.parametrize("given", [{}, {"target": "v"}, {"where": "v!=z"}], ids=str)
    def test_no_other_option_settles_the_nodes(self, form, given, tmp_path):
        frame = pd.DataFrame({"id": [7, 8], "u": ["a", "b"], "v": ["b", "c"], "weight": [1, 2]})
        with pytest.raises(CorpusError, match="not plain which two"):
            edges_of(as_table(frame, form, tmp_path / "e"), **given)

    def test_one_node_may_be_chosen_and_the_other_have_its_usual_name(self, form, tmp_path):
        frame = pd.DataFrame({"target": ["b"], "year": [1], "N": ["a"], "n": ["c"]})
        table = as_table(frame, form, tmp_path / "e")
        assert edges_of(table, directed=True, source="N") == one_way("a b")
        if form != "parquet":  # whose reader renames a column that differs only in case
            assert edges_of(table, directed=True, source="N", target="n") == one_way("a c")

    def test_a_list_of_nodes_is_refused(self, form, tmp_path):
        frame = pd.DataFrame({"Id": [1, 2], "Label": ["Oak", "Elm"]})
        with pytest.raises(CorpusError, match="lists nodes"):
            edges_of(as_table(frame, form, tmp_path / "e"))

    def test_a_column_of_lists_is_refused(self, form, tmp_path):
        frame = pd.DataFrame({"source": ["a"], "target": [["b", "c"]]})
        with pytest.raises(CorpusError, match=r"is a list|: column 2 holds a nested value"):
            edges_of(as_table(frame, form, tmp_path / "e"))

    @pytest.mark.parametrize("order", ["n u v", "u n v", "u v n"])
    def test_the_chosen_weights_are_no_nodes(self, form, order, tmp_path):
        frame = pd.DataFrame({"n": [20, 1], "u": ["a", "a"], "v": ["b", "c"]})[order.split()]
        table = as_table(frame, form, tmp_path / "e")
        assert edges_of(table, directed=True, weight="n") == one_way("a b 20, a c 1")

    def test_numbered_columns_keep_the_named_weights(self, form, tmp_path):
        frame = pd.DataFrame({"source": ["a", "a"], "target": ["b", "c"], "weight": [20, 1]})
        table = as_table(frame, form, tmp_path / "e")
        assert edges_of(table, directed=True, source=2, target=1) == one_way("b a 20, c a 1")

    def test_a_named_index_is_the_first_columns(self, form, tmp_path):
        frame = pd.DataFrame({"u": ["a", "a"], "v": ["b", "c"], "weight": [20, 1]})
        table = as_table(frame.set_index(["u", "v"]), form, tmp_path / "e")
        assert edges_of(table, directed=True, header=True) == one_way("a b 20, a c 1")
        frame = pd.DataFrame({"movie": ["A1", "B2"], "film": ["Oak", "Elm"], "kind": ["x", "y"]})
        table = as_table(frame.set_index("movie"), form, tmp_path / "t")
        assert read_titles(table, header=True) == {"A1": "Oak", "B2": "Elm"}

    def test_an_index_with_no_name_is_no_column(self, form, tmp_path):
        frame = pd.DataFrame({"u": ["a", "a", "b"], "v": ["b", "c", "c"]}, index=[9, 2, 5])
        table = as_table(frame, form, tmp_path / "e")
        assert edges_of(table, directed=True, header=True) == one_way("a b, a c, b c")


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_columns_name_means_the_same_in_every_file(form, tmp_path):
    first = pd.DataFrame({"follower": ["a"], "followee": ["b"]})
    second = pd.DataFrame({"followee": ["y"], "follower": ["x"]})
    files = [as_table(first, form, tmp_path / "a"), as_table(second, form, tmp_path / "b")]
    assert edges_of(files, directed=True, header=True) == one_way("a b, x y")


def test_of_several_ids_json_takes_the_first_that_it_writes(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"movieId": 1, "imdbId": 7, "title": "Oak"}\n')
    assert read_titles(tmp_path / "t.jsonl") == {"1": "Oak"}


@pytest.mark.parametrize("form", ["parquet", "frame"])
def test_an_index_that_numbers_the_rows_gives_no_ids(form, tmp_path):
    frame = pd.DataFrame({"u": ["a", "a"], "v": ["b", "c"]})
    table = as_table(frame.rename_axis("edge"), form, tmp_path / "e")
    assert edges_of(table, directed=True, adjacency=False) == one_way("a b, a c")
    with pytest.raises(CorpusError, match="no weights"):
        edges_of(
            as_table(frame.set_axis([9, 2]).iloc[[0, 1, 0]], form, tmp_path / "w"), weighted=True
        )
    frame = pd.DataFrame({"movie": [10, 20], "title": ["Oak", "Elm"]})
    table = as_table(frame.rename_axis("row"), form, tmp_path / "t")
    assert read_titles(table) == {"10": "Oak", "20": "Elm"}
    frame = pd.DataFrame({"title": ["Oak", "Elm"], "year": [1990, 1991]})
    table = as_table(frame.rename_axis("id"), form, tmp_path / "n")
    assert read_titles(table) == {"0": "Oak", "1": "Elm"}


def test_odd_tables_of_edges():
    frame = pd.DataFrame({"u": ["a", "a"], "v": ["b", "c"]})
    expected = one_way("a b, a c")
    twice = frame.set_axis(pd.MultiIndex.from_arrays([[1, 2], [1, 2]], names=["n", "n"]))
    assert edges_of(twice, directed=True) == expected
    arrow = pytest.importorskip("pyarrow").Table.from_pandas(frame.set_index("u"))
    assert edges_of(arrow, directed=True) == expected
    assert edges_of(frame.assign(Type="Directed")) == expected
    with pytest.raises(SettingsError, match="choose them by those names"):
        edges_of(pd.DataFrame([["a", "likes", "b"]]), source=1, target=3)


def test_the_nodes_may_lie_inside_a_field(tmp_path):
    (tmp_path / "e.jsonl").write_text('{"edge": {"u": "a", "v": "b"}}\n')
    named = {"source": "edge.u", "target": "edge.v"}
    assert edges_of(tmp_path / "e.jsonl", directed=True, **named) == one_way("a b")
