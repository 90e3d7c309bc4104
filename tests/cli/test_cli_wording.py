"""Arguments in the library's messages become the flags of the command that prints them."""

import logging
from pathlib import Path

import pytest

from wordkin import Doc2Vec, TaggedDocument, Word2Vec
from wordkin.cli import word2vec
from wordkin.cli.wording import with_flags


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Add skip=2, or header=False.", "Add --skip 2, or --no-header."),
        ("Add header=True or directed=False.", "Add --header or --undirected."),
        ("Name it with separator=.", "Name it with --separator."),
        ("The model's own is vector_size=100.", "The model's own is --dim 100."),
        ("Add tokenizer=\"words\" or separator='|'", "Add --tokenizer words or --separator '|'"),
        ("Add sheet=['May', 'June 1'].", "Add --sheet May --sheet 'June 1'."),
        ("Add source=1 target=3, dbow_words=1.", "Add --source 1 --target 3, --dbow-words."),
        ("Use sg=1 or class_weight='balanced'.", "Use --model skipgram or --balanced."),
        ('Add encoding="utf-8:replace".', "Add --unicode-errors replace."),
        ("vector_size must be above 0", "--dim must be above 0"),
        (r"Add column='a\\b'.", r"Add --column 'a\b'."),
    ],
)
def test_arguments_become_flags(wordkin, message, worded):
    wordkin("train")
    assert with_flags(message) == worded


@pytest.mark.parametrize(
    "message",
    [
        "The cell 'a header=False' is odd",
        "See fit(x, update=True)",
        "logs/p=1/a.csv, label=2/a.csv, p=1.csv and source=web are absent",
        "Open it with mmap='r', and add topn=3 or force=False.",
    ],
)
def test_users_text_and_arguments_with_no_flag_stay(wordkin, message):
    wordkin("train")
    assert with_flags(message) == message


def test_a_command_names_only_its_own_flags(wordkin):
    wordkin("analogy absent")
    assert with_flags("Add limit=5 or skip=2.") == "Add --limit 5 or skip=2."


def test_word2vec_has_names_of_its_own(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["wordkin-word2vec", "-h"])
    monkeypatch.setattr("warnings.showwarning", None)
    with pytest.raises(SystemExit):
        word2vec.main()
    message = "Set vector_size=8, epochs=3, min_count=1, sg=1, force=True or seed=2."
    assert with_flags(message) == "Set -size 8, -iter 3, -min-count 1, -cbow 0, -force or seed=2."


def test_log_lines_have_flags_and_no_control_characters(wordkin, topics_file, monkeypatch):
    def learn(*_):
        logging.getLogger("wordkin.models").info("\x1b[2J Try epochs=3.")
        raise KeyboardInterrupt

    monkeypatch.setattr(Word2Vec, "learn", learn)
    assert wordkin("train topics.txt -o model")[2] == "\\x1b[2J Try --epochs 3.\n"


def test_advice_on_a_models_encoding_names_its_own_flag(wordkin):
    Path("a.vec").write_bytes("3 2\n橡树 1 0\n榆树 1 1\n冷杉 0 1\n".encode("gbk"))
    Path("pairs.txt").write_text("橡树 榆树 5\n橡树 冷杉 1\n榆树 冷杉 4\n", encoding="utf-8")
    assert "--model-encoding" in wordkin("evaluate a.vec pairs.txt")[2]
    assert wordkin("evaluate a.vec pairs.txt --model-encoding gbk")[0] == 0


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("train lists.csv -o model", "; or add --baskets or --graph."),
        ("train lists.csv --baskets -o model", "in the place of --baskets, give --column items"),
        ("analogy papers a b c", "use wordkin similar with --documents, --document or --text."),
        ("train topics.txt --init bad.vec -o model", "wordkin convert"),
        ("train topics.txt --supervised --continue papers -o model", "is no classifier"),
    ],
)
def test_advice_is_for_the_command_line(wordkin, topics, topics_file, line, advice):
    Path("lists.csv").write_text("user,items\n" + "1,\"['oak', 'elm']\"\n" * 3)
    Path("bad.vec").write_bytes(b"2 2\noak 1 0\ne\xfflm 1 1\n")
    if "papers" in line:
        documents = [TaggedDocument(words, [n]) for n, words in enumerate(topics)]
        Doc2Vec(documents, dm=0, vector_size=16, workers=1).save("papers")
    code, _, error = wordkin(line)
    assert (code, "=" in error) == (1, False)
    assert advice in error
