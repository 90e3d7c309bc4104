"""Every kind of model that the last release saved or pickled answers as it did, and trains on."""

import pickle

import numpy as np
import pytest
from fixtures.make_kinds import CHINESE, LABELS, SENTENCES, TAGGED, TEXTS, answers_of
from helpers import FIXTURES

from wordkin import Doc2Vec, FastText, TextClassifier, Word2Vec

FOLDER = FIXTURES / "version-2" / "kinds"
CLASSES = dict.fromkeys(["words", "chinese", "items", "graph"], Word2Vec)
CLASSES |= {"subwords": FastText, "dm": Doc2Vec, "dbow": Doc2Vec, "classifier": TextClassifier}


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def opened(kind, way):
    if way == "file":
        return CLASSES[kind].load(FOLDER / f"{kind}.wordkin")
    if way == "pickle":
        return unpickled("models")[kind]
    model = object.__new__(type("Mine", (CLASSES[kind],), {}))
    model.__setstate__(unpickled("subclasses")[kind])
    return model


@pytest.mark.parametrize("way", ["file", "pickle", "subclass"])
@pytest.mark.parametrize("kind", CLASSES)
def test_a_model_answers_as_it_did_and_trains_on(kind, way, tmp_path):
    model, expected = opened(kind, way), np.load(FOLDER / "answers.npz")[kind]
    np.testing.assert_allclose(answers_of(kind, model), expected, atol=1e-4)
    model.save(tmp_path / "again")
    again = CLASSES[kind].load(tmp_path / "again")
    np.testing.assert_allclose(answers_of(kind, again), expected, atol=1e-4)

    if kind == "classifier":
        assert model.partial_fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1
        return
    if kind == "items":
        assert (model.wv.title_of("a1"), model.waiting_counts) == ("A1", {"rare": 1})
    corpus = {"chinese": CHINESE, "dm": TAGGED, "dbow": TAGGED}.get(kind, SENTENCES)
    model.train(corpus, epochs=1)
    assert (len(model.loss_history), model.train_count, model.vector_size) == (21, 2, 6)


def test_pickled_sources_and_tokenizers_still_read(monkeypatch):
    monkeypatch.chdir(FOLDER)
    stored = unpickled("others")
    assert len(list(stored["log"])) == 120
    assert next(iter(stored["column"])) == SENTENCES[0][0]
    assert next(iter(stored["baskets"])) == ["user", "item"]
    assert next(iter(stored["lines"])) == ["user,item"]
    assert next(iter(stored["tagged_table"])) == (SENTENCES[0][0], ["0"])
    assert {len(walk) for walk in stored["walks"]} == {3}
    assert stored["documents"] == TAGGED[:2]
    assert stored["tokenizer"]("The Oak") == ["oak"]
