import csv
import json

import pytest
from helpers import run_wordkin

from wordkin import TextClassifier

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")


@pytest.fixture
def table(labelled, tmp_path):
    rows = "".join(f"{text},{label}\n" for text, label in zip(*labelled, strict=True))
    (tmp_path / "trees.csv").write_text("text,kind\n" + rows)
    return "trees.csv --column text --label kind"


@pytest.fixture
def model(labelled, tmp_path):
    TextClassifier(holdout=0).fit(*labelled).save(tmp_path / "model")


def test_a_table_and_marked_lines_give_the_same_classifier(wordkin, table, labelled_file, tmp_path):
    code, _, said = wordkin(f"train {table} -o one")
    assert (code, wordkin("train labelled.txt --supervised -q -o two")) == (0, (0, "", ""))
    for part in "epoch 1/", "Held out 40 texts", "4 labels to one, from all 400 texts":
        assert part in said
    assert wordkin("predict one labelled.txt -n 4") == wordkin("predict two labelled.txt -n 4")
    assert "held_out" in wordkin("info one")[1]
    assert wordkin("similar one oak1 -n 1")[1].split()[1].startswith("oak")


def test_every_line_gets_its_answer_in_order(model, tmp_path):
    kinds = ["oak", "elm", "zebra", "fir"] * 3000
    done = run_wordkin(
        "predict", "model", input="".join(f"{k}1 {k}2\n" for k in kinds), cwd=tmp_path
    )
    expected = ["(no known word)" if kind == "zebra" else kind for kind in kinds]
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == expected
    assert "3,000 of 12,000 texts have no known word" in done.stderr


def test_a_threshold_and_json(wordkin, model, tmp_path):
    (tmp_path / "texts").write_text("oak1 oak2 oak3\n\n")
    assert len(wordkin("predict model texts -n 9")[1].split("\n")[0].split("\t")) == 8
    first, second = map(
        json.loads, wordkin("predict model texts -n 9 --threshold .5 --json")[1].splitlines()
    )
    assert [each["label"] for each in first["results"]] == ["oak"]
    assert second == {"results": [], "has_known_word": False}


def test_a_written_table_keeps_every_row_and_its_text_as_text(wordkin, model, tmp_path):
    (tmp_path / "new.csv").write_text('id,body\n1,"=oak1, ""oak2"""\n2,\n3,elm1\n')
    assert wordkin("predict model new.csv --column body -n 2 -o out.csv")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["text"], row["label"], row["note"]) for row in csv.DictReader(file)]
    assert rows == [('\'=oak1, "oak2"', "oak", ""), ("", "", "no known word"), ("elm1", "elm", "")]


def test_an_empty_row_gets_an_answer_and_an_empty_file_none(wordkin, model, tmp_path):
    (tmp_path / "new.csv").write_text('text\noak1\n""\nelm1\n')
    lines = wordkin("predict model new.csv --column text")[1].splitlines()
    assert [line.split("\t")[0] for line in lines] == ["oak", "(no known word)", "elm"]
    (tmp_path / "empty").touch()
    assert wordkin("predict model empty") == (0, "", "")


def test_an_endless_line_is_refused(wordkin, model, tmp_path):
    (tmp_path / "long").write_text("oak1\n" + "elm1 " * 2_100_000)
    assert "long, line 2: it is longer than the limit" in wordkin("predict model long")[2]


def test_lists_of_labels_and_new_numbers(wordkin, tmp_path):
    TextClassifier().fit(["a", "b"] * 9, [1, 2] * 9).save(tmp_path / "model")
    rows = [
        {"text": "c", "stars": [3]},
        {"text": "a b", "stars": [1, 2]},
        {"text": "d", "stars": []},
    ]
    (tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, rows * 9)))
    code, _, said = wordkin("train more.jsonl --column text --label stars --continue model -o more")
    assert (code, TextClassifier.load("more").classes_.tolist()) == (0, [1, 2, 3])
    assert "skipped 9 of 27 rows" in said


def test_labels_are_text_in_a_terminal(wordkin, tmp_path):
    TextClassifier().fit(["a", "b"] * 9, ["\x1b[2J", "x\ny"] * 9).save(tmp_path / "model")
    (tmp_path / "texts").write_text("a\nb\n")
    lines = wordkin("predict model texts")[1].splitlines()
    assert [line.split("\t")[0] for line in lines] == ["\\x1b[2J", "x\\ny"]


def test_evaluate_gives_the_report_of_classify(wordkin, model, table, labelled_file, tmp_path):
    code, output, _ = wordkin(f"evaluate model {table} --plot report.png")
    assert (code, (tmp_path / "report.png").exists()) == (0, True)
    assert "true \\ predicted" in output
    assert "400 texts: precision at 1 1.000, recall at 1 1.000" in output
    result = json.loads(wordkin("evaluate model labelled.txt -n 2 --json")[1])
    assert (result["precision"], result["recall"], result["accuracy"]) == (0.5, 1, 1)


def test_several_labels_in_a_cell_and_going_on(wordkin, model, tmp_path):
    (tmp_path / "more.csv").write_text("text,tags\n" + 'yew1 oak1,"yew; oak"\nelm1,elm\n' * 20)
    table = "more.csv --column text --label tags --label-separator ;"
    assert wordkin(f"train {table} --continue model -q -o more") == (0, "", "")
    assert "yew" in TextClassifier.load("more").classes_
    assert "precision at 1 1.000, recall at 1 0.667" in wordkin(f"evaluate more {table}")[1]


def test_a_classifier_converts_to_fasttexts_format_and_back(wordkin, labelled_file):
    wordkin("train labelled.txt --supervised --tokenizer whitespace --buckets 5000 -q -o model")
    assert wordkin("convert model m.bin --to fasttext")[0] == 0
    assert wordkin("convert m.bin back")[0] == 0
    assert wordkin("predict back labelled.txt") == wordkin("predict model labelled.txt")


@pytest.mark.parametrize(
    ("line", "cause"),
    {
        "train trees.csv --column text --label stars -o m": "stars",
        "train trees.csv --label kind -o m": "needs both --column",
        "train trees.csv --column kind --label text -o m": "occur only once",
        "train trees.csv --supervised -o m": "is a table",
        "train topics.txt --supervised -o m": "line 1: none of the 600 lines has a label",
        "train labelled.txt --supervised -o m.bin": "--to fasttext",
        "train labelled.txt --supervised --window 3 -o m": "--window does not go with a classifier",
        "train labelled.txt --supervised --continue model --dim 5 -o m": "--dim is fixed by model",
        "train topics.txt --loss ova -o m": "--loss ova needs --label or --supervised",
        "train topics.txt --balanced -o m": "--balanced needs --label or --supervised",
        "train topics.txt --continue model -o m": "none of the 600 lines has a label",
        "predict model trees.csv": "--column",
        "predict model topics.txt -o topics.txt": "being read",
        "evaluate model topics.txt": "none of the 600 lines has a label",
    }.items(),
)
def test_mistakes_are_named(wordkin, model, table, labelled_file, topics_file, line, cause):
    code, _, error = wordkin(line)
    assert code == 1
    assert cause in error
