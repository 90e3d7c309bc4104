"""TextClassifier: fastText's classifier, as an estimator that chooses its own settings."""

import copy
import inspect
import math
import os
import sys
import time
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.settings import RateRule, Settings
from wordkin.core.streams import Forgiving
from wordkin.core.types import Doubles, Floats, Key, PathLike
from wordkin.corpus.labelled import PREFIX, LabelledTexts, listed_texts, paired, read_marked
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.tokenizers import Splitter, Tokenizer
from wordkin.errors import CorpusError, SettingsError, TrainingError, WordkinWarning, warn
from wordkin.layers.ngrams import NGrams
from wordkin.models.labelling import LabelModel, settings_for
from wordkin.storage.formats import facebook
from wordkin.storage.formats.native import Archive, read_archive, warn_if_unfinished
from wordkin.storage.storable import Storable, naming
from wordkin.training.checkpoints import DEFAULT_INTERVAL, Checkpoints, open_checkpoints
from wordkin.training.trainer import Trainer
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors, load_vectors

if TYPE_CHECKING:  # these import Numba, which takes a second
    from wordkin.models.label_scores import LabelScores
    from wordkin.models.predictor import Answers, Predictor

# docs/performance.md has the trials behind these.
RATES = {"frequency": 0.2, "flat": 0.5}
OVA_RATES = 50  # the rate times the number of labels, at most
STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 100_000, 3, 25  # a run sees about so many texts
FEWEST_HELD, MOST_HELD = 20, 10_000


