"""What `wordkin train` chooses for a classifier, and what it saves for fastText."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from wordkin import TextClassifier
from wordkin.errors import FormatError

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")

TRAIN = "train labelled.txt --supervised --buckets 5000 --holdout 0"
ODD_TEXTS = ["oak1 OAK2, elm3!", "fir1\u00a0fir2 ash3", "elm1\u3000x\x1cy 👍", "ash1\toak1 new"]


def test_the_chosen_settings_are_printed(wordkin, labelled_file):
    said = wordkin(f"{TRAIN} --alpha 0.15 -o model")[2]
    assert "Chosen from the data: --loss softmax --dim 16 --epochs 25\n" in said
    assert "Chosen from the data: --epochs 25\n" in wordkin(f"{TRAIN} --continue model -o more")[2]


def test_going_on_takes_the_first_runs_flags_again(wordkin, labelled_file):
    Path("stop.txt").write_text("Any1\n")
    line = f"{TRAIN} --stopwords stop.txt --tokenizer words --seed 4 --negative 3 -q"
    assert wordkin(f"{line} -o model") == (0, "", "")
    assert wordkin(f"{line} --loss softmax --dim 16 --continue model -o more") == (0, "", "")
    assert TextClassifier.load("more").get_params() == TextClassifier.load("model").get_params()
    Path("stop.txt").write_text("any2\n")
    assert "--stopwords is fixed by model" in wordkin(f"{line} --continue model -o other")[2]


def test_a_classifier_that_learned_nothing_is_not_saved(wordkin, labelled_file):
    code, _, said = wordkin(f"{TRAIN} --alpha 1e-9 -q -o model")
    assert (code, "learned nothing" in said, Path("model").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "the tokenizer 'symbols'"),
        ("--tokenizer words", "the tokenizer 'words'"),
        ("--tokenizer whitespace --stopwords stop.txt", "stop words"),
        ("--tokenizer whitespace --phrases", "phrases"),
    ],
)
def test_an_inexact_save_for_fasttext_is_refused_before_training(
    wordkin, labelled_file, flags, cause
):
    Path("stop.txt").write_text("any1\n")
    code, _, said = wordkin(f"{TRAIN} {flags} --to fasttext -o out.bin")
    assert (code, "epoch" in said, Path("out.bin").exists()) == (1, False, False)
    assert f"no place for {cause}" in said
    assert "--tokenizer whitespace" in said


def test_a_tree_that_fasttext_would_not_build_is_refused_before_training(wordkin, labelled_file):
    wordkin(f"{TRAIN} --tokenizer whitespace --loss hs -o model")
    Path("more.txt").write_text("__label__yew yew1 yew2\n" * 500)
    code, _, said = wordkin("train more.txt --supervised --continue model --to fasttext -o out.bin")
    assert (code, "Huffman tree" in said, "epoch" in said) == (1, True, False)


@pytest.mark.parametrize(
    ("tokenizer", "cause"), [(str.split, "a tokenizer function"), ("whitespace", "no-break space")]
)
def test_other_ways_to_split_are_refused_too(tmp_path, tokenizer, cause):
    classifier = TextClassifier(tokenizer=tokenizer).fit(["a\u00a0b", "c </s> d"] * 9, [0, 1] * 9)
    assert classifier.predict(["b", "</s> d"]).tolist() == [0, 1]
    with pytest.raises(FormatError, match=f"{cause}.*tokenizer=None"):
        classifier.save_facebook(tmp_path / "out.bin")


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the fasttext program")
@pytest.mark.parametrize("flags", ["", "--loss ova", "--loss hs", "--subwords --word-ngrams 3"])
def test_the_advised_setting_gives_the_same_answers_in_fasttext(wordkin, labelled_file, flags):
    with labelled_file.open("a", encoding="utf-8") as file:
        file.writelines(f"__label__oak {text}\n" for text in ODD_TEXTS[1:3])
    assert wordkin(f"{TRAIN} {flags} --tokenizer whitespace --to fasttext -o out.bin")[0] == 0
    lines = "".join(f"{text}\n" for text in ODD_TEXTS).encode()
    printed = subprocess.check_output(
        ["fasttext", "predict-prob", "out.bin", "-", "1"], input=lines
    )
    labels, chances = printed.decode().split()[::2], printed.split()[1::2]

    same = {"--loss ova": {"loss": "ova"}, "--loss hs": {"loss": "hs"}, "": {}}
    given = same.get(flags, {"min_n": 3, "max_n": 6, "word_ngrams": 3})
    ours = TextClassifier(tokenizer=None, bucket=5000, holdout=0, **given).fit(labelled_file)
    best = [top[0] for top in ours.predict_top(ODD_TEXTS, 1)]
    assert labels == [f"__label__{label}" for label, _ in best]
    # Under one against all, fastText looks its probabilities up in a coarse table.
    error = 0.01 if "ova" in flags else 1e-4
    np.testing.assert_allclose(list(map(float, chances)), [p for _, p in best], atol=error)
