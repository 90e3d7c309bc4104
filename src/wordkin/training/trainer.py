"""One run of training: epochs, the falling rate, callbacks, checkpoints, and the checks on it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import numpy as np

from wordkin.core.settings import Settings
from wordkin.errors import NoPairsError, TrainingError, warn
from wordkin.formats.native import Archive
from wordkin.layers.architecture import Architecture
from wordkin.layers.paces import LONG_RUN
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Backend, Chunk, Task, is_short
from wordkin.training.checkpoints import Checkpoints, Position, describe_run
from wordkin.training.encoded import EncodedCorpus
from wordkin.training.history import History
from wordkin.training.placement import Placement
from wordkin.training.progress import Progress

ROUND_SECONDS = 0.25  # between rounds no thread works, so the weights are consistent
# Healthy values stay under about 20. Between these two, the loss tells whether a run is lost.
SUSPECT, DIVERGED = 30.0, 1e3
AMPLE_TRAINING = 25  # uses times the rate: if the loss is still flat, the data predict little
WATCHED_ROWS = 64  # the most frequent words diverge first


class Trainable(Protocol):
    training_history: History

    @property
    def settings(self) -> Settings: ...
    def training_settings(self) -> Settings: ...
    def get_architecture(self) -> Architecture: ...
    def get_weights(self) -> Weights: ...
    def follow_weights(self) -> None: ...
    def get_placement(self) -> Placement: ...
    def to_archive(self) -> Archive: ...
    def weights_in(self, checkpoint: Archive) -> Weights: ...
    def resume_from(self, checkpoint: Archive) -> None: ...


def chunks_of(
    settings: Settings, run: int, epoch: int, offset: int, length: int, chunk_length: int
) -> Iterator[Chunk]:
    """An epoch's chunks from `offset` on. The rate falls linearly over all epochs."""
    seed = int(np.random.SeedSequence([settings.seed, run, epoch]).generate_state(1, np.uint64)[0])

    def rate(position: int) -> float:
        done = min(1.0, (epoch + position / length) / settings.epochs)
        return settings.alpha + done * (settings.min_alpha - settings.alpha)

    for start in range(offset, length, chunk_length):
        stop = min(start + chunk_length, length)
        yield Chunk(start, stop, rate(start), rate(stop), seed, epoch * length + start)


def is_untrained(settings: Settings, *, first_loss: float, last_loss: float, uses: float) -> bool:
    """Whether a run that trained each word so many times has left the loss where it began."""
    if uses * settings.alpha > AMPLE_TRAINING:
        return False
    # The first thing that a model learns is that only one of k + 1 words is the real one.
    k = max(settings.negative, 1)
    easy_gain = (k + 1) * math.log(2) - math.log(k + 1) - k * math.log(1 + 1 / k)
    # Where subsampling has left the sample no pair, both losses are NaN.
    return not abs(first_loss - last_loss) >= 0.1 * easy_gain + 0.001 * first_loss


