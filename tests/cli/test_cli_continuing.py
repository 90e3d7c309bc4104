"""`train --continue` reads new data as the model's last was read, or asks."""

import random
from pathlib import Path

import networkx as nx
import pytest
from scipy import sparse

from wordkin import RandomWalks, Word2Vec

SMALL = "--dim 16 --workers 1 --epochs 80 --sample 0 --min-count 1"
GRAPH = "--graph --directed --weighted --walks 3 --walk-length 7 --p 0.5 --q 2"
LOG = "--item sku --group-by user --order-by time"


def write_log(name, seed=0):
    rng = random.Random(seed)
    rows = (f"{user},{rng.randrange(30)},{time}\n" for user in range(60) for time in range(4))
    Path(name).write_text("user,sku,time\n" + "".join(rows))


@pytest.fixture
def train(wordkin):
    Path("edges.txt").write_text("".join(f"{n} {(n + 1) % 9} {n + 1}\n" for n in range(9)))
    Path("lines.txt").write_text("1 2 3\n3 4 5\n")
    Path("baskets.csv").write_text("1,2,3\n4,5\n" * 20)
    write_log("log.csv")

    def run(arguments, code=0):
        result = wordkin(f"train {arguments} {SMALL}")
        assert result[0] == code, result[2]
        return " ".join(result[2].split())

    return run


def options_of(path):
    return Word2Vec.load(path).table_options


def test_a_graph_is_walked_as_before(train):
    train(f"edges.txt {GRAPH} -o m")
    assert f"as before: {GRAPH}." in train("edges.txt --continue m -o next")
    assert Word2Vec.load("next").corpus_total_words == 9 * 3 * 7
    assert options_of("next") == options_of("m")


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        ("--graph", {}),
        ("--q 3", {"q": 3}),
        ("--undirected --walks 2", {"directed": False, "walks": 2}),
        ("--unweighted --no-adjacency", {"weighted": False, "adjacency": False}),
    ],
)
def test_a_flag_overrides_only_its_own_option(train, flags, changed):
    train(f"edges.txt {GRAPH} -o m")
    train(f"edges.txt --continue m {flags} -o next")
    assert options_of("next") == options_of("m") | changed


def test_a_graphs_columns_are_remembered(train):
    train("log.csv --graph --source sku --target time --where user<9 -o m")
    train("log.csv --continue m -o next")
    assert Word2Vec.load("next").wv.index_to_key == Word2Vec.load("m").wv.index_to_key
    assert options_of("next") == options_of("m")


def test_a_graph_that_does_not_say_how_it_was_read_is_refused(train):
    train(f"edges.txt {GRAPH} -o m")
    model = Word2Vec.load("m")
    model.table_options = {"graph": True}  # all that version 0.1 saved
    model.save("m")
    assert "Add --graph" in train("edges.txt --continue m -o next", code=1)
    assert not Path("next").exists()
    train(f"edges.txt --continue m {GRAPH} -o next")
    assert options_of("next")["q"] == 2


def test_what_graphs_in_memory_remember():
    assert RandomWalks(nx.DiGraph([(0, 1)])).table_options["directed"] is True
    assert RandomWalks(nx.Graph([(0, 1, {"weight": 2})])).table_options["weighted"] is True
    assert "directed" not in RandomWalks(sparse.csr_array([[0, 1], [1, 0]])).table_options


@pytest.mark.parametrize(("corpus", "flags"), [("log.csv", LOG), ("baskets.csv", "--baskets")])
def test_a_file_that_may_be_a_table_or_not_is_refused_with_advice_that_works(train, corpus, flags):
    train(f"{corpus} {flags} -o m")
    Path("today.dat").write_text(Path(corpus).read_text())
    said = train("today.dat --continue m -o next", code=1)
    assert flags in said
    assert "--lines" in said
    train(f"today.dat {flags} --continue m -o next")
    assert Word2Vec.load("next").wv.index_to_key == Word2Vec.load("m").wv.index_to_key
    train("lines.txt --lines --continue m -o next")
    assert Word2Vec.load("next").corpus_total_words == 6


def test_naming_the_same_columns_keeps_the_other_options(train):
    train(f"log.csv {LOG} --where sku<9 -o m")
    train("log.csv --item sku --group-by user --continue m -o same")
    assert options_of("same") == options_of("m")
    train("log.csv --item time --group-by user --continue m -o other")
    assert "where" not in options_of("other")


def test_a_nightly_job_can_keep_its_checkpoint_flags(train):
    train(f"log.csv {LOG} -o m")
    train(f"log.csv {LOG} -o plain")
    nightly = "day.csv --continue m -o m --checkpoint run --resume"
    for night in 1, 2:
        write_log("day.csv", night)
        train(nightly)
        train("day.csv --continue plain -o plain")
    assert (Word2Vec.load("m").wv.vectors == Word2Vec.load("plain").wv.vectors).all()
    assert "has learned this corpus already" in train(nightly, code=1)
    train(nightly.removesuffix(" --resume"))


def test_an_item_to_exclude_must_be_one_item(train, wordkin):
    Path("names.csv").write_text("id,name\n" + "".join(f"{n},Heat {n}x\n" for n in range(30)))
    train(f"log.csv {LOG} --titles names.csv -o m")
    code, answer, said = wordkin("recommend m 3 --exclude heat")
    assert (code, answer, "fits several titles" in said) == (1, "", True)
