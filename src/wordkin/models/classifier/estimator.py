"""TextClassifier: fastText's classifier, as an estimator that chooses its own settings."""

import copy
import inspect
import operator
import os
import pickle
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from multiprocessing.reduction import ForkingPickler
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.settings import RateRule, Settings
from wordkin.core.streams import Forgiving
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import (
    CorpusError,
    FormatError,
    SettingsError,
    TrainingError,
    WordkinWarning,
    warn,
)
from wordkin.formats.identify import identify
from wordkin.formats.native import Archive, read_archive, verify_archive, warn_if_unfinished
from wordkin.formats.storable import Storable, naming
from wordkin.layers.ngrams import NGrams
from wordkin.models.classifier.class_weights import (
    apply_class_weight,
    check_class_weight,
    clear_column,
)
from wordkin.models.classifier.defaults import choose_settings
from wordkin.models.classifier.fasttext_files import (
    fasttext_splits_alike,
    read_model,
    write_model,
)
from wordkin.models.classifier.folding import folded_model
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.parameters import pack_parameters, parameters_of, unpack_parameters
from wordkin.models.classifier.scores import LabelScores, score_labels
from wordkin.models.classifier.sharing import MappedFile
from wordkin.models.classifier.state import settings_for
from wordkin.models.run import Pretrained, Run
from wordkin.sources.labelled import PREFIX, LabelledTexts
from wordkin.sources.marked import read_marked
from wordkin.sources.paired import checked_classes, checked_weights, listed_texts, paired
from wordkin.text.tokenizers import Splitter, Tokenizer
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors, load_vectors

if TYPE_CHECKING:  # it imports Numba, which takes a second
    from wordkin.models.classifier.predictor import Answers, Predictor

FEWEST_JUDGED = 20  # in a batch of fewer texts, doing no better than chance tells nothing
# A model's file is passed around, so it names no file to read or write.
_NOT_SAVED = frozenset({"init", "checkpoint", "resume"})


class _Trial(NamedTuple):
    """What a second model, which never sees the held-out texts, tells of the real one."""

    scores: LabelScores
    temperature: float


