import json
from pathlib import Path

import pytest

from wordkin import Doc2Vec, load_vectors

SMALL = "--documents --dim 16 --sample 0 --min-count 1 --workers 1"


def tags_in(output):
    return [[found["tag"] for found in json.loads(line)["results"]] for line in output.splitlines()]


@pytest.fixture
def papers(wordkin, topics):
    rows = "".join(f"10.1/{n},{' '.join(words)}\n" for n, words in enumerate(topics))
    Path("papers.csv").write_text("id,abstract\n" + rows)
    code, _, said = wordkin(f"train papers.csv --column abstract --tag id {SMALL} -o papers")
    assert (code, "Saved 600 document vectors" in said) == (0, True)


def test_a_tag_or_a_new_text_finds_its_topic(wordkin, papers):
    code, output, _ = wordkin("similar papers --document 10.1/41 --text '2_1 2_5 2_7' --json")
    assert code == 0
    assert [{int(tag[5:]) % 4 for tag in tags} for tags in tags_in(output)] == [{1}, {2}]


@pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
def test_a_bad_question_is_named_and_the_others_are_answered(wordkin, papers):
    code, output, said = wordkin("similar papers --document 10.1/9999 --text oak --text 1_1 --json")
    assert (code, len(tags_in(output))) == (1, 1)
    assert "'10.1/9999'" in said
    assert "no word of 'oak'" in said
    assert "in quotes" in wordkin("similar papers --text two words")[2]
    assert "untrained" in wordkin("similar papers 1_1")[2]


def test_other_commands_take_the_documents(wordkin, papers):
    assert wordkin("convert papers tags.txt --documents")[0] == 0
    assert load_vectors("tags.txt").index_to_key[:2] == ["10.1/0", "10.1/1"]
    lines = wordkin("cluster papers -k 4 --documents")[1].splitlines()
    assert len({(n % 4, line.split()[1]) for n, line in enumerate(lines)}) == 4
    assert wordkin("plot papers 10.1/3 --documents -o map.svg")[0] == 0
    assert "10.1/3" in Path("map.svg").read_text()


def test_lines_are_numbered_and_a_second_file_goes_on(wordkin, topics_file):
    assert wordkin(f"train topics.txt {SMALL} --model dm -o first")[0] == 0
    assert wordkin(f"train topics.txt {SMALL} --continue first -o second")[0] == 0
    model = Doc2Vec.load("second")
    assert (model.dm, model.dv.index_to_key) == (True, list(range(1200)))
    assert len(tags_in(wordkin("similar second --document 1199 --json")[1])[0]) == 10
    assert wordkin("train topics.txt --continue first -o third")[0] == 0  # the model says its job
    assert Doc2Vec.load("third").dv.index_to_key == list(range(1200))


def test_files_are_documents_and_a_plain_output_holds_them(wordkin, topics_file):
    Path("other.txt").write_text("0_1 0_2\n0_3\n")
    assert wordkin(f"train topics.txt other.txt --tag file {SMALL} -o tags.vec")[0] == 0
    assert load_vectors("tags.vec").index_to_key == ["topics.txt", "other.txt"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tag id", "--tag needs --documents"),
        ("--dbow-words", "--dbow-words needs --documents"),
        ("--model dm", "--model dm needs --documents"),
        ("--documents --model cbow", "--model is dm"),
        ("--documents --tag id", "needs --column"),
        ("--documents --subwords", "does not go with"),
        ("--documents --to fasttext", "does not go with"),
        ("--documents --supervised", "--documents does not go with a classifier"),
    ],
)
def test_flags_that_do_not_fit_are_refused(wordkin, topics_file, flags, message):
    code, _, said = wordkin(f"train topics.txt {flags} -o model")
    assert (code, message in said, Path("model").exists()) == (1, True, False)


def test_a_model_of_words_has_no_documents(wordkin, topics_file):
    wordkin("train topics.txt --dim 16 --epochs 1 -o words")
    assert "holds no documents" in wordkin("similar words --document 1")[2]
    assert (
        "--documents is fixed" in wordkin("train topics.txt --documents --continue words -o m")[2]
    )


def test_continuing_remembers_the_columns_and_the_tags(wordkin, papers, topics):
    rows = "".join(f"10.2/{n},{' '.join(words)},n{n}\n" for n, words in enumerate(topics))
    Path("more.csv").write_text("id,abstract,code\n" + rows)
    for flags, tag in ("", "10.2/7"), ("--column abstract", "10.2/7"), ("--tag code", "n7"):
        code, _, said = wordkin(f"train more.csv --continue papers {flags} -o more")
        assert code == 0, said
        tags = Doc2Vec.load("more").dv
        assert (len(tags), tag in tags) == (1200, True)
