"""Many warps on the same rows. In the emulator, each is always late by a step of every other."""

from types import SimpleNamespace

import devices
import numpy as np
import pytest
from helpers import FOUR_MODELS, name_of, small, task_of, walks

from wordkin.core.settings import Settings
from wordkin.errors import TrainingError
from wordkin.training.backends.cuda import backend, plan

pytestmark = devices.IGNORE_EMULATION_WARNING


@pytest.fixture(params=devices.CUDA)
def cuda(request, monkeypatch):
    devices.use(request.param, monkeypatch, lanes=1)


def force(monkeypatch, **changes):
    monkeypatch.setattr(backend, "make_plan", lambda *run: plan.make_plan(*run)._replace(**changes))


def warps_for(words, length, reach=5):
    gpu = SimpleNamespace(multiprocessors=100, occupancy=lambda shared: 200_000 // shared)
    task = task_of(Settings(sample=0, window=reach), reach + 1)
    return plan.make_plan(task, np.ones(words, np.int64), length, gpu).warps


def test_the_warps_are_bounded_by_the_vocabulary_the_corpus_and_the_gpu():
    assert warps_for(34, 10**9) == 4
    assert warps_for(10**5, 10**5) == 50
    assert warps_for(10**5, 10**9) == 1600
    assert warps_for(10**5, 10**9, reach=10) == 800  # each takes 23 kB of shared memory
    assert warps_for(2, 3) == 1


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_34_words_train_as_on_the_cpu(cuda, model):
    corpus = walks(34, 17, 2000)
    on_gpu, on_cpu = (small(corpus, epochs=3, device=name, **model) for name in ("cuda", "cpu"))
    assert on_gpu.fixed_sample_losses[-1] == pytest.approx(on_cpu.fixed_sample_losses[-1], rel=0.02)


@pytest.mark.parametrize("shared_memory", [{}, {"slots": 0}], ids=["slots", "no-slots"])
@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_512_warps_on_34_words_stay_stable(cuda, monkeypatch, model, shared_memory):
    """As when a few words fill one part of a large corpus, which no bound can foresee."""
    corpus = walks(34, 17, 4500)
    force(monkeypatch, warps=512, **shared_memory)
    on_gpu, on_cpu = (small(corpus, epochs=2, device=name, **model) for name in ("cuda", "cpu"))
    assert np.abs(on_gpu.wv.vectors).max() < 12
    assert on_gpu.loss_history[-1] < 1.1 * on_cpu.loss_history[-1]


@pytest.mark.parametrize("model", FOUR_MODELS, ids=name_of)
def test_without_damping_they_diverge(monkeypatch, model):
    devices.use("emulated", monkeypatch, lanes=1)
    force(monkeypatch, warps=512)
    monkeypatch.setattr(backend, "MAX_IN_FLIGHT", 1e30)
    with pytest.raises(TrainingError, match="diverged"):
        small(walks(34, 17, 4500), epochs=2, device="cuda", **model)


@pytest.mark.parametrize("hs", [0, 1])
def test_a_graphs_communities_stay_as_close_as_in_the_textbook(cuda, hs):
    def closeness(**options):
        """Inside a community, less that of any two nodes."""
        model = small(walks(300, 30, 3000), sg=1, hs=hs, negative=0 if hs else 5, **options)
        vectors = model.wv.get_normed_vectors()[np.argsort(model.wv.index_to_key)]
        inside = np.mean([block @ block.T for block in vectors.reshape(10, 30, -1)])
        return inside - np.mean(vectors @ vectors.T)

    assert closeness(device="cuda") > closeness(batching="pair") - 0.02


@pytest.mark.parametrize("name", devices.CUDA)
@pytest.mark.parametrize("shared_memory", [{}, {"slots": 0}], ids=["slots", "no-slots"])
@pytest.mark.parametrize("sg", [0, 1])
def test_whole_warps_lose_no_update_and_give_every_row_back(monkeypatch, name, sg, shared_memory):
    """At so low a rate nothing is damped, and the order of the steps hardly matters."""
    devices.use(name, monkeypatch, lanes=32)
    corpus, opened, close = walks(34, 17, 8), [], backend.CudaBackend.close
    monkeypatch.setattr(
        backend.CudaBackend, "close", lambda self: (opened.append(self._arguments[:2]), close(self))
    )

    def changes(warps):
        force(monkeypatch, warps=warps, stretch=10, **shared_memory)
        model = small(sg=sg, hs=1, epochs=1, alpha=1e-4, device="cuda")
        model.build_vocab(corpus)
        model.syn1neg[:] = model.wv.vectors[::-1]
        before = np.vstack([model.wv.vectors, model.syn1neg, model.syn1])
        model.train(corpus)
        return np.vstack([model.wv.vectors, model.syn1neg, model.syn1]) - before

    alone, together = changes(1), changes(12)
    assert np.linalg.norm(together - alone) < 0.02 * np.linalg.norm(alone)
    assert len(opened) == 2
    assert not any(counts.get().any() for holders in opened for counts in holders)