class TextClassifier(Storable):
    """Learns labels from texts, by the mean vector of a text's words and word n-grams.

    >>> classifier = TextClassifier().fit(reviews, stars)
    >>> classifier.predict(["Not worth the money."])

    It is a scikit-learn estimator, and needs no scikit-learn. `epochs`, `alpha` and `vector_size`
    are chosen from the data unless given. docs/classifier.md describes every argument.
    """

    archived = frozenset({"model_", "_predictor"})
    _estimator_type = "classifier"
    _predictor: "Predictor | None" = None
    model_: LabelModel
    holdout_: "LabelScores | None" = None

    def __init__(
        self,
        *,
        loss: str = "softmax",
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
        tokenizer: str | Splitter | None = "words",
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
        data, weights = self._examples(X, y, sample_weight)
        start = load_vectors(self.init) if isinstance(self.init, str | os.PathLike) else self.init
        checkpoints = open_checkpoints(self.checkpoint, self.checkpoint_every, self.resume)
        model = self._new_model(data, start)
        if self.seed is None and checkpoints:
            model.seed = checkpoints.saved_seed(model.seed)
        held = self._held_out(len(weights), model.seed)
        self._train(model, data, weights, start, checkpoints, self.verbose > 1)
        self.model_, self._predictor, self.holdout_ = model, None, None
        if held.any():
            self._score_held_out(data, weights, start, held)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Go on training, with new words and labels too. `classes` has no effect."""
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight)
        self._find_tokenizer()
        data, weights = self._examples(X, y, sample_weight)
        model = copy.deepcopy(self.model_)  # so that a failure leaves it as it was
        checkpoints = open_checkpoints(self.checkpoint, self.checkpoint_every, self.resume)
        given = self._schedule(data, model) | {"min_count": self.min_count}
        model.apply_settings(replace(model.settings, **given))
        model.notes = None
        self._train(model, data, weights, None, checkpoints, self.verbose > 1)
        self.model_, self._predictor, self.holdout_ = model, None, None
        return self

    def _examples(self, X: Any, y: Any, weights: ArrayLike | None) -> tuple[LabelledTexts, Doubles]:
        from wordkin.models.examples import class_weights

        if y is None and not isinstance(X, str | os.PathLike):
            raise CorpusError("there are no labels: pass them as y, one for each text")
        data = read_marked(X, self.label_prefix) if y is None else paired(X, y)
        if not data.texts:
            raise CorpusError("there are no texts and no labels to learn from")
        given = np.ones(len(data.texts)) if weights is None else np.asarray(weights, np.float64)
        if given.shape != (len(data.texts),):
            raise SettingsError(f"sample_weight needs {len(data.texts):,} numbers, one a text")
        product = given * class_weights(data, self.class_weight)
        if not (np.isfinite(product).all() and product.min() >= 0 and product.any()):
            raise SettingsError("the weights must be finite, none negative, and not all 0")
        return data, product / product.mean()

    def _schedule(self, data: LabelledTexts, model: LabelModel | None = None) -> dict[str, Any]:
        """For a new model, or for one that goes on."""
        loss, rate_rule = (model or self).loss, (model or self).rate_rule
        epochs = min(max(math.ceil(STEPS / len(data.texts)), FEWEST_EPOCHS), MOST_EPOCHS)
        rate = RATES.get(rate_rule, RATES["flat"])
        if rate_rule == "frequency" and loss == "ova":  # every label's error adds up
            rate = min(
                rate / 2, OVA_RATES / len({*(model.labels if model else ()), *data.counts()})
            )
        return {
            "epochs": epochs if self.epochs is None else self.epochs,
            "alpha": rate if self.alpha is None else self.alpha,
            "workers": self.workers,
        }

    def _new_model(self, data: LabelledTexts, start: KeyedVectors | None) -> LabelModel:
        size = (
            min(16 * math.ceil(len(data.counts()) / 8), 96) if start is None else start.vector_size
        )
        if start is not None and self.vector_size not in (None, size):
            raise SettingsError(
                f"the starting vectors have dimension {size}, not {self.vector_size}"
            )
        given = self._schedule(data) | {"rate_rule": self.rate_rule}
        given |= {"vector_size": size if self.vector_size is None else self.vector_size}
        given |= {"min_count": self.min_count, "seed": self.seed}
        settings = settings_for(self.loss, self.word_ngrams, self.negative, **given)
        ngrams = NGrams(self.min_n, self.max_n, self.bucket)
        needs_buckets = ngrams.max_n or self.word_ngrams > 1
        if needs_buckets and (not ngrams.bucket or ngrams.max_n in range(1, ngrams.min_n)):
            raise SettingsError("n-grams need a bucket or more, and max_n of min_n or more")

        model = LabelModel(settings)
        model.wv = FastTextKeyedVectors(
            settings.vector_size, ngrams.min_n, ngrams.max_n, ngrams.bucket if needs_buckets else 0
        )
        is_split = self.tokenizer == "words" and not any(isinstance(t, str) for t in data.texts)
        options = (
            "whitespace" if is_split else self.tokenizer,
            self.stopwords,
            self.user_dict,
            self.phrases,
        )
        model.text_pipeline = TextPipeline.from_options(*options)
        model.loss, model.word_ngrams = self.loss, int(self.word_ngrams)
        model.prefix = self.label_prefix
        return model

    @staticmethod
    def _train(
        model: LabelModel,
        data: LabelledTexts,
        weights: Doubles,
        start: KeyedVectors | None,
        checkpoints: Checkpoints | None = None,
        shows_progress: bool = False,
    ) -> None:
        from wordkin.models.examples import learn_examples

        examples, started = learn_examples(model, data, weights, start), time.perf_counter()
        Trainer(model, examples, (), checkpoints).run(shows_progress)
        model.total_train_time += time.perf_counter() - started

    def _held_out(self, texts: int, seed: int) -> NDArray[np.bool_]:
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout <= 0.5):
            raise SettingsError(f"holdout must be a share from 0 to 0.5, not {self.holdout!r}")
        count = min(round(self.holdout * texts), MOST_HELD)
        return np.random.default_rng(seed).permutation(texts) < count * (count >= FEWEST_HELD)

    def _score_held_out(
        self,
        data: LabelledTexts,
        weights: Doubles,
        start: KeyedVectors | None,
        held: NDArray[np.bool_],
    ) -> None:
        """A second model, which never sees those texts, tells how good the first is."""
        from wordkin.models.label_scores import score_labels
        from wordkin.models.predictor import Predictor

        rest, trial = data.chosen(np.flatnonzero(~held)), self._new_model(data, start)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", WordkinWarning)  # they have all been given
                self._train(trial, rest, weights[~held], start)
        except (CorpusError, TrainingError) as error:
            warn(f"there are no held-out scores, since without those texts {error}")
            return
        scores = self.holdout_ = score_labels(Predictor(trial), data.chosen(np.flatnonzero(held)))
        summary = {"texts": scores.texts, "precision": scores.precision, "recall": scores.recall}
        self.model_.notes = {"held_out": summary}
        if self.verbose:
            print(f"Held out {scores}", file=Forgiving(sys.stderr))

    # Predicting

    def _find_tokenizer(self) -> None:
        """A file cannot hold a function, so the user may have set it again since."""
        if not hasattr(self, "model_"):
            raise TrainingError("this TextClassifier is not trained yet: call fit first")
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
        if topn < 1:
            raise SettingsError(f"topn must be at least 1, not {topn}")
        (rows, chances, _), labels = self._answers(X, topn, threshold), self.model_.labels
        return [
            [(labels[row], p) for row, p in zip(*own, strict=True) if p >= threshold]
            for own in zip(rows.tolist(), chances.tolist(), strict=True)
        ]

    def evaluate(self, X: Any, y: Any, topn: int = 1, threshold: float = 0.0) -> "LabelScores":
        """The `precision` and `recall` of each text's `topn` likeliest labels."""
        from wordkin.models.label_scores import score_labels

        data, predictor = paired(X, y), self.get_predictor()
        if topn < 1:
            raise SettingsError(f"topn must be at least 1, not {topn}")
        if not data.counts().keys() & set(predictor.labels):
            raise CorpusError(
                f"no text has a label of the model's, such as {predictor.labels[0]!r}"
            )
        return score_labels(predictor, data, topn, threshold)

    def score(self, X: Any, y: Any) -> float:
        """The share of the texts whose likeliest label is one of their own."""
        return self.evaluate(X, y).precision

    # Files

    def to_archive(self) -> Archive:
        self._find_tokenizer()
        return self.model_.to_archive()

    def _archives_exactly(self) -> bool:
        return isinstance(getattr(getattr(self, "model_", 0), "tokenizer", 0), Tokenizer | None)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_predictor": None}

    @classmethod
    def around(cls, model: LabelModel) -> Self:
        ngrams, settings = model.wv.subwords.ngrams, model.settings
        given = {"loss": model.loss, "word_ngrams": model.word_ngrams, "label_prefix": model.prefix}
        given |= {"min_n": ngrams.min_n, "max_n": ngrams.max_n, "rate_rule": settings.rate_rule}
        given |= {"vector_size": settings.vector_size, "min_count": settings.min_count}
        given |= {"tokenizer": model.tokenizer, "phrases": model.phrases is not None}
        classifier = cls().set_params(**given, bucket=ngrams.bucket or NGrams.bucket)
        classifier.model_ = model
        return classifier

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls.around(LabelModel.from_archive(archive))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a classifier in a native file, or in a `.bin` or `.ftz` file of fastText's."""
        if facebook.is_facebook(path):
            return cls.around(LabelModel.from_facebook(facebook.read_facebook(path, lasting=True)))
        archive = read_archive(path)
        with naming(path):
            classifier = cls.from_archive(archive)
        warn_if_unfinished(path, archive)
        if classifier.model_.text_pipeline.lost_tokenizer:
            warn(f"{path} was trained with a tokenizer function: set the tokenizer to it again")
        return classifier

    def save_facebook(self, path: PathLike) -> None:
        """Write a `.bin` file that fastText loads."""
        self._find_tokenizer()
        facebook.write_facebook(path, self.model_.to_facebook())


_PARAMETERS: dict[str, Any] = {
    name: each.default for name, each in inspect.signature(TextClassifier).parameters.items()
}
