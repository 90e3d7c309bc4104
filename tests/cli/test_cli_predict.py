"""`predict` gives one answer for each line, and a table's labels as they were trained."""

import csv
import json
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


def test_several_files_are_answered_in_order(wordkin, model):
    Path("b").write_text("oak1 oak2")
    Path("a").write_text("ash1 ash2\nelm1 elm2\n")
    lines = wordkin(f"predict {model} b a")[1].splitlines()
    assert [line.split("\t")[0] for line in lines] == ["oak", "+1", "-2.5"]
    assert "being read" in wordkin(f"predict {model} b a -o a --force")[2]
    assert "--id-column needs --column" in wordkin(f"predict {model} a --id-column id")[2]


@pytest.mark.filterwarnings("ignore:1 of 9,001 texts have no known word")
def test_ids_stay_with_their_answers(wordkin, model):
    rows = [f"{number:05},{'oak1' if number % 3 else 'ash1'}\n" for number in range(9000)]
    Path("a.csv").write_text("key,text\n" + "".join(rows))
    Path("b.jsonl").write_text('{"key": "=A1", "text": "unseen"}\n')
    for name in ["out.csv", "out.jsonl", "out.txt"] * 2:  # each may replace its own kind
        line = f"predict {model} a.csv b.jsonl --column text --id-column key -o {name}"
        assert wordkin(line)[0] == 0
    expected = [(row[:5], "oak" if "oak" in row else "+1") for row in rows]
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["id"], row["label"]) for row in csv.DictReader(file)] == [
            *expected,
            ("'=A1", ""),
        ]
    lines = Path("out.txt").read_text().splitlines()
    assert [tuple(line.split("\t")[:2]) for line in lines] == [
        *expected,
        ("=A1", "(no known word)"),
    ]
    answers = map(json.loads, Path("out.jsonl").read_text().splitlines()[:-1])
    assert [(each["id"], each["results"][0]["label"]) for each in answers] == expected


def test_among_leaves_the_other_labels_out(wordkin, model):
    Path("a").write_text("ash1 ash2 oak1\n")
    cells = wordkin(f"predict {model} a -n 4 --among oak --among =1+1")[1].split()
    assert cells[::2] == ["oak", "=1+1"]
    assert sum(map(float, cells[1::2])) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("ids", [range(10, 600_010, 2), range(300_000)])
def test_an_index_that_pandas_stored_as_a_range_is_a_column(wordkin, model, ids):
    pandas = pytest.importorskip("pandas")
    texts = ["oak1" if number % 7 else "ash1" for number in ids]
    table = pandas.DataFrame({"text": texts}, pandas.RangeIndex(ids, name="key"))
    table.to_parquet("a.parquet", row_group_size=50_000)
    lines = wordkin(f"predict {model} a.parquet --column text --id-column key")[1].splitlines()
    expected = [[str(number), "oak" if number % 7 else "+1"] for number in ids]
    assert [line.split("\t")[:2] for line in lines] == expected
