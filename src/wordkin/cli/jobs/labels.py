"""A classifier, from marked lines or from a table of texts and labels."""

import time
from typing import Any, NamedTuple

from wordkin.cli import preview
from wordkin.cli.groups import given
from wordkin.cli.jobs import label_tuning
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.jobs.outputs import checked_format
from wordkin.cli.jobs.settings import shared_settings
from wordkin.cli.reading import ColumnOptions, refuse_any
from wordkin.cli.reporting import say
from wordkin.cli.train_options import (
    HoldoutOption,
    LabelOptions,
    LabelTuningOptions,
    LossName,
    Request,
    SubwordOptions,
    TuneOption,
)
from wordkin.cli.wording import as_flags, flag_for
from wordkin.core.types import Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.names import Format
from wordkin.layers.ngrams import NGrams
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.defaults import choose_settings
from wordkin.models.classifier.fasttext_files import check_fasttext_reads, check_fasttext_tree
from wordkin.models.classifier.model import LabelModel
from wordkin.models.classifier.parameters import parameters_of
from wordkin.models.opening import check_classifier_format, save_model
from wordkin.sources.label_names import as_known, parted, refuse_joined
from wordkin.sources.labelled import PREFIX, LabelledTexts, some_of
from wordkin.sources.marked import check_prefix, read_marked
from wordkin.sources.tables.labelled import read_labelled
from wordkin.text.lines import name_of
from wordkin.text.tokenizers import Tokenizer

# The arguments that a continued classifier keeps.
_FIXED = {"loss", "vector_size", "word_ngrams", "min_n", "max_n", "bucket", "tokenizer", "init"}
_FIXED |= {"stopwords", "user_dict", "phrases", "rate_rule", "negative", "seed", "holdout"}


class LabelColumns(NamedTuple):
    """Where a table has its texts and labels. With none, the files are of marked lines."""

    column: str | list[str] | None
    label: list[str] | None
    label_separator: str | None
    label_prefix: str | None
    options: dict[str, Any]

    def read(self, paths: list[str], encoding: str, model: LabelModel | None) -> LabelledTexts:
        """With a model, its prefix is the default, and labels are spelt as its own are."""
        known = model.labels if model else []
        own_prefix = model.prefix if model and model.prefix else PREFIX
        prefix = own_prefix if self.label_prefix is None else self.label_prefix
        check_prefix(prefix)
        if self.column is None and not self.label and not self.options:
            data = self._parted(read_marked(paths, prefix, encoding, known=known), paths, known)
        elif self.column is None or not self.label:
            raise SettingsError("a table needs both --column, of texts, and --label")
        else:
            data, _ = read_labelled(
                paths,
                self.column,
                self.label,
                encoding,
                label_separator=self.label_separator,
                prefix=prefix,
                known=known,
                **self.options,
            )
        return data.relabelled(as_known(data.labels.distinct, known, prefix)) if known else data

    def _parted(self, data: LabelledTexts, paths: list[str], known: list[Key]) -> LabelledTexts:
        """One mark may stand before several labels, as in `__label__a,b`."""
        if self.label_separator is None:
            refuse_joined(data.counts(), ", ".join(map(name_of, paths)), known)
            return data
        names = {label: parted(str(label), self.label_separator) for label in data.counts()}
        rows: list[list[Key]] = [
            list(dict.fromkeys(name for label in labels for name in names[label] or [str(label)]))
            for labels in data.labels.distinct
        ]
        return data.relabelled(rows)


def _share(holdout: str | None) -> float | None:
    if holdout is None or holdout == "last":  # a bare --holdout asks for the usual share
        return None
    try:
        return float(holdout)
    except ValueError:
        raise SettingsError(f"for a classifier, --holdout is a share, not {holdout!r}") from None


def _settings(request: Request, to: Format) -> dict[str, Any]:
    """The arguments of TextClassifier that were given."""
    labels, long_run, loss = request.labels, request.long_run, request.learning.loss
    settings = shared_settings(request) | given(
        word_ngrams=labels.word_ngrams,
        class_weight="balanced" if labels.balanced else None,
        holdout=_share(request.holdout.holdout),
        checkpoint=long_run.checkpoint,
        checkpoint_every=long_run.checkpoint_every,
        resume=long_run.resume,
        verbose=0 if request.output.quiet else 2,
    )
    if loss is not None:
        settings["loss"] = "ns" if loss is LossName.NEG else loss.value
    if request.subwords.subwords:
        settings = {"min_n": NGrams.min_n, "max_n": NGrams.max_n} | settings
    elif request.subwords.max_n != 0:  # which asks for none, and so keeps --tune from trying them
        lengths = given(min_n=request.subwords.min_n, max_n=request.subwords.max_n)
        refuse_any(lengths, needs="--subwords")
    if long_run.previous is None:
        settings |= given(label_prefix=labels.label_prefix)
        if to == "fasttext" and settings.get("tokenizer") == "whitespace":
            settings["tokenizer"] = None  # fastText's spaces, whatever the texts hold
    return settings


