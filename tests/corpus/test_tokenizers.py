import gzip
import json
import lzma
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.errors import CorpusError, SettingsError
from wordkin.text.tokenizers import Tokenizer, looks_unsegmented, read_stopwords, read_user_dict

WORDS = Tokenizer("words")
CHINESE = Tokenizer("chinese")
TECHNICAL = Tokenizer(
    "chinese", user_dict=("云原生应用", ("5G基站", 900), "C++", "马克·吐温", "New York", "ドコモ")
)
each_tokenizer = pytest.mark.parametrize(
    "tokenizer", [Tokenizer(), WORDS, CHINESE, TECHNICAL], ids=repr
)
TRICKY = [
    *"aZ19 \n\r\t.,'’_-+·，。：ΣΟİß中国云原生Ａ１½ﬁ™",
    *"\u0301\u0338\u093f\u200c\u200d\ufe0f\xad\x85\ud800",
    *("C++", "New York", "马克·吐温", "ドコモ"),
]
texts = st.lists(st.sampled_from(TRICKY) | st.characters(), max_size=40).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, World! (Again...)", "hello world again"),
        ("Don’t say 'no' to the dogs' don´t", "don't say no to the dogs don't"),
        ("Pi is 3.14, not 1,000. End.Start", "pi is 3.14 not 1,000 end start"),
        ("well-known—_really_ new_york", "well known really new_york"),
        ("Cafe\u0301 CAFÉ ＡＢＣ ﬁne Acme™", "café café abc fine acme"),
        ("«Привет», МИР! Straße", "привет мир straße"),
        ("ΟΔΟΣ:ΟΔΟΣ", "οδος οδος"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("كَتَبَ، الوَلَدُ؟", "كَتَبَ الوَلَدُ"),
        ("שָׁלוֹם, צה״ל", "שָׁלוֹם צה״ל"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("\ufeffhy\xadphen a\u200bb\xa0c", "hyphen a b c"),
        ("love ❤\ufe0f it 👨\u200d🔬 \u0301", "love it"),
    ],
)
def test_words(text, tokens):
    assert WORDS(text) == tokens.split()


def test_whitespace_changes_nothing():
    text = "Hello,\u3000World!\n"
    assert Tokenizer().separate(text) is text
    assert Tokenizer()(text) == ["Hello,", "World!"]
    assert Tokenizer().normalize("Ａb") == "Ａb"


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("我们喜欢北京，也喜欢上海。", "我们 喜欢 北京 也 喜欢 上海"),
        ("１９９８年发布iPhone花3.14元", "1998 年 发布 iphone 花 3.14 元"),
        ("喜欢Café和Привет，don’t", "喜欢 café 和 привет don't"),
        ("穿T恤做b超", "穿 t恤 做 b超"),
        ("1，2", "1 2"),
    ],
)
def test_chinese(text, tokens):
    assert CHINESE(text) == tokens.split()


def test_a_user_dictionary_belongs_to_one_tokenizer():
    assert TECHNICAL("云原生应用和5g基站") == ["云原生应用", "和", "5g基站"]
    assert "云原生应用" not in CHINESE("云原生应用和5g基站")


def test_dictionary_words_may_hold_punctuation_spaces_and_other_scripts():
    tokens = TECHNICAL("马克·吐温在New York用c++，abc++和ドコモショップ")
    assert tokens == ["马克·吐温", "在", "new_york", "用", "c++", "abc", "和", "ドコモ", "ショップ"]


def test_stop_words_are_normalised_and_left_in_the_bulk_path():
    tokenizer = Tokenizer("words", frozenset({"The", "isn’t"}))
    assert tokenizer("THE sky isn't blue") == ["sky", "blue"]
    assert tokenizer.separate("THE sky").split() == ["the", "sky"]
    assert Tokenizer(stopwords=frozenset({"the"}))("The the") == ["The"]


@each_tokenizer
@given(text=texts)
def test_a_block_gives_the_tokens_of_its_lines(tokenizer, text):
    lines = [line.split() for line in tokenizer.separate(text).split("\n")]
    assert lines == [tokenizer(line) for line in text.split("\n")]


@each_tokenizer
@given(text=texts)
def test_a_long_block_gives_the_tokens_of_a_short_one(tokenizer, text):
    copies = 5000 // (len(text) + 1)
    assert tokenizer(f"{text}\n" * copies) == tokenizer(text) * copies


