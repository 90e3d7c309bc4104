import numpy as np
import pytest
from helpers import ALL_MODELS, counts_in, name_of, small, topic_purity

from wordkin import KeyedVectors, Word2Vec
from wordkin.errors import CorpusError, SettingsError, WordkinWarning


@pytest.mark.parametrize("model", ALL_MODELS, ids=name_of)
def test_new_words_are_added_and_old_ones_keep_all_they_learned(topics, tmp_path, model):
    first = [sentence for sentence in topics if sentence[0][0] != "3"]
    grown = small(first, **model)
    words, vectors = list(grown.wv.index_to_key), grown.wv.vectors.copy()
    guesses = dict(grown.predict_output_word(["1_1"], topn=30))
    grown.build_vocab(topics, update=True)
    assert (len(grown.wv), grown.wv.index_to_key[:30]) == (40, words)
    np.testing.assert_array_equal(grown.wv.vectors[:30], vectors)
    after = dict(grown.predict_output_word(["1_1"], topn=40))
    # Old words share their probability with the new ones, and nothing else changes.
    assert len({round(after[word] / guesses[word], 4) for word in words}) <= 2

    grown.save(tmp_path / "model")
    loaded = Word2Vec.load(tmp_path / "model")
    loaded.train(topics)
    assert topic_purity(loaded.wv) == 1


def test_counts_are_totals_even_where_the_new_corpus_is_below_min_count():
    model = small([list("aaabbb")], min_count=2)
    model.build_vocab([list("accd")], update=True)
    assert counts_in(model) == {"a": 4, "b": 3, "c": 2}
    model.build_vocab([list("ab")], update=True)
    assert counts_in(model) == {"a": 5, "b": 4, "c": 2}


@pytest.fixture
def pretrained():
    vectors = KeyedVectors(16)
    vectors.add_vectors(["0_0", "1_0", "other"], np.random.default_rng(0).normal(0, 0.3, (3, 16)))
    return vectors


@pytest.mark.parametrize("sg", [0, 1])
def test_starting_vectors_are_used_and_frozen_ones_stay_fixed(topics, pretrained, tmp_path, sg):
    known = ["0_0", "1_0"]
    pretrained.save_word2vec_format(tmp_path / "start.vec")
    free = small(init=tmp_path / "start.vec", sg=sg)
    with pytest.warns(WordkinWarning, match="2 of 40 words start from"):
        free.build_vocab(topics)
    np.testing.assert_array_equal(free.wv[known], pretrained[known])
    free.train(topics)
    assert not np.array_equal(free.wv[known], pretrained[known])

    with pytest.warns(WordkinWarning, match="2 of 40"):
        frozen = small(topics * 40, init=pretrained, freeze=True, sg=sg, workers=2, epochs=11)
    frozen.build_vocab([["0_0", "0_new"]], update=True)
    frozen.train(topics)
    np.testing.assert_array_equal(frozen.wv[known], pretrained[known])
    assert frozen.wv.most_similar("2_0", topn=1)[0][0].startswith("2_")


def test_unusable_starting_vectors_are_refused(pretrained):
    with pytest.raises(SettingsError, match="vector_size=16"):
        Word2Vec(init=pretrained)
    with pytest.raises(CorpusError, match="no word in common"):
        small([["a", "b"]], init=pretrained)
    with pytest.raises(SettingsError, match="init="):
        small(freeze=True)


def test_cased_vectors_start_a_lower_cased_model_and_an_exact_spelling_wins():
    start = KeyedVectors(16)
    start.add_vectors(["Oak", "OAK", "Elm", "elm"], np.eye(4, 16))
    model = small(tokenizer="words", init=start, freeze=True)
    model.build_vocab(["oak elm"])
    np.testing.assert_array_equal(model.wv[["oak", "elm"]], start[["Oak", "elm"]])
    with pytest.warns(WordkinWarning, match="every word is frozen"):
        model.train(["oak elm"])


def test_an_id_is_not_added_again_as_text():
    with pytest.raises(CorpusError, match="'7' is in the model already"):
        small([[7, 8]]).build_vocab([["7", "9"]], update=True)
