"""Standard streams that fail, and the ways of Windows, which are simulated."""

import io
import os
import subprocess
import sys
import threading

import pytest
from helpers import WORDKIN, small

from wordkin import Word2Vec
from wordkin.cli import terminal

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")
TRAIN = "train topics.txt -o model --dim 16 --sample 0 --workers 1 --checkpoint run"


def shell(line, folder, **options):
    command = ["sh", "-c", f'"$@" {line}', "sh", *WORDKIN]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, cwd=folder, text=True, timeout=300, **options)


@pytest.fixture
def unread_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        yield pipe


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "v.txt").write_text("4 2\n橡 1 0\né 1 1\n* 0 1\n~ -1 1\n", "utf-8")


@on_linux
@pytest.mark.parametrize("streams", ["2>/dev/full", "2>&1", "<&- >&- 2>&-"])
def test_a_run_outlives_its_messages(topics_file, tmp_path, unread_pipe, streams):
    assert shell(f"{TRAIN} {streams}", tmp_path, stdout=unread_pipe).returncode == 0
    assert len(Word2Vec.load(tmp_path / "model").loss_history) == 11


def test_so_does_one_in_the_library(topics, monkeypatch):
    class Unread(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", Unread())
    assert len(small(topics, epochs=2, progress=True).loss_history) == 2


@on_linux
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("similar v.txt <&-", "standard input: it is closed"),
        ("train - -o model <&-", "it is closed"),
        ("similar v.txt é >&-", "standard output: it is closed"),
        ("--help >&-", "standard output: it is closed"),
        ("convert v.txt /dev/stdout >&-", "/dev/stdout"),
        ("info v.txt >/dev/full", "No space left"),
    ],
)
def test_lost_input_or_results_are_an_error_of_one_line(vectors, tmp_path, line, message):
    done = shell(line, tmp_path)
    assert (done.returncode, done.stderr[:7], done.stderr.count("\n")) == (1, "error: ", 1)
    assert message in done.stderr


@on_linux
def test_a_reader_that_has_seen_enough_gets_no_complaint(vectors, tmp_path, unread_pipe):
    done = shell("info v.txt", tmp_path, stdout=unread_pipe)
    assert (done.returncode, done.stderr) == (1, "")


@on_linux
def test_no_room_for_a_thread(wordkin, monkeypatch):
    monkeypatch.setattr("wordkin.cli.app.app", lambda **_: threading.Thread().start())
    usual = threading.stack_size(1 << 60)
    try:
        code, _, message = wordkin("train")
    finally:
        threading.stack_size(usual)
    assert code == 1
    assert "no room for another thread" in message


def test_on_windows_pipes_carry_utf8(wordkin, vectors, monkeypatch):
    monkeypatch.setattr(terminal, "WINDOWS", True)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\r\n".encode()), "cp1252"))
    with monkeypatch.context() as piped:
        piped.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        assert wordkin("similar v.txt")[0] == 0
    assert "橡".encode() in output.buffer.getvalue()


def test_on_windows_the_prompt_names_its_keys(wordkin, vectors, monkeypatch):
    class Console(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(terminal, "WINDOWS", True)
    monkeypatch.setattr(sys, "stdin", Console())
    assert "Ctrl-Z, then Enter" in wordkin("similar v.txt")[2]


def test_on_windows_words_are_no_patterns(wordkin, vectors, monkeypatch):
    class WindowsOs:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr("typer.core.os", WindowsOs())
    code, _, message = wordkin("similar v.txt * ~")
    assert (code, message) == (0, "")