@each_tokenizer
@given(block=texts, rest=texts)
def test_cutting_at_the_cut_point_changes_no_token(tokenizer, block, rest):
    cut = tokenizer.cut_point(block)
    assert tokenizer(block[:cut]) + tokenizer(block[cut:] + rest) == tokenizer(block + rest)


@each_tokenizer
@given(text=texts)
def test_tokens_are_already_normal(tokenizer, text):
    tokens = tokenizer(text)
    assert list(map(tokenizer.normalize, tokens)) == tokens


def test_cut_point_is_the_last_safe_one():
    assert Tokenizer().cut_point("a b c;d") == 4
    assert WORDS.cut_point("a b c;3.") == 6
    assert CHINESE.cut_point("北京，上海。广州") == 6
    assert WORDS.cut_point("unbroken") == WORDS.cut_point("") == 0


def test_threads_share_a_tokenizer():
    blocks = [f"第{number}次来到北京。\n" * 200 for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(CHINESE.separate, blocks)) == list(map(CHINESE.separate, blocks))


def test_a_used_tokenizer_survives_json_and_pickle():
    tokenizer = Tokenizer("chinese", frozenset({"和"}), TECHNICAL.user_dict)
    assert tokenizer("云原生应用和C++") == ["云原生应用", "c++"]
    stored = json.loads(json.dumps(tokenizer.to_json()))
    for copy in Tokenizer.from_json(stored), pickle.loads(pickle.dumps(tokenizer)):
        assert copy == tokenizer
        assert hash(copy) == hash(tokenizer)
        assert copy("云原生应用和C++") == ["云原生应用", "c++"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "word"}, "whitespace, words, symbols, chinese"),
        ({"stopwords": "the"}, "collection of words"),
        ({"stopwords": [1]}, "not a string"),
        ({"name": "words", "user_dict": ["词"]}, 'tokenizer="chinese"'),
        ({"name": "chinese", "user_dict": [("词", -1)]}, "frequency"),
        ({"name": "chinese", "user_dict": [" "]}, "an entry is a word"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(SettingsError, match=message):
        Tokenizer(**arguments)


def test_read_stopwords(tmp_path):
    path = tmp_path / "stop.txt.gz"
    path.write_bytes(gzip.compress("\ufeffthe\r\n\r\n a  an\r的".encode()))
    assert read_stopwords(path) == {"the", "a", "an", "的"}


def test_read_user_dict(tmp_path):
    path = tmp_path / "dict.txt"
    lines = ["云计算 5", "创新办\t3\ti", "", "凯特琳 nz", "台中", "Edu Trust认证 2000", "阿 7 Ng"]
    path.write_text("\r\n".join(lines), encoding="gbk")
    assert read_user_dict(path, "gbk") == (
        ("云计算", 5),
        ("创新办", 3),
        ("凯特琳", None),
        ("台中", None),
        ("Edu Trust认证", 2000),
        ("阿", 7),
    )


@pytest.mark.parametrize("line", ["词 -5 n".encode(), "词 0.5".encode(), "词".encode("gbk")])
def test_a_bad_dictionary_line_is_named(tmp_path, line):
    path = tmp_path / "dict.txt"
    path.write_bytes(b"ok 1\n\n" + line)
    with pytest.raises(CorpusError, match=r"dict\.txt, line 3"):
        read_user_dict(path)


def test_looks_unsegmented():
    assert looks_unsegmented("我们喜欢北京，也喜欢上海。\n今天 iPhone 发布了新的型号")
    assert not looks_unsegmented("我们 喜欢 北京 ， 也 喜欢 中华人民共和国 的 上海 。")
    assert not looks_unsegmented("The full name is written 中华人民共和国 in Chinese characters.")
    assert not looks_unsegmented("")


def test_looks_unsegmented_on_news(shared):
    with lzma.open(shared / "data/chinese.txt.xz", "rt", encoding="utf-8") as corpus:
        sample = corpus.read(20_000)
    assert not looks_unsegmented(sample)
    assert looks_unsegmented(sample.replace(" ", ""))


def test_optional_packages_are_not_imported_early():
    code = (
        "import sys, wordkin.text.tokenizers, wordkin.sources.tables as tables;"
        "tables.is_table_object([]);"
        "print({'rjieba', 'duckdb', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