class TextClassifier(Storable):
    """Learns labels from texts, by the mean vector of a text's words and word n-grams.

    >>> classifier = TextClassifier().fit(reviews, stars)
    >>> classifier.predict(["Not worth the money."])

    It is a scikit-learn estimator, and needs no scikit-learn. `loss`, `epochs`, `alpha` and
    `vector_size` are chosen from the data unless given. docs/classifier.md has every argument.
    """

    _estimator_type = "classifier"
    _predictor: "Predictor | None" = None
    _mapped_file: MappedFile | None = None
    model_: LabelModel
    holdout_: LabelScores | None = None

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
        self.loss = loss
        self.epochs = epochs
        self.alpha = alpha
        self.vector_size = vector_size
        self.word_ngrams = word_ngrams
        self.min_n = min_n
        self.max_n = max_n
        self.bucket = bucket
        self.min_count = min_count
        self.negative = negative
        self.rate_rule = rate_rule
        self.class_weight = class_weight
        self.init = init
        self.tokenizer = tokenizer
        self.stopwords = stopwords
        self.user_dict = user_dict
        self.phrases = phrases
        self.label_prefix = label_prefix
        self.holdout = holdout
        self.seed = seed
        self.workers = workers
        self.checkpoint = checkpoint
        self.checkpoint_every = checkpoint_every
        self.resume = resume
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - _PARAMETERS.keys():
            raise SettingsError(f"TextClassifier has no parameter {min(unknown)!r}")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r:.60}"
            for name, value in self.get_params().items()
            if repr(value) != repr(_PARAMETERS[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(string=True, two_d_array=False),
        )

    # Training

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        encoding: str = "utf-8",
    ) -> Self:
        """Learn from the texts `X`, each with a label or a list of labels in `y`.

        With no `y`, `X` is the path of lines such as `__label__spam buy now`, in `encoding`.
        """
        return self._fit(_labelled(X, y, self.label_prefix, encoding), sample_weight)

    def partial_fit(
        self,
        X: Any,
        y: Any = None,
        classes: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        encoding: str = "utf-8",
    ) -> Self:
        """Go on training, with new words and labels too.

        `classes` lists all the labels, so that the first batches need not have each of them.
        """
        from wordkin.models.classifier.chance import check_learned
        from wordkin.models.classifier.rehearsal import check_old_labels

        data = _labelled(X, y, self.label_prefix, encoding)
        if classes is not None:
            data = replace(data, classes=checked_classes(classes, data))
        if not hasattr(self, "model_"):
            return self._fit(data, sample_weight)
        if self.model_.is_compressed:
            raise TrainingError(
                "a compressed classifier only predicts: go on training the one that it was "
                "compressed from"
            )
        if self.model_.is_folded:
            raise TrainingError(
                "a folded classifier only predicts: go on training the one that it was folded from"
            )
        self._find_tokenizer()
        data = self._weighted(data, sample_weight, self.model_.labels)
        model = copy.deepcopy(self.model_)  # so that a failure leaves it as it was
        model.set_temperature(1.0)
        run = self._new_run()
        given = self.get_params() | choose_settings(self.get_params(), data, model)
        changing = {name: given[name] for name in ("epochs", "alpha", "workers", "min_count")}
        model.apply_settings(replace(model.settings, **changing))
        model.notes = model.fasttext_codes = None
        self._train(model, data, run)
        if len(data) >= FEWEST_JUDGED:
            check_learned(model, data, is_schedule_given=self._is_schedule_given())
        model.set_temperature(self.model_.temperature)
        self._weigh(model)
        check_old_labels(self.model_, model, data)
        self._adopt(model)
        return self

    def _fit(self, data: LabelledTexts, sample_weight: ArrayLike | None) -> Self:
        from wordkin.models.classifier.chance import check_learned
        from wordkin.models.classifier.held_out import choose_held_out

        data = self._weighted(data, sample_weight, known=())
        start = self._start()
        run = self._new_run(start)
        model = self._new_model(data, start)
        if self.seed is None and run.checkpoints:
            model.give_settings(seed=run.checkpoints.saved_seed(model.settings.seed))
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout <= 0.5):
            raise SettingsError(f"holdout must be a share from 0 to 0.5, not {self.holdout!r}")
        is_held = choose_held_out(model, data, self.holdout)

        # With the trial first, only one model is in memory at a time. But no checkpoint holds the
        # trial, so a run that may be resumed leaves it to the end.
        trial = None
        if is_held.any() and run.checkpoints is None:
            trial = self._run_trial(data, is_held, start)
        self._train(model, data, run)
        if not data.classes or len(data) >= FEWEST_JUDGED:
            check_learned(model, data, is_schedule_given=self._is_schedule_given())
        if is_held.any() and trial is None:
            trial = self._run_trial(data, is_held, start)
        if isinstance(trial, _Trial):
            model.set_temperature(trial.temperature)
        self._weigh(model)
        self._adopt(model)
        if trial is not None:
            self._report_trial(trial)
        return self

    def _adopt(self, model: LabelModel) -> None:
        self.model_ = model
        self._predictor = None
        self._mapped_file = None
        self.holdout_ = None

    def _is_schedule_given(self) -> bool:
        return self.epochs is not None and self.alpha is not None

    def _new_run(self, start: KeyedVectors | None = None) -> Run:
        return Run(
            pretrained=None if start is None else Pretrained(start, is_frozen=False),
            checkpoints=open_checkpoints(self.checkpoint, self.checkpoint_every, self.resume),
            shows_progress=self.verbose > 1,
        )

    def _start(self) -> KeyedVectors | None:
        if isinstance(self.init, str | os.PathLike):
            return load_vectors(self.init, words=True)
        start: KeyedVectors | None = self.init
        if start is not None:
            start.check_trained()
        return start

    def _weighted(
        self, data: LabelledTexts, sample_weight: ArrayLike | None, known: Sequence[Key]
    ) -> LabelledTexts:
        """With the texts' weights in training, where a class weight counts only if it is 0."""
        check_class_weight(self.class_weight, [*data.counts(), *known, *data.classes])
        by_label = self.class_weight if isinstance(self.class_weight, Mapping) else {}
        if sample_weight is None and not by_label:
            return data

        def is_wanted(labels: list[Key]) -> bool:
            return any(by_label.get(label, 1) for label in labels)

        weights = checked_weights(sample_weight, data)
        weights = checked_weights(np.where(data.labels.for_each_text(is_wanted), weights, 0), data)
        return replace(data, weights=weights / weights.mean())

    def _new_model(self, data: LabelledTexts, start: KeyedVectors | None) -> LabelModel:
        given = self.get_params() | choose_settings(self.get_params(), data)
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
        if needs_buckets and (not ngrams.bucket or 0 < ngrams.max_n < ngrams.min_n):
            raise SettingsError("n-grams need bucket=1 or more, and a max_n= of min_n= or more")

        model = LabelModel(settings)
        model.wv = FastTextKeyedVectors(
            settings.vector_size, ngrams.min_n, ngrams.max_n, ngrams.bucket if needs_buckets else 0
        )
        model.text_pipeline = self._new_pipeline(data)
        model.loss = given["loss"]
        model.word_ngrams = int(self.word_ngrams)
        model.prefix = self.label_prefix
        return model

    def _new_pipeline(self, texts: LabelledTexts) -> TextPipeline:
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

    def _train(self, model: LabelModel, data: LabelledTexts, run: Run) -> None:
        model.parameters = self._saved_parameters()  # for the checkpoints
        if self.class_weight and model.settings.vector_size < 2:
            raise SettingsError("class weights need vector_size=2 or more")
        if model.is_weighted or (self.class_weight and not model.has_output_layer()):
            # The new rows, too, must leave the last column free for the class weights.
            run = replace(run, before_training=lambda _: clear_column(model))
        if model.is_weighted:
            clear_column(model)  # what it rehearses must be without the weights
        model.learn(data, run)

    def _weigh(self, model: LabelModel) -> None:
        if self.class_weight:
            apply_class_weight(model, self.class_weight)

    def _run_trial(
        self, data: LabelledTexts, is_held: NDArray[np.bool_], start: KeyedVectors | None
    ) -> _Trial | str:
        """A string says why there is none."""
        from wordkin.models.classifier.calibration import fit_temperature
        from wordkin.models.classifier.predictor import Predictor

        run = Run(pretrained=None if start is None else Pretrained(start, is_frozen=False))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", WordkinWarning)  # the real run gives them all
            model = self._new_model(data, start)
            try:
                self._train(model, data.only(~is_held), run)
            except (CorpusError, TrainingError) as error:
                return str(error)
        held_out = data.only(is_held)
        model.set_temperature(fit_temperature(Predictor(model), held_out))
        self._weigh(model)
        return _Trial(score_labels(Predictor(model), held_out), model.temperature)

    def _report_trial(self, trial: _Trial | str) -> None:
        if isinstance(trial, str):
            warn(f"there are no held-out scores, since without those texts {trial}")
            return
        self.holdout_ = scores = trial.scores
        summary = {"texts": scores.texts, "precision": scores.precision, "recall": scores.recall}
        self.model_.notes = {"held_out": summary}
        if self.verbose:
            print(f"Held out {scores}", file=Forgiving(sys.stderr))

    # Predicting

    def check_fitted(self) -> None:
        """Raise `NotFittedError` unless it is trained."""
        if not hasattr(self, "model_"):
            from wordkin.models.not_fitted import NotFittedError

            raise NotFittedError("this TextClassifier is not trained yet: call fit first")

    def _find_tokenizer(self) -> None:
        """A file cannot hold a function, so the user may have set it again since."""
        self.check_fitted()
        if not callable(self.tokenizer):
            return
        pipeline = self.model_.text_pipeline
        if pipeline.lost_tokenizer and pipeline.tokenizer is None:
            self.model_.text_pipeline = replace(pipeline, tokenizer=self.tokenizer)
            self._predictor = None

    def get_predictor(self) -> "Predictor":
        """What answers for this classifier, in arrays and on the calling thread."""
        self._find_tokenizer()
        if self._predictor is None:
            from wordkin.models.classifier.predictor import Predictor

            self._predictor = Predictor(self.model_)
        return self._predictor

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted: the columns of `predict_proba`."""
        self.check_fitted()
        return np.array(sorted(self.model_.labels))

    def predict(self, X: Any, *, among: Iterable[Key] | None = None) -> NDArray[Any]:
        """Each text's likeliest label: of all, or of those `among` which it is to choose."""
        predictor = self.get_predictor().among(among)
        return np.array(predictor.labels)[_answers(predictor, X, 1).labels[:, 0]]

    def predict_proba(self, X: Any, *, among: Iterable[Key] | None = None) -> Floats:
        """The chance of each of `classes_`, or of each label of `among`, in that order.

        They sum to 1, unless texts may have several labels.
        """
        predictor = self.get_predictor().among(among)
        chances, labels = _answers(predictor, X, 0).chances, predictor.labels
        if not predictor.are_exclusive and not self.model_.has_several_labels:
            chances = np.maximum(chances, np.float32(1e-30))
            chances /= chances.sum(axis=1, keepdims=True)
        if among is not None:
            return chances
        return chances[:, sorted(range(len(labels)), key=lambda row: labels[row])]

    def predict_top(
        self, X: Any, topn: int = 5, threshold: float = 0.0, *, among: Iterable[Key] | None = None
    ) -> list[list[tuple[Key, float]]]:
        """Each text's `topn` likeliest labels that reach the threshold, with their chances."""
        predictor = self.get_predictor().among(among)
        rows, chances, _ = _answers(predictor, X, _checked_topn(topn), threshold)
        labels = predictor.labels
        return [
            [(labels[row], p) for row, p in zip(best, own_chances, strict=True) if p >= threshold]
            for best, own_chances in zip(rows.tolist(), chances.tolist(), strict=True)
        ]

    def evaluate(self, X: Any, y: Any = None, topn: int = 1, threshold: float = 0.0) -> LabelScores:
        """The `precision` and `recall` of each text's `topn` likeliest labels."""
        return score_labels(
            self.get_predictor(), self._test_set(X, y), _checked_topn(topn), threshold
        )

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts whose likeliest label is one of their own."""
        predictor, data = self.get_predictor(), self._test_set(X, y)
        weights = checked_weights(sample_weight, data)
        best = predictor.answer_all(data.texts, 1).labels[:, 0].tolist()
        hits = [predictor.labels[row] in own for row, own in zip(best, data.labels, strict=True)]
        return float(np.average(hits, weights=weights))

    def _test_set(self, X: Any, y: Any) -> LabelledTexts:
        data = X if isinstance(X, LabelledTexts) else paired(X, y)
        labels = self.model_.labels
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
        if not hasattr(self, "model_"):
            return None
        if not isinstance(self.model_.text_pipeline.tokenizer, Tokenizer | None):
            return None
        return self.to_archive(), {"model_", "_predictor", "_mapped_file"}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_predictor": None, "_mapped_file": None}

    @classmethod
    def around(cls, model: LabelModel) -> Self:
        """A classifier that holds this trained model, with the parameters that it was given."""
        saved = unpack_parameters(model.parameters or {})
        saved = {name: saved[name] for name in saved.keys() & (_PARAMETERS.keys() - _NOT_SAVED)}
        classifier = cls().set_params(**parameters_of(model) | saved)
        classifier.model_ = model
        return classifier

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls.around(LabelModel.from_archive(archive))

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = None) -> Self:
        """Open a classifier in a native file, or in a `.bin` or `.ftz` file of fastText's.

        With `mmap="r"` its matrices stay in the file, and all processes that open it share them.
        """
        if mmap not in (None, "r"):
            raise SettingsError(f"a classifier's mmap must be None or 'r', not {mmap!r}")
        file = MappedFile.at(path) if mmap else None
        if identify(path).is_fasttext:
            classifier = cls.around(read_model(path, mmap))
        else:
            classifier = cls._load_native(path, mmap if file else None)
        if file is not None and file.is_unchanged():
            classifier._mapped_file = file
        return classifier

    @classmethod
    def _load_native(cls, path: PathLike, mmap: str | None) -> Self:
        if mmap:
            verify_archive(path)  # mapping it checks no matrix
        archive = read_archive(path, mmap)
        with naming(path):
            classifier = cls.from_archive(archive)
        warn_if_unfinished(path, archive)
        if classifier.model_.text_pipeline.lost_tokenizer:
            warn(f"{path} was trained with a tokenizer function: set the tokenizer to it again")
        return classifier

    def folded(self) -> Self:
        """A small classifier that gives the same probabilities, and cannot be trained further."""
        self._find_tokenizer()
        classifier = copy.copy(self)
        classifier.model_ = folded_model(self.model_)
        return classifier

    def save_facebook(self, path: PathLike, *, quantised: bool | None = None) -> None:
        """Write a file that fastText loads, or refuse if it would answer differently.

        A classifier that came from a `.ftz`, or was compressed for one, can be written `quantised`.
        By default such a one is, if it is pruned or the name ends in `.ftz`.
        """
        self._find_tokenizer()
        write_model(path, self.model_, quantised)


def _pickle_for_worker(classifier: TextClassifier) -> Any:
    """Only for `multiprocessing`. Any other pickle may outlive the file, so it holds the model."""
    file = classifier._mapped_file
    if file is None or not file.is_unchanged():
        return classifier.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    state = classifier.__getstate__()
    for name in "model_", "_predictor", "_mapped_file":
        del state[name]
    return _open_in_worker, (file,), state


@lru_cache(maxsize=4)
def _open_once(file: MappedFile) -> TextClassifier:
    """A pool pickles the classifier anew for each task."""
    classifier = TextClassifier.load(file.path, mmap="r")
    if classifier._mapped_file != file:
        raise FormatError(f"{file.path} was replaced while it was sent to a worker: load it again")
    classifier.get_predictor()
    return classifier


def _open_in_worker(file: MappedFile) -> TextClassifier:
    opened, classifier = _open_once(file), TextClassifier()
    vars(classifier).update(vars(opened))
    return classifier


ForkingPickler.register(TextClassifier, _pickle_for_worker)


def _answers(predictor: "Predictor", texts: Any, count: int, threshold: float = 0.0) -> "Answers":
    answers = predictor.answer_all(listed_texts(texts), count, threshold)
    if unknown := np.count_nonzero(~answers.is_known):
        share = f"{unknown:,} of {len(answers.is_known):,}"
        warn(f"{share} texts have no known word, so their labels are guesses")
    return answers


def _labelled(X: Any, y: Any, prefix: str, encoding: str) -> LabelledTexts:
    if y is not None:
        data = paired(X, y)
    elif isinstance(X, LabelledTexts):
        data = X
    elif isinstance(X, str | os.PathLike):
        data = read_marked(X, prefix, encoding)
    else:
        raise CorpusError("there are no labels: pass them as y, one for each text")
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
