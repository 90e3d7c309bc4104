"""A new model says how it chooses its rows, and inherits the rest."""

import inspect

import numpy as np
import pytest
from helpers import topic_purity

from wordkin import CallbackAny2Vec
from wordkin.core.settings import Settings
from wordkin.layers.bags import Bags
from wordkin.layers.weights import InputLayer, random_inputs
from wordkin.models.base import Model
from wordkin.models.run import Run

INITIALS = 256


class WordAndInitial(Model):
    """A word is the mean of its own row and a row that all words with its initial share."""

    rows = None  # the words' rows, and then the initials'

    def get_input_layer(self):
        words = self.wv.index_to_key
        if self.rows is None:
            size, seed = self.settings.vector_size, self.settings.seed
            self.rows = random_inputs(len(words) + INITIALS, size, seed)
        pairs = [(row, len(words) + word.encode()[0]) for row, word in enumerate(words)]
        bags = Bags.of_sizes(np.full(len(words), 2), np.array(pairs, np.int32).ravel())
        return InputLayer(self.rows, locks=np.ones(1, np.float32), bags=bags)

    def follow_weights(self):
        self.wv.vectors = self.get_input_layer().vectors_of(np.arange(len(self.wv)))

    def to_archive(self):
        archive = super().to_archive()
        archive.tensors["model.rows"] = self.rows
        return archive

    @classmethod
    def from_archive(cls, archive):
        model = super().from_archive(archive)
        model.rows = np.array(archive.tensors["model.rows"])
        return model

    def resume_from(self, checkpoint):
        super().resume_from(checkpoint)
        self.rows[:] = checkpoint.tensors["model.rows"]

    def added_attributes(self):
        return {}  # `rows` is in the archive


def new_model(**settings):
    plain = {"vector_size": 16, "min_count": 1, "sample": 0, "workers": 1, "epochs": 6}
    return WordAndInitial(Settings(**plain, **settings))


def test_it_is_short():
    assert len(inspect.getsourcelines(WordAndInitial)[0]) < 60


@pytest.mark.parametrize("settings", [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"replicas": 2}])
def test_it_trains_its_own_rows_and_saves_them(topics, tmp_path, settings):
    model = new_model(**settings).fit(topics)
    assert topic_purity(model.wv) == 1
    start = random_inputs(len(model.rows), 16, model.settings.seed)
    moved = np.flatnonzero((model.rows != start).any(axis=1)[len(model.wv) :])
    assert bytes(moved.tolist()) == b"0123"  # the topics' initials, and no other

    model.save(tmp_path / "model")
    loaded = WordAndInitial.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.rows, model.rows)
    np.testing.assert_array_equal(loaded.wv.vectors, model.wv.vectors)


def test_it_resumes_from_a_checkpoint_to_the_same_bits(topics, tmp_path, monkeypatch):
    class Stop(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            epochs.append(model)
            if len(epochs) == 4:
                raise RuntimeError("stopped")

    epochs = []
    monkeypatch.setattr(WordAndInitial, "new_run", lambda _, **o: Run(callbacks=[Stop()], **o))
    with pytest.raises(RuntimeError, match="stopped"):
        new_model().fit(topics, checkpoint=tmp_path / "run", checkpoint_every=1e-9)
    resumed = new_model().fit(topics, checkpoint=tmp_path / "run", resume=True)
    assert len(epochs) <= 4 + 3  # it did not start again
    np.testing.assert_array_equal(resumed.rows, new_model().fit(topics).rows)
