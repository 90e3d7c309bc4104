"""One run of training: epochs, the falling rate, callbacks and checkpoints."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import numpy as np

from wordkin.core.settings import Settings
from wordkin.errors import TrainingError
from wordkin.formats.native import Archive
from wordkin.layers.architecture import Architecture
from wordkin.layers.paces import LONG_RUN
from wordkin.layers.weights import Weights
from wordkin.training import checks
from wordkin.training.backends.base import Backend, Chunk, Task, is_short
from wordkin.training.checkpoints import Checkpoints, RunPosition, describe_run
from wordkin.training.deadline import check_deadline
from wordkin.training.encoded import EncodedCorpus
from wordkin.training.history import History
from wordkin.training.placement import Placement
from wordkin.training.progress import Progress

ROUND_SECONDS = 0.5  # between rounds no thread works, so the weights are consistent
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


def rate_after(settings: Settings, epochs: float) -> float:
    """The rate falls linearly over all epochs."""
    done = min(1.0, epochs / settings.epochs)
    return settings.alpha + done * (settings.min_alpha - settings.alpha)


def chunks_of(
    settings: Settings, run: int, epoch: int, offset: int, length: int, chunk_length: int
) -> Iterator[Chunk]:
    """An epoch's chunks from `offset` on."""
    seed = int(np.random.SeedSequence([settings.seed, run, epoch]).generate_state(1, np.uint64)[0])

    def rate(position: int) -> float:
        return rate_after(settings, epoch + position / length)

    for start in range(offset, length, chunk_length):
        stop = min(start + chunk_length, length)
        yield Chunk(start, stop, rate(start), rate(stop), seed, epoch * length + start)


