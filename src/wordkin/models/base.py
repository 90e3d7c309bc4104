"""What every model inherits: reading a corpus, learning from it, and being saved."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkin.core.serving import changing, served
from wordkin.core.settings import BASKET_REACH, Settings
from wordkin.core.types import Counts, PathLike
from wordkin.corpus.documents import Tags
from wordkin.corpus.graphs import RandomWalks
from wordkin.corpus.numbered import holds_ids
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.pipeline import Source
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.corpus.vocabulary import Tally, TrimRule
from wordkin.errors import NoPairsError, SettingsError, TrainingError, warn
from wordkin.layers.weights import Weights
from wordkin.models import archive as model_archive
from wordkin.models import building, defaults, updating
from wordkin.models.state import ModelState
from wordkin.storage.formats.native import Archive, read_archive, warn_if_unfinished
from wordkin.storage.storable import naming
from wordkin.training import memory
from wordkin.training.checkpoints import Checkpoints
from wordkin.training.trainer import Trainer
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX

if TYPE_CHECKING:
    from wordkin.corpus.encoded import CountedCorpus
    from wordkin.training.backends.ray.corpus import ClusterCorpus

logger = logging.getLogger("wordkin.settings")

_TURNS: dict[int, Any] = {}  # each model's lock, which could not be copied as a part of it
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_TURNS.clear)  # their holders are not in the child


@dataclass
class ReadCorpus:
    """A corpus that has been read and counted. `learn_vectors` uses it up."""

    source: Source
    counted: "CountedCorpus | ClusterCorpus"
    rarest_word: int = 1  # a promise that no rarer token is in the vocabulary
    is_final: bool = False  # reading the source again would be wasted, or give something else
    tags: Tags | None = None  # of documents
    is_blended: bool = False  # with what the model has learned before, by `Model.update`
    old_counts: Counts | None = None  # of the model's words, before it learned these


class Model(ModelState):
    comment: Any = None
    compute_loss = False

    # Options of the constructor, which wait for the vocabulary or for the first run.
    _trim_rule: TrimRule | None = None
    _start: building.Start | None = None
    _checkpoints: Checkpoints | None = None
    _resumed_settings: Mapping[str, Any] = {}  # those of the checkpoint that the next run resumes
    _TRANSIENT: tuple[str, ...] = (
        *ModelState._TRANSIENT,
        "_trim_rule",
        "_checkpoints",
        "_resumed_settings",
    )

    @property
    def _turn(self) -> Any:
        """Threads that train one model take turns."""
        if (lock := _TURNS.setdefault(id(self), new := threading.RLock())) is new:
            weakref.finalize(self, _TURNS.pop, id(self), None)
        return lock

    def fit(self, source: Any, *, update: bool = False) -> Self:
        """Read a corpus once, choose its words, and train. `update` adds to the words there are.

        `source` is a path, an iterable of sentences, a `TableColumn` or an `EventLog`.

        >>> model = Word2Vec(sg=1).fit("corpus.txt")
        """
        with self.read_corpus(Source.of(source)) as corpus:
            self.learn_words(corpus, update=update)
            self.learn_vectors(corpus, must_learn=self.left_out >= defaults.SCHEDULE)
        return self

    def update(self, source: Any) -> Self:
        """Learn from new data, such as a day's events, and keep what the old data has taught.

        Each vector moves by the new data's share of all that it has been trained on. Counts below
        `min_count` are remembered from one update to the next. Until it ends, other threads get
        their answers from the model as it was.

        >>> model.update(EventLog("today.csv", item="sku", group_by="user", order_by="time"))
        """
        with self.read_corpus(Source.of(source)) as corpus, updating.serving_as_before(self):
            corpus.is_blended = True
            self.learn_words(corpus, update=True)
            self.learn_vectors(corpus)
        return self

    def follow_checkpoint(self, checkpoints: Checkpoints | None) -> None:
        """A run goes on with the settings that were chosen for it, and its rules for Chinese."""
        saved = checkpoints.saved_metadata() if checkpoints else {}
        if not saved:
            return
        if "unfinished" in saved:  # a finished one may be of last night's corpus
            run = saved["checkpoint"]["run"]
            self._resumed_settings = run["settings"] | saved.get("subwords", {})
            for name in self.left_out & defaults.SCHEDULE:
                vars(self)[name] = self._resumed_settings[name]
        if "tokenizer" in saved:
            tokenizer = Tokenizer.from_json(saved["tokenizer"])
            if tokenizer == self.tokenizer:
                self.tokenizer = self.wv.tokenizer = tokenizer

    def _where_left_out(self, choices: dict[str, Any]) -> dict[str, Any]:
        return {
            name: self._resumed_settings.get(name, value)
            for name, value in choices.items()
            if name in self.left_out
        }

    def schedule_for(self, counts: Counts, tags: int, corpus: ReadCorpus | None) -> dict[str, Any]:
        """What those of `epochs`, `sample` and `alpha` that were left out would be."""
        edges, lone_share = 0, 0.0
        if corpus is not None:
            lone_share = corpus.counted.lone_words / max(corpus.counted.words, 1)
            if isinstance(corpus.source.sentences, RandomWalks):
                edges = corpus.source.sentences.edge_count
        choices = defaults.choose_schedule(
            self.settings,
            counts,
            tags=tags,
            edges=edges,
            has_subwords=self.wv.can_infer(""),
            lone_share=lone_share,
        )
        return self._where_left_out(choices)

    def choose_schedule(self, corpus: ReadCorpus | None = None) -> None:
        """By all that the model has counted, so that a small update gets a large model's epochs."""
        chosen = self.schedule_for(self.get_counts(), self.count_tags(), corpus)
        vars(self).update(chosen)  # an assignment would make them given
        if chosen:
            logger.info("Chosen for this corpus: %s", chosen)

    @contextmanager
    def read_corpus(self, source: Source) -> Iterator[ReadCorpus]:
        """The first step of `fit`. Inside the block, no other thread trains this model."""
        with self._turn:
            pipeline, takes_tokens = self.text_pipeline, self.train_count > 0
            with self.get_placement().read(
                source, pipeline, self.settings, takes_tokens
            ) as counted:
                self.phrases = pipeline.phrases  # it may have learned them
                yield ReadCorpus(source, counted)

    def learn_words(
        self,
        corpus: ReadCorpus,
        update: bool = False,
        trim_rule: TrimRule | None = None,
        settings: Settings | None = None,
    ) -> None:
        """The second step of `fit`: choose the corpus's words, and give them vectors."""
        counted, sentences = corpus.counted, corpus.source.sentences
        entries: Tally = counted.entries
        totals = None
        if update and holds_ids(sentences):
            building.respell_ids(self)
        if holds_ids(sentences) or corpus.is_blended or (update and self.waiting_counts):
            totals = updating.counts_with(self.waiting_counts if update else {}, entries)
            entries = building.entries_of(totals)[0] if update else entries
        if corpus.is_blended:
            corpus.old_counts = self.get_counts().copy()
        self._set_vocabulary(entries, counted.words, update, trim_rule, settings)
        if totals is not None:
            self.waiting_counts = updating.still_waiting(totals, self.wv.key_to_index)
        if isinstance(sentences, RandomWalks):
            sentences.warn_of_lost_nodes(self.wv.key_to_index, self.effective_min_count)
        kept = self.table_options if update else None
        self.table_options = getattr(sentences, "table_options", None) or kept
        self.corpus_count = counted.sentences
        if not (update or trim_rule or self._trim_rule):
            corpus.rarest_word = self.effective_min_count
        self.wv.keys_are_ids |= holds_ids(sentences)
        self.learn_tags(corpus, update)
        self.choose_schedule(corpus)

    def learn_tags(self, corpus: ReadCorpus, update: bool) -> None:
        """Only a model of documents has any."""

    def count_tags(self) -> int:
        return 0

    def _set_vocabulary(
        self,
        entries: Tally,
        total: int,
        update: bool,
        trim_rule: TrimRule | None,
        settings: Settings | None = None,
    ) -> None:
        how = entries, total, settings or self.settings, trim_rule or self._trim_rule
        with changing(self), changing(self.wv):
            if update:
                building.grow(self, *how)
            else:
                building.build(self, *how, self._start)
        self.corpus_total_words = total

    def learn_vectors(
        self,
        corpus: ReadCorpus,
        callbacks: Sequence[Any] = (),
        checkpoints: Checkpoints | None = None,
        *,
        must_learn: bool = False,
    ) -> tuple[int, int]:
        """The last step of `fit`. Returns the words trained and the words seen.

        A first run that teaches the model nothing is an error if it `must_learn`, else a warning.
        """
        settings, placement = self.training_settings(), self.get_placement()
        placement.check(settings)
        if settings.min_alpha > settings.alpha:
            warn(f"the rate rises, from alpha={settings.alpha} to min_alpha={settings.min_alpha}")
        with changing(self), changing(self.wv):  # subwords' rows may be laid out anew
            inputs, words = self.get_input_layer(), len(self.wv)
        more = {"buckets" if inputs.bags else "tags": len(inputs.matrix) - words}
        memory.check_memory(placement.own_share(settings), words, **more)
        if not inputs.locks.any():
            warn("every word is frozen, so training changes only the output vectors")
        del inputs  # `wv` caches its norms only while nothing shares its matrix
        encoded = self.encode(corpus)
        self.wv.keys_are_ids |= holds_ids(corpus.source.sentences)
        checkpoints = checkpoints or self._checkpoints
        self._checkpoints, self._start, self.running_training_loss = None, None, 0.0
        self._resumed_settings = {}
        hooks, started = tuple(callbacks or self.callbacks), time.perf_counter()
        old, ids = corpus.old_counts, getattr(encoded, "ids", None)
        try:
            with nullcontext(()) if old is None else updating.blending(self, old, ids) as own:
                trainer = Trainer(self, encoded, (*own, *hooks), checkpoints)
                totals = trainer.run(self.progress, must_learn)
        except NoPairsError as error:
            if not self.train_count:
                raise
            warn(f"nothing was trained: {error}")  # one thin batch must not end a stream
            return 0, encoded.words * settings.epochs
        self.total_train_time += time.perf_counter() - started
        for callback in hooks:
            callback.on_train_end(self)
        return totals

    def encode(self, corpus: ReadCorpus) -> Any:
        """The corpus as rows of this model, for the trainer."""
        encoded = corpus.counted.into_rows(self.wv.key_to_index, corpus.rarest_word)
        self._check_rows(getattr(encoded, "ids", None))
        if self.settings.window == "all" and encoded.longest_sentence > BASKET_REACH + 1:
            encoded.shuffle_sentences(longer_than=BASKET_REACH + 1, seed=self.seed)
        return encoded

    def _check_rows(self, ids: Any) -> None:
        """The kernels check no index. A short corpus is quicker to look through than the words."""
        is_short = ids is not None and len(ids) < len(self.wv)
        rows = ids if is_short else np.fromiter(self.wv.key_to_index.values(), np.int64)
        if rows.min(initial=0) < -is_short or rows.max(initial=-1) >= len(self.wv):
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

    save = served(ModelState.save)

    def to_archive(self) -> Archive:
        return model_archive.pack_model(self)

    def weights_in(self, checkpoint: Archive) -> Weights:
        return self.from_archive(checkpoint).get_weights()

    def resume_from(self, checkpoint: Archive) -> None:
        model_archive.restore_training(checkpoint, self)

    @classmethod
    def _blank(cls) -> Self:
        """A model for a file to fill. Users' subclasses may have constructors of any kind."""
        model = cls.__new__(cls)
        ModelState.__init__(model, Settings())
        return model

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        model = cls._blank()
        model_archive.unpack_model(archive, model)
        return model

    def _file_content(self) -> Archive:
        archive, own = self.to_archive(), {*vars(self._blank()), *self._TRANSIENT, *dir(Model)}
        names = ["comment", "compute_loss", "encoding"]
        names += (name for name in vars(self) if name not in own)
        added = model_archive.storable({name: getattr(self, name) for name in names})
        archive.metadata["model_attributes"] = added
        return archive

    @property
    def archived(self) -> frozenset[str]:  # type: ignore[override]
        return model_archive.ARCHIVED | (
            {"tokenizer"} if type(self.tokenizer) is Tokenizer else set()
        )

    def _archives_exactly(self) -> bool:
        return isinstance(self.wv, KeyedVectors) and isinstance(self.phrases, FrozenPhrases | None)

    def _pickle_content(self) -> Archive:
        """`wv` is pickled beside it, so that it stays one object with any other reference to it."""
        self.training_settings()  # if they are out of range, it is pickled as it stands
        archive = self.to_archive()
        for name, tensor in archive.tensors.items():
            if tensor.ndim == 2 and not name.startswith(MODEL_PREFIX):
                archive.tensors[name] = tensor[:, :0]
        return archive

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
