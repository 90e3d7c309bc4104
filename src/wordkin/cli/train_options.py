"""The options of `wordkin train`, in groups. A job takes a whole group, or none of it."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import partial
from typing import Annotated, Any, Self

import typer

from wordkin.cli.groups import Group, option
from wordkin.cli.reading import ColumnOptions, GraphOptions, ItemOptions, RowOptions
from wordkin.cli.shared_options import Force, Target, TokenizerName, unicode_errors_option
from wordkin.cli.titles import TitleOptions
from wordkin.core.settings import Settings
from wordkin.layers.ngrams import NGrams
from wordkin.storage.decoding import with_errors
from wordkin.training.checkpoints import DEFAULT_INTERVAL


class ArchitectureName(StrEnum):
    CBOW = "cbow"
    SKIPGRAM = "skipgram"
    DM = "dm"
    DBOW = "dbow"


class LossName(StrEnum):
    NEG = "neg"
    HS = "hs"
    BOTH = "both"
    SOFTMAX = "softmax"
    OVA = "ova"


class BatchingName(StrEnum):
    WINDOW = "window"
    PAIR = "pair"


class RateRuleName(StrEnum):
    FREQUENCY = "frequency"
    FLAT = "flat"


class PrecisionName(StrEnum):
    AUTO = "auto"
    FLOAT32 = "float32"


# The panels of the help
_model = partial(option, "Model")
_run = partial(option, "Run")
_text = partial(option, "Text")
_long = partial(option, "Long runs and growth")
_subwords = partial(option, "Subwords")
_documents = partial(option, "Documents")
_labels = partial(option, "Classifiers")
_scores = partial(option, "Scoring and tuning")

_CHOSEN = "chosen from the corpus"


@dataclass(frozen=True)
class OutputOptions(Group):
    path: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="*.bin is word2vec binary, *.txt and *.vec are word2vec text, and any other "
            "name is a whole model that can go on training.",
        ),
    ] = None
    to: Annotated[Target | None, typer.Option(help="OUT's format, whatever its name.")] = None
    force: Force = False
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings.")] = False
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what is read and the memory needed, and stop.")
    ] = False


@dataclass(frozen=True)
class LearningOptions(Group):
    """The settings that every model has."""

    loss: Annotated[
        LossName | None,
        _model(
            "Negative sampling, hierarchical softmax; for labels, softmax or one against all too.",
            default="neg; for labels softmax, or ova if a text has several",
        ),
    ] = None
    dim: Annotated[
        int | None,
        _model("Length of a vector.", default=f"{Settings.vector_size}; for labels, 16 to 96"),
    ] = None
    negative: Annotated[int | None, _model("Noise words a target.", default=Settings.negative)] = (
        None
    )
    min_count: Annotated[
        int | None,
        _model("Drop rarer words.", default=f"{Settings.min_count}; 1 for labels or a graph"),
    ] = None
    alpha: Annotated[
        float | None,
        _run(
            "Starting rate.",
            default="0.05; 0.025 with hs, dm or a graph; for labels 0.2, or 0.1 with ova",
        ),
    ] = None
    epochs: Annotated[int | None, _run("Passes over the corpus.", default=_CHOSEN)] = None
    rate_rule: Annotated[
        RateRuleName | None, _run("frequency trains rare words faster.", default=Settings.rate_rule)
    ] = None
    workers: Annotated[
        int | None, _run("Threads.", default="every core; 1 for labels; on Ray, 1 a replica")
    ] = None
    seed: Annotated[int | None, _run("Random seed.", default=Settings.seed)] = None


def _lower_case(text: str) -> str:
    return text.lower()


@dataclass(frozen=True)
class VectorOptions(Group):
    """The settings of a model that learns from contexts, as all but a classifier do."""

    model: Annotated[
        ArchitectureName | None,
        _model("Architecture.", default="cbow; skipgram for a graph; dbow for documents"),
    ] = None
    window: Annotated[
        str | None,
        _model(
            "Words on each side.",
            default=f"{Settings.window}; 10 for a graph; all for baskets",
            metavar="N|all",
        ),
    ] = None
    ns_exponent: Annotated[
        float | None, _model("Noise is drawn by count to this power.", default=Settings.ns_exponent)
    ] = None
    max_vocab_size: Annotated[
        int | None, _model("Most words to keep; counts the rest on disk.")
    ] = None
    sample: Annotated[float | None, _model("Subsampling threshold; 0 is off.", default=_CHOSEN)] = (
        None
    )
    min_alpha: Annotated[float | None, _run("Final rate.", default=Settings.min_alpha)] = None
    batching: Annotated[
        BatchingName | None, _run("pair is the slow textbook update.", default=Settings.batching)
    ] = None
    precision: Annotated[
        PrecisionName | None,
        _run(
            "auto holds the vectors as 16-bit integers during a large run, which is faster.",
            default=Settings.precision,
        ),
    ] = None
    device: Annotated[
        str, _run("cuda is an NVIDIA GPU.", default=True, metavar="cpu|cuda", callback=_lower_case)
    ] = "cpu"
    replicas: Annotated[
        int | None, _run("Train so many copies and merge them: repeatable runs.")
    ] = None
    ray: Annotated[
        str | None, _run("Run them on Ray: local, auto or HOST:PORT.", metavar="ADDRESS")
    ] = None
    update: Annotated[
        bool | None,
        _long(
            "With --continue, move each vector only by the new data's share.",
            "--update/--no-update",
            default="for event logs and baskets",
        ),
    ] = None
    lines: Annotated[
        bool, _long("With --continue: lines of text, whatever was read before.", "--lines")
    ] = False
    freeze: Annotated[bool, _long("Keep the vectors of --init fixed.", "--freeze")] = False


@dataclass(frozen=True)
class TextOptions(Group):
    encoding: Annotated[str, _text("Encoding of the corpus.", default=True)] = "utf-8"
    unicode_errors: Annotated[str | None, unicode_errors_option("Text")] = None
    tokenizer: Annotated[
        TokenizerName | None, _text("How to split text.", default="whitespace; symbols for labels")
    ] = None
    user_dict: Annotated[
        str | None, _text("Chinese words to add, in jieba's format.", metavar="FILE")
    ] = None
    stopwords: Annotated[str | None, _text("Words to drop.", metavar="FILE")] = None
    phrases: Annotated[bool, _text("Join collocations first.", "--phrases")] = False


@dataclass(frozen=True)
class LongRunOptions(Group):
    checkpoint: Annotated[str | None, _long("Save the run here.", metavar="PATH")] = None
    checkpoint_every: Annotated[
        float | None, _long("How often.", default=DEFAULT_INTERVAL, metavar="SECONDS")
    ] = None
    resume: Annotated[bool, _long("Go on from the checkpoint.", "--resume")] = False
    previous: Annotated[
        str | None, _long("Add words and train on.", "--continue", metavar="MODEL")
    ] = None
    init: Annotated[str | None, _long("Start from these vectors.", metavar="VECTORS")] = None


@dataclass(frozen=True)
class SubwordOptions(Group):
    subwords: Annotated[
        bool, _subwords("Learn character n-grams, for unseen words.", "--subwords")
    ] = False
    min_n: Annotated[int | None, _subwords("Shortest.", default="3; 1 for Chinese words")] = None
    max_n: Annotated[int | None, _subwords("Longest.", default="6; 2 for Chinese words")] = None
    buckets: Annotated[
        int | None, _subwords("They are hashed into so many.", default=NGrams.bucket)
    ] = None


@dataclass(frozen=True)
class DocumentOptions(Group):
    documents: Annotated[
        bool, _documents("Learn a vector for each line or row.", "--documents")
    ] = False
    tag: Annotated[
        list[str] | None,
        _documents(
            "A column of names for them; may be repeated. With no table, file takes whole files.",
            default="numbers from 0",
            metavar="COLUMN|file",
        ),
    ] = None
    dbow_words: Annotated[
        bool, _documents("With dbow, train the words' vectors too.", "--dbow-words")
    ] = False


@dataclass(frozen=True)
class LabelOptions(Group):
    label: Annotated[
        list[str] | None,
        _labels("Learn this column of a table; may be repeated, as for 0/1 flags."),
    ] = None
    label_separator: Annotated[str | None, _labels("Parts several in a cell.")] = None
    label_prefix: Annotated[str | None, _labels("What marks a label.", default="__label__")] = None
    supervised: Annotated[
        bool, _labels("Learn the __label__NAME on each line.", "--supervised")
    ] = False
    word_ngrams: Annotated[int | None, _labels("Most words in a row.", default=2)] = None
    balanced: Annotated[bool, _labels("Weigh all classes alike.", "--balanced")] = False


@dataclass(frozen=True)
class HoldoutOption(Group):
    holdout: Annotated[
        str | None,
        _scores(
            "Score recommendations on each sequence's last item, or on the latest events: 0.1, 7d "
            "or 2024-01-31. For a classifier, the share of texts to score on, or 0 for none.",
            default="none; 0.1 for labels",
            metavar="[SPLIT]",
        ),
    ] = None


@dataclass(frozen=True)
class TuneOption(Group):
    tune: Annotated[
        bool,
        _scores("Try settings for recommending or for a classifier, and keep the best.", "--tune"),
    ] = False


@dataclass(frozen=True)
class LabelTuningOptions(Group):
    tune_seconds: Annotated[
        float | None,
        _scores("A classifier's time for --tune, with its last training.", default=60),
    ] = None
    tune_metric: Annotated[
        str | None,
        _scores(
            "The score to raise: f1, macroF1, precisionAtRecall:N or recallAtPrecision:N, with N "
            "in percent. Add :LABEL for one label's.",
            default="f1; macroF1 with --balanced",
        ),
    ] = None
    tune_topn: Annotated[
        int | None, _scores("That score counts so many of a text's likeliest labels.", default=1)
    ] = None
    validation: Annotated[
        str | None,
        _scores("Texts to tune a classifier on.", default="folds of the corpus", metavar="FILE"),
    ] = None


EVERY_JOB_TAKES = (OutputOptions, LearningOptions, TextOptions, LongRunOptions, RowOptions)


@dataclass(frozen=True)
class Request:
    """All that one `wordkin train` is told. The help lists the groups in this order."""

    corpus: Annotated[
        list[str],
        typer.Argument(help="Files or folders, plain or compressed; - is standard input."),
    ]
    output: OutputOptions
    learning: LearningOptions
    text: TextOptions
    long_run: LongRunOptions
    vectors: VectorOptions
    subwords: SubwordOptions
    documents: DocumentOptions
    labels: LabelOptions
    columns: ColumnOptions
    items: ItemOptions
    rows: RowOptions
    titles: TitleOptions
    graph: GraphOptions
    holdout: HoldoutOption
    tune: TuneOption
    label_tuning: LabelTuningOptions

    @property
    def encoding(self) -> str:
        """With the way to treat bad bytes, as the library takes it."""
        return with_errors(self.text.encoding, self.text.unicode_errors)

    def groups(self) -> dict[str, Group]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Group)}

    def reading(self) -> dict[str, Any]:
        """The options that say how the files are read, as a model remembers them."""
        return self.rows.given() | self.columns.given() | self.items.given() | self.graph.given()

    def with_options(self, **options: Any) -> Self:
        """As if these had been typed."""
        changed: dict[str, Any] = {}
        for name, group in self.groups().items():
            own = {each.name: options[each.name] for each in fields(group) if each.name in options}
            changed[name] = replace(group, **own)
        return replace(self, **changed)

    def with_defaults(self, **defaults: Any) -> Self:
        """As if these had been typed, where the user has left them out."""
        for group in self.groups().values():
            for name in group.given():
                defaults.pop(name, None)
        return self.with_options(**defaults)
