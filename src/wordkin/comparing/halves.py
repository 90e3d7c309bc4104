"""Training a model on each half of each deal."""

import itertools
import math
import threading
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.comparing.dealing import Half, deal, keep_chances
from wordkin.comparing.settings import ComparisonSettings
from wordkin.comparing.sides import Side
from wordkin.comparing.words import ComparedWords
from wordkin.core.settings import Settings
from wordkin.core.types import Key
from wordkin.models.callbacks import CallbackAny2Vec
from wordkin.models.defaults import choose_schedule
from wordkin.models.word2vec import Word2Vec
from wordkin.training.progress import Progress
from wordkin.vectors.alignment import centred, rotation
from wordkin.vectors.search import unit

# Unit, centred vectors in one space, by side, deal, half and word. A missing word has zeros.
Halves = NDArray[np.float16]

DIMENSION = 64
# A rotation in d dimensions fits d words whatever their meanings, so there must be many more.
WORDS_FOR_A_DIMENSION = 8
# Of the epochs that a single model of so much text would get. Means over deals make up for it.
EPOCH_SHARE = 0.6
_WAIT_SECONDS = 0.2


def model_settings(settings: ComparisonSettings, words: ComparedWords, size: int) -> Settings:
    """The same for every model, since any difference would pass for change."""
    dimension = min(DIMENSION, max(words.shared // WORDS_FOR_A_DIMENSION, 4))
    chosen = Settings(
        sg=0,  # CBOW tells change from noise better than skip-gram does in the same time
        vector_size=settings.vector_size or dimension,
        window=settings.window,
        min_count=1,
        workers=1,
    )
    shares = (words.counts / words.counts.sum(axis=1, keepdims=True)).mean(axis=0)
    schedule = choose_schedule(chosen, np.rint(size * shares).astype(np.int64))
    epochs = settings.epochs or math.ceil(EPOCH_SHARE * schedule["epochs"])
    return replace(chosen, epochs=epochs, sample=schedule["sample"], alpha=schedule["alpha"])


class _Watcher(CallbackAny2Vec):
    """Counts the epochs of all models, and stops them when the comparison has failed."""

    def __init__(self) -> None:
        self.losses: list[float] = []  # one for each epoch that is done
        self.is_stopped = threading.Event()

    def on_epoch_end(self, model: Any) -> None:
        self.losses.append(model.loss_history[-1])
        if self.is_stopped.is_set():
            raise CancelledError


def _train(half: Half, settings: Settings, seed: int, watcher: _Watcher) -> Word2Vec:
    model = Word2Vec()
    model.apply_settings(replace(settings, seed=seed))
    model.give_settings(epochs=settings.epochs, sample=settings.sample, alpha=settings.alpha)
    model.learn(half, model.new_run(callbacks=[watcher], must_learn=True))
    return model


def _vectors_of(model: Word2Vec, words: ComparedWords) -> NDArray[np.float32]:
    rows = np.array(
        [model.wv.key_to_index.get(key, -1) for key in words.keys[: words.with_vectors]]
    )
    return centred(model.wv.vectors[rows] * (rows >= 0)[:, None], anchors=slice(words.shared))


def _rotate_together(halves: Halves, shared: int) -> None:
    """Rotates each model onto the mean of all, in place: generalised Procrustes."""
    models = halves.reshape(-1, *halves.shape[3:])
    reference = models[0, :shared].astype(np.float32)
    for _ in range(2):  # the first mean is a better reference than any one model
        total = np.zeros_like(reference)
        for model in models:
            rows = model.astype(np.float32)
            rotated = rows @ rotation(rows[:shared], reference)
            total += rotated[:shared]
            model[:] = rotated
        reference = np.asarray(unit(total), np.float32)


def train_halves(
    keys: list[Key], sides: list[Side], words: ComparedWords, settings: ComparisonSettings
) -> tuple[Halves, Settings]:
    """`keys` are those of the sides' ids. Each model has one thread, and a seed of its own."""
    size = int(words.counts.sum(axis=1).min()) // 2
    shared = model_settings(settings, words, size)
    halves = np.zeros((2, settings.deals, 2, words.with_vectors, shared.vector_size), np.float16)
    compared = set(words.keys[: words.shared])
    is_compared = np.array([key in compared for key in keys])
    chances = keep_chances(np.array([side.counts for side in sides]), is_compared)
    watcher = _Watcher()

    def train(number: int, side: int, half: int) -> None:
        passages = deal(sides[side], size, seed=[settings.seed, side, number], half=half)
        seed = np.random.SeedSequence([settings.seed, side, number, half + 1]).generate_state(1)[0]
        model = _train(Half(keys, passages, chances[side], int(seed)), shared, int(seed), watcher)
        halves[side, number, half] = _vectors_of(model, words)

    epochs_of_a_deal = 4 * shared.epochs
    progress = Progress(settings.progress, settings.deals, epochs_of_a_deal * size, 0, unit="deal")
    with progress, ThreadPoolExecutor(settings.workers) as pool:
        try:
            jobs = itertools.product(range(settings.deals), range(2), range(2))
            running = {pool.submit(train, *job) for job in jobs}
            shown = 0
            while running:
                finished, running = wait(running, _WAIT_SECONDS, FIRST_EXCEPTION)
                for job in finished:
                    job.result()
                done = len(watcher.losses) / epochs_of_a_deal
                if done:
                    progress.update(done, watcher.losses[-1])
                if int(done) > shown:
                    shown = int(done)
                    progress.finish_epoch(shown, watcher.losses[-1])
        finally:
            watcher.is_stopped.set()
            pool.shutdown(cancel_futures=True)
    _rotate_together(halves, words.shared)
    return halves, shared
