"""`wordkin evaluate` with --keep, --precision and --among, and its calibration error."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from wordkin import TextClassifier

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")

TREES = ["ash", "elm", "oak"]


def noisy(count, seed):
    """Texts with only a few words of their label's own, so that many are in doubt."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(TREES, count).tolist()
    texts = []
    for label in labels:
        kinds = np.where(rng.random(6) < 0.35, label, rng.choice(TREES, 6))
        texts.append(" ".join(f"{kind}{rng.integers(8)}" for kind in kinds))
    return texts, labels


TEXTS, LABELS = noisy(600, seed=1)


def write_test_set(name, texts, labels):
    lines = [f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True)]
    Path(name).write_text("".join(lines))


@pytest.fixture(scope="module")
def classifiers():
    return {
        loss: TextClassifier(loss=loss, holdout=0, word_ngrams=1, epochs=5).fit(*noisy(900, seed=0))
        for loss in ("softmax", "ova")
    }


@pytest.fixture(autouse=True)
def _files(wordkin, classifiers):
    for loss, classifier in classifiers.items():
        classifier.save(loss)
    write_test_set("test.txt", TEXTS, LABELS)


def probabilities(classifier):
    """A column for each of TREES, as `wordkin predict` gives them."""
    answers = map(dict, classifier.predict_top(TEXTS, topn=3))
    return np.array([[answer[tree] for tree in TREES] for answer in answers])


@pytest.mark.parametrize(("loss", "combined"), [("softmax", np.sum), ("ova", np.max)])
def test_the_table_counts_what_each_threshold_keeps(wordkin, classifiers, loss, combined):
    result = json.loads(wordkin(f"evaluate {loss} test.txt --keep oak --keep ash --json")[1])
    scores = combined(probabilities(classifiers[loss])[:, [0, 2]], axis=1)
    is_true = np.isin(LABELS, ["ash", "oak"])
    assert (result["keep"], result["true_texts"]) == (["oak", "ash"], is_true.sum())
    assert len({row["kept"] for row in result["thresholds"]}) > 8
    for row in result["thresholds"]:
        kept = is_true[scores >= row["threshold"]]
        assert (row["kept"], row["share_kept"]) == (len(kept), len(kept) / 600)
        assert row["precision"] == (kept.mean() if len(kept) else None)
        assert row["recall"] == kept.sum() / is_true.sum()


def test_the_printed_threshold_has_the_most_recall_at_the_precision(wordkin, classifiers):
    code, output, said = wordkin("evaluate softmax test.txt --keep __label__oak --precision 0.85")
    threshold, kept = re.search(r"use --threshold (\S+): .* (\d+) kept", output).groups()
    scores, is_oak = probabilities(classifiers["softmax"])[:, 2], np.array(LABELS) == "oak"
    chosen = is_oak[scores >= float(threshold)]
    assert (code, said, len(chosen)) == (0, "", int(kept))
    assert chosen.mean() >= 0.85
    others = [is_oak[scores >= score] for score in scores]
    assert chosen.sum() == max(each.sum() for each in others if each.mean() >= 0.85)


@pytest.mark.parametrize(
    ("model", "flags", "precision"),
    [
        ("softmax", "--keep oak", 0.85),
        ("softmax", "--keep oak --keep ash", 0.95),
        ("softmax", "--keep oak --among oak --among elm", 0.6),
        ("ova", "--keep oak --keep ash", 0.95),
    ],
)
def test_filter_keeps_exactly_the_texts_that_were_counted(wordkin, model, flags, precision):
    write_test_set("test.txt", [*TEXTS, "zzz"], [*LABELS, "oak"])
    output = wordkin(f"evaluate {model} test.txt {flags} --precision {precision} --json")[1]
    result = json.loads(output)
    chosen = result["chosen"]
    line = f"filter {model} test.txt {flags} --threshold {chosen['threshold']} -o kept.txt"
    assert wordkin(line)[0] == 0
    kept = re.findall(r"__label__(\w+)", Path("kept.txt").read_text())
    assert 50 < len(kept) == chosen["kept"] < 550
    assert sum(label in result["keep"] for label in kept) == chosen["hits"]


