"""`fit`, and what a model inherits from it."""

import importlib
import threading

import numpy as np
import pytest
from helpers import FOUR_MODELS, assert_same_model, name_of, small

import wordkin
from wordkin import CallbackAny2Vec, EventLog, Word2Vec


def test_fit_takes_sentences_or_a_path_and_can_add_words(topics, topics_file):
    model = small().fit(topics_file)
    assert_same_model(model, small(topics))
    assert_same_model(model, small().fit(iter(topics)))
    assert len(model.fit([["new", "0_0"]] * 9, update=True).wv) == 41


def test_the_constructor_calls_a_subclasss_own_methods(topics):
    class Logged(Word2Vec):
        def train(self, corpus_iterable, **options):
            self.seen = corpus_iterable
            return super().train(corpus_iterable, **options)

    corpus = iter(topics)
    model = Logged(corpus, epochs=5, vector_size=16, min_count=1, sample=0, workers=1)
    assert model.seen is corpus
    assert_same_model(model, small(topics))


def test_a_subclass_that_is_no_key_reads_its_corpus_once(topics):
    class Odd(Word2Vec):
        __hash__ = None

        def build_vocab(self, **options):
            super().build_vocab(**options)

    class Batches:
        def __iter__(self):
            return iter(batches.pop())

    batches = [topics]
    model = Odd(Batches(), epochs=5, vector_size=16, min_count=1, sample=0, workers=1)
    assert_same_model(model, small(topics))


def test_the_parts_of_the_pipeline_are_plain_attributes(topics):
    model = small()
    model.tokenizer = lambda text: text.split("+")
    model.wv.tokenizer = wordkin.Tokenizer(stopwords=["0_0"])
    model.fit(map("+".join, topics))
    assert len(model.wv) == 39
    np.testing.assert_array_equal(model.embed("0_0+0_1"), model.wv["0_1"])


def test_threads_that_train_one_model_take_turns(topics):
    class StartAnother(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if other.ident is None:
                other.start()
                other.join(0.3)  # time enough to train, if nothing held it back

    model, in_turn = small(topics, vector_size=15), small(topics, vector_size=15)
    other = threading.Thread(target=model.train, args=[topics[:300]])
    model.train(topics, callbacks=[StartAnother()])
    other.join()
    in_turn.train(topics)
    in_turn.train(topics[:300])
    assert_same_model(model, in_turn)


@pytest.mark.parametrize("placement", [{}, {"replicas": 3}], ids=str)
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_the_fixed_samples_loss_moves_only_with_the_model(topics, model, placement):
    trained = small(topics, sample=0.01, **model, **placement)
    assert trained.fixed_sample_losses[-1] < trained.fixed_sample_losses[0]
    trained.train(topics, epochs=2, start_alpha=1e-30, end_alpha=0)
    assert trained.fixed_sample_losses[-3:] == pytest.approx([trained.fixed_sample_losses[4]] * 3)
    assert trained.loss_history[-1] != pytest.approx(trained.loss_history[-2])
    assert trained.fixed_sample_losses[-1] == pytest.approx(trained.loss_history[-1], rel=0.1)


def test_an_event_logs_integers_are_ids_in_the_whole_model(topics, tmp_path):
    rows = [f"{n},{1 + int(word.replace('_', ''))}" for n, ws in enumerate(topics) for word in ws]
    (tmp_path / "log.csv").write_text("\n".join(["user,item", *rows]))
    small(EventLog(tmp_path / "log.csv", item="item", group_by="user")).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    assert model.wv.most_similar(5) == model.wv.most_similar("5")
    assert model.predict_output_word([5]) == model.predict_output_word(["5"])
    np.testing.assert_array_equal(model.embed([[5]]), model.wv[["5"]])
    model.reset_from(small(topics))
    assert not model.wv.keys_are_ids


def test_a_new_vocabulary_does_not_discard_trained_vectors(topics):
    model = small(topics)
    trained = model.wv.vectors.copy()
    for start_afresh in model.build_vocab, model.fit:
        with pytest.raises(wordkin.WordkinError, match="update=True"):
            start_afresh(topics)
    np.testing.assert_array_equal(model.wv.vectors, trained)


@pytest.mark.parametrize(
    ("module", "names"),
    {
        "": "Word2Vec KeyedVectors Phrases",
        ".word2vec": "Word2Vec LineSentence PathLineSentences Text8Corpus KeyedVectors",
        ".keyedvectors": "KeyedVectors",
        ".phrases": "Phrases FrozenPhrases Phraser ENGLISH_CONNECTOR_WORDS npmi_scorer",
        ".callbacks": "CallbackAny2Vec",
    }.items(),
)
def test_gensims_paths_work(module, names):
    theirs, ours = (importlib.import_module(f"{of}.models{module}") for of in ("gensim", "wordkin"))
    for name in names.split():
        assert hasattr(theirs, name)
        assert getattr(ours, name) is getattr(wordkin, name)