def _repeats_the_model(name: str, value: Any, model: LabelModel) -> bool:
    """Whether a fixed option says what the model has already, as when a command is run again."""
    stored = model.text_pipeline.stored or Tokenizer()
    if name == "tokenizer":
        return bool(value == stored.name)
    if name in ("stopwords", "user_dict"):
        return bool(getattr(Tokenizer(stored.name, **{name: value}), name) == getattr(stored, name))
    return bool(value == (parameters_of(model) | {"holdout": 0}).get(name))


def _classifier_for(request: Request, stored: TextClassifier | None, to: Format) -> TextClassifier:
    settings = _settings(request, to)
    if stored is None:
        return TextClassifier(**settings)
    own = stored.get_params()
    for name, value in settings.items():
        if name not in _FIXED:
            stored.set_params(**{name: value})
        elif value != own[name] and not _repeats_the_model(name, value, stored.model_):
            previous = request.long_run.previous
            raise SettingsError(f"{flag_for(name)} is fixed by {previous}: leave it out")
    return stored


def _refuse_unique_labels(data: LabelledTexts, columns: list[str]) -> None:
    counts = data.counts()
    used_once = sum(count == 1 for count in counts.values())
    if 2 * used_once > max(counts.total(), 20):
        raise CorpusError(
            f"most of the {len(counts):,} labels in {some_of(columns)} occur only once, so they "
            "are not classes: choose another column, or part several labels with --label-separator"
        )


def _read_validation(
    request: Request, columns: LabelColumns, data: LabelledTexts
) -> LabelledTexts | None:
    """It has the layout of the training texts, and gets their spelling of the labels."""
    path = request.label_tuning.validation
    if path is None:
        return None
    validation = columns.read([path], request.encoding, model=None)
    prefix = columns.label_prefix or PREFIX
    return validation.relabelled(as_known(validation.labels.distinct, list(data.counts()), prefix))


def train(request: Request, stored: TextClassifier | None) -> None:
    started = time.monotonic()
    output, labels = request.output, request.labels
    label_tuning.check_options(request)
    to = checked_format(request, "classifier", has_subwords=request.subwords.subwords)
    check_classifier_format(to)
    classifier = _classifier_for(request, stored, to)
    model = None if stored is None else stored.model_
    if model is None:
        pipeline = TextPipeline.from_options(
            classifier.tokenizer, classifier.stopwords, classifier.user_dict, classifier.phrases
        )
    else:
        pipeline = model.text_pipeline
    if to == "fasttext":
        check_fasttext_reads(pipeline)

    columns = LabelColumns(
        column=request.columns.given().get("column"),
        label=labels.label,
        label_separator=labels.label_separator,
        label_prefix=labels.label_prefix,
        options=request.rows.given(),
    )
    data = columns.read(request.corpus, request.encoding, model)
    if output.dry_run or output.path is None:
        preview.dry_run_labelled(data, pipeline.tokens)
        return
    if not output.quiet:
        preview.show_labelled(data, say)
    if labels.label:
        _refuse_unique_labels(data, labels.label)
    if model is not None and to == "fasttext":
        check_fasttext_tree(model, data.counts())
    if request.tune.tune:
        validation = _read_validation(request, columns, data)
        classifier = label_tuning.tuned(data, validation, _settings(request, to), request, started)
    else:
        chosen = choose_settings(classifier.get_params(), data, model)
        if chosen and not output.quiet:
            say(f"Chosen from the data: {as_flags(chosen)}")
        classifier.partial_fit(data)
    # How much this one command says is no setting of the classifier that it saves.
    classifier.set_params(verbose=TextClassifier().verbose)
    save_model(classifier, output.path, to)
    if not output.quiet:
        say(
            f"Saved a classifier of {len(classifier.classes_):,} labels to {output.path}, from all "
            f"{classifier.model_.training_history.corpus_count:,} texts."
        )


JOB = TrainingJob(
    name="a classifier",
    flags="--label or --supervised",
    takes=(
        LabelOptions,
        SubwordOptions,
        ColumnOptions,
        HoldoutOption,
        TuneOption,
        LabelTuningOptions,
    ),
    train=train,
)