def test_a_text_with_no_known_word_is_never_kept_and_lowers_the_recall(wordkin):
    write_test_set("few.txt", ["oak1 oak2 oak3", "zzz", "elm1 elm2 elm3"], ["oak", "oak", "elm"])
    _, output, said = wordkin("evaluate softmax few.txt --keep oak --precision 0.3 --json")
    result = json.loads(output)
    assert (result["unknown_texts"], result["chosen"]["recall"]) == (1, 0.5)
    assert max(row["recall"] for row in result["thresholds"]) == 0.5
    assert "keeps only 1 test text" in said


def test_a_precision_out_of_reach_is_said_to_be(wordkin):
    write_test_set("swapped.txt", ["oak1 oak2 oak3", "elm1 elm2 elm3"], ["elm", "oak"])
    line = "evaluate softmax swapped.txt --keep oak --precision 0.9"
    code, output, _ = wordkin(line)
    assert (code, "No threshold reaches a precision of 0.9." in output) == (0, True)
    assert re.search(r"The most precise is --threshold \S+: precision 0.500", output)
    assert json.loads(wordkin(f"{line} --json")[1])["chosen"] is None


def test_a_test_set_with_no_known_word_has_a_report_and_a_plot(wordkin):
    write_test_set("foreign.txt", ["zzz", "yyy"], ["elm", "oak"])
    code, output, _ = wordkin("evaluate softmax foreign.txt --keep oak --precision 1 --plot a.svg")
    assert (code, Path("a.svg").exists()) == (0, True)
    assert "2 text(s) have no known word" in output


def test_several_labels_have_a_curve_and_no_calibration_error(wordkin):
    Path("several.txt").write_text("__label__elm __label__oak oak1 oak2\n__label__elm elm1 elm2\n")
    result = json.loads(wordkin("evaluate ova several.txt --keep oak --plot a.svg --json")[1])
    assert (result["true_texts"], "calibration_error" in result) == (1, False)
    assert "Keeping oak" in Path("a.svg").read_text()


def test_the_calibration_error_is_the_mean_gap_of_ten_bins(wordkin, classifiers):
    chances = probabilities(classifiers["softmax"])
    top, is_right = chances.max(axis=1), np.array(TREES)[chances.argmax(axis=1)] == LABELS
    bins = [(top >= n / 10) & (top < (n + 1) / 10) for n in range(10)]
    expected = sum(b.mean() * abs(top[b].mean() - is_right[b].mean()) for b in bins if b.any())
    result = json.loads(wordkin("evaluate softmax test.txt --json")[1])
    assert result["calibration_error"] == pytest.approx(expected)
    assert f"calibration error {expected:.3f}" in wordkin("evaluate softmax test.txt")[1]


def test_among_leaves_the_other_labels_out(wordkin, classifiers):
    line = "evaluate softmax test.txt --among oak --among elm --keep oak --json"
    _, output, said = wordkin(line)
    result, chances = json.loads(output), probabilities(classifiers["softmax"])
    is_oak_likelier = chances[:, 2] > chances[:, 1]
    assert result["precision"] == np.mean(np.where(is_oak_likelier, "oak", "elm") == LABELS)
    kept = {row["threshold"]: row["kept"] for row in result["thresholds"]}
    assert kept[0.5] == is_oak_likelier.sum()
    assert f"{LABELS.count('ash')} text(s) have no label that --among names" in said


def test_a_test_set_with_nothing_to_drop_gets_a_warning(wordkin):
    write_test_set("oaks.txt", ["oak1"], ["oak"])
    assert "every text has a label to keep" in wordkin("evaluate softmax oaks.txt --keep oak")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    {
        "softmax test.txt --precision 0.9": "--precision needs --keep",
        "softmax test.txt --keep oak --precision 95": "such as 0.95, not 95",
        "softmax test.txt --keep oak --precision nan": "not nan",
        "softmax test.txt --keep yew": "'oak'",
        "softmax test.txt --keep ash --among oak --among elm": "'ash'",
        "softmax test.txt --keep oak --auc": "--auc is for the report on all labels",
        "softmax test.txt --among oak --among elm --plot a.png": "--plot needs --keep",
        "softmax elms.txt --keep oak": "no text has a label to keep ('oak')",
        "softmax elms.txt --among oak --among ash": "no text has a label that --among names",
        "words.vec test.txt --keep oak": "is no classifier",
    }.items(),
)
def test_mistakes_are_named(wordkin, line, cause):
    write_test_set("elms.txt", ["elm1"], ["elm"])
    Path("words.vec").write_text("2 2\noak 1 0\nelm 0 1\n")
    code, output, error = wordkin(f"evaluate {line}")
    assert (code, output) == (1, "")
    assert cause in error
