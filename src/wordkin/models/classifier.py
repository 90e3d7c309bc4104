"""TextClassifier: fastText's classifier, as an estimator that chooses its own settings."""

import copy
import inspect
import operator
import os
import sys
import time
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.settings import RateRule, Settings
from wordkin.core.streams import Forgiving
from wordkin.core.types import Doubles, Floats, Key, PathLike
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError, TrainingError, WordkinWarning, warn
from wordkin.formats.fasttext_codec import read_fasttext, write_fasttext
from wordkin.formats.identify import identify
from wordkin.formats.native import Archive, read_archive, warn_if_unfinished
from wordkin.formats.storable import Storable, naming
from wordkin.layers.ngrams import NGrams
from wordkin.models.class_weights import apply_class_weight, check_class_weight, clear_column
from wordkin.models.label_defaults import choose_settings
from wordkin.models.labelling import LabelModel, fasttext_splits_alike, settings_for
from wordkin.models.parameters import pack_parameters, parameters_of, unpack_parameters
from wordkin.sources.labelled import (
    PREFIX,
    LabelledTexts,
    checked_classes,
    checked_weights,
    listed_texts,
    paired,
    read_marked,
)
from wordkin.text.tokenizers import Splitter, Tokenizer
from wordkin.training.checkpoints import DEFAULT_INTERVAL, Checkpoints, open_checkpoints
from wordkin.training.trainer import Trainer
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors, load_vectors

if TYPE_CHECKING:  # these import Numba, which takes a second
    from wordkin.models.label_scores import LabelScores
    from wordkin.models.predictor import Answers, Predictor

FEWEST_JUDGED = 20  # in a batch of fewer texts, doing no better than chance tells nothing
LEAST_KEPT = 0.5  # of the old labels' typical texts, when training goes on without those labels
# A model's file is passed around, so it names no file to read or write.
_NOT_SAVED = frozenset({"init", "checkpoint", "resume"})


