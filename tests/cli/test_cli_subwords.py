import json

import numpy as np
import pytest

from wordkin import FastText, KeyedVectors, load_facebook_model, load_vectors

TRAIN = "train topics.txt --dim 16 --sample 0 --workers 1 --quiet"


@pytest.fixture(params=["model.wordkin", "model.bin --to fasttext"])
def model(request, wordkin, topics_file):
    assert wordkin(f"{TRAIN} --subwords --buckets 999 --max-n 4 -o {request.param}") == (0, "", "")
    return request.param.split()[0]


def test_queries_say_that_a_word_is_unseen(wordkin, model, tmp_path):
    heading, first = wordkin(f"similar {model} 2_x -n 1")[1].splitlines()
    assert (heading, first.strip()[0]) == ("2_x (unseen)", "2")
    answers = map(json.loads, wordkin(f"similar {model} 2_x 2_1 --json")[1].splitlines())
    assert [answer.get("unseen") for answer in answers] == [["2_x"], None]
    assert "1_1 is to 1_x (unseen) as 2_1" in wordkin(f"analogy {model} 1_1 1_x 2_1")[1]
    (tmp_path / "pairs").write_text("1_1 1_2 9\n1_1 2_1 1\n2_x 2_1 8\n")
    assert "1 unseen word(s) took part" in wordkin(f"evaluate {model} pairs")[1]
    assert json.loads(wordkin(f"evaluate {model} pairs --json")[1])["unseen"] == 1
    code, _, error = wordkin(f"similar {model} k")
    assert code == 1
    assert "'k' is not in the vocabulary" in error


def test_every_command_opens_the_model(wordkin, model, tmp_path):
    rows = "".join(
        f"{n % 2}_x {n % 2}_1 {n % 2}_2 {n % 2}_3 {n % 2}_4,{n % 2}\n" for n in range(60)
    )
    (tmp_path / "table.csv").write_text("text,label\n" + rows)
    for line, expected in {
        f"info {model} --verify": "999",
        f"similar {model} 2_x --limit 5": "(unseen)",
        f"cluster {model} -k 4": "2_1 ",
        f"explain {model} --context 2_1 2_2 --target 2_3": "CBOW predicts",
        f"classify {model} table.csv --text text --label label": "60 tokens are unseen",
        f"plot {model} 2_x 1_1 -o map.svg": "wrote map.svg",
        f"{TRAIN} --init {model} -o started": "",
    }.items():
        code, output, error = wordkin(line)
        assert code == 0, error
        assert expected in output + error, line


def test_a_model_goes_on_with_its_own_ngrams(wordkin, model):
    assert wordkin(f"{TRAIN} --continue {model} --subwords -o more")[0] == 0
    more = FastText.load("more")
    assert (more.wv.max_n, more.wv.bucket) == (4, 999)
    assert not np.array_equal(more.wv["2_x"], load_vectors(model)["2_x"])
    assert "--max-n is fixed by" in wordkin(f"{TRAIN} --continue {model} --max-n 5 -o more")[2]


def test_conversion_keeps_a_model_whole_or_says_what_it_drops(wordkin, model):
    assert wordkin(f"convert {model} theirs.bin --to fasttext") == (0, "", "")
    assert wordkin("convert theirs.bin ours.wordkin") == (0, "", "")
    theirs, ours = load_facebook_model("theirs.bin"), FastText.load("ours.wordkin")
    assert ours.syn1neg.any()
    np.testing.assert_array_equal(ours.syn1neg, theirs.syn1neg)
    np.testing.assert_allclose(ours.wv["2_x"], load_vectors(model)["2_x"], atol=1e-6)


@pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
def test_word2vec_binary_holds_the_words_alone_when_it_is_asked_for(wordkin, topics_file):
    assert wordkin(f"{TRAIN} --subwords -o plain.bin --to binary")[0] == 0
    assert len(KeyedVectors.load_word2vec_format("plain.bin", binary=True)) == 40


@pytest.mark.parametrize(
    ("flags", "cause"),
    {
        "--min-n 2": "--min-n needs --subwords",
        "--subwords --max-n 2": "--max-n of --min-n or more",
        "--subwords --buckets -1": "--buckets must be a whole number",
        "--subwords --device cuda": "subwords do not train with --device cuda",
    }.items(),
)
def test_flags_that_contradict_are_refused(wordkin, topics_file, flags, cause):
    code, _, error = wordkin(f"{TRAIN} {flags} -o out")
    assert code == 1
    assert cause in error
