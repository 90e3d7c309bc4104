"""The Word2Vec class."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import DEFAULT_SAMPLE, SETTING_NAMES, Batching, Settings
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.lexicon import Entries
from wordkin.corpus.phrases import FrozenPhrases, Phrases, join_in_corpus
from wordkin.corpus.sentences import LineSentence
from wordkin.corpus.tables import EventLog, TableColumn
from wordkin.corpus.tokenizers import Splitter, Tokenizer
from wordkin.corpus.vocabulary import TrimRule
from wordkin.errors import (
    CorpusError,
    FormatError,
    NoPairsError,
    SettingsError,
    TrainingError,
    warn,
)
from wordkin.layers import prediction
from wordkin.models import archive as model_archive
from wordkin.models import building
from wordkin.models.placement import check_placement, read_on_ray
from wordkin.models.state import ModelState
from wordkin.models.texts import embed_texts, make_tokenizer
from wordkin.storage.formats import native
from wordkin.training import memory
from wordkin.training.checkpoints import DEFAULT_INTERVAL, Checkpoints
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkin.corpus.encoded import Corpus, CountedCorpus
    from wordkin.training.backends.ray.corpus import ClusterCorpus

_GENSIM_3_NAMES = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
_GENSIM_HOOKS = ("_do_train_job", "_do_train_epoch", "_train_epoch", "_worker_loop")


class _Read(NamedTuple):
    """What `build_vocab` has read, kept for a `train` that cannot or need not read it again."""

    sentences: Any
    corpus_file: Any
    corpus: "CountedCorpus | ClusterCorpus"
    rarest_word: int


def _refuse_unknown(function: str, arguments: Mapping[str, Any]) -> None:
    for name in arguments:
        if name in _GENSIM_3_NAMES:
            raise TypeError(f"{name}= is gensim 3's spelling: use {_GENSIM_3_NAMES[name]}=")
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


class Word2Vec(ModelState):
    """Train word vectors by CBOW or skip-gram. Given a corpus, the constructor trains at once.

    >>> model = Word2Vec(corpus_file="corpus.txt", vector_size=100, sg=1)
    >>> model.wv.most_similar("oak")

    The arguments up to `shrink_windows` are gensim's; `hashfxn`, `null_word` and `batch_words` have
    no effect. docs/training.md describes them all.
    """

    # Not part of a saved or pickled model.
    callbacks: Sequence[Any] = ()
    progress = False
    device = "cpu"
    raw_vocab: Mapping[Key, int] = {}
    _trim_rule: TrimRule | None = None
    _checkpoints: Checkpoints | None = None
    _start: building.Start | None = None
    _last_read: _Read | None = None
    _reads_once = False
    _actors: ExitStack | None = None
    _TRANSIENT = (
        *("callbacks", "progress", "device", "ray", "raw_vocab"),
        *("_trim_rule", "_checkpoints", "_last_read", "_actors"),
    )

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        vector_size: int = 100,
        alpha: float | None = None,
        window: int | Literal["all"] = 5,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        sample: float = DEFAULT_SAMPLE,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 1e-4,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        batching: Batching = "window",
        device: str = "cpu",
        replicas: int | None = None,
        ray: str | None = None,
        encoding: str = "utf-8",
        tokenizer: str | Splitter | None = None,
        stopwords: Collection[str] | PathLike = (),
        user_dict: Collection[Any] | PathLike = (),
        phrases: bool | Phrases | FrozenPhrases = False,
        init: KeyedVectors | PathLike | None = None,
        freeze: bool = False,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = DEFAULT_INTERVAL,
        resume: bool = False,
        progress: bool = False,
        **unknown: Any,
    ) -> None:
        _refuse_unknown("Word2Vec", unknown)
        if ray is not None and workers is None:
            workers = 1  # for each replica, which keeps the run repeatable
        given = locals()
        super().__init__(Settings(**{name: given[name] for name in SETTING_NAMES}))
        self.device, self.ray = device, ray
        self._check_placement(self.settings)
        self.hashfxn, self.null_word, self.batch_words = hashfxn, null_word, batch_words
        self.compute_loss, self.comment, self.encoding = compute_loss, comment, encoding
        self.callbacks, self.progress, self._trim_rule = tuple(callbacks or ()), progress, trim_rule
        self.tokenizer, stored = make_tokenizer(tokenizer, stopwords, user_dict)
        self.wv.tokenizer = (
            stored if stored != Tokenizer() or phrases not in (False, None) else None
        )
        self._learns_phrases = phrases is True
        if not isinstance(phrases, bool | None):
            self.phrases = phrases if isinstance(phrases, FrozenPhrases) else FrozenPhrases(phrases)
        self._start = building.starting_vectors(init, freeze, self.vector_size)
        self._checkpoints = _open_checkpoints(checkpoint, checkpoint_every, resume)
        if (
            seed is None
            and self._checkpoints
            and (saved := self._checkpoints.saved_seed()) is not None
        ):
            self.seed = saved

        if sentences is not None or corpus_file is not None:
            source: dict[str, Any] = {"corpus_iterable": sentences, "corpus_file": corpus_file}
            with self._reading_once():
                self.build_vocab(**source, trim_rule=trim_rule)
                self.train(**source, total_examples=self.corpus_count, epochs=self.epochs)

    def _check_placement(self, settings: Settings) -> None:
        check_placement(self.device, self.ray, settings)

    @contextmanager
    def _reading_once(self) -> Iterator[None]:
        """Inside, `train` takes the corpus as `build_vocab` has read it."""
        self._reads_once = True
        try:
            with self._keeping_actors():
                yield
        finally:
            vars(self).pop("_reads_once", None)

    @contextmanager
    def _keeping_actors(self) -> Iterator[None]:
        """The Ray actors that read a corpus hold it until the outermost such block ends."""
        if self.ray is None or self._actors is not None:
            yield
            return
        try:
            with ExitStack() as self._actors:
                yield
        finally:
            self._actors = self._last_read = None

    # The vocabulary

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: float | None = None,
        sample: float | None = None,
        **unknown: Any,
    ) -> None:
        """Count a corpus and give its words vectors. `update` adds to the words there are.

        `min_count` holds for this call, `sample` from now on, and `progress_per` has no effect.
        """
        _refuse_unknown("build_vocab", unknown)
        if sample is not None:
            self.sample = sample
        settings = (
            self.settings if min_count is None else replace(self.settings, min_count=min_count)
        )
        self._last_read = None
        is_plain = (
            self._reads_once
            and type(self) is Word2Vec
            and not (trim_rule or self._trim_rule or update)
        )
        with self._keeping_actors():
            corpus = self._read(corpus_iterable, corpus_file)
            self._set_vocabulary(
                corpus.entries, corpus.words, settings, update, keep_raw_vocab, trim_rule
            )
            self.corpus_count = corpus.sentences
            rarest_word = self.effective_min_count if is_plain else 1
            self._last_read = _Read(corpus_iterable, corpus_file, corpus, rarest_word)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from a mapping of words to their counts."""
        if self._learns_phrases and self.phrases is None:
            raise SettingsError("phrases=True learns from a corpus: use build_vocab")
        entries, total = building.entries_of(word_freq)
        self._set_vocabulary(entries, total, self.settings, update, keep_raw_vocab, trim_rule)
        self.corpus_count = corpus_count or 0

    def _set_vocabulary(
        self,
        entries: Callable[[int], Iterable[Entries]],
        total: int,
        settings: Settings,
        update: bool,
        keep_raw_vocab: bool,
        trim_rule: TrimRule | None,
    ) -> None:
        rule = trim_rule or self._trim_rule
        (building.grow if update else building.build)(self, entries, total, settings, rule)
        if self._start is not None and not update:
            building.apply_start(self.wv, self._start)
        self.corpus_total_words = total
        if keep_raw_vocab:
            parts = (zip(part.words, part.counts.tolist(), strict=True) for part in entries(0))
            self.raw_vocab = {word: count for part in parts for word, count in part}

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take a copy of another model's vocabulary, with untrained vectors."""
        building.allocate(self, list(other_model.wv.index_to_key), other_model._counts())
        if self._start is not None:
            building.apply_start(self.wv, self._start)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes that training takes, by part and in "total"."""
        report = {} if report is None else report
        report |= memory.estimate_memory(self._own_share(self.settings), vocab_size or len(self.wv))
        return report

    # Training

    def _read(self, sentences: Any, corpus_file: Any) -> "CountedCorpus | ClusterCorpus":
        from wordkin.corpus.reading import Reader  # Numba takes a second to import

        if corpus_file is not None or isinstance(sentences, TableColumn | LineSentence):
            self._check_tokenizer()
        settings = self.settings
        reader = Reader(self.tokenizer, self.encoding, settings.workers, settings.max_vocab_size)
        joins = self.phrases is not None or self._learns_phrases
        if joins and (isinstance(sentences, EventLog) or settings.window == "all"):
            raise SettingsError(
                "phrases would merge the items of an event log or basket: drop them"
            )
        if self.ray is not None and self._actors is not None:
            self._check_placement(settings)
            if joins:
                raise SettingsError("ray does not join phrases: run `wordkin phrases` first")
            self._actors.close()
            return read_on_ray(self.ray, settings, reader, (sentences, corpus_file), self._actors)
        corpus = replace(reader, takes_tokens=self.train_count > 0).read(sentences, corpus_file)
        if joins and corpus.words:
            count = corpus.sentences
            self.phrases, corpus = join_in_corpus(corpus, self.phrases, self._stopwords())
            corpus.sentences = count
        return corpus

    def _training_corpus(self, sentences: Any, corpus_file: Any) -> "Corpus | ClusterCorpus":
        last, self._last_read = self._last_read, None
        if last and not (last.sentences is sentences and last.corpus_file == corpus_file):
            last = None
        if last and (self._reads_once or building.is_read_once(sentences, corpus_file)):
            return last.corpus.into_rows(self.wv.key_to_index, last.rarest_word)
        corpus = self._read(sentences, corpus_file)
        if not corpus.words and last is None:
            raise CorpusError("the corpus is empty. If it is a generator, it is used up.")
        return (corpus if corpus.words or not last else last.corpus).into_rows(self.wv.key_to_index)

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        *,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = DEFAULT_INTERVAL,
        resume: bool = False,
        **unknown: Any,
    ) -> tuple[int, int]:
        """Train on a corpus, which is read once. Returns the words trained and the words seen.

        `epochs`, `start_alpha` and `end_alpha` replace the model's settings, as in gensim. The
        corpus is measured, so the two totals are only checked. The loss is always computed, and
        `word_count`, `queue_factor` and `report_delay` have no effect.
        """
        from wordkin.training.trainer import Trainer  # Numba takes a second to import

        _refuse_unknown("train", unknown)
        for hook in _GENSIM_HOOKS:
            if hasattr(self, hook):
                raise TrainingError(
                    f"{type(self).__name__} defines gensim's private {hook}, which wordkin never "
                    "calls: pass the real sentences as an iterable instead"
                )
        changes: dict[str, Any] = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
        settings = replace(self.settings, **{k: v for k, v in changes.items() if v is not None})
        self._check_placement(settings)
        memory.check_memory(self._own_share(settings), len(self.wv))
        building.check_run(settings, self._weights().locks)
        checkpoints = _open_checkpoints(checkpoint, checkpoint_every, resume) or self._checkpoints
        with self._keeping_actors():
            corpus = self._training_corpus(corpus_iterable, corpus_file)
            self._checkpoints, self._start, self._reads_once = None, None, False
            building.check_totals(corpus, total_examples, total_words)

            vars(self).update({name: getattr(settings, name) for name in changes})
            self.compute_loss = self.compute_loss or compute_loss
            self.running_training_loss = 0.0
            hooks, started = tuple(callbacks or self.callbacks), time.perf_counter()
            try:
                totals = Trainer(self, corpus, hooks, checkpoints).run(self.progress)
            except NoPairsError as error:
                if not self.train_count:
                    raise
                warn(f"nothing was trained: {error}")  # one thin batch must not end a stream
                return 0, corpus.words * settings.epochs
        self.total_train_time += time.perf_counter() - started
        for callback in hooks:
            callback.on_train_end(self)
        return totals

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train`. See `loss_history`."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        """The same as `wv.init_sims`."""
        self.wv.init_sims(replace)

    # Using the model

    def embed(self, texts: str | Iterable[str | Sequence[Key]]) -> Floats:
        """Each text's mean word vector, with the tokenizer, stop words and phrases of training.

        >>> model.embed(["The oak is tall.", "Elms are taller."]).shape
        (2, 100)
        """
        return embed_texts(self, [texts])[0] if isinstance(texts, str) else embed_texts(self, texts)

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest centre words of a context. None, with a warning, if no word is known."""
        output, rows = self._output_layer(), self._known_rows(context_words_list)
        if not rows:
            warn("none of the context words is in the vocabulary")
            return None
        h = prediction.hidden_vector(self.wv.peek_vectors()[rows], self.settings)
        chances = prediction.word_probabilities(h, output)
        best = np.argsort(-chances, kind="stable")[: max(topn, 0)]
        return [(self.wv.index_to_key[row], float(chances[row])) for row in best.tolist()]

    def score(
        self,
        sentences: Iterable[Sequence[Key]],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> NDArray[np.float32]:
        """Every sentence's log-likelihood under hierarchical softmax. Unknown words are skipped.

        The other arguments have no effect.
        """
        output, settings = self._output_layer(), self.settings
        if output.tree is None:
            raise TrainingError("score needs hierarchical softmax: train with hs=1, negative=0")
        model = self.wv.peek_vectors(), output.node_rows, output.tree.paths(), settings
        scores = (prediction.log_likelihood(self._known_rows(words), *model) for words in sentences)
        return np.fromiter(scores, np.float32)

    # Files

    def _to_archive(self) -> native.Archive:
        return model_archive.pack_model(self)

    def _resume_from(self, archive: native.Archive) -> None:
        model_archive.restore_training(archive, self)

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: Any = None,
        sep_limit: int | None = None,
        ignore: Any = frozenset(),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write the whole model as one native file. The other arguments have no effect."""
        archive = self._to_archive()
        own = vars(Word2Vec()).keys() | set(dir(Word2Vec))
        added = {name: value for name, value in vars(self).items() if name not in own}
        kept = {name: getattr(self, name) for name in ("comment", "compute_loss", "encoding")}
        archive.metadata["model_attributes"] = model_archive.storable(kept | added)
        if isinstance(fname_or_handle, str | os.PathLike):
            native.write_archive(fname_or_handle, archive)
        else:
            native.write_archive_to(fname_or_handle, archive)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None, *, rethrow: bool = False) -> Self:
        """Open a native model or a checkpoint. `mmap` is "r" or "c", as for KeyedVectors."""
        if mmap == "r+":
            raise SettingsError("a model cannot be changed in its file: use mmap='c', then save")
        archive = native.read_archive(fname, mmap)
        model = cls.__new__(cls)
        Word2Vec.__init__(model)
        try:
            model_archive.unpack_model(archive, model)
        except FormatError as error:
            raise FormatError(f"{fname}: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"{fname} is damaged: {error}. Write or fetch it again.") from error
        native.warn_if_unfinished(fname, archive)
        if model._lost_tokenizer:
            warn(
                f"{fname} was trained with a tokenizer function, which is not stored: set "
                "model.tokenizer to it before you embed or train on raw text"
            )
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._TRANSIENT}


def _open_checkpoints(path: PathLike | None, every: float, resume: bool) -> Checkpoints | None:
    if path is None and (resume or every != DEFAULT_INTERVAL):
        raise SettingsError(
            "resume and checkpoint_every need a file: give --checkpoint (checkpoint=)"
        )
    return None if path is None else Checkpoints(path, every, resume)
