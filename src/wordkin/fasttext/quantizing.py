"""The `fasttext` package's `quantize`. It keeps the model's dimension, as fastText does."""

import warnings
from functools import partial
from typing import NamedTuple

from wordkin.core.keys import by_spelling
from wordkin.core.ranges import whole_number
from wordkin.core.types import PathLike
from wordkin.errors import CorpusError
from wordkin.fasttext.training import read_labelled_lines
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.compressing import as_ftz, check_compressible, coded_rows, holding
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.pruning import Pruner
from wordkin.sources.labelled import PREFIX
from wordkin.vectors.fasttext_adapter import LARGEST_IN_HEADER

OUTPUT_PART = 2  # fastText's, whatever `dsub` is


class Retraining(NamedTuple):
    """A setting that is None stays the model's."""

    input: PathLike
    encoding: str
    epoch: int | None
    lr: float | None
    thread: int | None
    verbose: int | None


def _retrained(classifier: TextClassifier, asked: Retraining) -> LabelModel:
    """It gains no word and no label, and the counts stay those of the first training."""
    before = classifier.model_
    data = read_labelled_lines(asked.input, before.prefix or PREFIX, asked.encoding)
    label_of = by_spelling(before.labels)
    known = [[label_of[each] for each in own if each in label_of] for own in data.labels.distinct]
    if not any(known):
        raise CorpusError(f"{asked.input}: no text has a label of the model's")
    classifier.set_params(
        epochs=asked.epoch or before.settings.epochs,
        alpha=asked.lr or before.settings.alpha,
        workers=asked.thread or classifier.workers,
        verbose=classifier.verbose if asked.verbose is None else asked.verbose,
        min_count=LARGEST_IN_HEADER,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* training texts have no word")  # as cutoff asked
        after = classifier.partial_fit(data.relabelled(known)).model_
    after.give_settings(min_count=before.settings.min_count)
    after.label_counts, after.wv.expandos["count"] = before.label_counts, before.get_counts()
    return after


def quantized(
    classifier: TextClassifier,
    *,
    cutoff: int,
    dsub: int,
    qnorm: bool,
    qout: bool,
    retraining: Retraining | None,
) -> TextClassifier:
    cutoff, dsub = whole_number("cutoff", cutoff, 0), whole_number("dsub", dsub, 1)
    check_compressible(classifier, "fasttext")
    pruner, wv = Pruner(classifier.model_), classifier.model_.wv
    model = pruner.pruned(cutoff or len(pruner), as_fasttext=True)
    if retraining is not None and 0 < cutoff < len(wv) + wv.bucket:
        model = _retrained(holding(classifier, model), retraining)
    code = partial(coded_rows, lengths_apart=bool(qnorm), seed=model.settings.seed)
    code_outputs = partial(code, part=OUTPUT_PART) if qout else None
    return holding(classifier, as_ftz(model, partial(code, part=dsub), code_outputs))
