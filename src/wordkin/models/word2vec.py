"""Word2Vec: gensim's interface, as a front on the three steps of `Model.fit`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from wordkin.core.serving import changing, served
from wordkin.core.settings import Batching, RateRule, Settings
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.phrases import FrozenPhrases, Phrases
from wordkin.corpus.pipeline import Source, TextPipeline
from wordkin.corpus.sentences import LineSentence, PathLineSentences, Text8Corpus
from wordkin.corpus.tokenizers import Splitter
from wordkin.corpus.vocabulary import Tally, TrimRule
from wordkin.errors import CorpusError, FormatError, SettingsError, TrainingError, warn
from wordkin.layers import prediction
from wordkin.models import building
from wordkin.models.base import Model, ReadCorpus
from wordkin.models.defaults import AUTO, Auto
from wordkin.models.recommending import Recommendations, Recommender
from wordkin.models.texts import Embedder, known_rows, listed_words
from wordkin.storage.formats.native import Archive
from wordkin.storage.storable import expect_kind, public_class
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.training.placement import Placement
from wordkin.vectors import KeyedVectors

# What `gensim.models.word2vec` offers too.
__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

_GENSIM_3_NAMES = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
_FEW_SENTENCES = 1000
_GENSIM_HOOKS = ("_do_train_job", "_do_train_epoch", "_train_epoch", "_worker_loop")


def _refuse_unknown(function: str, arguments: Mapping[str, Any]) -> None:
    for name in arguments:
        if name in _GENSIM_3_NAMES:
            raise TypeError(f"{name}= is gensim 3's spelling: use {_GENSIM_3_NAMES[name]}=")
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def _check_totals(corpus: ReadCorpus, total_examples: int | None, total_words: int | None) -> None:
    """gensim paces its rate by these, so a wrong one would have changed the result there."""
    name, given, real = "total_examples", total_examples, corpus.counted.sentences
    if not total_examples:
        name, given, real = "total_words", total_words, corpus.counted.words
    if given and abs(given - real) > 0.1 * real:
        warn(
            f"{name}={given:,}, but the corpus has {real:,}. The rate falls from alpha to "
            "min_alpha over the real corpus; use start_alpha and end_alpha for another range."
        )


class Word2Vec(Model):
    """Train word vectors by CBOW or skip-gram. Given a corpus, the constructor trains at once.

    >>> model = Word2Vec(corpus_file="corpus.txt", vector_size=100, sg=1)
    >>> model.wv.most_similar("oak")

    The arguments up to `shrink_windows` are gensim's; `hashfxn`, `null_word` and `batch_words` have
    no effect. `epochs`, `sample` and `alpha` are chosen from the corpus unless they are given.
    docs/training.md describes them all.
    """

    _counted: ReadCorpus | None = None  # by `build_vocab`, for a `train` that cannot read it again
    _TRANSIENT = (*Model._TRANSIENT, "_counted")

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        vector_size: int = Settings.vector_size,
        alpha: float | None = None,
        window: int | Literal["all"] = Settings.window,
        min_count: float = Settings.min_count,
        max_vocab_size: int | None = None,
        sample: float | Auto = AUTO,
        seed: int | None = Settings.seed,
        workers: int | None = None,
        min_alpha: float = Settings.min_alpha,
        sg: int = Settings.sg,
        hs: int = Settings.hs,
        negative: int = Settings.negative,
        ns_exponent: float = Settings.ns_exponent,
        cbow_mean: int = Settings.cbow_mean,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int | Auto = AUTO,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = Settings.sorted_vocab,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = Settings.shrink_windows,
        *,
        batching: Batching = Settings.batching,
        rate_rule: RateRule = Settings.rate_rule,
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
        _refuse_unknown(type(self).__name__, unknown)
        given: dict[str, Any] = vars(self) | locals()  # a subclass has set its further settings
        given["workers"] = Placement(device, ray).workers(workers)
        left_out = {name for name in ("epochs", "sample") if given[name] == AUTO}
        if alpha is None:
            left_out.add("alpha")
        names = set(self.settings_type.names()) - left_out
        settings = self.settings_type(**{name: given[name] for name in names})
        Placement(device, ray).check(settings)
        super().__init__(
            settings, TextPipeline.from_options(tokenizer, stopwords, user_dict, phrases)
        )
        self.left_out = frozenset(left_out)
        self.device, self.ray, self.encoding = device, ray, encoding
        self.hashfxn, self.null_word, self.batch_words = hashfxn, null_word, batch_words
        self.compute_loss, self.comment = compute_loss, comment
        self.callbacks, self.progress, self._trim_rule = tuple(callbacks or ()), progress, trim_rule
        self._start = building.starting_vectors(init, freeze, self.vector_size)
        self._checkpoints = open_checkpoints(checkpoint, checkpoint_every, resume)
        if seed is None and self._checkpoints:
            self.seed = self._checkpoints.saved_seed(self.seed)
        self.follow_checkpoint(self._checkpoints)

        self._train_at_once(sentences, corpus_file)

    def _train_at_once(self, sentences: Iterable[Any] | None, corpus_file: Any) -> None:
        if sentences is None and corpus_file is None:
            return
        methods = type(self).build_vocab, type(self).train
        if methods == _OWN_METHODS and not self._gensim_hooks():
            Model.fit(self, Source(sentences, corpus_file))
        else:  # a subclass expects its own methods to be called, as gensim calls them
            source: dict[str, Any] = {"corpus_iterable": sentences, "corpus_file": corpus_file}
            self.build_vocab(**source, trim_rule=self._trim_rule)
            if self._counted:
                self._counted.is_final = True
            self.train(**source, total_examples=self.corpus_count, epochs=self.epochs)

    @classmethod
    def _blank(cls) -> Self:
        model = cls.__new__(cls)
        Word2Vec.__init__(model)
        return model

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """As in gensim, `Word2Vec.load` gives a `FastText` or a `Doc2Vec` for a file of one."""
        expect_kind(archive, "model")
        for part, name in {"subwords": "FastText", "documents": "Doc2Vec"}.items():
            if part in archive.metadata and not issubclass(cls, public_class(name)):
                if cls is not Word2Vec:
                    raise FormatError(f"it has {part}, so {cls.__name__} must derive from {name}")
                return public_class(name).from_archive(archive)
        return super().from_archive(archive)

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
        settings = None if min_count is None else replace(self.settings, min_count=min_count)
        self._counted = None
        with self.read_corpus(Source(corpus_iterable, corpus_file)) as corpus:
            self.learn_words(corpus, update, trim_rule, settings)
            if keep_raw_vocab:
                self._keep_raw_vocab(corpus.counted.entries)
            if self.ray is None:  # words may be added before `train`, so its promise does not hold
                self._counted = replace(corpus, rarest_word=1)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from a mapping of words to their counts."""
        if self.text_pipeline.learns_phrases and self.phrases is None:
            raise SettingsError("phrases=True learns from a corpus: use build_vocab")
        entries, total = building.entries_of(word_freq)
        with self._turn:
            self._set_vocabulary(entries, total, update, trim_rule)
            self.corpus_count = corpus_count or 0
            self.choose_schedule()
        if keep_raw_vocab:
            self._keep_raw_vocab(entries)

    def _keep_raw_vocab(self, entries: Tally) -> None:
        parts = (zip(part.words, part.counts.tolist(), strict=True) for part in entries(0))
        self.raw_vocab = {word: count for part in parts for word, count in part}

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take a copy of another model's vocabulary, with untrained vectors."""
        words, counts = list(other_model.wv.index_to_key), other_model.get_counts().copy()
        with self._turn, changing(self), changing(self.wv):
            building.allocate(self, words, counts, self._start)
            self.choose_schedule()
        self.wv.keys_are_ids = other_model.wv.keys_are_ids
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words

    # Training

    def _gensim_hooks(self) -> list[str]:
        return [hook for hook in _GENSIM_HOOKS if hasattr(self, hook)]

    @contextmanager
    def _read_again(self, source: Source) -> Iterator[ReadCorpus]:
        """A generator or a pipe that `build_vocab` has used up is trained as it was read then."""
        last, self._counted = self._counted, None
        if last and not last.source.is_same(source):
            last = None
        if last and (last.is_final or source.is_read_once()):
            yield last
            return
        with self.read_corpus(source) as corpus:
            if not corpus.counted.words and last is None:
                raise CorpusError("the corpus is empty. If it is a generator, it is used up.")
            yield corpus if corpus.counted.words or last is None else last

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
        """Train on a corpus, which is read once for all epochs. Returns the words trained and seen.

        `epochs`, `start_alpha` and `end_alpha` replace the model's settings, as in gensim. The
        corpus is measured, so the two totals are only checked. The loss is always computed, and
        `word_count`, `queue_factor` and `report_delay` have no effect.
        """
        _refuse_unknown("train", unknown)
        for hook in self._gensim_hooks():
            raise TrainingError(
                f"{type(self).__name__} defines gensim's private {hook}, which wordkin never "
                "calls: pass the real sentences as an iterable instead"
            )
        given = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
        changes: dict[str, Any] = {k: v for k, v in given.items() if v is not None}
        with self._turn:
            settings = self.training_settings(**changes)
            self.get_placement().check(settings)
            is_few = isinstance(corpus_iterable, list) and len(corpus_iterable) < _FEW_SENTENCES
            if not (is_few and self.has_output_layer()):
                self.get_weights()  # refuse a model that does not fit together before a long read
            checkpoints = open_checkpoints(checkpoint, checkpoint_every, resume)
            with self._read_again(Source(corpus_iterable, corpus_file)) as corpus:
                _check_totals(corpus, total_examples, total_words)
                self.apply_settings(settings)
                self.follow_checkpoint(checkpoints)
                self.compute_loss = self.compute_loss or compute_loss
                return self.learn_vectors(corpus, callbacks, checkpoints)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train`. See `loss_history`."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        """The same as `wv.init_sims`."""
        self.wv.init_sims(replace)

    # Using the model

    @served
    def embed(self, texts: str | Iterable[str | Sequence[Key]]) -> Floats:
        """Each text's mean word vector, with the tokenizer, stop words and phrases of training.

        >>> model.embed(["The oak is tall.", "Elms are taller."]).shape
        (2, 100)
        """
        embedder = Embedder.of(self)
        return embedder.embed([texts])[0] if isinstance(texts, str) else embedder.embed(texts)

    @served
    def recommend(
        self,
        history: Key | Iterable[Key],
        topn: int = 10,
        exclude: Iterable[Key] = (),
        among: Iterable[Key] | None = None,
        *,
        include_seen: bool = False,
        recent: int | None = None,
    ) -> Recommendations:
        """The items likeliest to come next, with their chances. `history` ends with the latest.

        >>> model.recommend(["tent", "stove"], topn=2, among=in_stock)
        [('gas', 0.031), ('lamp', 0.018)]

        Later items weigh more, but a basket's all alike, as do the `recent` last ones if that is
        given. The history's items are left out unless `include_seen`, and so are those in
        `exclude`. With no known item the answer is the popular ones, and has `is_popular` set.
        """
        how = topn, exclude, among, include_seen, recent
        return next(Recommender(self, *how).answers([history]))

    @served
    def recommend_batch(
        self,
        histories: Iterable[Key | Iterable[Key]],
        topn: int = 10,
        exclude: Iterable[Key] = (),
        among: Iterable[Key] | None = None,
        *,
        include_seen: bool = False,
        recent: int | None = None,
    ) -> list[Recommendations]:
        """`recommend` for many histories: the same answers, much faster."""
        if isinstance(histories, str):
            raise SettingsError(f"expected a list of histories, as in [[{histories!r}]]")
        if isinstance(histories, Mapping):
            raise SettingsError("expected a list of histories: pass the mapping's values()")
        return list(
            Recommender(self, topn, exclude, among, include_seen, recent).answers(histories)
        )

    @served
    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest centre words of a context. None, with a warning, if no word is known."""
        output, wv, words = self.get_output_layer(), self.wv, listed_words(context_words_list)
        context = [wv.index_to_key[row] for row in known_rows(wv, words)]
        context += (word for word in words if wv.has_clues(word) and not wv.has_index_for(word))
        if not context:
            warn("none of the context words is in the vocabulary")
            return None
        h = prediction.hidden_vector(wv[context], self.get_architecture(), wv.bag_sizes(context))
        chances = prediction.word_probabilities(h, output)
        best = np.argsort(-chances, kind="stable")[: max(topn, 0)]
        return [(self.wv.index_to_key[row], float(chances[row])) for row in best.tolist()]

    @served
    def score(
        self,
        sentences: Iterable[Sequence[Key]],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> Floats:
        """Every sentence's log-likelihood under hierarchical softmax. Unknown words are skipped.

        The other arguments have no effect.
        """
        output, settings = self.get_output_layer(), self.settings
        if output.tree is None:
            raise TrainingError("score needs hierarchical softmax: train with hs=1, negative=0")
        self.wv.check_trained()
        model = (
            self.wv.peek_vectors(),
            output.node_rows,
            output.tree.paths(),
            settings,
            self.get_architecture(),
            self.wv.bag_sizes(self.wv.index_to_key),
        )
        scores = (
            prediction.log_likelihood(known_rows(self.wv, words), *model) for words in sentences
        )
        return np.fromiter(scores, np.float32)


_OWN_METHODS: Any = Word2Vec.build_vocab, Word2Vec.train  # before anyone patches them
