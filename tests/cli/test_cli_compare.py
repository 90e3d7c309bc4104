import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import planted_side

from wordkin import Word2Vec, compare_corpora

QUICK = "--deals 5 --epochs 5"


@pytest.fixture(scope="module")
def sides():
    return planted_side(0, mouse=0), planted_side(1, mouse=1)


@pytest.fixture(scope="module")
def study(sides, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.wordkin"
    compare_corpora(*sides, names=["old", "new"], deals=5, epochs=5, progress=False).save(path)
    return path


@pytest.fixture
def folders(sides, wordkin):
    for name, side in zip(["old", "new"], sides, strict=True):
        Path(name).mkdir()
        for number, text in enumerate(side):
            Path(name, f"{number:02}.txt").write_text(text)


def test_two_folders_to_a_table_a_plot_and_a_saved_result(wordkin, folders, study):
    files = "-o change.csv -o study.wordkin --plot change.png --one-sided apart.csv"
    code, out, said = wordkin(f"compare old/ new/ {QUICK} {files}")
    verdict, header, row, apart, _ = out.splitlines()
    assert (code, verdict[:35]) == (0, "1 of 121 words changed significantl")
    assert header.split()[-3:] == ["old", "new", "neighbours"]
    assert row.split()[0] == "mouse"
    assert "gained: t1" in row
    assert apart.startswith("1 word(s) have enough uses only in old, led by carriage")
    assert "deal 5/5" in said
    assert pd.read_csv("change.csv").word[0] == "mouse"
    assert pd.read_csv("apart.csv").word.tolist() == ["carriage"]
    assert Path("change.png").read_bytes().startswith(b"\x89PNG")
    assert wordkin(f"compare {study}")[1] == out
    assert wordkin(f"compare {study} {files} -q")[::2] == (0, "")  # each replaces its own kind
    assert "kind: comparison" in wordkin("info study.wordkin")[1]


def test_it_says_so_when_nothing_changed(wordkin):
    texts = planted_side(2, mouse=1, documents=80)
    pd.DataFrame({"text": texts, "party": ["Whig", "Tory"] * 40}).to_csv("all.csv")
    code, out, _ = wordkin(f"compare all.csv --column text --by party {QUICK} --plot none.svg")
    assert (code, out) == (
        0,
        "No word stands above the noise: none of 121 changed significantly.\n",
    )


def test_a_saved_result_answers_questions(wordkin, study):
    asked = "--word Mouse --axis 't0w0：t1w0, t0w1:t1w1' --weat mouse:t4w0,t5w0:t0w0:t1w0 -n 2"
    code, out, _ = wordkin(f"compare {study} {asked} --plot mouse.png")
    assert (code, out.count(" difference"), out[:13]) == (0, 2, "mouse: change")
    word, axis, weat = map(json.loads, wordkin(f"compare {study} {asked} --json")[1].splitlines())
    assert [near[0][:2] for near in word["neighbours"]["new"]] == ["t1", "t1"]
    assert (axis["word"], axis["difference"]["high"] < 0) == ("Mouse", True)
    assert weat["difference"]["high"] < 0
    assert len(wordkin(f"compare {study} --json")[1].splitlines()) == 121


def test_two_models_are_aligned_with_a_caution(wordkin, sides):
    for name, side in zip(["old.wordkin", "new.txt"], sides, strict=True):
        model = Word2Vec("\n".join(side).split("\n"), tokenizer="words", vector_size=16, sg=1)
        model.save(name) if "wordkin" in name else model.wv.save_word2vec_format(name)
    for _ in range(2):
        code, out, said = wordkin("compare old.wordkin new.txt -o far.csv")
        assert (code, out.splitlines()[1].split()[0]) == (0, "mouse")
        assert "cannot tell change from noise" in said
    assert len(pd.read_csv("far.csv")) == 121
    asked = "--word Mouse --axis t0w0:t1w0 --weat mouse:t4w0:t0w0:t1w0 --json"
    _, axis, weat = map(json.loads, wordkin(f"compare old.wordkin new.txt {asked}")[1].splitlines())
    assert axis["first"] > 0 > axis["second"]
    assert weat["difference"] < 0
    assert "--deals needs corpora" in wordkin("compare old.wordkin new.txt --deals 5")[2]
    assert "two models or two corpora" in wordkin("compare old.wordkin")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("old", "name two corpora"),
        ("old new --word mouze", "Did you mean 'mouse'"),
        ("old new --word mouse --axis carriage:t0w0", "needs 5 on each side"),
        ("old new --word carriage", "lower --min-count"),
        ("old new --axis a:b", "add --word"),
        ("old new --word mouse --axis a,b", "give pairs"),
        ("old new --weat a:b:c", "give four lists"),
        ("old new -o change.xlsx", "must end in"),
        ("old new -o old/change.csv", "being read"),
        ("old new -o table.csv", "does not look like"),
        ("old new -o a.csv --one-sided a.csv", "written twice"),
        ("old new --by party", "--by needs --column"),
        ("old table.csv", "with --column"),
        ("table.csv --column text --by party", "--group a --group b"),
        ("table.csv --column text --by party --group a", "--group twice"),
        ("table.csv table.csv --column text --group a", "--group needs --by"),
    ],
)
def test_mistakes_are_refused_before_any_training(wordkin, folders, monkeypatch, line, message):
    monkeypatch.delattr("wordkin.comparing.halves._train")
    Path("table.csv").write_text("text,party\none,a\ntwo,b\nthree,c\n")
    code, _, said = wordkin(f"compare {line}")
    assert code == 1
    assert message in said
