"""What `wordkin train` does for a classifier."""

from typing import Any, NamedTuple

from wordkin.cli import preview
from wordkin.cli.groups import as_flags, flag_of
from wordkin.cli.reporting import say
from wordkin.core.types import Key
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import CorpusError, SettingsError
from wordkin.formats.names import Format
from wordkin.models.classifier import TextClassifier
from wordkin.models.label_defaults import choose_settings
from wordkin.models.labelling import LabelModel, check_fasttext_reads
from wordkin.models.parameters import parameters_of
from wordkin.sources.label_names import as_known, parted, refuse_joined
from wordkin.sources.labelled import PREFIX, LabelledTexts, check_prefix, read_marked, some_of
from wordkin.sources.tables.labelled import read_labelled
from wordkin.text.lines import name_of
from wordkin.text.tokenizers import Tokenizer

_FIXED = {"loss", "vector_size", "word_ngrams", "min_n", "max_n", "bucket", "tokenizer", "init"}
_FIXED |= {"stopwords", "user_dict", "phrases", "rate_rule", "negative", "seed", "holdout"}
_FLAGS = {"vector_size": "dim", "bucket": "buckets", "sg": "model"}


class Columns(NamedTuple):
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
        return data._replace(labels=as_known(data.labels, known, prefix)) if known else data

    def _parted(self, data: LabelledTexts, paths: list[str], known: list[Key]) -> LabelledTexts:
        """One mark may stand before several labels, as in `__label__a,b`."""
        if self.label_separator is None:
            refuse_joined(data.counts(), ", ".join(map(name_of, paths)), known)
            return data
        names = {label: parted(str(label), self.label_separator) for label in data.counts()}
        rows: list[list[Key]] = [
            list(dict.fromkeys(name for label in labels for name in names[label] or [str(label)]))
            for labels in data.labels
        ]
        return data._replace(labels=rows)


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
    if previous is None and columns.label_prefix is not None:
        given = given | {"label_prefix": columns.label_prefix}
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
    data = columns.read(paths, encoding, model)
    if is_dry_run:
        preview.dry_run_labelled(data, pipeline.tokens)
        return None
    if classifier.verbose:
        preview.show_labelled(data, say)
    counts = data.counts()
    if columns.label and 2 * sum(n == 1 for n in counts.values()) > max(counts.total(), 20):
        raise CorpusError(
            f"most of the {len(counts):,} labels in {some_of(columns.label)} occur only once, so "
            "they are not classes: choose another column, or part several labels with "
            "--label-separator"
        )
    if model is not None and to == "fasttext":
        model.check_fasttext_tree(data.counts())
    chosen = choose_settings(classifier.get_params(), data, model)
    if chosen and classifier.verbose:
        flags = {_FLAGS.get(name, name): value for name, value in chosen.items()}
        say(f"Chosen from the data: {as_flags(flags)}")
    classifier.partial_fit(data.texts, data.labels)
    # How much this one command says is no setting of the classifier that it saves.
    return classifier.set_params(verbose=TextClassifier().verbose)
