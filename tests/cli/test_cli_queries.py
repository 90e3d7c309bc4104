import io
import json
import subprocess
import sys

import pytest

from wordkin.cli.app import main
from wordkin.cli.terminal import printable
from wordkin.formats.native import write_archive
from wordkin.vectors import KeyedVectors, load_vectors

WORDS = ["man", "king", "woman", "queen", "森林"]
MATRIX = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [-1, -1, 0]]


@pytest.fixture
def wordkin(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds `model`; gives the exit code and both outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)
    vectors = KeyedVectors(3)
    vectors.add_vectors(WORDS, MATRIX)
    vectors.save("model")

    def run(arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["wordkin", *arguments.split()])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def test_similar_prints_aligned_neighbours(wordkin):
    table = "man\n  king    0.7071\n  woman   0.0000\n  queen   0.0000\n  森林   -0.7071\n"
    assert wordkin("similar model man") == (0, table, "")


def test_similar_reads_stdin_suggests_spellings_and_goes_on(wordkin):
    code, out, err = wordkin("similar model -n 1 --json", "\ufeffman quen\r\n\nKING\n0\nwoman\n")
    assert objects(out) == [
        {"query": "man", "results": [{"word": "king", "score": 0.707107}]},
        {"query": "woman", "results": [{"word": "queen", "score": 0.707107}]},
    ]
    assert code == 1
    assert err.splitlines() == [
        "error: 'quen' is not in the vocabulary. Did you mean 'queen'?",
        "error: 'KING' is not in the vocabulary. Did you mean 'king'?",
        "error: '0' is not in the vocabulary.",
    ]


def test_odd_keys_can_be_asked_for_and_stay_text(wordkin):
    vectors = KeyedVectors(2)
    vectors.add_vectors([7, "red oak", "\x1b[2J[bold]"], [[1, 0], [1, 1], [0, 1]])
    vectors.save("odd")
    code, out, _ = wordkin("similar odd", "7\nred oak\n")
    assert (code, out.count("\\x1b[2J[bold]"), "\x1b" in out) == (0, 2, False)
    assert printable("a\n\x9b\u202e\ud800 森") == "a\\n\\x9b\\u202e\\ud800 森"


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_analogy(wordkin, method):
    given = wordkin(f"analogy model man king woman --json --method {method}")
    assert objects(given[1])[0]["results"][0]["word"] == "queen"
    assert wordkin(f"analogy model --json --method {method}", "man king woman\n") == given
    code, _, err = wordkin("analogy model man king")
    assert (code, "three words" in err) == (1, True)


def test_evaluate_tells_the_kind_of_each_file(wordkin, tmp_path):
    (tmp_path / "questions").write_text(": royal\nman king woman queen\n: other\na b c d\n")
    (tmp_path / "pairs").write_text("man,king,9\nman,queen,1\nking,queen,5\nman,elf,2\n")
    (tmp_path / "foreign").write_text("a b c d\n")
    code, out, err = wordkin("evaluate model questions foreign pairs --json")
    questions, pairs = objects(out)
    assert (questions["accuracy"], questions["coverage"]) == (1, 0.5)
    assert [section["accuracy"] for section in questions["sections"]] == [1, None]
    assert (pairs["spearman"], pairs["coverage"]) == (pytest.approx(1), 0.75)
    assert (code, err.startswith("error: foreign: none of the 1 questions")) == (1, True)
    rows = [line.split() for line in wordkin("evaluate model questions pairs")[1].splitlines()]
    assert ["total", "100.0%", "1", "1", "2", "50.0%"] in rows
    assert ["spearman", "1.0000"] in rows


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("a.bin", "word2vec binary"),
        ("a.vec.gz", "word2vec text"),
        ("a.txt --to glove", "GloVe text"),
        ("a.bin --to native", "native"),
    ],
)
def test_convert_and_info(wordkin, target, name):
    assert wordkin(f"convert model {target} --limit 4") == (0, "", "")
    path = target.split()[0]
    assert load_vectors(path).vectors.tolist() == MATRIX[:4]
    facts = objects(wordkin(f"info {path} --json")[1])[0]
    assert (facts["format"], facts["words"], facts["first_words"]) == (name, 4, WORDS[:4])


def test_convert_to_the_projector_but_never_onto_its_source(wordkin, tmp_path):
    assert wordkin("convert model board --to projector")[0] == 0
    assert (tmp_path / "board" / "metadata.tsv").read_text("utf-8").split() == WORDS
    code, _, err = wordkin("convert model ./model")
    assert (code, "being read" in err) == (1, True)


def test_info_shows_how_a_model_was_trained(wordkin):
    archive = KeyedVectors.load("model").to_archive()
    archive.metadata["model"] = {"settings": {"window": 5}, "loss_history": [2.5, 2.0]}
    write_archive("model", archive)
    expected = "model:\n  settings:\n    window: 5\n  loss_history: [2.5, 2.0]\n"
    assert wordkin("info model")[1].endswith(expected)


def test_cluster(wordkin, tmp_path):
    pytest.importorskip("sklearn")
    printed = wordkin("cluster model -k 3")[1]
    classes = dict(line.split() for line in printed.splitlines())
    assert classes["man"] == classes["king"] != classes["woman"] == classes["queen"]
    assert wordkin("cluster model -k 3 -o classes") == (0, "", "")
    assert (tmp_path / "classes").read_text("utf-8") == printed
    listed = objects(wordkin("cluster model -k 3 --json")[1])
    assert {each["word"]: str(each["class"]) for each in listed} == classes


def test_words_that_the_output_cannot_encode_are_escaped(wordkin, monkeypatch):
    output = io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(output, "ascii"))
        assert wordkin("similar model man")[0] == 0
        assert b"\\u68ee\\u6797" in output.getvalue()


def test_a_missing_file_is_one_line(wordkin):
    assert wordkin("similar absent man") == (1, "", "error: absent: No such file or directory\n")


def test_a_query_imports_nothing_slow(wordkin):
    program = "from wordkin.cli.app import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, "similar", "model", "man"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "scipy", "sklearn", "fsspec", "rich"}
