"""What `wordkin train` does for a classifier."""

import re
from typing import Any, NamedTuple

from wordkin.cli import preview
from wordkin.cli.groups import as_flags, flag_of
from wordkin.cli.reporting import say
from wordkin.corpus.labelled import PREFIX, LabelledTexts, read_marked
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.tables.column import every_text
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.models.classifier import TextClassifier
from wordkin.models.label_defaults import choose_settings
from wordkin.models.labelling import LabelModel, check_fasttext_reads
from wordkin.models.parameters import parameters_of
from wordkin.storage.formats import Format

_FIXED = {"loss", "vector_size", "word_ngrams", "min_n", "max_n", "bucket", "tokenizer", "init"}
_FIXED |= {"stopwords", "user_dict", "phrases", "rate_rule", "negative", "seed", "holdout"}
_FLAGS = {"vector_size": "dim", "bucket": "buckets", "sg": "model"}


class Columns(NamedTuple):
    """Where a table has its texts and labels. With none, the files are of marked lines."""

    column: str | list[str] | None
    label: str | None
    label_separator: str | None
    options: dict[str, Any]

    def read(self, paths: list[str], encoding: str, prefix: str = PREFIX) -> LabelledTexts:
        if not any(self):
            return read_marked(paths, prefix or PREFIX, encoding)
        if self.column is None or self.label is None:
            raise SettingsError("a table needs both --column, of texts, and --label")
        if str(self.column).casefold() == self.label.casefold():
            raise SettingsError(
                f"the texts and the labels cannot be the same column, {self.label!r}"
            )
        found, skipped = LabelledTexts([], []), []
        cells = (
            every_text(paths, name, encoding, **self.options) for name in (self.column, self.label)
        )
        for row, (text, cell) in enumerate(zip(*cells, strict=True), 1):
            if text and (labels := self._labels_in(cell)):
                found.texts.append(text)
                found.labels.append(labels)
            elif text or cell:
                skipped.append(row)
        files, cause = ", ".join(paths), f"no text in {self.column!r} or no label in {self.label!r}"
        if not (found.texts or skipped):
            raise CorpusError(f"{files}: there are no rows of data")
        if not found.texts:
            raise CorpusError(f"{files}: all {len(skipped):,} rows have {cause}")
        if skipped:
            warn(f"{files}: skipped {len(skipped):,} row(s) with {cause}, as data row {skipped[0]}")
        return found

    def _labels_in(self, cell: str | list[str]) -> list[Any]:
        if isinstance(cell, str):
            cell = cell.split(self.label_separator) if self.label_separator else [cell]
        return list(dict.fromkeys(filter(None, map(str.strip, cell))))


def _flag(name: str) -> str:
    return flag_of(_FLAGS.get(name, name))


def _repeats_the_model(name: str, value: Any, model: LabelModel) -> bool:
    """Whether a fixed option says what the model has already, as when a command is run again."""
    stored = model.text_pipeline.stored or Tokenizer()
    if name == "tokenizer":
        return bool(value == stored.name)
    if name in ("stopwords", "user_dict"):
        return bool(getattr(Tokenizer(stored.name, **{name: value}), name) == getattr(stored, name))
    return bool(value == (parameters_of(model) | {"holdout": 0}).get(name))


def _with_options(previous: str | None, given: dict[str, Any]) -> TextClassifier:
    classifier = TextClassifier() if previous is None else TextClassifier.load(previous)
    own = classifier.get_params()
    for name, value in given.items():
        if name not in own:
            raise SettingsError(f"{_flag(name)} does not go with a classifier: leave it out")
        if previous is None or name not in _FIXED:
            classifier.set_params(**{name: value})
        elif value != own[name] and not _repeats_the_model(name, value, classifier.model_):
            raise SettingsError(f"{_flag(name)} is fixed by {previous}: leave it out")
    return classifier


def train_classifier(
    paths: list[str],
    columns: Columns,
    previous: str | None,
    encoding: str,
    given: dict[str, Any],
    is_dry_run: bool,
    to: Format = "native",
) -> TextClassifier | None:
    """`given` has the options that were set, by the names of TextClassifier and Word2Vec."""
    if given.pop("subwords", False):
        given = {"min_n": 3, "max_n": 6} | given
    elif lengths := given.keys() & {"min_n", "max_n"}:
        raise SettingsError(f"{_flag(min(lengths))} needs --subwords")
    if to == "fasttext" and previous is None and given.get("tokenizer") == "whitespace":
        given = given | {"tokenizer": None}  # fastText's spaces, whatever the texts hold
    classifier = _with_options(previous, given)
    model = None if previous is None else classifier.model_
    if model is None:
        pipeline = TextPipeline.from_options(
            classifier.tokenizer, classifier.stopwords, classifier.user_dict, classifier.phrases
        )
    else:
        pipeline = model.text_pipeline
    if to == "fasttext":
        check_fasttext_reads(pipeline)
    data = columns.read(paths, encoding, classifier.label_prefix)
    if is_dry_run:
        preview.dry_run_labelled(data, pipeline.tokens)
        return None
    if classifier.verbose:
        preview.show_labelled(data, say)
    counts = data.counts()
    if columns.label and 2 * sum(n == 1 for n in counts.values()) > max(counts.total(), 20):
        raise CorpusError(
            f"most of the {len(counts):,} labels in {columns.label!r} occur only once, so they are "
            "not classes: choose another column, or part several labels with --label-separator"
        )
    if model is not None:
        data = as_the_models(data, classifier)
        if to == "fasttext":
            model.check_fasttext_tree(data.counts())
    chosen = choose_settings(classifier.get_params(), data, model)
    if chosen and classifier.verbose:
        flags = {_FLAGS.get(name, name): value for name, value in chosen.items()}
        say(f"Chosen from the data: {as_flags(flags)}")
    classifier.partial_fit(data.texts, data.labels)
    # How much this one command says is no setting of the classifier that it saves.
    return classifier.set_params(verbose=TextClassifier().verbose)


def as_the_models(data: LabelledTexts, classifier: TextClassifier) -> LabelledTexts:
    """Files give text, where a classifier that was trained in Python may have numbers."""
    own = {str(label): label for label in classifier.model_.labels}
    if not isinstance(example := classifier.model_.labels[0], str):
        for label in data.counts().keys() - own.keys():
            if isinstance(example, bool) or not re.fullmatch(r"-?[0-9]{1,18}(\.0)?", str(label)):
                raise CorpusError(
                    f"the label {label!r:.60} is not like the model's, such as {example}"
                )
            own[str(label)] = int(str(label).removesuffix(".0"))
    return data._replace(labels=[[own.get(str(x), x) for x in labels] for labels in data.labels])