class Trainer:
    def __init__(
        self,
        model: Trainable,
        corpus: EncodedCorpus,
        callbacks: Sequence[Any] = (),
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self._model, self._corpus = model, corpus
        self._documents = getattr(corpus, "documents", None)
        self._callbacks, self._checkpoints = callbacks, checkpoints
        self._settings, self._position = model.settings, Position()
        self._weights = model.get_weights()
        self._run, self._is_stored = model.training_history.train_count, True
        self._deliver_signal: Callable[[], None] = lambda: None

    def run(self, show_progress: bool, must_learn: bool = False) -> tuple[int, int]:
        """Train, and return the number of words that subsampling kept, and that it saw.

        A first run that teaches the model nothing is an error if it `must_learn`, else a warning.
        """
        self._check_sentences()
        if self._checkpoints:
            corpus = self._corpus.length, self._corpus.checksum()
            run = describe_run(self._settings, *corpus, self._weights)
            if resumed := self._checkpoints.begin(run, self._model.weights_in):
                self._model.resume_from(resumed[0])
                self._weights = self._model.get_weights()
                self._settings, self._position = self._model.settings, resumed[1]
            del resumed  # it maps the file that the next checkpoint replaces
        epochs = self._settings.epochs
        with ExitStack() as stack:
            self._backend = self._open_backend()
            stack.callback(lambda: self._backend.close())
            self._scale = self._check_start()
            untrained_loss = self._untrained_loss()
            if self._checkpoints:
                self._deliver_signal = stack.enter_context(self._checkpoints.holding_signals())
            progress = Progress(show_progress, epochs, self._corpus.words, self._done())
            stack.enter_context(progress)
            stack.enter_context(self._surviving_ctrl_c())
            self._call("on_train_begin")
            while self._position.epoch < self._model.settings.epochs:
                if not self._position.offset:  # else the epoch began before a checkpoint
                    self._call("on_epoch_begin")
                self._train_epoch(progress)
                self._call("on_epoch_end")
            self._check_learning(untrained_loss, must_learn)
            self._model.training_history.train_count = self._run + 1
            if self._checkpoints:
                self._checkpoints.write(self._model.to_archive(), self._position)
        return self._position.words, self._position.epoch * self._corpus.words

    @contextmanager
    def _surviving_ctrl_c(self) -> Iterator[None]:
        """In a notebook the model lives on, with what it has learned."""
        try:
            yield
        except (KeyboardInterrupt, SystemError) as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:  # Numba wraps it so
                cause = cause.__cause__
            if not self._is_stored:
                self._backend.close()
                self._backend.store(self._weights)
                self._model.follow_weights()
            if cause is error:
                raise
            raise cause from None

    def _is_batch(self) -> bool:
        """Whether this run is one of many short ones, and no pass over the corpus."""
        return is_short(self._corpus.length * self._settings.epochs, len(self._weights.counts))

    def _open_backend(self) -> Backend:
        settings = self._settings
        earlier = self._model.training_history.passes_trained - self._position.epoch
        if self._is_batch():
            earlier += LONG_RUN
        architecture, longest = self._model.get_architecture(), self._corpus.longest_sentence
        self._task = Task(settings, architecture, longest, earlier, self._documents)
        return self._model.get_placement().open_backend(self._task, self._weights, self._corpus)

    def _chunks(self, epoch: int, offset: int = 0) -> Iterator[Chunk]:
        lengths = self._corpus.length, self._backend.chunk_length
        return chunks_of(self._settings, self._run, epoch, offset, *lengths)

    def _done(self) -> float:
        return self._position.epoch + self._position.offset / self._corpus.length

    def _call(self, hook: str) -> None:
        for callback in self._callbacks:
            getattr(callback, hook)(self._model)

    def _train_epoch(self, progress: Progress) -> None:
        if self._callbacks:
            self._take_changes()
        position, length = self._position, self._corpus.length
        chunks = self._chunks(position.epoch, position.offset)
        while position.offset < length:
            self._is_stored = False
            for outcome in self._backend.train(chunks, ROUND_SECONDS):
                position.offset = min(position.offset + self._backend.chunk_length, length)
                position.loss += outcome.loss
                position.predictions += outcome.predictions
                position.words += outcome.words
            self._check_values(WATCHED_ROWS)
            progress.update(self._done(), position.mean_loss)
            if self._checkpoints and self._checkpoints.is_due():
                self._store()
                self._checkpoints.write(self._model.to_archive(), position)
                self._deliver_signal()
        if self._callbacks or position.epoch + 1 == self._settings.epochs:
            self._store()
        sample_loss = self._backend.measure().mean_loss
        self._position = Position(position.epoch + 1, words=position.words)
        history = self._model.training_history
        history.loss_history.append(position.mean_loss)
        history.fixed_sample_losses = [*history.fixed_sample_losses, sample_loss]
        history.passes_trained += 1
        history.running_training_loss += position.loss
        history.min_alpha_yet_reached = next(self._chunks(position.epoch, length - 1)).last_rate
        progress.finish_epoch(self._position.epoch, sample_loss)

    def _take_changes(self) -> None:
        """Callbacks may have changed the weights, or settings such as alpha."""
        (inputs, output, _), self._weights = self._weights, self._model.get_weights()
        if self._weights.output is not output:
            raise TrainingError(
                "a callback changed the vocabulary, which the encoded corpus depends on: add, sort "
                "or rebuild words between calls to train"
            )
        settings = self._model.training_settings()
        if settings == self._settings and inputs.bags is self._weights.input.bags:
            self._backend.load(self._weights)
        else:
            self._backend.close()
            self._settings = settings
            self._backend = self._open_backend()

    def _store(self) -> None:
        self._check_values()
        self._backend.store(self._weights)
        self._model.follow_weights()
        self._is_stored = True

    def _check_sentences(self) -> None:
        if self._corpus.longest_sentence == 0:
            raise NoPairsError(
                f"none of the corpus's {self._corpus.words:,} words is in the model's vocabulary: "
                "a word joins it by update(...) or build_vocab(..., update=True), once it has "
                "occurred min_count times"
            )
        if self._corpus.longest_sentence == 1 and not self._documents:
            raise NoPairsError(
                "the corpus has no word pairs: no sentence holds two words of the vocabulary. "
                "Put a whole sentence on each line, with spaces between words, or lower min_count."
            )

    def _check_start(self) -> float:
        """Make sure that training will do something. Returns the scale of the starting values."""
        epochs = range(self._settings.epochs)
        if not self._backend.has_pairs(itertools.chain.from_iterable(map(self._chunks, epochs))):
            raise NoPairsError(
                f"sample={self._settings.sample} leaves no word pairs in so small a corpus: leave "
                "it out, or turn subsampling off with sample=0"
            )
        largest = self._backend.largest_value()
        if not np.isfinite(largest):
            raise TrainingError(
                "wv.vectors, syn1neg or syn1 holds NaN or infinity before training starts"
            )
        return max(1.0, largest)

    def _untrained_loss(self) -> float | None:
        """The fixed sample's loss, if this run starts a model of words from nothing."""
        is_new = not (self._run or self._position.words or self._weights.output.matrix[:1].any())
        is_classifier = self._task.architecture.name == "classifier"  # it has a check of its own
        if is_new and not (is_classifier or self._is_batch()) and self._weights.input.locks.all():
            return self._backend.measure().mean_loss
        return None

    def _check_learning(self, untrained_loss: float | None, must_learn: bool) -> None:
        if untrained_loss is None or not self._position.epoch:
            return
        settings, loss = self._settings, self._model.training_history.fixed_sample_losses[-1]
        uses = self._position.words / len(self._weights.counts)
        if not is_untrained(settings, first_loss=untrained_loss, last_loss=loss, uses=uses):
            return
        evidence = f"its loss is {loss:.3f}, and an untrained model's is {untrained_loss:.3f}"
        if math.isnan(loss):
            evidence = "the corpus gives it hardly a word pair"
        message = (
            f"the model has learned nothing: {evidence}. With epochs={settings.epochs}, "
            f"sample={settings.sample:g} and alpha={settings.alpha:g}, a word was trained "
            f"{uses:,.0f} time(s) on average. Train for more epochs, or on more data. Settings "
            "that are left out are chosen to suit it."
        )
        if must_learn:
            raise TrainingError(message)
        warn(message)

    def _check_values(self, rows: int | None = None) -> None:
        largest = self._backend.largest_value(rows)
        decisions = self._task.decisions(len(self._weights.counts))
        is_worse_than_chance = self._position.mean_loss > 2 * decisions * math.log(2)
        if not largest < self._scale * (SUSPECT if is_worse_than_chance else DIVERGED):
            raise TrainingError(
                f"training diverged in epoch {self._position.epoch + 1}: "
                f"the vectors hold values of {largest:.3g}. Lower alpha, which is "
                f"{self._settings.alpha}, and start again: the model in memory is spoiled."
            )
