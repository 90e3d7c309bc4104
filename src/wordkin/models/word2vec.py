"""Word2Vec: gensim's interface, as a front on the three steps of `Model.learn`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from wordkin.core.serving import changing, served
from wordkin.core.settings import Batching, Precision, RateRule, Settings
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.phrases import FrozenPhrases, Phrases
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.vocabulary import Tally, TrimRule
from wordkin.errors import CorpusError, FormatError, SettingsError, TrainingError, warn
from wordkin.formats.native import Archive
from wordkin.formats.storable import expect_kind, public_class
from wordkin.layers import prediction
from wordkin.models import building
from wordkin.models.base import Model
from wordkin.models.defaults import AUTO, Auto
from wordkin.models.gensim_names import GensimNames
from wordkin.models.recommending import Recommendations, Recommender
from wordkin.models.run import ReadCorpus, Run
from wordkin.models.texts import embedder_of, known_rows, listed_words
from wordkin.sources.sentences import LineSentence, PathLineSentences, Text8Corpus
from wordkin.sources.source import Source, either_source
from wordkin.text.tokenizers import Splitter
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.training.placement import Placement
from wordkin.vectors import KeyedVectors

# What `gensim.models.word2vec` offers too.
__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

_GENSIM_3_NAMES = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
_UNSAVED = ("callbacks", "progress", "raw_vocab", "_first_run", "_counted")
_FEW_SENTENCES = 1000
_GENSIM_HOOKS = ("_do_train_job", "_do_train_epoch", "_train_epoch", "_worker_loop")


def _refuse_unknown(function: str, arguments: Mapping[str, Any]) -> None:
    if not arguments:
        return
    name = next(iter(arguments))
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


class Word2Vec(GensimNames, Model):
    """Train word vectors by CBOW or skip-gram. Given a corpus, the constructor trains at once.

    >>> model = Word2Vec(corpus_file="corpus.txt", vector_size=100, sg=1)
    >>> model.wv.most_similar("oak")

    The arguments up to `shrink_windows` are gensim's; `hashfxn`, `null_word` and `batch_words` have
    no effect. `epochs`, `sample` and `alpha` are chosen from the corpus unless they are given.
    docs/training.md describes them all.
    """

    comment: Any = None
    compute_loss = False
    hashfxn: Callable[[Any], int] = hash
    null_word = 0
    batch_words = 10_000

    # These are not saved or pickled.
    callbacks: Sequence[Any] = ()
    progress = False
    raw_vocab: Mapping[Key, int] = {}
    # gensim's interface spreads one run over the constructor, `build_vocab` and `train`.
    _first_run = Run()
    _counted: ReadCorpus | None = None  # for a `train` that cannot read the corpus again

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
        precision: Precision = Settings.precision,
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
        placement = Placement(device, ray)
        given: dict[str, Any] = {
            "vector_size": vector_size,
            "alpha": alpha,
            "window": window,
            "min_count": min_count,
            "max_vocab_size": max_vocab_size,
            "sample": sample,
            "seed": seed,
            "min_alpha": min_alpha,
            "sg": sg,
            "hs": hs,
            "negative": negative,
            "ns_exponent": ns_exponent,
            "cbow_mean": cbow_mean,
            "epochs": epochs,
            "sorted_vocab": sorted_vocab,
            "max_final_vocab": max_final_vocab,
            "shrink_windows": shrink_windows,
            "batching": batching,
            "rate_rule": rate_rule,
            "precision": precision,
            "replicas": replicas,
            "workers": placement.workers(workers),
        }
        for name in unknown.keys() & set(self.settings_type.names()):  # a subclass's own
            given[name] = unknown.pop(name)
        _refuse_unknown(type(self).__name__, unknown)
        left_out = {name for name in ("epochs", "sample") if given[name] == AUTO}
        if alpha is None:
            left_out.add("alpha")
        settings = self.settings_type(**{name: given[name] for name in given.keys() - left_out})
        placement.check(settings)

        pipeline = TextPipeline.from_options(tokenizer, stopwords, user_dict, phrases)
        super().__init__(settings, replace(pipeline, encoding=encoding))
        self.left_out, self.placement = frozenset(left_out), placement
        self.hashfxn, self.null_word, self.batch_words = hashfxn, null_word, batch_words
        self.compute_loss, self.comment = compute_loss, comment
        self.callbacks, self.progress = tuple(callbacks or ()), progress
        self._first_run = Run(
            trim_rule=trim_rule,
            pretrained=building.starting_vectors(init, freeze, settings.vector_size),
            checkpoints=open_checkpoints(checkpoint, checkpoint_every, resume),
        )
        if seed is None and self._first_run.checkpoints:
            self.seed = self._first_run.checkpoints.saved_seed(self.seed)
        self._train_at_once(sentences, corpus_file)

    def _train_at_once(self, sentences: Iterable[Any] | None, corpus_file: Any) -> None:
        if sentences is None and corpus_file is None:
            return
        methods = type(self).build_vocab, type(self).train
        if methods == _OWN_METHODS and not self._gensim_hooks():
            Model.fit(self, either_source(sentences, corpus_file))
            return
        # A subclass expects its own methods to be called, as gensim calls them.
        self.build_vocab(
            corpus_iterable=sentences, corpus_file=corpus_file, trim_rule=self._first_run.trim_rule
        )
        if self._counted is not None:
            self._counted = replace(self._counted, is_final=True)
        self.train(
            corpus_iterable=sentences,
            corpus_file=corpus_file,
            total_examples=self.corpus_count,
            epochs=self.epochs,
        )

    def new_run(self, **options: Any) -> Run:
        """An option that is None stays as the constructor was given it."""
        run = replace(self._first_run, callbacks=self.callbacks, shows_progress=self.progress)
        return replace(run, **{name: value for name, value in options.items() if value is not None})

    def learn_vectors(self, corpus: ReadCorpus, run: Run) -> tuple[int, int]:
        self._first_run = Run(trim_rule=self._first_run.trim_rule)  # only that outlasts a run
        return super().learn_vectors(corpus, run)

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in super().__getstate__().items() if key not in _UNSAVED}
        return state | {"_start": self._first_run.pretrained}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if start := state.pop("_start", None):
            self._first_run = Run(pretrained=start)
        super().__setstate__(state)

    def added_attributes(self) -> dict[str, Any]:
        unsaved = {*_UNSAVED, "hashfxn", "null_word", "batch_words"}
        added = super().added_attributes().items()
        return {name: value for name, value in added if name not in unsaved}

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
        run = self.new_run(update=update, trim_rule=trim_rule, min_count=min_count)
        self._counted = None
        self.follow_checkpoint(run.checkpoints)
        with self.read_corpus(either_source(corpus_iterable, corpus_file)) as corpus:
            self.learn_words(corpus, run)
            if keep_raw_vocab:
                self._keep_raw_vocab(corpus.counted.entries)
            if self.ray is None:
                self._counted = corpus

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
            self.set_vocabulary(entries, total, self.new_run(update=update, trim_rule=trim_rule))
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
            building.allocate(self, words, counts, self._first_run.pretrained)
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
        if last and (last.is_final or source.is_read_once):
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
        if hooks := self._gensim_hooks():
            raise TrainingError(
                f"{type(self).__name__} defines gensim's private {hooks[0]}, which wordkin never "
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
            run = self.new_run(checkpoints=checkpoints, callbacks=tuple(callbacks or ()) or None)
            with self._read_again(either_source(corpus_iterable, corpus_file)) as corpus:
                _check_totals(corpus, total_examples, total_words)
                self.apply_settings(settings)
                self.follow_checkpoint(run.checkpoints)
                self.compute_loss = self.compute_loss or compute_loss
                return self.learn_vectors(corpus, run)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train`. See `loss_history`."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        """The same as `wv.init_sims`."""
        self.wv.init_sims(replace)

    # Using the model

    @served
    def embed(
        self, texts: str | Iterable[str | Sequence[Key]], *, weighted: bool = False
    ) -> Floats:
        """The same as [`wv.embed`][wordkin.KeyedVectors.embed], with the model's own tokenizer.

        >>> model.embed(["The oak is tall.", "Elms are taller."]).shape
        (2, 100)
        """
        return embedder_of(self, weighted=weighted).embed(texts)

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
        recommender = Recommender(
            self, topn, exclude=exclude, among=among, include_seen=include_seen, recent=recent
        )
        return next(recommender.answers([history]))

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
        context += (
            word for word in words if wv.has_trained_ngram(word) and not wv.has_index_for(word)
        )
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
        likelihood_of = partial(
            prediction.log_likelihood,
            inputs=self.wv.peek_vectors(),
            nodes=output.node_rows,
            paths=output.tree.paths(),
            settings=settings,
            architecture=self.get_architecture(),
            sizes=self.wv.bag_sizes(self.wv.index_to_key),
        )
        scores = (likelihood_of(known_rows(self.wv, words)) for words in sentences)
        return np.fromiter(scores, np.float32)


_OWN_METHODS: Any = Word2Vec.build_vocab, Word2Vec.train  # before anyone patches them