class Trainer:
    def __init__(
        self,
        model: Trainable,
        corpus: EncodedCorpus,
        callbacks: Sequence[Any] = (),
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self._model = model
        self._corpus = corpus
        self._callbacks = callbacks
        self._checkpoints = checkpoints
        self._settings = model.settings
        self._weights = model.get_weights()
        self._position = RunPosition()
        self._earlier_runs = model.training_history.train_count
        self._is_stored = True  # the model's weights are up to date with the back end's
        self._deliver_signal: Callable[[], None] = lambda: None

    def run(self, show_progress: bool, must_learn: bool = False) -> tuple[int, int]:
        """Train, and return the number of words that subsampling kept, and that it saw.

        A first run that teaches the model nothing is an error if it `must_learn`, else a warning.
        """
        checks.check_sentences(self._corpus)
        if self._checkpoints:
            self._resume(self._checkpoints)
        epochs = self._settings.epochs
        with ExitStack() as stack:
            self._backend = self._open_backend()
            stack.callback(self._close_backend)
            all_chunks = itertools.chain.from_iterable(map(self._chunks, range(epochs)))
            checks.check_pairs(self._backend, all_chunks, self._settings)
            self._scale = checks.starting_scale(self._backend)
            first_loss = self._backend.measure().mean_loss if self._starts_afresh() else None
            if self._checkpoints:
                self._deliver_signal = stack.enter_context(self._checkpoints.holding_signals())
            progress = Progress(show_progress, epochs, self._corpus.words, self._done())
            stack.enter_context(progress)
            stack.enter_context(self._surviving_ctrl_c())
            self._call("on_train_begin")
            while self._position.epoch < self._epochs():
                if not self._position.offset:  # else the epoch began before a checkpoint
                    self._call("on_epoch_begin")
                self._train_epoch(progress)
                self._call("on_epoch_end")
            if first_loss is not None and self._position.epoch:
                self._check_learning(first_loss, must_learn)
            self._model.training_history.train_count = self._earlier_runs + 1
            if self._checkpoints:
                self._checkpoints.write(self._model.to_archive(), self._position)
        return self._position.words, self._position.epoch * self._corpus.words

    def _resume(self, checkpoints: Checkpoints) -> None:
        """Take up the saved run, if there is one.

        Its archive maps the file that the next checkpoint replaces, so nothing may hold on to it.
        """
        run = describe_run(
            self._settings,
            corpus_length=self._corpus.length,
            corpus_checksum=self._corpus.checksum(),
            weights=self._weights,
        )
        saved = checkpoints.begin(run, self._model.weights_in)
        if saved is not None:
            archive, self._position = saved
            self._model.resume_from(archive)
            self._weights = self._model.get_weights()
            self._settings = self._model.settings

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
                self._close_backend()
                self._backend.store(self._weights)
                self._model.follow_weights()
            if cause is error:
                raise
            raise cause from None

    def _is_batch(self) -> bool:
        """Whether this run is one of many short ones, and no pass over the corpus."""
        return is_short(self._corpus.length * self._settings.epochs, len(self._weights.counts))

    def _open_backend(self) -> Backend:
        earlier_epochs = self._model.training_history.passes_trained - self._position.epoch
        if self._is_batch():  # it counts as a part of a long run, which has no paces
            earlier_epochs += LONG_RUN
        self._task = Task(
            settings=self._settings,
            architecture=self._model.get_architecture(),
            longest_sentence=self._corpus.longest_sentence,
            earlier_epochs=earlier_epochs,
            documents=self._corpus.documents,
            ranges=self._position.ranges,
        )
        backend = self._model.get_placement().open_backend(self._task, self._weights, self._corpus)
        self._is_open = True
        return backend

    def _close_backend(self) -> None:
        if self._is_open:
            self._backend.close()
            self._is_open = False

    def _chunks(self, epoch: int, offset: int = 0) -> Iterator[Chunk]:
        return chunks_of(
            self._settings,
            run=self._earlier_runs,
            epoch=epoch,
            offset=offset,
            length=self._corpus.length,
            chunk_length=self._backend.chunk_length,
        )

    def _epochs(self) -> int:
        """A callback may change them. Asking the model checks all its settings, which is slow."""
        return self._model.settings.epochs if self._callbacks else self._settings.epochs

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
            check_deadline()
            self._is_stored = False
            for outcome in self._backend.train(chunks, ROUND_SECONDS):
                position.offset = min(position.offset + self._backend.chunk_length, length)
                position.loss += outcome.loss
                position.predictions += outcome.predictions
                position.words += outcome.words
            position.ranges = self._backend.ranges
            self._check_values(WATCHED_ROWS)
            progress.update(self._done(), position.mean_loss)
            if self._checkpoints and self._checkpoints.is_due():
                self._store()
                self._checkpoints.write(self._model.to_archive(), position)
                self._deliver_signal()
        sample_loss = self._backend.measure().mean_loss
        if self._callbacks:
            self._store()
        elif position.epoch + 1 == self._settings.epochs:
            self._store(is_last=True)
        self._position = RunPosition(
            position.epoch + 1, words=position.words, ranges=self._backend.ranges
        )
        self._record_epoch(position, sample_loss)
        progress.finish_epoch(self._position.epoch, sample_loss)

    def _record_epoch(self, position: RunPosition, sample_loss: float) -> None:
        history = self._model.training_history
        history.loss_history.append(position.mean_loss)
        if self._callbacks:  # one may have kept the list of the epoch before
            history.fixed_sample_losses = list(history.fixed_sample_losses)
        history.fixed_sample_losses.append(sample_loss)
        history.passes_trained += 1
        history.running_training_loss += position.loss
        history.min_alpha_yet_reached = rate_after(self._settings, position.epoch + 1)

    def _take_changes(self) -> None:
        """Callbacks may have changed the weights, or settings such as alpha."""
        before = self._weights
        self._weights = self._model.get_weights()
        if self._weights.output is not before.output:
            raise TrainingError(
                "a callback changed the vocabulary, which the encoded corpus depends on: add, sort "
                "or rebuild words between calls to train"
            )
        settings = self._model.training_settings()
        if settings == self._settings and before.input.bags is self._weights.input.bags:
            self._backend.load(self._weights)
        else:
            self._close_backend()
            self._settings = settings
            self._backend = self._open_backend()

    def _store(self, is_last: bool = False) -> None:
        self._check_values()
        if is_last:
            self._close_backend()
        self._backend.store(self._weights)
        self._model.follow_weights()
        self._is_stored = True

    def _starts_afresh(self) -> bool:
        """Whether this run starts a model of words from nothing, so that its loss has to fall."""
        if self._corpus.new_scheme is not None:  # its loss is on another scale
            return False
        is_trained = self._earlier_runs or self._position.words
        if is_trained or self._weights.output.matrix[:1].any() or self._is_batch():
            return False
        return bool(self._weights.input.locks.all())

    def _check_learning(self, first_loss: float, must_learn: bool) -> None:
        checks.check_learning(
            self._settings,
            first_loss=first_loss,
            last_loss=self._model.training_history.fixed_sample_losses[-1],
            uses=self._position.words / len(self._weights.counts),
            must_learn=must_learn,
        )

    def _check_values(self, rows: int | None = None) -> None:
        checks.check_not_diverged(
            self._backend.largest_value(rows),
            scale=self._scale,
            loss=self._position.mean_loss,
            decisions=self._task.decisions(len(self._weights.counts)),
            epoch=self._position.epoch + 1,
            alpha=self._settings.alpha,
        )
