"""Queries from other threads, while a model learns."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordkin import FastText, Word2Vec
from wordkin.core.serving import changing, served
from wordkin.models.callbacks import CallbackAny2Vec

SMALL = {"vector_size": 16, "min_count": 1, "workers": 1, "epochs": 2, "sample": 0}
LOG = [[f"i{n}" for n in row] for row in np.random.default_rng(0).integers(300, size=(500, 5))]


def day(night):
    return LOG[:20] + [[f"new{night}_{n}", "i1"] for n in range(20)]


def answers(model):
    saved = io.BytesIO()
    model.save(saved)
    return (
        model.recommend(["i1", "i2"]),
        model.recommend_batch([["i1"], ["new0_0"]]),
        model.predict_output_word(["i1"]),
        model.embed([["i1", "i2"]]).tolist(),
        model.wv.most_similar("i1"),
        saved.getvalue(),
    )


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_during_an_update_other_threads_get_the_old_answers_at_once(kind):
    model, during, own = kind(LOG, **SMALL), [], []

    class Ask(CallbackAny2Vec):
        def on_epoch_end(self, model):
            during.append(pool.submit(answers, model).result(timeout=60))
            own.append(model.recommend("new0_0").is_popular)

    with ThreadPoolExecutor(1) as pool:
        before = pool.submit(answers, model).result()
        model.callbacks = [Ask()]
        model.update(day(0))
        after = pool.submit(answers, model).result()
    assert during == [before, before]
    assert own == [False, False]
    assert after == answers(model) != before


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("blends", [True, False])
def test_no_query_fails_while_words_are_added(kind, blends):
    model, done = kind(LOG, **SMALL), threading.Event()

    def ask():
        lengths = {len(answers(model)[0])}
        while not done.is_set():
            lengths.add(len(answers(model)[0]))
        return lengths

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(ask) for _ in range(2)]
        try:
            for night in range(6):
                model.update(day(night)) if blends else model.fit(day(night), update=True)
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [{10}, {10}]


def test_a_change_waits_for_a_query_that_asks_another():
    is_inside, may_end, events = threading.Event(), threading.Event(), []

    class Thing:
        @served
        def outer(self):
            is_inside.set()
            may_end.wait(60)
            events.append(self.inner())

        @served
        def inner(self):
            return "query"

    thing = Thing()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(thing.outer)
        is_inside.wait(60)
        threading.Timer(0.05, may_end.set).start()
        with changing(thing):
            events.append("change")
    assert events == ["query", "change"]
