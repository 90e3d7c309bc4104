import re
import subprocess
import sys

import gensim
import numpy as np
import pytest
from helpers import ONE_CORE, assert_same_model, counts_in, run_wordkin, small, topic_purity
from typer.testing import CliRunner

from wordkin import KeyedVectors, Word2Vec, WordkinError, WordkinWarning, load_vectors
from wordkin.cli import word2vec
from wordkin.cli.app import app

SMALL = "--dim 16 --min-count 1 --sample 0 --workers 1"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(topics_file, monkeypatch):
    monkeypatch.chdir(topics_file.parent)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def train(arguments, defaults=SMALL):
    result = CliRunner().invoke(app, f"train {defaults} {arguments}", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_flags_mean_what_the_arguments_do(topics):
    printed = train(
        "topics.txt -o model --model skipgram --loss both --window 3 --negative 4 --alpha 0.03 "
        "--min-alpha 0.001 --epochs 2 --seed 9 --ns-exponent -0.5 --batching pair"
    )
    settings = {"sg": 1, "hs": 1, "window": 3, "negative": 4, "alpha": 0.03, "min_alpha": 0.001}
    expected = small(topics, **settings, epochs=2, seed=9, ns_exponent=-0.5, batching="pair")
    assert_same_model(Word2Vec.load("model"), expected)
    assert f"loss {expected.fixed_sample_losses[1]:.4f}" in printed
    assert "words/s" in printed


@pytest.mark.parametrize("name", ["out.bin", "out.txt", "out.vec", "out.bin.gz"])
def test_the_name_chooses_the_format(topics, name):
    assert train(f"topics.txt -o {name} --epochs 5 --quiet") == ""
    written = gensim.models.KeyedVectors.load_word2vec_format(name, binary=".bin" in name)
    np.testing.assert_array_equal(written.vectors, small(topics).wv.vectors)


def test_from_standard_input_to_an_answer(topics_file):
    done = run_wordkin("train", "-", "-o", "model", *SMALL.split(), input=topics_file.read_text())
    assert done.returncode == 0
    assert run_wordkin("similar", "model", "2_0", "-n", "1").stdout.split()[1].startswith("2_")


def test_a_mistake_is_one_line_with_no_traceback():
    done = run_wordkin("train", "topics.txt", "-o", "absent/model")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert done.stderr.startswith("error: absent/model")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("topics.txt -o topics.txt", "is being read"),
        (". -o vectors.txt", "lies in ., which is being read"),
        (". -o ../m --checkpoint run", "lies in"),
        ("topics.txt --init start.txt -o start.txt", "is being read"),
        ("topics.txt --continue topics.txt -o m", "use --init"),
        ("topics.txt -o -", "must be a file"),
        ("topics.txt -o m --checkpoint m", "would be written twice"),
        ("-o topics.txt start.txt", "--force"),
        ("topics.txt -o m --window 0", "window"),
        ("topics.txt -o m --window some", "'all'"),
        ("topics.txt -o m --loss hs --negative 5", "--loss both"),
        ("topics.txt -o m --negative 0", "--loss hs"),
        ("topics.txt -o m --item a", "--group-by"),
        ("topics.txt -o m --column a --item b", "does not go with"),
        ("topics.txt -o m --resume", "--checkpoint"),
        ("topics.txt -o m --min-count 9999", "--min-count 9999"),
    ],
)
def test_mistakes_name_their_cause(wordkin, arguments, message):
    code, _, error = wordkin(f"train {arguments} --dim 16 --workers 1")
    assert code == 1
    assert re.search(message, error)


def test_an_event_log_with_sessions_and_baskets(tmp_path):
    rows = ["u1;007;2024-01-01 10:05", "u1;7;2024-01-01 9:55", "u1;red wine;2024-01-01 15:00"]
    (tmp_path / "log.csv").write_text("\n".join(["User;Item;When", *rows]))
    log = "log.csv --item item --group-by user --order-by when"
    train(f"{log} --session-gap 30m --window all -o model")
    model = Word2Vec.load("model")
    assert (counts_in(model), model.corpus_count) == ({"007": 1, "7": 1, "red wine": 1}, 2)
    with pytest.raises(WordkinError, match="red wine"):
        train(f"{log} --epochs 1000000000 -o vectors.bin")  # refused before training


