"""What an epoch must not repeat, and the limit on a run's time."""

import numpy as np
import pytest

from wordkin import CallbackAny2Vec, TextClassifier, Word2Vec
from wordkin.core.settings import Settings
from wordkin.models.classifier import scheme
from wordkin.models.classifier.scheme import ByLabels
from wordkin.training import progress
from wordkin.training.deadline import time_limit

TEXTS, LABELS = ["good fine", "good nice", "bad poor", "bad awful"], ["a", "a", "b", "b"]


def calls_in_a_run(monkeypatch, owner, name, epochs):
    calls, original = [], getattr(owner, name)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, lambda *given: calls.append(1) or original(*given))
        TextClassifier(epochs=epochs).fit(TEXTS, LABELS)
    return len(calls)


@pytest.mark.parametrize(
    ("owner", "name", "an_epoch"), [(Settings, "__post_init__", 0), (np.random, "default_rng", 1)]
)
def test_an_epoch_checks_no_settings_and_draws_only_its_order(monkeypatch, owner, name, an_epoch):
    few, many = (calls_in_a_run(monkeypatch, owner, name, epochs) for epochs in (20, 50))
    assert many - few == 30 * an_epoch


def test_keeping_the_sample_changes_no_loss_and_no_vector(monkeypatch, labelled):
    def trained():
        return TextClassifier(loss="ns", epochs=5, holdout=0).fit(*labelled).model_

    kept = trained()
    monkeypatch.setattr(ByLabels, "choose", ByLabels._draw)
    monkeypatch.setattr(scheme, "MOST_KEPT_ROWS", -1)
    drawn = trained()
    assert kept.training_history.fixed_sample_losses == drawn.training_history.fixed_sample_losses
    np.testing.assert_array_equal(kept.wv.vectors, drawn.wv.vectors)


@pytest.mark.parametrize(
    ("quick_seconds", "epochs", "shown"),
    [(1e9, 100, range(1, 101)), (1e9, 250, [1, *range(3, 250, 3), 250]), (-1, 250, range(1, 251))],
)
def test_only_many_quick_epochs_share_a_line(monkeypatch, capsys, quick_seconds, epochs, shown):
    monkeypatch.setattr(progress, "QUICK_SECONDS", quick_seconds)
    model = TextClassifier(epochs=epochs, verbose=2).fit(TEXTS, LABELS).model_
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("epoch")]
    assert [line.split()[1] for line in lines] == [f"{epoch}/{epochs}" for epoch in shown]
    assert len(model.training_history.fixed_sample_losses) == epochs


def test_a_callback_keeps_the_losses_that_it_took(topics):
    taken = []

    class Taking(CallbackAny2Vec):
        def on_epoch_end(self, model):
            taken.append(model.fixed_sample_losses)

    Word2Vec(topics, vector_size=16, epochs=3, workers=1, callbacks=[Taking()])
    assert list(map(len, taken)) == [1, 2, 3]


def test_a_time_limit_ends_a_run_and_no_later_one():
    with pytest.raises(TimeoutError), time_limit(-1):
        TextClassifier().fit(TEXTS, LABELS)
    assert list(TextClassifier().fit(TEXTS, LABELS).predict(["good"])) == ["a"]
