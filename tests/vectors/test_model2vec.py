"""The real model2vec gives from an exported folder what `embed` gives."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from raw_texts import RAW_TEXTS, random_vectors

from wordkin import FastTextKeyedVectors, Phrases
from wordkin.errors import FormatError, SettingsError
from wordkin.text.tokenizers import Tokenizer

StaticModel = pytest.importorskip("model2vec").StaticModel
tokenizers = pytest.importorskip("tokenizers")

pytestmark = pytest.mark.filterwarnings("ignore:.* have no known word")

WORDS = sorted({word for text in RAW_TEXTS for word in Tokenizer("words")(text)})


def phrases_of(*joined, connectors=()):
    phrases = Phrases([["a"]], connector_words=frozenset(connectors)).freeze()
    phrases.phrasegrams = dict.fromkeys(joined, 99.0) | {"is_tall": 0.0}
    return phrases


def of_words_tokenizer():
    phrases = ["new_york", "york_times", "bank_of_england", "snake_case_under"]
    wv = random_vectors([*WORDS[1:], "is_tall", *phrases])
    wv.tokenizer = Tokenizer("words", frozenset(["the", "isn't"]))
    wv.phrases = phrases_of(*phrases, "oil_price", connectors=["of"])
    return wv


def of_cleaned_corpus():
    wv = random_vectors([*sorted({*WORDS} - {"opec's", "elm", "the"}), "opec", "s", "</s>"])
    wv.tokenizer = Tokenizer("whitespace", frozenset(["the"]))
    return wv


def of_raw_corpus():
    return random_vectors(["Oak", "elm", "Elm", "OPEC", "Don't", "s", "tall.", "C++", "a b"])


def of_ids():
    wv = of_raw_corpus()
    wv.keys_are_ids = True
    return wv


def assert_same(folder, wv, texts=RAW_TEXTS, **options):
    expected = wv.embed(texts, **options)
    assert expected.any()
    found = StaticModel.from_pretrained(Path(folder)).encode(texts)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("make", "tokenizer"),
    [
        (of_words_tokenizer, None),
        (of_cleaned_corpus, None),
        (of_raw_corpus, "words"),
        (of_ids, None),
    ],
)
def test_its_vectors_equal_embeds(make, tokenizer, weighted, tmp_path):
    wv = make()
    wv.save_model2vec(tmp_path, weighted=weighted, tokenizer=tokenizer)
    assert_same(tmp_path, wv, weighted=weighted, tokenizer=tokenizer)


def test_the_exported_tokenizer_cleans_odd_strings_as_wordkins_does(tmp_path):
    of_words_tokenizer().save_model2vec(tmp_path)
    clean = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).normalizer
    rng = random.Random(0)
    letters = "aBΣσİé1２²٣ '’´ʼ_·.,，。-™\u0301\u0338\u200d\u00ad\ufe0f=≠한\u1112\u1161ｶﾞ\n"
    for _ in range(5000):
        text = "".join(rng.choices(letters, k=6))
        assert clean.normalize_str(text).split() == Tokenizer("words")(text), ascii(text)


def changed(wv, **attributes):
    vars(wv).update(attributes)
    return wv


def with_subwords():
    wv = FastTextKeyedVectors(16, bucket=10)
    wv.add_vectors(["oak"], np.ones((1, 16)))
    return wv


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (with_subwords, "subwords. Add drop_subwords=True"),
        (lambda: random_vectors([1, 2]), "integers"),
        (of_raw_corpus, "capitals and punctuation.* such as 'Oak'"),
        (lambda: changed(of_raw_corpus(), tokenizer=Tokenizer("chinese")), "'chinese'"),
        (lambda: changed(of_raw_corpus(), tokenizer=Tokenizer("symbols")), "'symbols'"),
        (lambda: changed(of_raw_corpus(), needs_tokenizer=True), "tokenizer function"),
        (lambda: changed(of_cleaned_corpus(), phrases=phrases_of("new_york")), "phrases"),
    ],
)
def test_what_the_format_cannot_hold_is_refused_by_name(make, named, tmp_path):
    with pytest.raises(SettingsError, match=f"cannot hold .*{named}"):
        make().save_model2vec(tmp_path / "folder")
    assert not (tmp_path / "folder").exists()


def test_cleaning_may_not_put_most_words_out_of_reach(tmp_path):
    with pytest.raises(SettingsError, match="words such as 'OAK', which no cleaned text has"):
        random_vectors(["OAK", "ELM", "7"]).save_model2vec(tmp_path / "folder", tokenizer="words")
    assert not (tmp_path / "folder").exists()


def test_a_failed_export_leaves_the_old_folder(tmp_path):
    wv, spoiled = of_words_tokenizer(), of_cleaned_corpus()
    wv.save_model2vec(tmp_path)
    spoiled.vectors[3] = np.nan
    with pytest.raises(FormatError, match="NaN"):
        spoiled.save_model2vec(tmp_path)
    assert_same(tmp_path, wv)


def test_the_command_replaces_its_own_folder_and_no_other(wordkin):
    wv = of_words_tokenizer()
    wv.save("vectors")
    assert wordkin("convert vectors a/folder --to model2vec") == (0, "", "")
    assert wordkin("convert vectors a/folder --to model2vec --weighted") == (0, "", "")
    assert_same("a/folder", wv, weighted=True)
    Path("a/folder/config.json").write_text(json.dumps({"model_type": "model2vec"}))
    table = Path("a/folder/model.safetensors").read_bytes()
    assert "--force" in wordkin("convert vectors a/folder --to model2vec")[2]
    assert Path("a/folder/model.safetensors").read_bytes() == table
    assert "--weighted needs --to model2vec" in wordkin("convert vectors x.txt --weighted")[2]


def test_the_command_drops_subwords_only_if_asked(wordkin):
    with_subwords().save("vectors")
    assert "--drop-subwords" in wordkin("convert vectors folder --to model2vec")[2]
    assert wordkin("convert vectors folder --to model2vec --drop-subwords")[0] == 0
    assert_same("folder", with_subwords(), ["An oak."])
