"""How `train` names its job, refuses the flags of the others, and explains itself."""

from pathlib import Path

import pytest
import typer

from wordkin import TextClassifier
from wordkin.cli.app import app

COMMANDS = typer.main.get_command(app).commands
ASKS_FOR = {
    "words": "",
    "documents": "--documents",
    "labels": "--supervised",
    "items": "--item a --group-by b",
    "graph": "--graph",
}
TAKEN_BY = {
    "--window 3": "words documents items graph",
    "--device cuda": "words documents items graph",
    "--titles names.csv": "words documents items graph",
    "--subwords": "words labels items graph",
    "--column text": "words documents labels",
    "--holdout 0.1": "words labels items",
    "--tune": "words labels items",
    "--tag file": "documents",
    "--model dm": "documents",
    "--word-ngrams 1": "labels",
    "--loss ova": "labels",
    "--walks 2": "graph",
    "--undirected": "graph",
}


@pytest.mark.parametrize("job", ASKS_FOR)
def test_a_flag_of_another_job_is_refused_by_name(wordkin, job):
    for option, jobs in TAKEN_BY.items():
        code, _, error = wordkin(f"train absent.csv {ASKS_FOR[job]} {option} -o model")
        assert code == 1
        is_refused = " needs --" in error or " does not go with " in error
        assert is_refused == (job not in jobs.split()), error
        assert not is_refused or error.startswith(f"error: {option.split()[0]} ")


def test_a_continued_classifier_says_its_own_job(wordkin, labelled_file):
    first = "train labelled.txt --supervised --buckets 5000 --holdout 0 -o first"
    assert wordkin(first)[0] == 0
    assert wordkin("train labelled.txt --continue first -o second")[0] == 0
    assert list(TextClassifier.load("second").classes_) == ["ash", "elm", "fir", "oak"]
    error = wordkin("train labelled.txt --continue first --documents -o third")[2]
    assert "--documents does not go with a classifier" in error


@pytest.mark.parametrize(
    ("words", "holdout", "corpus"),
    [
        ("log.csv --holdout", "last", ["log.csv"]),
        ("log.csv --holdout -q", "last", ["log.csv"]),
        ("--holdout log.csv", "last", ["log.csv"]),
        ("--holdout -", "last", ["-"]),
        ("--holdout 2024.csv 2024-01-31.csv", "last", ["2024.csv", "2024-01-31.csv"]),
        ("--holdout 2024-01-31.csv", "last", ["2024-01-31.csv"]),
        ("--holdout s3://shop/log.csv", "last", ["s3://shop/log.csv"]),
        ("--holdout last log.csv", "last", ["log.csv"]),
        ("--holdout 7d log.csv", "7d", ["log.csv"]),
        ("--holdout .1 log.csv", ".1", ["log.csv"]),
        ("--holdout 1e-1 log.csv", "1e-1", ["log.csv"]),
        ("--holdout 2024-01-31 log.csv", "2024-01-31", ["log.csv"]),
        ("--holdout 2024-01-31T10:00Z log.csv", "2024-01-31T10:00Z", ["log.csv"]),
        ("--holdout=soon log.csv", "soon", ["log.csv"]),
    ],
)
def test_holdout_goes_by_the_form_of_the_next_word(tmp_path, monkeypatch, words, holdout, corpus):
    monkeypatch.chdir(tmp_path)
    for name in "7d", "last", "2024-01-31":
        Path(name).touch()
    parsed = COMMANDS["train"].make_context("train", words.split()).params
    assert (parsed["holdout"], list(parsed["corpus"])) == (holdout, corpus)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_help_shows_no_value_for_a_flag_that_takes_none(wordkin, command):
    code, out, _ = wordkin(f"{command} --help")
    assert (code, "<bool>" in out) == (0, False)
