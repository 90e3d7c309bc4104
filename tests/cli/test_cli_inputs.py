"""Files in the layouts that users bring, and showing what was read from them."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import small

import wordkin as library
from wordkin import Tokenizer, Word2Vec, WordkinWarning, load_vectors

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")
SMALL = "--min-count 1 --sample 0 --dim 16 -o m"
LOG = "--no-header --item 2 --group-by 1 --order-by 4"


@pytest.fixture
def inputs(wordkin, shared, tmp_path):
    for path in (shared / "cases" / "inputs").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    return wordkin


@pytest.mark.parametrize(
    ("line", "said", "keys", "absent"),
    [
        (f"log_tabs.data {LOG}", "3 sequences, of 15 words", ["501"], ["71"]),
        (f"log_colons.dat {LOG} --separator ::", "3 sequences, of 15 words", ["501"], ["71"]),
        ("baskets_ragged.csv --baskets", "has 5;", ["rye bread", "green tea", "honey"], []),
        ("reviews.xlsx --column text", "6 sequences", [], []),
        ("list_words.csv --column tokens", "has 3;", ["oak", "elm", "fir"], []),
        ("list_words.csv --column tokens --lists", "has 3;", ["oak", "elm", "fir"], []),
        (
            "prose.txt --tokenizer words --stopwords stop_bar.txt",
            "",
            ["good", "needs"],
            ["a", "to"],
        ),
        (
            "zh.txt --tokenizer chinese --stopwords stop_array.json",
            "stop list has no effect",
            [],
            [],
        ),
        (
            "zh.txt --tokenizer chinese --user-dict dict_tag_first.txt",
            "",
            ["蓝岚果茶", "雾松谷"],
            [],
        ),
        ("trad_a.txt --tokenizer chinese", "", ["圖書館", "图书馆", "學習"], []),
        ("one_bad_byte.txt --unicode-errors replace", "", ["小河", "流过", "村庄"], []),
        ("extracted_00", "</doc> (", [], []),
        ("tagged_zh.txt", "小河/n (", [], []),
    ],
)
def test_corpora(inputs, line, said, keys, absent):
    code, _, messages = inputs(f"train {line} {SMALL}")
    assert (code, said in messages) == (0, True), messages
    found = set(Word2Vec.load("m").wv.index_to_key)
    assert (set(keys) - found, set(absent) & found) == (set(), set())


def test_vectors_and_test_sets(inputs):
    assert "the rows have no keys" in inputs("info keyless.tsv")[2]
    assert json.loads(inputs("evaluate trees.vec pairs_wide.txt --json")[1])["pairs"] == 4
    assert json.loads(inputs("evaluate trees.vec relation_pairs.txt --json")[1])["attempted"] == 6
    assert "Did you mean '/c/en/oak'" in inputs("similar keys_prefixed.txt oak")[2]
    for name in "pairs_wide.txt", "relation_pairs.txt":
        said = inputs(f"evaluate keys_prefixed.txt {name}")[2]
        assert "'oak' is missing, and a key looks like '/c/en/oak'" in said


@pytest.mark.parametrize(
    "row",
    [
        "{a}\t{b}\tN\t{score}\t4.5\t1",
        "{a}\t{b}\tV\t{score}\tSYNONYMS",
        "{n},{a},{b},{score}",
        "{a},{b},{score},9,8,7",
        "{n},{score},{a},{b},SYNONYMS",
        "t\t{a}\t{b}\t{score}",
    ],
)
def test_rated_pairs_among_other_columns(tmp_path, row):
    from wordkin.formats.testsets import read_test_set

    pairs = [("oak", "elm", 7.5), ("fir", "yew", 6.0), ("ash", "box", 2.5)]
    lines = [row.format(n=n, a=a, b=b, score=score) for n, (a, b, score) in enumerate(pairs)]
    header = "".join(char if char in "\t," else "x" for char in lines[0])
    for above in [], [header]:
        (tmp_path / "pairs").write_text("\n".join(above + lines))
        assert read_test_set(tmp_path / "pairs") == ([], pairs)


def test_any_of_a_relations_answers_counts_and_a_folder_is_read_whole(tmp_path):
    vectors = library.KeyedVectors(3)
    matrix = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [-1, -1, -1]]
    vectors.add_vectors(["cat", "cats", "ox", "oxen", "oxes"], matrix)
    (tmp_path / "1").mkdir()
    (tmp_path / "1" / "plural.txt").write_text("cat\tcats\r\nox\toxes/unknown/oxen\r\n")
    (tmp_path / "1" / "wrong.txt").write_text("cat\tcats\nox\toxes\n")
    (tmp_path / "metadata.json").write_text("{}")
    sections = vectors.evaluate_word_analogies(tmp_path)[1]
    assert [section["section"] for section in sections] == ["plural", "wrong", "Total accuracy"]
    assert ("CAT", "CATS", "OX", "OXES/UNKNOWN/OXEN") in sections[0]["correct"]
    assert ("CAT", "CATS", "OX", "OXES") in sections[1]["incorrect"]


def test_a_dry_run_shows_tokens_and_memory_and_writes_nothing(wordkin, tmp_path):
    (tmp_path / "a.txt").write_text(
        "\n" + "The <b>oak</b>, the \x1b[2J elm.\n" * 5 + "rare words here too\n"
    )
    code, shown, _ = wordkin("train a.txt --dry-run -o m")
    assert "  The | <b>oak</b>, | the | \\x1b[2J | elm.\n" in shown
    assert "Read 6 sequences, of 29 words. The vocabulary has 5; 13.8% of the words" in shown
    assert (code, "elm. (5)" in shown, "needs about 0.0 MB" in shown) == (0, True, True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]
    code, shown, said = wordkin("train a.txt --dry-run --min-count 9 --tokenizer words")
    assert (code, "the | b | oak" in shown, "lower min_count" in said) == (0, True, False)
    assert wordkin("train a.txt")[0] == 2


def test_a_dry_run_of_a_classifier(wordkin, labelled_file):
    code, shown, _ = wordkin("train labelled.txt --supervised --dry-run")
    assert (code, "400 texts, with 4 labels" in shown, "ash (100)" in shown) == (0, True, True)


def test_every_command_that_decodes_takes_unicode_errors(wordkin):
    Path("a.txt").write_bytes(b"oak e\xfflm\n" * 9)
    Path("a.csv").write_bytes(b"text\n" + b"oak e\xfflm\n" * 9)
    Path("a.vec").write_bytes(b"3 2\noak 1 0\ne\xfflm 1 1\nfir 0 1\n")
    Path("pairs").write_bytes(b"oak e\xfflm 5\noak fir 1\n")
    for line in (
        "train a.txt --dry-run",
        "train a.csv --column text --dry-run",
        "phrases a.txt --min-count 1 --threshold 0.01",
        "info a.vec",
        "similar a.vec oak",
    ):
        code, _, said = wordkin(line)
        assert (code, "--unicode-errors replace" in said) == (1, True), line
        assert "elm" in wordkin(f"{line} --unicode-errors ignore")[1], line
    assert wordkin("evaluate a.vec pairs --unicode-errors replace")[0] == 0
    assert "choose strict" in wordkin("info a.vec --unicode-errors namereplace")[2]


def test_convert_can_replace_bad_bytes(wordkin):
    Path("a.vec").write_bytes(b"2 2\noak 1 0\ne\xfflm 1 1\n")
    assert wordkin("convert a.vec kept --unicode-errors replace")[0] == 0
    assert load_vectors("kept").index_to_key == ["oak", "e\ufffdlm"]


def test_the_version(wordkin):
    assert wordkin("--version") == (0, f"wordkin {library.__version__}\n", "")


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        ([["a", "", "b", ""]], {}, "commonest token is ''"),
        ([["a", "nan", "b", "nan"]], {}, "commonest token is 'nan'"),
        ([["the oak is tall", "the elm is taller"]], {}, "whole sentences"),
        ([["我们在图书馆里学习资料", "他的朋友在小店喝了果茶"]], {}, "whole sentences"),
        ([["a", "b"]], {"stopwords": ["A,B"]}, "stop list has no effect"),
        (["小河流过"], {"tokenizer": "chinese", "user_dict": ["果茶"]}, "dictionary has no effect"),
    ],
)
def test_python_warns_of_what_no_one_would_see(sentences, options, message):
    with pytest.warns(WordkinWarning, match=message):
        small(sentences, **options)


def test_long_names_of_products_are_no_sentences(recwarn):
    small([["white hanging heart lamp", "set of 3 cake tins"]] * 3, epochs="auto")
    assert not recwarn


def test_stop_lists_with_comments_and_paths_for_a_tokenizer(tmp_path):
    (tmp_path / "stop").write_text(
        "# a list\n#made by hand\nthe | an article\nof // too\n#\n! | ?\n#tag\n"
    )
    assert Tokenizer(stopwords=tmp_path / "stop").stopwords == {
        "the",
        "of",
        "#",
        "!",
        "|",
        "?",
        "#tag",
    }
    (tmp_path / "names").write_text("贾政\n宝玉 1 nr\n贾宝玉\n", "utf-8")
    cut = Tokenizer("chinese", user_dict=str(tmp_path / "names"))
    assert cut("贾政听了\U0001342e贾宝玉和甄宝玉") == [
        "贾政",
        "听",
        "了",
        "\U0001342e",
        "贾宝玉",
        "和",
        "甄",
        "宝玉",
    ]


def test_a_saved_tokenizer_cuts_as_it_did_in_training():
    text, stored = (
        "贾政听了圖書館裡學習",
        {"name": "chinese", "stopwords": [], "user_dict": [["贾政", None]]},
    )
    assert Tokenizer.from_json(stored)(text)[0] == "贾政听"
    assert Tokenizer.from_json(Tokenizer(**stored).to_json())(text)[0] == "贾政"


def test_simplified_text_and_latin_words_are_cut_as_they_stand():
    cut = Tokenizer("chinese", user_dict=["caf", "5G", "don", "贾政"])
    assert cut("效果显著,賈政聽了") == ["效果显著", "賈政", "聽", "了"]
    assert cut("café 2.5G don't 5G") == ["café", "2.5g", "don't", "5g"]


@pytest.mark.parametrize(
    "line", ["e.g. | for example", "e.g. //for example", "#a list\ne.g. # -- x"]
)
def test_a_comment_follows_any_word(tmp_path, line):
    (tmp_path / "stop").write_text(line)
    assert Tokenizer(stopwords=tmp_path / "stop").stopwords == {"e.g."}


@pytest.mark.parametrize(
    "text", ["贾政 nr 9\niPhone nz 9", "贾政,9,nr\niPhone 9", "贾政 9 人名\niPhone 9 nz"]
)
def test_dictionaries_in_other_orders(tmp_path, text):
    (tmp_path / "names").write_text(text, "utf-8")
    assert Tokenizer("chinese", user_dict=tmp_path / "names").user_dict == (
        ("贾政", 9),
        ("iPhone", 9),
    )


def test_codes_with_a_point_are_keys(tmp_path):
    (tmp_path / "a.txt").write_text("250.00 1 2\n401.9 0.5 3\n")
    assert load_vectors(tmp_path / "a.txt").index_to_key == ["250.00", "401.9"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("freind", "friend"), ("hosue", "house"), ("kign", "king"), ("北经", "北京")],
)
def test_one_slip_finds_the_commonest_word_first(wordkin, typed, meant):
    words = ["friend", "house", "king", "北京", "rewind", "hose", "kin", "sign", "已经"]
    Path("a.vec").write_text("".join(f"{word} 1 {n}\n" for n, word in enumerate(words)), "utf-8")
    assert len(load_vectors("a.vec")) == 9
    assert f"Did you mean {meant!r}" in wordkin(f"similar a.vec {typed}")[2]
