"""What `classify` and `evaluate` refuse, and what they say of the words that they used."""

import json

import numpy as np
import pytest

from wordkin import TextClassifier

pytest.importorskip("sklearn")
pytest.importorskip("duckdb")

CLASSIFY = "notes.csv --text text --label label"


@pytest.fixture
def notes(labelled, tmp_path):
    """Random labels, which a classifier has learned by heart."""
    texts = [f"{text} note{number}" for number, text in enumerate(labelled[0])]
    labels = np.random.default_rng(0).choice(["yes", "no"], len(texts)).tolist()
    rows = (f"{text},{label}\n" for text, label in zip(texts, labels, strict=True))
    (tmp_path / "notes.csv").write_text("".join(["text,label\n", *rows]))
    TextClassifier(holdout=0).fit(texts, labels).save(tmp_path / "notes.wordkin")
    TextClassifier(holdout=0).fit(*labelled).save(tmp_path / "trees.wordkin")
    return texts


def test_vectors_that_were_trained_on_the_labels_are_refused(wordkin, notes):
    code, printed, said = wordkin(f"classify notes.wordkin {CLASSIFY}")
    assert (code, printed) == (1, "")
    assert "wordkin evaluate" in " ".join(said.split())
    assert wordkin("convert notes.wordkin words.wordkin --vectors-only")[0] == 0
    assert wordkin(f"classify words.wordkin {CLASSIFY}")[0] == 0


def test_the_known_words_are_counted(wordkin, notes):
    result = json.loads(wordkin(f"classify trees.wordkin {CLASSIFY} --json")[1])
    words = sum(len(text.split()) for text in notes)
    assert (result["words"], result["known_words"]) == (words, words - len(notes))
    assert result["accuracy"] < 0.65
    assert f"of the texts' {words:,} words" in wordkin(f"classify trees.wordkin {CLASSIFY}")[1]


@pytest.mark.parametrize(
    "line",
    [
        f"classify trees.wordkin {CLASSIFY}",
        "evaluate notes.wordkin notes.csv --column text --label label",
    ],
)
def test_a_plot_replaces_another_kind_of_file_only_by_force(wordkin, notes, tmp_path, line):
    pytest.importorskip("matplotlib")
    (plot := tmp_path / "report.png").write_text("my own words\n")
    assert wordkin(f"{line} --plot report.png")[0] == 1
    assert plot.read_text() == "my own words\n"
    assert wordkin(f"{line} --plot report.png --force")[0] == 0
    assert plot.read_bytes().startswith(b"\x89PNG")
