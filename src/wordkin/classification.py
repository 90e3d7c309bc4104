"""Logistic regression on any features or on texts' mean vectors, judged on held-out rows.

>>> report = classify_texts(model, reviews, stars)
>>> report.accuracy, report.auc
>>> save_figure(report.plot(), "report.png")
"""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from wordkin.core.types import Key
from wordkin.core.types import RowNumbers as Rows
from wordkin.errors import CorpusError, SettingsError, WordkinWarning, import_extra, warn
from wordkin.models import Word2Vec
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.scores import LabelScores
from wordkin.models.roc import RocCurve, roc_curves, rows_by_class
from wordkin.models.texts import embedder_of
from wordkin.plots.classes import classes_figure
from wordkin.sources.labelled import check_classes, some_of
from wordkin.sources.paired import listed_texts, plain_label
from wordkin.text.tokenizers import Splitter
from wordkin.vectors import KeyedVectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Report", "Scores", "classify", "classify_texts", "report_on"]

_FEW_TEST_ROWS = 5
_SMALL_MATRIX = 10_000_000  # numbers
# The AUC needs every label's chance for every text. Past both of these, it has to be asked for.
_MANY_LABELS, _MANY_CHANCES = 1000, 20_000_000


class Scores(NamedTuple):
    """Of one class against the rest. All but `rows` are NaN for a class with no held-out row."""

    precision: float
    recall: float
    f1: float
    auc: float
    rows: int


@dataclass(frozen=True, eq=False)
class Report:
    """How a classifier did on the held-out rows."""

    accuracy: float
    baseline: float  # the accuracy of always answering with the training rows' largest class
    mean: Scores  # over the classes with held-out rows, each counting the same
    classes: dict[Any, Scores]
    confusion: Any  # [true, predicted], in the order of `classes`; sparse past 1,000 classes
    training_rows: int
    classifier: Any = field(repr=False)  # the fitted pipeline, with its scaler
    _curves: list[RocCurve] = field(repr=False)
    unknown_texts: int = 0
    unseen_tokens: int = 0  # whose vectors were made from their n-grams
    words: int = 0  # in the texts of `classify_texts`
    known_words: int = 0  # those of them that the model has a vector for

    @property
    def auc(self) -> float:
        return self.mean.auc

    def plot(self) -> "Figure":
        """The confusion matrix as a heat map, and the ROC curves."""
        return classes_figure(list(self.classes), self.confusion, self._curves)


def _sklearn(module: str) -> Any:
    return import_extra(f"sklearn.{module}", "sklearn")


def _checked_labels(given: Iterable[Any]) -> NDArray[Any]:
    if isinstance(given, str) or getattr(given, "ndim", 1) != 1:
        raise SettingsError("labels must be a list or a single column, with one label a row")
    labels = [plain_label(label, number) for number, label in enumerate(given, 1)]
    sizes = Counter(labels)
    if len(sizes) > 1 and 2 * sum(size == 1 for size in sizes.values()) > len(labels):
        raise CorpusError(
            f"most labels occur only once ({some_of(sizes)}), so they are not classes: "
            "choose another column as the label, or add rows"
        )
    check_classes(sizes)
    return np.array(labels)


def _in_order(classes: list[Any]) -> list[Any]:
    """Numbers read from a table are text, in which 10 comes before 2."""
    try:
        return sorted(classes, key=float)
    except ValueError:
        return classes


def _split(labels: NDArray[Any], test_size: float, stratify: bool, seed: int) -> tuple[Rows, Rows]:
    """The training rows and the held-out rows."""
    if not 0 < test_size < 1:
        raise SettingsError(f"the share held out must lie between 0 and 1, not {test_size}")
    if not 0 <= seed < 2**32:
        raise SettingsError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    if not stratify:
        held = min(math.ceil(test_size * len(labels)), len(labels) - 1)
        split = _sklearn("model_selection").train_test_split
        training, test = split(np.arange(len(labels)), test_size=held, random_state=seed)
        if len(np.unique(labels[training])) < 2:
            raise CorpusError("the training rows are all of one class: stratify, or hold out fewer")
        return training, test
    # scikit-learn's own refuses a class of one row, and may leave a rare one out of either part.
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    is_held = np.zeros(len(labels), bool)
    classes, numbers = np.unique(labels[shuffled], return_inverse=True)
    for places in rows_by_class(numbers, len(classes)):
        rows = shuffled[places]
        wanted = max(round(test_size * len(rows)), 1)
        held = min(wanted, len(rows) - 1)  # one row of the class stays for training
        is_held[rows[:held]] = True
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _curves_of(fitted: Any, features: Any, classes: list[Any], truth: Rows) -> list[RocCurve]:
    column_of = {label: column for column, label in enumerate(classes)}
    columns = np.array([column_of[label] for label in fitted.classes_.tolist()])

    def chances_of(rows: slice) -> NDArray[Any]:
        known = fitted.predict_proba(features[rows])
        chances = np.zeros((len(known), len(classes)), known.dtype)  # 0 for a class it never saw
        chances[:, columns] = known
        return chances

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WordkinWarning)  # `predict` has given them
        return roc_curves(classes, truth, chances_of)


def _scores_of(label: Any, counts: LabelScores, auc: float) -> Scores:
    if not counts.true[label]:
        return Scores(math.nan, math.nan, math.nan, math.nan, rows=0)
    precision, recall, f1 = counts.of_label(label)
    if not counts.given[label]:  # it must count against the mean of the classes
        precision = 0.0
    return Scores(precision, recall, f1, auc, rows=counts.true[label])