class TextClassifier(Storable):
    """Learns labels from texts, by the mean vector of a text's words and word n-grams.

    >>> classifier = TextClassifier().fit(reviews, stars)
    >>> classifier.predict(["Not worth the money."])

    It is a scikit-learn estimator, and needs no scikit-learn. `loss`, `epochs`, `alpha` and
    `vector_size` are chosen from the data unless given. docs/classifier.md has every argument.
    """

    _estimator_type = "classifier"
    _predictor: "Predictor | None" = None
    model_: LabelModel
    holdout_: "LabelScores | None" = None

    def __init__(
        self,
        *,
        loss: str | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        vector_size: int | None = None,
        word_ngrams: int = 2,
        min_n: int = 0,
        max_n: int = 0,
        bucket: int = NGrams.bucket,
        min_count: int = 1,
        negative: int = Settings.negative,
        rate_rule: RateRule = "frequency",
        class_weight: Mapping[Key, float] | str | None = None,
        init: KeyedVectors | PathLike | None = None,
        tokenizer: str | Splitter | None = "symbols",
        stopwords: Collection[str] | PathLike = (),
        user_dict: Collection[Any] | PathLike = (),
        phrases: bool = False,
        label_prefix: str = PREFIX,
        holdout: float = 0.1,
        seed: int | None = Settings.seed,
        workers: int | None = 1,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = DEFAULT_INTERVAL,
        resume: bool = False,
        verbose: int = 1,
    ) -> None:
        given = locals()
        vars(self).update({name: given[name] for name in _PARAMETERS})

    if TYPE_CHECKING:

        def __getattr__(self, parameter: str) -> Any: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        for name in parameters.keys() - _PARAMETERS.keys():
            raise SettingsError(f"TextClassifier has no parameter {name!r}")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        given = ((name, repr(value)) for name, value in self.get_params().items())
        changed = (f"{name}={text:.60}" for name, text in given if text != repr(_PARAMETERS[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        texts, labels = InputTags(string=True, two_d_array=False), TargetTags(required=True)
        return Tags("classifier", labels, classifier_tags=ClassifierTags(), input_tags=texts)

    # Training

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the texts `X`, each with a label or a list of labels in `y`.

        With no `y`, `X` is the path of lines such as `__label__spam buy now`.
        """
        return self._fit(_labelled(X, y, self.label_prefix), sample_weight)

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Go on training, with new words and labels too.

        `classes` lists all the labels, so that the first batches need not have each of them.
        """
        data = _labelled(X, y, self.label_prefix)
        declared = [] if classes is None else checked_classes(classes, data)
        if not hasattr(self, "model_"):
            return self._fit(data, sample_weight, declared)
        self._find_tokenizer()
        weights = self._weights(data, sample_weight, [*self.model_.labels, *declared])
        model = copy.deepcopy(self.model_)  # so that a failure leaves it as it was
        checkpoints = open_checkpoints(self.checkpoint, self.checkpoint_every, self.resume)
        given = self.get_params() | choose_settings(self.get_params(), data, model)
        changing = {name: given[name] for name in ("epochs", "alpha", "workers", "min_count")}
        model.apply_settings(replace(model.settings, **changing))
        model.notes = None
        self._train(model, data, weights, None, declared, checkpoints, self.verbose > 1)
        if len(weights) >= FEWEST_JUDGED:
            self._check_learned(model, data, weights)
        self._weigh(model)
        self._check_old_labels(model, data)
        self.model_, self._predictor, self.holdout_ = model, None, None
        return self

    def _fit(
        self, data: LabelledTexts, sample_weight: ArrayLike | None, classes: Sequence[Key] = ()
    ) -> Self:
        from wordkin.models.held_texts import choose_held_out

        weights, start = self._weights(data, sample_weight, classes), self._start()
        checkpoints = open_checkpoints(self.checkpoint, self.checkpoint_every, self.resume)
        model = self._new_model(data, start, classes)
        if self.seed is None and checkpoints:
            model.seed = checkpoints.saved_seed(model.seed)
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout <= 0.5):
            raise SettingsError(f"holdout must be a share from 0 to 0.5, not {self.holdout!r}")
        self._train(model, data, weights, start, classes, checkpoints, self.verbose > 1)
        if not classes or len(weights) >= FEWEST_JUDGED:
            self._check_learned(model, data, weights)
        self._weigh(model)
        self.model_, self._predictor, self.holdout_ = model, None, None
        held = choose_held_out(model, data.texts, self.holdout)
        if held.any():
            self._score_held_out(data, weights, start, classes, held)
        return self

    def _start(self) -> KeyedVectors | None:
        if isinstance(self.init, str | os.PathLike):
            return load_vectors(self.init, words=True)
        start: KeyedVectors | None = self.init
        if start is not None:
            start.check_trained()
        return start

    def _weights(
        self, data: LabelledTexts, sample_weight: ArrayLike | None, known: Sequence[Key]
    ) -> Doubles:
        """Of the texts in training, where a class weight counts only if it is 0."""
        check_class_weight(self.class_weight, [*data.counts(), *known])
        weights = checked_weights(sample_weight, data)
        if isinstance(self.class_weight, Mapping):
            counts = [any(self.class_weight.get(label, 1) for label in own) for own in data.labels]
            weights = checked_weights(weights * counts, data)
        return weights / weights.mean()

    def _new_model(
        self, data: LabelledTexts, start: KeyedVectors | None, classes: Sequence[Key]
    ) -> LabelModel:
        given = self.get_params() | choose_settings(self.get_params(), data, classes=classes)
        if start is not None:
            if self.vector_size not in (None, start.vector_size):
                raise SettingsError(
                    f"the starting vectors have dimension {start.vector_size}, "
                    f"not {self.vector_size}"
                )
            given["vector_size"] = start.vector_size
        names = "vector_size", "epochs", "alpha", "rate_rule", "min_count", "seed", "workers"
        others = {name: given[name] for name in names}
        settings = settings_for(given["loss"], self.word_ngrams, self.negative, **others)
        ngrams = NGrams(self.min_n, self.max_n, self.bucket)
        needs_buckets = ngrams.max_n or self.word_ngrams > 1
        if needs_buckets and (not ngrams.bucket or ngrams.max_n in range(1, ngrams.min_n)):
            raise SettingsError("n-grams need a bucket or more, and max_n of min_n or more")

        model = LabelModel(settings)
        model.wv = FastTextKeyedVectors(
            settings.vector_size, ngrams.min_n, ngrams.max_n, ngrams.bucket if needs_buckets else 0
        )
        model.text_pipeline = self._new_pipeline(data.texts)
        model.loss, model.word_ngrams = given["loss"], int(self.word_ngrams)
        model.prefix = self.label_prefix
        return model

    def _new_pipeline(self, texts: list[Any]) -> TextPipeline:
        tokenizer = self.tokenizer
        if tokenizer in ("symbols", "words") and not any(isinstance(text, str) for text in texts):
            tokenizer = "whitespace"
        pipeline = TextPipeline.from_options(
            tokenizer, self.stopwords, self.user_dict, self.phrases
        )
        only_splits = pipeline.stored is None and isinstance(pipeline.tokenizer, Tokenizer)
        if only_splits and fasttext_splits_alike(texts):
            pipeline.tokenizer = None  # fastText's own rule, so that a save for it is exact
        return pipeline

    def _train(
        self,
        model: LabelModel,
        data: LabelledTexts,
        weights: Doubles,
        start: KeyedVectors | None,
        classes: Sequence[Key],
        checkpoints: Checkpoints | None = None,
        shows_progress: bool = False,
    ) -> None:
        from wordkin.models.examples import learn_examples

        model.parameters = self._saved_parameters()  # for the checkpoints
        if self.class_weight and model.vector_size < 2:
            raise SettingsError("class_weight needs a vector_size of 2 or more")
        frees_column = model.is_weighted or (self.class_weight and not model.has_output_layer())
        if model.is_weighted:
            clear_column(model)  # what it rehearses must be without the weights
        examples = learn_examples(model, data, weights, start, classes)
        if frees_column:
            clear_column(model)  # of the new rows too
        started = time.perf_counter()
        Trainer(model, examples, (), checkpoints).run(shows_progress)
        model.total_train_time += time.perf_counter() - started

    def _weigh(self, model: LabelModel) -> None:
        if self.class_weight:
            apply_class_weight(model, self.class_weight)

    def _check_learned(self, model: LabelModel, data: LabelledTexts, weights: Doubles) -> None:
        from wordkin.models.chance import what_is_learned

        learned = what_is_learned(model, data, weights)
        if learned.probabilities:
            return
        # A program that gives fastText's rule and settings expects its result.
        is_as_fasttext = model.rate_rule == "flat" and None not in (self.epochs, self.alpha)
        if learned.order:
            if is_as_fasttext:
                warn(
                    "the classifier has learned almost nothing: its probabilities are no better "
                    f"than a guess's. Give it more than epochs={model.epochs} and "
                    f"alpha={model.alpha:g}, or more texts."
                )
            return
        message = (
            "the classifier has learned nothing: on its own training texts it does no better "
            "than a guess from how common the labels are. Check that the texts differ between "
            f"the labels. If they do, give it more than epochs={model.epochs}, or another rate "
            f"than alpha={model.alpha:g}."
        )
        if not is_as_fasttext:
            raise TrainingError(message)
        warn(message)

    def _check_old_labels(self, model: LabelModel, data: LabelledTexts) -> None:
        from wordkin.models.rehearsal import share_kept

        kept = share_kept(self.model_, model, data)
        if kept < LEAST_KEPT:
            raise TrainingError(
                "going on with these texts would lose the old labels that they lack: only "
                f"{kept:.0%} of such labels' typical texts would keep their label. The classifier "
                "is as it was. Add texts of the old labels, or train a new one on all the texts."
            )

    def _score_held_out(
        self,
        data: LabelledTexts,
        weights: Doubles,
        start: KeyedVectors | None,
        classes: Sequence[Key],
        held: NDArray[np.bool_],
    ) -> None:
        """A second model, which never sees those texts, tells how good the first is."""
        from wordkin.models.label_scores import score_labels
        from wordkin.models.predictor import Predictor

        rest, trial = data.chosen(np.flatnonzero(~held)), self._new_model(data, start, classes)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", WordkinWarning)  # they have all been given
                self._train(trial, rest, weights[~held], start, classes)
        except (CorpusError, TrainingError) as error:
            warn(f"there are no held-out scores, since without those texts {error}")
            return
        self._weigh(trial)
        scores = self.holdout_ = score_labels(Predictor(trial), data.chosen(np.flatnonzero(held)))
        summary = {"texts": scores.texts, "precision": scores.precision, "recall": scores.recall}
        self.model_.notes = {"held_out": summary}
        if self.verbose:
            print(f"Held out {scores}", file=Forgiving(sys.stderr))

    # Predicting

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            from wordkin.models.not_fitted import NotFittedError

            raise NotFittedError("this TextClassifier is not trained yet: call fit first")

    def _find_tokenizer(self) -> None:
        """A file cannot hold a function, so the user may have set it again since."""
        self._check_fitted()
        may_be_set = self.model_.tokenizer is None and callable(self.tokenizer)
        if may_be_set and self.model_.text_pipeline.lost_tokenizer:
            self.model_.tokenizer, self._predictor = self.tokenizer, None

    def get_predictor(self) -> "Predictor":
        self._find_tokenizer()
        if self._predictor is None:
            from wordkin.models.predictor import Predictor

            self._predictor = Predictor(self.model_)
        return self._predictor

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted: the columns of `predict_proba`."""
        self._check_fitted()
        return np.array(sorted(self.model_.labels))

    def _answers(self, texts: Any, count: int, threshold: float = 0.0) -> "Answers":
        answers = self.get_predictor().answer_all(listed_texts(texts), count, threshold)
        if blind := len(answers.is_known) - np.count_nonzero(answers.is_known):
            share = f"{blind:,} of {len(answers.is_known):,}"
            warn(f"{share} texts have no known word, so their labels are guesses")
        return answers

    def predict(self, X: Any) -> NDArray[Any]:
        """Each text's likeliest label."""
        best = self._answers(X, 1).labels[:, 0]
        return np.array(self.model_.labels)[best]

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each of `classes_`. They sum to 1, unless texts may have several labels."""
        chances, model = self._answers(X, 0).chances, self.model_
        if model.loss in ("ova", "ns") and not model.has_several_labels:
            chances = np.maximum(chances, np.float32(1e-30))
            chances /= chances.sum(axis=1, keepdims=True)
        return chances[:, sorted(range(len(model.labels)), key=model.labels.__getitem__)]

    def predict_top(
        self, X: Any, topn: int = 5, threshold: float = 0.0
    ) -> list[list[tuple[Key, float]]]:
        """Each text's `topn` likeliest labels that reach the threshold, with their chances."""
        rows, chances, _ = self._answers(X, _checked_topn(topn), threshold)
        labels = self.model_.labels
        return [
            [(labels[row], p) for row, p in zip(*own, strict=True) if p >= threshold]
            for own in zip(rows.tolist(), chances.tolist(), strict=True)
        ]

    def evaluate(self, X: Any, y: Any, topn: int = 1, threshold: float = 0.0) -> "LabelScores":
        """The `precision` and `recall` of each text's `topn` likeliest labels."""
        from wordkin.models.label_scores import score_labels

        return score_labels(
            self.get_predictor(), self._test_set(X, y), _checked_topn(topn), threshold
        )

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts whose likeliest label is one of their own."""
        predictor, data = self.get_predictor(), self._test_set(X, y)
        weights = checked_weights(sample_weight, data)
        best = predictor.answer_all(data.texts, 1).labels[:, 0].tolist()
        hits = [predictor.labels[row] in own for row, own in zip(best, data.labels, strict=True)]
        return float(np.average(hits, weights=weights))

    def _test_set(self, X: Any, y: Any) -> LabelledTexts:
        data, labels = paired(X, y), self.model_.labels
        if data.counts().keys().isdisjoint(labels):
            raise CorpusError(f"no text has a label of the model's, such as {labels[0]!r}")
        return data

    # Files

    def _saved_parameters(self) -> dict[str, Any]:
        """A word list that was given as a path is left out, and comes back as its words."""
        kept = {name: value for name, value in self.get_params().items() if name not in _NOT_SAVED}
        for name in "stopwords", "user_dict":
            if isinstance(kept[name], str | os.PathLike):
                del kept[name]
        return pack_parameters(kept)

    def to_archive(self) -> Archive:
        self._find_tokenizer()
        self.model_.parameters = self._saved_parameters()
        return self.model_.to_archive()

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        if not (hasattr(self, "model_") and isinstance(self.model_.tokenizer, Tokenizer | None)):
            return None
        return self.to_archive(), {"model_", "_predictor"}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_predictor": None}

    @classmethod
    def around(cls, model: LabelModel) -> Self:
        saved = unpack_parameters(model.parameters or {})
        saved = {name: saved[name] for name in saved.keys() & (_PARAMETERS.keys() - _NOT_SAVED)}
        classifier = cls().set_params(**parameters_of(model) | saved)
        classifier.model_ = model
        return classifier

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls.around(LabelModel.from_archive(archive))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a classifier in a native file, or in a `.bin` or `.ftz` file of fastText's."""
        if identify(path).is_fasttext:
            return cls.around(LabelModel.from_facebook(read_fasttext(path, lasting=True)))
        archive = read_archive(path)
        with naming(path):
            classifier = cls.from_archive(archive)
        warn_if_unfinished(path, archive)
        if classifier.model_.text_pipeline.lost_tokenizer:
            warn(f"{path} was trained with a tokenizer function: set the tokenizer to it again")
        return classifier

    def save_facebook(self, path: PathLike) -> None:
        """Write a `.bin` file that fastText loads, or refuse if it would answer differently."""
        self._find_tokenizer()
        write_fasttext(path, self.model_.to_facebook())


def _labelled(X: Any, y: Any, prefix: str) -> LabelledTexts:
    if y is None and not isinstance(X, str | os.PathLike):
        raise CorpusError("there are no labels: pass them as y, one for each text")
    data = read_marked(X, prefix) if y is None else paired(X, y)
    if not data.texts:
        raise CorpusError("there are no texts and no labels to learn from")
    return data


def _checked_topn(topn: int) -> int:
    if topn < 1:
        raise SettingsError(f"topn must be at least 1, not {topn}")
    return operator.index(topn)  # a small NumPy integer would overflow


_PARAMETERS: dict[str, Any] = {
    name: each.default for name, each in inspect.signature(TextClassifier).parameters.items()
}
