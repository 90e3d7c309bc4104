"""What every model inherits: reading a corpus, learning from it, and being saved."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import IO, Any, Self

import numpy as np

from wordkin.core.serving import changing, served
from wordkin.core.settings import BASKET_REACH, Settings
from wordkin.core.types import Counts, Ids, PathLike
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.vocabulary import Tally
from wordkin.errors import NoPairsError, SettingsError, TrainingError, warn
from wordkin.formats.native import Archive, read_archive, warn_if_unfinished
from wordkin.formats.storable import Storable, naming, save_archive
from wordkin.layers.weights import Weights
from wordkin.models import archive as model_archive
from wordkin.models import building, defaults, updating
from wordkin.models.run import ReadCorpus, Run
from wordkin.models.state import ModelState
from wordkin.sources.source import Source, as_source
from wordkin.text.tokenizers import Tokenizer
from wordkin.training import memory
from wordkin.training.checkpoints import DEFAULT_INTERVAL, Checkpoints, open_checkpoints
from wordkin.training.trainer import Trainer
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX

logger = logging.getLogger("wordkin.settings")

_TURNS: dict[int, Any] = {}  # each model's lock, which could not be copied as a part of it
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_TURNS.clear)  # their holders are not in the child


class Model(ModelState, Storable):
    """Another model overrides how it chooses its rows: see docs/internals.md."""

    @property
    def _turn(self) -> Any:
        """Threads that train one model take turns."""
        if (lock := _TURNS.setdefault(id(self), new := threading.RLock())) is new:
            weakref.finalize(self, _TURNS.pop, id(self), None)
        return lock

    def fit(
        self,
        source: Any,
        *,
        update: bool = False,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = DEFAULT_INTERVAL,
        resume: bool = False,
    ) -> Self:
        """Read a corpus once, choose its words, and train. `update` adds to the words there are.

        `source` is a path, an iterable of sentences, a `TableColumn` or an `EventLog`.

        >>> model = Word2Vec(sg=1).fit("corpus.txt")
        """
        run = self.new_run(update=update, must_learn=self.left_out >= defaults.SCHEDULE)
        if checkpoints := open_checkpoints(checkpoint, checkpoint_every, resume):
            run = replace(run, checkpoints=checkpoints)
        self.learn(as_source(source), run)
        return self

    def update(self, source: Any) -> Self:
        """Learn from new data, such as a day's events, and keep what the old data has taught.

        Each vector moves by the new data's share of all that it has been trained on. Counts below
        `min_count` are remembered from one update to the next. Until it ends, other threads get
        their answers from the model as it was.

        >>> model.update(EventLog("today.csv", item="sku", group_by="user", order_by="time"))
        """
        self.learn(as_source(source), self.new_run(update=True, blends=True))
        return self

    def new_run(self, **options: Any) -> Run:
        """A run with these options. gensim's classes add those that their constructor was given."""
        return Run(**options)

    def learn(self, source: Source, run: Run) -> None:
        """The one path by which every model trains."""
        self.follow_checkpoint(run.checkpoints)
        with (
            self.read_corpus(source) as read,
            updating.serving_as_before(self) if run.blends else nullcontext(),
        ):
            corpus = self.learn_words(read, run)
            if run.before_training is not None:
                run.before_training(corpus)
            self.learn_vectors(corpus, run)

    def follow_checkpoint(self, checkpoints: Checkpoints | None) -> None:
        """A run goes on with the settings that were chosen for it, and its rules for Chinese."""
        saved = checkpoints.saved_metadata() if checkpoints else {}
        if "unfinished" in saved:  # a finished one may be of last night's corpus
            self.choose_settings(**saved["checkpoint"]["run"]["settings"])
        if "tokenizer" in saved:
            tokenizer, pipeline = Tokenizer.from_json(saved["tokenizer"]), self.text_pipeline
            if tokenizer == pipeline.tokenizer:
                self.text_pipeline = replace(pipeline, tokenizer=tokenizer, stored=tokenizer)

    # The first step: reading

    @contextmanager
    def read_corpus(self, source: Source) -> Iterator[ReadCorpus]:
        """Inside the block, no other thread trains this model."""
        with self._turn:
            pipeline, is_trained = self.text_pipeline, self.training_history.train_count > 0
            with self.get_placement().read(
                source, pipeline, self.settings, takes_tokens=is_trained
            ) as counted:
                self.text_pipeline = pipeline  # it may have learned phrases
                yield ReadCorpus(source, counted)

    # The second step: the vocabulary

    def learn_words(self, corpus: ReadCorpus, run: Run) -> ReadCorpus:
        """Choose the corpus's words, and give them vectors. Returns the corpus, ready to train."""
        source, history = corpus.source, self.training_history
        if run.update and source.holds_ids:
            building.respell_ids(self)
        if run.blends:
            corpus = replace(corpus, old_counts=self.get_counts().copy())

        # An item that is too rare today may reach `min_count` over several updates.
        entries: Tally = corpus.counted.entries
        totals = None
        if source.holds_ids or run.blends or (run.update and self.waiting_counts):
            totals = updating.counts_with(self.waiting_counts if run.update else {}, entries)
            if run.update:
                entries, _ = building.entries_of(totals)
        self.set_vocabulary(entries, corpus.counted.words, run)
        if totals is not None:
            self.waiting_counts = updating.still_waiting(totals, self.wv.key_to_index)

        source.check_vocabulary(self.wv.key_to_index, history.effective_min_count)
        history.corpus_count = corpus.counted.sentences
        self.wv.keys_are_ids |= source.holds_ids
        if source.table_options or not run.update:
            self.table_options = source.table_options
        self.learn_tags(corpus, run)
        self.choose_schedule(corpus)
        self.follow_checkpoint(run.checkpoints)
        if run.update or run.trim_rule:
            return corpus
        return replace(corpus, rarest_word=history.effective_min_count)

    def set_vocabulary(self, entries: Tally, total: int, run: Run) -> None:
        """From the counts of a corpus of so many words in all."""
        settings = self.settings
        if run.min_count is not None:
            settings = replace(settings, min_count=run.min_count)
        with changing(self), changing(self.wv):
            if run.update:
                building.grow(self, entries, total, settings, run.trim_rule)
            else:
                building.build(self, entries, total, settings, run.trim_rule, run.pretrained)
        self.training_history.corpus_total_words = total

    def learn_tags(self, corpus: ReadCorpus, run: Run) -> None:
        """Only a model of documents has any."""

    def count_tags(self) -> int:
        return 0

    def schedule_for(self, counts: Counts, tags: int, corpus: ReadCorpus | None) -> dict[str, Any]:
        """What those of `epochs`, `sample` and `alpha` that were left out would be."""
        edges, lone_share = 0, 0.0
        if corpus is not None:
            edges = corpus.source.edge_count
            lone_share = corpus.counted.lone_words / max(corpus.counted.words, 1)
        choices = defaults.choose_schedule(
            self.settings,
            counts,
            tags=tags,
            edges=edges,
            has_subwords=self.wv.can_infer(""),
            lone_share=lone_share,
        )
        return {name: value for name, value in choices.items() if name in self.left_out}

    def choose_schedule(self, corpus: ReadCorpus | None = None) -> None:
        """By all that the model has counted, so that a small update gets a large model's epochs."""
        chosen = self.schedule_for(self.get_counts(), self.count_tags(), corpus)
        self.choose_settings(**chosen)
        if chosen:
            logger.info("Chosen for this corpus: %s", chosen)

    # The last step: training

    def learn_vectors(self, corpus: ReadCorpus, run: Run) -> tuple[int, int]:
        """Returns the words trained and the words seen."""
        settings = self.training_settings()
        self._check_ready(settings)
        encoded = self.encode(corpus)
        self.wv.keys_are_ids |= corpus.source.holds_ids
        self.training_history.running_training_loss = 0.0
        blending: AbstractContextManager[Sequence[Any]] = nullcontext(())
        if corpus.old_counts is not None:
            blending = updating.blending(self, corpus.old_counts, encoded.ids)
        started = time.perf_counter()
        try:
            with blending as own_callbacks:
                trainer = Trainer(self, encoded, (*own_callbacks, *run.callbacks), run.checkpoints)
                totals = trainer.run(run.shows_progress, run.must_learn)
        except NoPairsError as error:
            if not self.training_history.train_count:
                raise
            warn(f"nothing was trained: {error}")  # one thin batch must not end a stream
            return 0, encoded.words * settings.epochs
        self.training_history.total_train_time += time.perf_counter() - started
        for callback in run.callbacks:
            callback.on_train_end(self)
        return totals

    def _check_ready(self, settings: Settings) -> None:
        placement = self.get_placement()
        placement.check(settings)
        if settings.min_alpha > settings.alpha:
            warn(f"the rate rises, from alpha={settings.alpha} to min_alpha={settings.min_alpha}")
        with changing(self), changing(self.wv):  # subwords' rows may be laid out anew
            inputs = self.get_input_layer()
        words, share = len(self.wv), placement.own_share(settings)
        if inputs.bags:
            memory.check_memory(share, words, buckets=len(inputs.matrix) - words)
        else:
            memory.check_memory(share, words, tags=len(inputs.matrix) - words)
        if not inputs.locks.any():
            warn("every word is frozen, so training changes only the output vectors")

    def encode(self, corpus: ReadCorpus) -> Any:
        """The corpus as rows of this model, for the trainer."""
        encoded = corpus.counted.into_rows(self.wv.key_to_index, corpus.rarest_word)
        self._check_rows(encoded.ids)
        settings = self.settings
        if settings.window == "all" and encoded.longest_sentence > BASKET_REACH + 1:
            encoded.shuffle_sentences(longer_than=BASKET_REACH + 1, seed=settings.seed)
        return encoded

    def _check_rows(self, ids: Ids | None) -> None:
        """The kernels check no index. A short corpus is quicker to look through than the words."""
        if ids is not None and len(ids) < len(self.wv):
            rows, lowest = ids, -1  # which ends a sentence
        else:
            rows, lowest = np.fromiter(self.wv.key_to_index.values(), np.int64), 0
        if rows.min(initial=0) < lowest or rows.max(initial=-1) >= len(self.wv):
            raise TrainingError(f"wv.key_to_index has rows outside its {len(self.wv)} words")

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes that training takes, by part and in "total"."""
        report = {} if report is None else report
        share = self.get_placement().own_share(self.settings)
        report |= memory.estimate_memory(share, vocab_size or len(self.wv), **self.extra_rows())
        return report

    # Files

    def to_archive(self) -> Archive:
        return model_archive.pack_model(self)

    def weights_in(self, checkpoint: Archive) -> Weights:
        return self.from_archive(checkpoint).get_weights()

    def resume_from(self, checkpoint: Archive) -> None:
        model_archive.restore_training(checkpoint, self)

    @classmethod
    def empty(cls) -> Self:
        """A model for a file to fill. Users' subclasses may have constructors of any kind."""
        model = cls.__new__(cls)
        ModelState.__init__(model, cls.settings_type())
        return model

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        model = cls.empty()
        model_archive.unpack_model(archive, model)
        return model

    @served
    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: Any = None,
        sep_limit: int | None = None,
        ignore: Any = frozenset(),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one native file, whatever its name. The other arguments have no effect.

        Attributes that a user has added are kept too, if they are plain JSON data.
        """
        archive = self.to_archive()
        attributes = {"encoding": self.text_pipeline.encoding} | self.added_attributes()
        archive.metadata["model_attributes"] = model_archive.storable(attributes)
        save_archive(fname_or_handle, archive)

    def added_attributes(self) -> dict[str, Any]:
        own = {*vars(self.empty()), *model_archive.ARCHIVED, "placement"}
        return {name: value for name, value in vars(self).items() if name not in own}

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        """`wv` is pickled beside it, so that it stays one object with any other reference to it."""
        pipeline = self.text_pipeline
        if not isinstance(self.wv, KeyedVectors):
            return None
        if not isinstance(pipeline.phrases, FrozenPhrases | None):
            return None
        self.training_settings()  # if they are out of range, it is pickled as it stands
        archive = self.to_archive()
        for name, tensor in archive.tensors.items():
            if tensor.ndim == 2 and not name.startswith(MODEL_PREFIX):
                archive.tensors[name] = tensor[:, :0]
        archived = {*model_archive.ARCHIVED, *self.settings_type.names()}
        if type(pipeline.tokenizer) is Tokenizer:
            archived.add("tokenizer")
        return archive, archived

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None, *, rethrow: bool = False) -> Self:
        """Open a native model or a checkpoint. `mmap` is "r" or "c", as for KeyedVectors."""
        if mmap == "r+":
            raise SettingsError("a model cannot be changed in its file: use mmap='c', then save")
        archive = read_archive(fname, mmap)
        with naming(fname):
            model = cls.from_archive(archive)
        warn_if_unfinished(fname, archive)
        if model.text_pipeline.lost_tokenizer:
            warn(
                f"{fname} was trained with a tokenizer function, which is not stored: set "
                "model.tokenizer to it before you embed or train on raw text"
            )
        return model