def _report(
    fitted: Any, features: Any, labels: NDArray[Any], sizes: Counter[Any], has_auc: bool = True
) -> Report:
    """`sizes` are those of the classes among the training rows."""
    classes = _in_order(np.union1d(list(sizes), labels).tolist())
    number_of = {label: number for number, label in enumerate(classes)}
    truth = np.array([number_of[label] for label in labels.tolist()])
    predicted = np.array([number_of[label] for label in fitted.predict(features).tolist()])
    confusion = csr_array(
        (np.ones(len(truth), np.int64), (truth, predicted)), shape=(len(classes), len(classes))
    )
    curves = _curves_of(fitted, features, classes, truth) if has_auc else []
    auc_of = {curve.label: curve.auc for curve in curves}
    counts = LabelScores(
        texts=len(truth),
        topn=1,
        true=Counter(classes[number] for number in truth.tolist()),
        given=Counter(classes[number] for number in predicted.tolist()),
        hits=Counter(classes[number] for number in truth[truth == predicted].tolist()),
    )
    scores = {label: _scores_of(label, counts, auc_of.get(label, math.nan)) for label in classes}
    if rare := [label for label in classes if scores[label].rows < _FEW_TEST_ROWS]:
        warn(
            f"these classes have fewer than {_FEW_TEST_ROWS} held-out rows, so their scores say "
            f"little: {some_of(rare)}"
        )
    means = np.mean([each[:4] for each in scores.values() if each.rows], axis=0).tolist()
    curves.sort(key=lambda curve: -scores[curve.label].rows)
    if len(classes) == 2:  # one curve mirrors the other
        curves = [curve for curve in curves if curve.label == classes[1]]
    return Report(
        accuracy=counts.precision,
        baseline=float(np.mean(truth == number_of[sizes.most_common(1)[0][0]])),
        mean=Scores._make([*means, len(truth)]),
        classes=scores,
        confusion=confusion if len(classes) > _MANY_LABELS else confusion.toarray(),
        training_rows=sizes.total(),
        classifier=fitted,
        _curves=curves,
    )


def _fit_and_report(
    features: Any, labels: NDArray[Any], split: tuple[Rows, Rows], classifier: Any
) -> Report:
    try:
        features = _sklearn("utils").check_array(features, accept_sparse="csr")
    except (TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise CorpusError(f"the features must be a matrix of finite numbers: {cause}") from error
    if features.shape[0] != len(labels):
        raise CorpusError(f"there are {features.shape[0]:,} rows but {len(labels):,} labels")
    if classifier is None:
        classifier = _sklearn("linear_model").LogisticRegression(max_iter=1000)
    if not hasattr(classifier, "predict_proba"):
        raise SettingsError(f"the AUC needs predict_proba, which {classifier!r:.60} lacks")
    # Centring would fill in a sparse matrix's zeros.
    scaler = _sklearn("preprocessing").StandardScaler(with_mean=not issparse(features))
    pipeline = _sklearn("pipeline").make_pipeline(scaler, _sklearn("base").clone(classifier))
    training, test = split
    # The solver's many small products wait on their threads if any core is busy.
    threads = 1 if features.size <= _SMALL_MATRIX else None
    with import_extra("threadpoolctl", "sklearn").threadpool_limits(threads, "blas"):
        pipeline.fit(features[training], labels[training])
    return _report(pipeline, features[test], labels[test], Counter(labels[training].tolist()))


def classify(
    features: Any,
    labels: Iterable[Any],
    *,
    classifier: Any = None,
    test_size: float = 0.3,
    stratify: bool = True,
    seed: int = 1,
) -> Report:
    """Standardise the features, fit a classifier, and score it on the share that was held out.

    `features` is an array, a DataFrame or a sparse matrix. `classifier` is scikit-learn's logistic
    regression unless another is given. `stratify` holds out the same share of every class.
    """
    checked = _checked_labels(labels)
    split = _split(checked, test_size, stratify, seed)
    return _fit_and_report(features, checked, split, classifier)


def classify_texts(
    model: Word2Vec | KeyedVectors,
    texts: Iterable[str | Sequence[Key]],
    labels: Iterable[Any],
    *,
    tokenizer: str | Splitter | None = None,
    classifier: Any = None,
    test_size: float = 0.3,
    stratify: bool = True,
    seed: int = 1,
) -> Report:
    """`classify` on each text's mean word vector. `tokenizer` takes the place of the model's."""
    if isinstance(texts, str):
        raise SettingsError("texts must be a list or a column of texts, not a single string")
    checked = _checked_labels(labels)
    split = _split(checked, test_size, stratify, seed)
    _sklearn("base")  # a missing package should stop the work before it starts
    embedded = embedder_of(model, tokenizer).mean_vectors(texts)
    embedded.check_coverage(chose_tokenizer=tokenizer is not None)
    embedded.warn_of_unknown_texts()
    report = _fit_and_report(embedded.means, checked, split, classifier)
    return replace(
        report,
        unknown_texts=embedded.unknown_texts,
        unseen_tokens=embedded.unseen_tokens,
        words=embedded.tokens,
        known_words=embedded.known_tokens,
    )


def report_on(
    classifier: TextClassifier, texts: Any, labels: Iterable[Any], *, auc: bool | None = None
) -> Report:
    """The same report for a trained `TextClassifier`, on texts that have one label each.

    The AUC takes time for each label times each text. With over 1,000 labels and 20 million such
    pairs it is NaN, unless `auc` is True.
    """
    texts = listed_texts(texts)
    truth = np.array([plain_label(label, number) for number, label in enumerate(labels, 1)])
    classifier.evaluate(texts, truth)  # refuses labels that do not fit the texts, or the model
    sizes = classifier.model_.count_labels()
    if auc is None:
        auc = len(sizes) <= _MANY_LABELS or len(sizes) * len(texts) <= _MANY_CHANCES
    return _report(classifier, texts, truth, sizes, has_auc=auc)
