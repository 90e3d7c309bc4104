import gzip
import io
import json
import shlex
import sys
from pathlib import Path

import pytest

from wordkin.cli.app import main
from wordkin.corpus.phrases import FrozenPhrases

TEXT = "".join(f"{n} bank of  england\n\n" for n in range(8))
JOINED = "".join(f"{n} bank_of_england\n\n" for n in range(8))
OPTIONS = "--threshold 0.5 --connector-words english -o out"


@pytest.fixture
def phrases(tmp_path, monkeypatch, capsys):
    """Runs the command on `text`, as a file and on standard input; gives the code and outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)

    def run(arguments, text=TEXT, encoding="utf-8"):
        Path("text").write_bytes(text.encode(encoding))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
        monkeypatch.setattr(sys, "argv", ["wordkin", "phrases", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("source", ["text", "-"])
def test_prints_joins_and_saves(phrases, source):
    code, out, err = phrases(f"{source} {OPTIONS} --save saved")
    assert (code, out, err) == (0, "bank_of_england  0.8906\n", "Found 1 phrase in 32 words.\n")
    assert Path("out").read_text() == JOINED
    assert FrozenPhrases.load("saved")[["bank", "of", "england"]] == ["bank_of_england"]


def test_json_and_npmi(phrases):
    _, out, _ = phrases("text --scoring npmi --json -n 1")
    assert json.loads(out) == {"phrase": "bank_of", "score": 1.0}


def test_raw_text_in_another_encoding(phrases):
    Path("connectors").write_text("À\n", encoding="utf-16")
    options = "--tokenizer words --encoding utf-16 --connector-words connectors --delimiter +"
    phrases(f"text {options} --threshold 0.1 -o out.gz", "Pâte À choux!\r\n" * 9, "utf-16")
    assert gzip.decompress(Path("out.gz").read_bytes()).decode() == "pâte+à+choux\n" * 9


def test_files_are_joined_in_order(phrases):
    Path("more").write_text("the end")
    phrases(f"more text {OPTIONS}")
    assert Path("out").read_text() == "the end\n" + JOINED


def test_a_long_line_stays_one_line(phrases, monkeypatch):
    monkeypatch.setattr("wordkin.text.lines.BLOCK", 9001)
    phrases("text --threshold 1e-9 -o out", "a b " * 12_000 + "\nc")
    assert Path("out").read_text().split("\n") == [" ".join(["a_b"] * 12_000), "c", ""]


def test_words_stay_text_in_a_terminal(phrases):
    _, out, _ = phrases("text --threshold 0.1", "\x1b[31m [bold]\n" * 9)
    assert out.startswith("\\x1b[31m_[bold]")


@pytest.mark.filterwarnings("always")
def test_warnings(phrases):
    code, out, err = phrases("text", "今天的天气真是非常好\n")
    assert (code, out) == (0, "")
    assert "--tokenizer chinese" in err
    assert "lower --threshold" in err


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("text", "\n \n", "no words in text"),
        ("missing", TEXT, "missing: No such file"),
        ("text --encoding ascii", "a\né", "line 2"),
        ("text --threshold 0", TEXT, "threshold must be above 0"),
        ("text --delimiter ' '", TEXT, "--delimiter"),
        ("text --tokenizer none", TEXT, "unknown tokenizer"),
        ("text -o ./text", TEXT, "being read"),
        ("text --save ./text", TEXT, "being read"),
        ("text --save nowhere/saved", TEXT, "Cannot write"),
    ],
)
def test_a_mistake_is_named_and_the_old_output_stays(phrases, arguments, text, message):
    Path("out").write_text("old")
    output = "" if " -o " in arguments else "-o out"
    code, _, err = phrases(f"{output} --force {arguments}", text)
    assert (code, Path("out").read_text()) == (1, "old")
    assert message in err
