import numpy as np
import pandas as pd
import pytest
from helpers import counts_in, small

from wordkin import EventLog, KeyedVectors, TableColumn, Word2Vec
from wordkin.errors import CorpusError, SettingsError, WordkinWarning

TEXTS = ["The OAK, the Elm.", "Ｏａｋ and ash!"] * 5


def test_a_saved_model_treats_text_as_training_did(tmp_path):
    small(TEXTS, tokenizer="words", stopwords=["The", "and"]).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    assert counts_in(model) == {"oak": 10, "elm": 5, "ash": 5}
    expected = [model.wv[["oak", "elm"]].mean(axis=0), model.wv["ash"]]
    np.testing.assert_allclose(model.embed(["THE oak; Elm? birch", ["ash"]]), expected)
    assert KeyedVectors.load(tmp_path / "model").most_similar("OAK") == model.wv.most_similar("oak")
    model.build_vocab(["The Fir and the OAK"], update=True)
    assert counts_in(model) == {"oak": 11, "elm": 5, "ash": 5, "fir": 1}


def test_without_a_tokenizer_a_query_is_taken_literally():
    assert "OAK" not in small([["oak", "elm"]]).wv


def test_a_text_with_no_known_word_gets_zeros_and_a_warning():
    model = small(TEXTS, tokenizer="words")
    with pytest.warns(WordkinWarning, match="2 of 3 texts"):
        assert model.embed(["", "oak", "birch"]).any(axis=1).tolist() == [False, True, False]
    assert model.embed([]).shape == (0, 16)


def test_a_tokenizer_function_is_not_stored_and_the_loaded_model_says_so(tmp_path):
    model = small(["a,b,c", "b,c,x"], tokenizer=lambda text: text.split(","), stopwords=["x"])
    assert set(model.wv.index_to_key) == {"a", "b", "c"}
    model.save(tmp_path / "model")
    with pytest.warns(WordkinWarning, match="tokenizer function"):
        loaded = Word2Vec.load(tmp_path / "model")
    with pytest.raises(SettingsError, match=r"model\.tokenizer"):
        loaded.embed(["a,b"])
    loaded.tokenizer = model.tokenizer
    np.testing.assert_array_equal(loaded.embed(["a,b"]), model.embed(["a,b"]))


def test_phrases_are_learned_applied_and_remembered(tmp_path):
    fillers = np.random.default_rng(0).integers(0, 2000, (3000, 4))
    texts = [" ".join(f"w{n}" for n in row) for row in fillers] + ["To New York, w1"] * 30
    small(texts, tokenizer="words", stopwords=["to", "w1"], phrases=True).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    assert (counts_in(model)["new_york"], "york" in model.wv) == (30, False)
    np.testing.assert_array_equal(model.embed("to NEW york"), model.wv["New York"])
    model.build_vocab(["New York again"], update=True)
    assert counts_in(model)["new_york"] == 31


def test_chinese_with_a_user_dictionary(tmp_path):
    (tmp_path / "dict.txt").write_text("词亲向量 100 n\n", "utf-8")
    model = small(["我们使用词亲向量。"] * 3, tokenizer="chinese", user_dict=tmp_path / "dict.txt")
    model.save(tmp_path / "model")
    (tmp_path / "dict.txt").unlink()
    assert set(model.wv.index_to_key) == {"我们", "使用", "词亲向量"}
    embedded = Word2Vec.load(tmp_path / "model").embed("词亲向量！")
    np.testing.assert_array_equal(embedded, model.wv["词亲向量"])


def test_data_frames_train_through_a_column_or_as_a_log():
    table = pd.DataFrame({"text": ["a b", "B c"], "tags": [["x y", "z"]] * 2, "user": [1, 1]})
    assert set(small(TableColumn(table, "text")).wv.index_to_key) == {"a", "b", "B", "c"}
    assert counts_in(small(TableColumn(table, "text"), tokenizer="words"))["b"] == 2
    assert counts_in(small(TableColumn(table, "tags"))) == {"x y": 2, "z": 2}
    assert counts_in(small(EventLog(table, item="text", group_by="user"))) == {"a b": 1, "B c": 1}


def test_a_trained_model_takes_token_lists_and_normalises_contexts():
    model = small(TEXTS, tokenizer="words")
    assert model.train([["oak", "elm"]], epochs=1) == (2, 2)
    assert model.predict_output_word(["OAK"]) == model.predict_output_word(["oak"])


def test_mistakes_with_stop_words_phrases_and_tables():
    table = pd.DataFrame({"item": ["a", "b"], "user": [1, 1]})
    with pytest.warns(WordkinWarning, match="drop nothing.*e-mail"):
        small(tokenizer="words", stopwords=["e-mail", "the", "!"])
    with pytest.raises(SettingsError, match="merge the items"):
        small(EventLog(table, item="item", group_by="user"), phrases=True)
    with pytest.raises(SettingsError, match="use build_vocab"):
        small(phrases=True).build_vocab_from_freq({"a": 1, "b": 1})
    with pytest.raises(SettingsError, match="not a str"):
        small(phrases="yes")
    with pytest.raises(CorpusError, match="whole table"):
        small([["a", "b"]]).embed(table)


def test_a_data_row_is_not_taken_for_the_header_in_silence(tmp_path):
    (tmp_path / "t.csv").write_text("id,body\n1,a\n2,b\n3,Review\n4,c\n")
    with pytest.raises(CorpusError, match="'body', and only line 4 names 'review'"):
        list(TableColumn(tmp_path / "t.csv", "review"))
