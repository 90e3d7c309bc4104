import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES

from wordkin import KeyedVectors, load_vectors
from wordkin.vectors import save_vectors

STORED = FIXTURES / "version-2"


@pytest.fixture
def run(wordkin, whole):
    whole.save("whole")
    pairs = [(f"w{n}", f"w{n + 2000}") for n in range(10, 200)]
    Path("pairs").write_text("".join(f"{a} {b} {whole.similarity(a, b)}\n" for a, b in pairs))
    answer = whole.most_similar(["w2", "w3"], ["w1"])[0][0]
    Path("questions").write_text(f": all\nw1 w2 w3 {answer}\nw1 w2 w4 w6\n")
    return wordkin


def test_it_prints_what_was_lost(run):
    code, out, err = run("compress whole -o small --test pairs")
    assert (code, err) == (0, "")
    assert "of the 10 nearest neighbours stay the same" in out
    assert "pairs, spearman  1.0000  0.99" in out
    assert "compressed:" in run("info small --verify")[1]
    assert run("compress whole -o small -q") == (0, "", "")


def test_its_scores_are_those_of_evaluate(run):
    facts = json.loads(run("compress whole -o small --test pairs --test questions --json")[1])
    assert facts["bytes"] == Path("small").stat().st_size
    for test in facts["tests"]:
        for file, name in ("whole", "score_before"), ("small", "score"):
            evaluated = json.loads(run(f"evaluate {file} {test['file']} --json")[1])
            assert test[name] == evaluated[test["measure"]]


def test_dropped_words_count_as_lost(run):
    facts = json.loads(run("compress whole -o small --size 9kB --test pairs --json")[1])
    assert facts["rows"] < facts["rows_before"] / 10
    assert facts["same_neighbours"] < 0.15
    assert (facts["tests"][0]["score"], facts["tests"][0]["coverage"]) == (None, 0)


@pytest.mark.filterwarnings("ignore::wordkin.WordkinWarning")
@pytest.mark.parametrize("to", ["text", "binary", "glove", "fasttext"])
def test_other_formats_are_compressed(run, with_subwords, to):
    save_vectors(with_subwords, "theirs", to)
    facts = json.loads(run("compress theirs -o small --json")[1])
    assert facts["same_neighbours"] > 0.75
    assert load_vectors("small").can_infer("w99999") == (to == "fasttext")
    assert ("same_neighbours_unseen" in facts) == (to == "fasttext")


@pytest.mark.filterwarnings("always::wordkin.WordkinWarning")
def test_documents_are_taken_or_said_to_be_left_out(run):
    source = STORED / "kinds" / "dm.wordkin"
    assert "without the documents" in run(f"compress {source} -o words")[2]
    assert "documents" in run(f"compress {source} -o tags --documents")[1]
    assert KeyedVectors.load("tags").index_to_key == list(range(12))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("whole -o whole --force", "is being read"),
        ("whole -o ./link --force", "is being read"),
        ("whole -o pairs --test pairs --force", "is being read"),
        ("whole -o pairs", "--force"),
        ("whole -o small.vec", "only a native file"),
        ("whole -o small.ftz", "only a native file"),
        ("whole -o small --size 2kB", "--size"),
        ("whole -o small --size much", "5MB"),
        ("whole -o small --test missing", "missing"),
        ("whole -o small --documents", "no documents"),
        (f"{STORED / 'index.wordkin'} -o small", "an index"),
    ],
)
def test_a_refusal_changes_no_file(run, line, cause):
    Path("link").symlink_to("whole")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, err = run(f"compress {line}")
    assert (code != 0, cause in err) == (True, True), err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "line",
    [
        "similar small w1",
        "similar small w1 --limit 50",
        "analogy small w1 w2 w3",
        "evaluate small pairs questions",
        "evaluate small questions --restrict-vocab 2499 --method 3cosmul",
        "convert small out --vectors-only --to text",
        "convert small out --limit 2000",
        "info small",
    ],
)
@pytest.mark.filterwarnings("ignore::wordkin.WordkinWarning")
def test_commands_that_answer_from_the_codes(run, small_file, line, never_unpacked):
    shutil.copy(small_file, "small")
    code, _, err = run(line)
    assert code == 0, err


@pytest.mark.parametrize(
    ("line", "package"),
    [
        ("cluster small -k 3", "sklearn"),
        ("plot small w1 w2 w3 -o map.png", "matplotlib"),
        ("compare small whole", "scipy"),
        ("classify small labelled.csv --text text --label label", "sklearn"),
        ("convert small out.csv --vectors-only", "numpy"),
        ("convert small out.parquet --vectors-only", "duckdb"),
        ("convert small out --to projector --vectors-only", "numpy"),
    ],
)
def test_other_commands_open_it(run, small_files, line, package):
    pytest.importorskip(package)
    shutil.copy(small_files / "tiered", "small")
    rows = "".join(f"{n % 2},w{n % 2} w{n}\n" for n in range(10, 90))
    Path("labelled.csv").write_text(f"label,text\n{rows}")
    code, _, err = run(line)
    assert code == 0, err


def test_the_explorer_answers_from_the_codes(small_file, never_unpacked):
    for package in "flask", "plotly", "sklearn", "waitress":
        pytest.importorskip(package)
    from wordkin.explorer.app import create_app
    from wordkin.explorer.explored import open_explored

    client = create_app(open_explored(str(small_file)), "secret").test_client()
    for asked in "word?word=w1", "analogy?a=w1&b=w2&c=w3", "map?method=pca":
        answer = client.get(f"/api/{asked}", headers={"Authorization": "token secret"})
        assert answer.status_code == 200, answer.text


def test_unseen_words_are_scored_from_the_codes(run, small_files, never_unpacked):
    Path("pairs").write_text("w1 w77777 1\nw2 w3 2\nw88888 w88889 3\n")
    assert "3 unseen word(s)" in run(f"evaluate {small_files / 'subwords'} pairs")[1]


@pytest.mark.filterwarnings("ignore::wordkin.WordkinWarning")
@pytest.mark.parametrize("to", ["native", "binary", "fasttext", "npy"])
def test_converting_keeps_the_vectors(run, small_file, to):
    assert run(f"convert {small_file} out --to {to}")[0] == 0
    found = np.load("out") if to == "npy" else load_vectors("out").vectors
    np.testing.assert_allclose(found, KeyedVectors.load(small_file).vectors, atol=1e-5)
    if to == "native":
        assert Path("out").stat().st_size == small_file.stat().st_size


def test_continuing_is_refused_and_starting_from_it_is_not(run, topics_file):
    run(f"train {topics_file} -o model --dim 16 -q")
    run("compress model -o small")
    code, _, err = run(f"train {topics_file} --continue small -o more")
    assert (code, "compressed, and cannot go on training" in err) == (1, True)
    assert run(f"train {topics_file} --init small --dim 16 -o more -q")[0] == 0
