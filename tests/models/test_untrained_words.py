"""PV-DBOW leaves its word vectors random, so nothing answers from them or exports them."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import small

from wordkin import ApproximateIndex, Doc2Vec, KeyedVectors, TaggedDocument, load_vectors
from wordkin.errors import TrainingError
from wordkin.explanation import explain
from wordkin.vectors import save_vectors

USES = {
    "look-up": lambda model: model.wv["0_1"],
    "look-up of many": lambda model: model.wv[["0_1", "0_2"]],
    "neighbours": lambda model: model.wv.most_similar("0_1"),
    "neighbours of a document": lambda model: model.wv.most_similar([model.dv["doc1"]]),
    "batch": lambda model: model.wv.most_similar_batch(model.dv.vectors[:2]),
    "cosmul": lambda model: model.wv.most_similar_cosmul([model.dv["doc1"]]),
    "distances": lambda model: model.wv.distances(model.dv["doc1"]),
    "similarity": lambda model: model.wv.similarity("0_1", "0_2"),
    "odd one": lambda model: model.wv.doesnt_match(["0_1", "0_2", "1_1"]),
    "unit vectors": lambda model: model.wv.get_normed_vectors(),
    "selection": lambda model: model.wv.vectors_for_all(["0_1"]),
    "index": lambda model: ApproximateIndex(model.wv),
    "test set": lambda model: model.wv.evaluate_word_pairs("pairs.tsv"),
    "embed": lambda model: model.embed("0_1 0_2"),
    "centre word": lambda model: model.predict_output_word(["0_1"]),
    "explain": lambda model: explain(model, ["0_1"], "0_2"),
    "text file": lambda model: model.wv.save_word2vec_format("out"),
    "table": lambda model: save_vectors(model.wv, "out", "csv"),
    "projector": lambda model: model.wv.save_projector("out"),
}


@pytest.fixture(scope="module")
def model(topics):
    documents = [TaggedDocument(words, [f"doc{n}"]) for n, words in enumerate(topics[:100])]
    return small(documents, kind=Doc2Vec, dm=0, epochs=20)


@pytest.fixture
def folder(model, wordkin):
    model.save("model")
    Path("pairs.tsv").write_text("0_1\t0_2\t9\n0_1\t1_2\t1\n0_3\t1_2\t2\n")


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_every_use_is_refused(model, folder, use):
    with pytest.raises(TrainingError, match="dbow_words=1"):
        use(model)
    assert not Path("out").exists()


def test_the_vocabulary_stays_open_and_the_model_whole(model, folder):
    for wv in pickle.loads(pickle.dumps(model)).wv, KeyedVectors.load("model"):
        assert (len(wv), "0_1" in wv, wv.is_untrained) == (40, True, True)
        assert wv.get_vecattr("0_1", "count") == model.wv.get_vecattr("0_1", "count") > 0
        np.testing.assert_array_equal(wv.vectors, model.wv.vectors)


def test_words_that_were_all_given_vectors_can_be_queried(model, topics):
    wv, trained = copy.deepcopy(model.wv), small(topics).wv
    wv[trained.index_to_key] = trained.vectors
    assert wv.most_similar("0_1")[0][0] == trained.most_similar("0_1")[0][0]


def test_a_file_gives_its_documents(model, folder, wordkin):
    assert load_vectors("model", limit=2).index_to_key == ["doc0", "doc1"]
    lines = wordkin("cluster model -k 4")[1].splitlines()
    assert [line.split()[0] for line in lines] == model.dv.index_to_key
    first = wordkin("similar model --all --json")[1].splitlines()[0]
    assert json.loads(first)["query"] == "doc0"


@pytest.mark.parametrize(
    ("command", "advice"),
    [("similar model 0_1", "--documents"), ("analogy model 0_1 0_2 1_1", "documents' vectors")],
)
def test_a_command_on_words_is_refused(folder, wordkin, command, advice):
    code, output, said = wordkin(command)
    assert (code, output, advice in said) == (1, "", True)