def test_a_text_column_with_a_tokenizer_and_stop_words(tmp_path):
    (tmp_path / "posts.csv").write_text('id,body\n1,"The oak, the ELM"\n')
    (tmp_path / "stop.txt").write_text("the\n")
    train("posts.csv --column body --tokenizer words --stopwords stop.txt -o model")
    assert counts_in(Word2Vec.load("model")) == {"oak": 1, "elm": 1}


def test_continue_keeps_the_models_settings_and_adds_words(tmp_path):
    train("topics.txt -o model --loss hs --window 2 --epochs 5")
    (tmp_path / "more.txt").write_text("0_0 0_new 0_1\n" * 9)
    train("more.txt --continue model -o model --epochs 2", defaults="")
    model = Word2Vec.load("model")
    assert (len(model.wv), model.window, model.hs, len(model.loss_history)) == (41, 2, 1, 7)
    for flags in ("--dim 8", "--loss both", "--model skipgram", "--tokenizer words", "--phrases"):
        with pytest.raises(WordkinError, match=f"{flags.split()[0]} is fixed"):
            train(f"more.txt --continue model -o other {flags}", defaults="")


def test_init_sets_the_dimension_and_freeze_keeps_the_vectors():
    start = KeyedVectors(15)
    start.add_vector("0_0", np.linspace(0, 1, 15))
    start.save_word2vec_format("start.txt")
    with pytest.warns(WordkinWarning, match="1 of 40"):
        train("topics.txt -o out.vec --init start.txt --freeze", defaults="")
    np.testing.assert_array_equal(load_vectors("out.vec")["0_0"], start["0_0"])


def c_tool(arguments, monkeypatch):
    flags = f"-train topics.txt -size 16 -sample 0 -threads 1 -debug 0 {arguments}"
    monkeypatch.setattr(sys, "argv", ["wordkin-word2vec", *flags.split()])
    word2vec.main()


@pytest.mark.parametrize("binary", [0, 1])
def test_the_c_tools_flags_defaults_and_layout(topics, tmp_path, monkeypatch, binary):
    c_tool(f"-output out -binary {binary} -cbow 0 -hs 1 -negative 0 -iter 2", monkeypatch)
    written = gensim.models.KeyedVectors.load_word2vec_format("out", binary=binary)
    expected = small(topics, sg=1, hs=1, negative=0, epochs=2, min_alpha=0.025e-4).wv
    assert written.index_to_key == ["</s>", *expected.index_to_key]
    np.testing.assert_allclose(written.vectors[1:], expected.vectors, atol=1e-6)
    assert (tmp_path / "out").read_bytes().endswith(b"\n" if binary else b" \n")


def test_the_c_tools_vocabulary_and_classes(tmp_path, monkeypatch):
    c_tool("-save-vocab vocab", monkeypatch)
    lines = (tmp_path / "vocab").read_text().splitlines()
    assert (lines[0], len(lines)) == ("</s> 600", 41)
    (tmp_path / "vocab").write_text("".join(f"{line}\n" for line in lines if line[0] != "3"))
    c_tool("-read-vocab vocab -output out", monkeypatch)
    vectors = load_vectors("out")
    assert topic_purity(vectors.vectors_for_all(vectors.index_to_key[1:])) == 1
    c_tool("-read-vocab vocab -output classes -classes 4", monkeypatch)
    pairs = [line.split() for line in (tmp_path / "classes").read_text().splitlines()]
    assert (len(pairs), len({(word[0], label) for word, label in pairs})) == (31, 4)


def test_the_demo_finds_related_words():
    done = subprocess.run(
        [sys.executable, "-m", "wordkin", "demo"], capture_output=True, text=True, **ONE_CORE
    )
    neighbours = next(line for line in done.stdout.splitlines() if line.startswith("  socket"))
    assert "connect" in neighbours or "sock" in neighbours.removeprefix("  socket")
    assert " is to " in done.stdout
