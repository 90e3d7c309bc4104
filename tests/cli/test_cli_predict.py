"""`predict` gives one answer for each line, and a table's labels as they were trained."""

import csv
from pathlib import Path

import pytest

from wordkin import TextClassifier

LABELS = {"ash": "+1", "elm": "-2.5", "fir": "=1+1", "oak": "oak"}


@pytest.fixture(scope="module")
def model(labelled, tmp_path_factory):
    texts, labels = labelled
    path = tmp_path_factory.mktemp("predict") / "model"
    TextClassifier(holdout=0, verbose=0).fit(texts, [LABELS[y] for y in labels]).save(path)
    return path


@pytest.mark.parametrize(
    "text", [b"ash1\rash2\nelm1 elm2\nfir1\rfir2\r\n", b"ash1 ash2\relm1 elm2\rfir1 fir2\r"]
)
def test_answers_stay_in_step_and_numbers_stay_numbers(wordkin, model, text):
    Path("texts").write_bytes(text)
    assert wordkin(f"predict {model} texts -o out.csv")[0] == 0
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        found = [(row["text"], row["label"]) for row in csv.DictReader(file)]
    assert found == [("ash1 ash2", "+1"), ("elm1 elm2", "-2.5"), ("fir1 fir2", "'=1+1")]
