"""The commands classify and plot."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import small

CLASSIFY = "classify model rows.csv --text text --label topic"


@pytest.fixture
def rows(wordkin, topics):
    model = small(topics)
    model.save("model")
    model.wv.save_word2vec_format("vectors.txt")
    rows = pd.DataFrame({"tokens": topics, "topic": [f"t{words[0][0]}" for words in topics]})
    rows["text"] = rows["tokens"].map(" ".join)
    rows[["topic", "text"]].to_csv("rows.csv", index=False)
    rows.to_parquet("rows.parquet")
    return rows


def test_classify_prints_the_scores_and_draws_them(wordkin, rows):
    code, out, err = wordkin(CLASSIFY + " --plot report.png --quiet")
    assert (code, err) == (0, "wrote report.png\n")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert {"class precision recall F1 AUC rows", "t2 1.000 1.000 1.000 1.000 45"} <= set(lines)
    assert {"t1 0 45 0 0", "accuracy 1.000 (the largest class alone: 0.250)"} <= set(lines)
    assert Path("report.png").read_bytes().startswith(b"\x89PNG")


def test_tokens_and_plain_vectors_give_the_same_report(wordkin, rows):
    expected = json.loads(wordkin(CLASSIFY + " --json")[1])
    assert (expected["auc"], expected["training_rows"]) == (1, 420)
    line = "classify vectors.txt rows.parquet --text tokens --label topic --json"
    assert json.loads(wordkin(line)[1]) == expected


@pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
def test_a_spreadsheets_table_is_read_and_its_gaps_are_counted(wordkin, rows):
    rows.loc[0, "topic"] = rows.loc[1, "text"] = None
    rows["topic"] = rows["topic"].replace("t0", "\x1b[red]$\\x$")
    table = rows[["topic", "text"]].rename(columns=str.upper)
    table.to_csv("rows.csv", sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    _, out, err = wordkin(CLASSIFY + " -o report.svg")
    assert "skipped 2 of 600 rows" in err
    assert json.loads(wordkin(CLASSIFY + " --json")[1])["skipped_rows"] == 2
    assert "\\x1b[red]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("plot model 0_1 3_2 -o map.svg", ["PCA of 2 word", "3_2"]),
        ("plot vectors.txt 0_1 -n 4 --method TSNE -o map.svg", ["t-SNE of 5 word", "0_1"]),
        ("plot model --loss -o map.svg", ["epoch", "mean loss"]),
    ],
)
def test_plot_draws(wordkin, rows, line, shown):
    assert wordkin(line) == (0, "", "wrote map.svg\n")
    assert all(text in Path("map.svg").read_text(encoding="utf-8") for text in shown)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify model rows.csv --text text --label stars", "'topic'"),
        ("classify model rows.csv --text topic --label text", "occur only once"),
        ("classify model rows.csv --text topic --label topic", "the same column"),
        ("classify model rows.parquet --text text --label tokens", "one label for each text"),
        (CLASSIFY + " --plot report.txt", ".png"),
        ("plot model 0_1 0_11 -o map.png", "Did you mean"),
        ("plot model 0_1 --loss -o map.png", "leave out the words"),
        ("plot vectors.txt --loss -o map.png", "hold no loss"),
    ],
)
def test_mistakes_get_one_line_and_no_image(wordkin, rows, line, message):
    code, out, err = wordkin(f"{line} --quiet" if line.startswith("classify") else line)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not list(Path().glob("*.png"))
