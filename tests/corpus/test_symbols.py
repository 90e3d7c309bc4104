import pickle
import random
import unicodedata

import pytest

from wordkin import Tokenizer

SYMBOLS = Tokenizer("symbols")
WALES = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


@pytest.mark.parametrize(
    ("text", "tokens"),
    {
        "Don’t pay $3.50, Zoë!": "don't pay $ 3.50 , zoë !",
        "C++ or C#?": "c + + or c # ?",
        "so👍🏽 ❤️": "so 👍 🏽 ❤",
        "Acme™ x® y℠": "acme ™ x ® y ℠",
        "go🇺🇸🇩🇪🇫!": "go 🇺🇸 🇩🇪 🇫 !",
        "🇷🇸🇸🇸🇸🇪" + "🇺🇸" * 5: "🇷🇸 🇸🇸 🇸🇪 🇺🇸 🇺🇸 🇺🇸",
        f"a{WALES}{WALES}b\U000e0067\U000e0062c": f"a {WALES} {WALES} bc",
        "👩🏽\u200d💻👨\u200d👩\u200d👧x": "👩\u200d💻 🏽 👨\u200d👩\u200d👧 x",
        "🏳\ufe0f\u200d🌈": "🏳\u200d🌈",
        "a1\ufe0f\u20e32\u20e3b": "a 1\u20e3 2\u20e3 b",
        "#\ufe0f\u20e3#": "#\u20e3 #",
        "| !!! $$$": "| ! ! ! $ $ $",
        "a" + "-" * 80 + "b": "a - - - b",
        "'new_york' _x 1,000. a.b": "' new_york ' _ x 1,000 . a . b",
        "ｉPhone15を買った。": "iphone15 を 買 っ た 。",
        "哈哈哈哈哈": "哈 哈 哈 哈 哈",
        "อร่อยที่สุด๑๒": "อ ร่ อ ย ที่ สุ ด ๑๒",
        "हिन्दी 한국어 می\u200cروم": "हिन्दी 한국어 می\u200cروم",
        "": "",
    }.items(),
)
def test_what_a_text_becomes(text, tokens):
    assert SYMBOLS(text) == tokens.split()


def test_a_block_is_split_as_its_lines_are_and_loses_nothing():
    draw, letters = random.Random(0), "aZ19 .,'_!+é\u0301ก่日の。👍\u200d\t\0\ud800"
    lines = ["".join(draw.sample(letters, draw.randrange(12))) for _ in range(500)]
    in_block = [line.split() for line in SYMBOLS.separate("\n".join(lines)).split("\n")]
    assert in_block == [SYMBOLS(line) for line in lines]
    for line, tokens in zip(lines, in_block, strict=True):
        assert "".join(tokens) == "".join(unicodedata.normalize("NFC", line.lower()).split())


def test_prose_keeps_the_words_that_the_words_tokenizer_finds():
    text = "“Don’t,” said O'Neil: it’s 3.5km (or 1,000 paces) to SÃO-Paulo’s ΟΔΟΣ!"
    assert [token for token in SYMBOLS(text) if token[0].isalnum()] == Tokenizer("words")(text)


def test_it_is_stored_with_its_stop_words():
    tokenizer = Tokenizer("symbols", stopwords=["The", ",", "™"])
    for twin in pickle.loads(pickle.dumps(tokenizer)), Tokenizer.from_json(tokenizer.to_json()):
        assert twin("The end™, 👍") == ["end", "👍"]


@pytest.mark.parametrize("name", ["symbols", "words"])
@pytest.mark.parametrize("before", [0, 1, 124, 249])
def test_a_letter_keeps_250_marks_wherever_it_stands(name, before):
    def last_token(marks):
        return Tokenizer(name)(" " * before + "q" + "\u0301\u0323" * (marks // 2))[-1]

    assert len(last_token(248)) == 1 + 248
    assert last_token(252) == last_token(100_000) == "q" + "\u0323" * 125 + "\u0301" * 125
