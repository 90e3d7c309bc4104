"""The command `wordkin train`."""

import logging
import re
import signal
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordkin
from wordkin.cli import preview, shops
from wordkin.cli.groups import given, option
from wordkin.cli.repeats import Command
from wordkin.cli.reporting import hide_what_is_read, say
from wordkin.cli.sources import (
    LOG_OPTIONS,
    Graph,
    Table,
    refuse_unless,
    source_of,
    with_remembered,
)
from wordkin.cli.titles import NO_TITLES, Titles
from wordkin.cli.vector_options import Force, Target
from wordkin.core.settings import Settings
from wordkin.errors import SettingsError
from wordkin.formats.identify import identify
from wordkin.formats.names import check_keys, format_for_name
from wordkin.formats.outputs import check_output, kind_of_format
from wordkin.layers.ngrams import NGrams
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.vectors import load_vectors
from wordkin.vectors.files import warn_of_lost_subwords
from wordkin.vectors.titles import titles_of

if TYPE_CHECKING:
    from wordkin.models.run import ReadCorpus


class Architecture(StrEnum):
    CBOW = "cbow"
    SKIPGRAM = "skipgram"
    DM = "dm"
    DBOW = "dbow"


class Loss(StrEnum):
    NEG = "neg"
    HS = "hs"
    BOTH = "both"
    SOFTMAX = "softmax"
    OVA = "ova"


class Batching(StrEnum):
    WINDOW = "window"
    PAIR = "pair"


class RateRule(StrEnum):
    FREQUENCY = "frequency"
    FLAT = "flat"


class TokenizerName(StrEnum):
    WHITESPACE = "whitespace"
    WORDS = "words"
    SYMBOLS = "symbols"
    CHINESE = "chinese"


_MODEL, _RUN, _TEXT, _LONG = "Model", "Run", "Text", "Long runs and growth"
_SUBWORDS, _LABELS = "Subwords", "Classifiers, which have defaults of their own"
_DOCUMENTS, _SCORES = "Documents", "Scoring and tuning"
_CHOSEN = "chosen from the corpus"
_FOR_GRAPHS = {"sg": 1, "window": 10, "min_count": 1}
_NGRAM_FLAGS = {"min_n": "--min-n", "max_n": "--max-n", "bucket": "--buckets"}
_FIXED_BY_MODEL = _NGRAM_FLAGS | {
    "subwords": "--subwords",
    "documents": "--documents",
    "sg": "--model",
    "hs": "--loss",
    "vector_size": "--dim",
    "tokenizer": "--tokenizer",
    "stopwords": "--stopwords",
    "user_dict": "--user-dict",
    "phrases": "--phrases",
    "init": "--init",
    "freeze": "--freeze",
}


class TrainCommand(Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """--holdout needs no value, and Typer has no such options."""
        pairs = zip(args, [*args[1:], "--"], strict=False)

        def is_bare(flag: str, after: str) -> bool:
            return flag == "--holdout" and bool(re.match("-[-a-z]", after) or Path(after).exists())

        return super().parse_args(ctx, [f"{a}=last" if is_bare(a, b) else a for a, b in pairs])


def train(
    corpus: Annotated[
        list[str],
        typer.Argument(help="Files or folders, plain or compressed; - is standard input."),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="*.bin is word2vec binary, *.txt and *.vec are word2vec text, and any other "
            "name is a whole model that can go on training.",
        ),
    ] = None,
    to: Annotated[Target | None, typer.Option(help="OUT's format, whatever its name.")] = None,
    force: Force = False,
    model: Annotated[
        Architecture | None, option(_MODEL, "Architecture.", default="cbow; dbow for documents")
    ] = None,
    loss: Annotated[
        Loss | None,
        option(
            _MODEL,
            "Negative sampling, hierarchical softmax; for labels, softmax or one against all too.",
            default="neg; for labels softmax, or ova if a text has several",
        ),
    ] = None,
    dim: Annotated[
        int | None, option(_MODEL, "Length of a vector.", default=Settings.vector_size)
    ] = None,
    window: Annotated[
        str | None,
        option(
            _MODEL, "Words on each side; all for baskets.", default=Settings.window, metavar="N|all"
        ),
    ] = None,
    negative: Annotated[
        int | None, option(_MODEL, "Noise words a target.", default=Settings.negative)
    ] = None,
    ns_exponent: Annotated[
        float | None,
        option(_MODEL, "Noise is drawn by count to this power.", default=Settings.ns_exponent),
    ] = None,
    min_count: Annotated[
        int | None, option(_MODEL, "Drop rarer words.", default=Settings.min_count)
    ] = None,
    max_vocab_size: Annotated[
        int | None, option(_MODEL, "Most words to keep; counts the rest on disk.")
    ] = None,
    sample: Annotated[
        float | None, option(_MODEL, "Subsampling threshold; 0 is off.", default=_CHOSEN)
    ] = None,
    subwords: Annotated[
        bool, option(_SUBWORDS, "Learn character n-grams, for unseen words.", "--subwords")
    ] = False,
    min_n: Annotated[int | None, option(_SUBWORDS, "Shortest.", default="3; 1 for Chinese")] = None,
    max_n: Annotated[int | None, option(_SUBWORDS, "Longest.", default="6; 2 for Chinese")] = None,
    buckets: Annotated[
        int | None, option(_SUBWORDS, "They are hashed into so many.", default=NGrams.bucket)
    ] = None,
    documents: Annotated[
        bool, option(_DOCUMENTS, "Learn a vector for each line or row.", "--documents")
    ] = False,
    tag: Annotated[
        list[str] | None,
        option(
            _DOCUMENTS,
            "A column of names for them; may be repeated. With no table, file takes whole files.",
            default="numbers from 0",
            metavar="COLUMN|file",
        ),
    ] = None,
    dbow_words: Annotated[
        bool, option(_DOCUMENTS, "With dbow, train the words' vectors too.", "--dbow-words")
    ] = False,
    alpha: Annotated[
        float | None,
        option(_RUN, "Starting rate.", default="0.05; 0.025 with hs, dm or a graph"),
    ] = None,
    min_alpha: Annotated[
        float | None, option(_RUN, "Final rate.", default=Settings.min_alpha)
    ] = None,
    epochs: Annotated[int | None, option(_RUN, "Passes over the corpus.", default=_CHOSEN)] = None,
    batching: Annotated[
        Batching | None,
        option(_RUN, "pair is the slow textbook update.", default=Settings.batching),
    ] = None,
    rate_rule: Annotated[
        RateRule | None,
        option(_RUN, "frequency trains rare words faster.", default=Settings.rate_rule),
    ] = None,
    workers: Annotated[
        int | None, option(_RUN, "Threads.", default="every core; on Ray, 1 a replica")
    ] = None,
    device: Annotated[
        str, option(_RUN, "cuda is an NVIDIA GPU.", default=True, metavar="cpu|cuda")
    ] = "cpu",
    replicas: Annotated[
        int | None, option(_RUN, "Train so many copies and merge them: repeatable runs.")
    ] = None,
    ray: Annotated[
        str | None, option(_RUN, "Run them on Ray: local, auto or HOST:PORT.", metavar="ADDRESS")
    ] = None,
    seed: Annotated[int | None, option(_RUN, "Random seed.", default=Settings.seed)] = None,
    quiet: Annotated[bool, option(_RUN, "Print only warnings.", "--quiet", "-q")] = False,
    dry_run: Annotated[
        bool, option(_RUN, "Show what is read and the memory needed, and stop.", "--dry-run")
    ] = False,
    encoding: Annotated[str, option(_TEXT, "Encoding of the corpus.", default=True)] = "utf-8",
    tokenizer: Annotated[
        TokenizerName | None,
        option(_TEXT, "How to split text.", default="whitespace; symbols for labels"),
    ] = None,
    user_dict: Annotated[
        str | None, option(_TEXT, "Chinese words to add, in jieba's format.", metavar="FILE")
    ] = None,
    stopwords: Annotated[str | None, option(_TEXT, "Words to drop.", metavar="FILE")] = None,
    phrases: Annotated[bool, option(_TEXT, "Join collocations first.", "--phrases")] = False,
    table: Table = Table(),
    titles: Titles = NO_TITLES,
    graph: Graph = Graph(),
    label: Annotated[
        list[str] | None,
        option(_LABELS, "Learn this column of a table; may be repeated, as for 0/1 flags."),
    ] = None,
    label_separator: Annotated[str | None, option(_LABELS, "Parts several in a cell.")] = None,
    label_prefix: Annotated[
        str | None, option(_LABELS, "What marks a label.", default="__label__")
    ] = None,
    supervised: Annotated[
        bool, option(_LABELS, "Learn the __label__NAME on each line.", "--supervised")
    ] = False,
    word_ngrams: Annotated[int | None, option(_LABELS, "Most words in a row.", default=2)] = None,
    balanced: Annotated[bool, option(_LABELS, "Weigh all classes alike.", "--balanced")] = False,
    holdout: Annotated[
        str | None,
        option(
            _SCORES,
            "Score recommendations on each sequence's last item, or on the latest events: 0.1, 7d "
            "or 2024-01-31. For a classifier, the share of texts to score on: 0.1, or 0 for none.",
            metavar="[SPLIT]",
        ),
    ] = None,
    tune: Annotated[
        bool, option(_SCORES, "Try ten settings for recommending, and keep the best.", "--tune")
    ] = False,
    checkpoint: Annotated[str | None, option(_LONG, "Save the run here.", metavar="PATH")] = None,
    checkpoint_every: Annotated[
        float | None, option(_LONG, "How often.", default=DEFAULT_INTERVAL, metavar="SECONDS")
    ] = None,
    resume: Annotated[bool, option(_LONG, "Go on from the checkpoint.", "--resume")] = False,
    previous: Annotated[
        str | None, option(_LONG, "Add words and train on.", "--continue", metavar="MODEL")
    ] = None,
    update: Annotated[
        bool | None,
        option(
            _LONG,
            "With --continue, move each vector only by the new data's share.",
            "--update/--no-update",
            default="for event logs and baskets",
        ),
    ] = None,
    init: Annotated[
        str | None, option(_LONG, "Start from these vectors.", metavar="VECTORS")
    ] = None,
    freeze: Annotated[bool, option(_LONG, "Keep those vectors fixed.", "--freeze")] = False,
) -> None:
    """Train vectors on lines of text, a table or a graph. With labels, a classifier."""
    from wordkin.cli.documents import document_source  # these are slow to import
    from wordkin.models.opening import check_classifier_format, main_vectors, save_model

    prepare_process(quiet)
    if output is None and not dry_run:
        raise typer.BadParameter("name the file to write, or add --dry-run", param_hint="--output")
    chosen = to.value if to else format_for_name(output or "", has_subwords=subwords)
    is_classifier = supervised or bool(label)
    is_native = chosen == "native"
    inputs = [*corpus, stopwords, user_dict, init, titles.titles]
    if output is not None:
        check_output(
            output,
            [*inputs, None if is_native else previous],
            kind=kind_of_format(chosen, "classifier" if is_classifier else "model"),
            force=force,
            other_outputs=[checkpoint],
        )
    if checkpoint is not None:  # opening it refuses any file that is no checkpoint
        check_output(checkpoint, [*inputs, previous], kind="model", force=True)
    reading, walking = table.given(), graph.given()
    of_items = {k: v for k, v in reading.items() if k in (*LOG_OPTIONS, "baskets")} | walking
    refuse_unless(previous, given(update=update, lines=table.lines), "--continue")
    settings = given(
        sg=model and int(model in (Architecture.SKIPGRAM, Architecture.DBOW)),
        vector_size=dim,
        window=_window(window),
        ns_exponent=ns_exponent,
        min_count=min_count,
        max_vocab_size=max_vocab_size,
        sample=sample,
        alpha=alpha,
        min_alpha=min_alpha,
        epochs=epochs,
        batching=batching and batching.value,
        rate_rule=rate_rule and rate_rule.value,
        seed=seed,
        tokenizer=tokenizer and tokenizer.value,
        user_dict=user_dict,
        stopwords=stopwords,
        phrases=phrases or None,
        init=init,
        freeze=freeze or None,
        subwords=subwords or None,
        min_n=min_n,
        max_n=max_n,
        bucket=buckets,
        documents=documents or None,
        dbow_words=int(dbow_words) or None,
    )
    if not documents:
        of_documents = {"tag": tag, "dbow-words": dbow_words}
        of_documents[f"model {model}"] = model in (Architecture.DM, Architecture.DBOW)
        for name in filter(of_documents.get, of_documents):
            raise SettingsError(f"--{name} needs --documents")
    elif model in (Architecture.CBOW, Architecture.SKIPGRAM):
        raise SettingsError("with --documents, --model is dm, for cbow, or dbow, for skipgram")
    elif subwords or of_items or chosen == "fasttext":
        raise SettingsError(
            "--documents does not go with subwords, event logs, baskets, graphs or --to fasttext"
        )
    if is_classifier:
        from wordkin.cli.labels import Columns, train_classifier

        check_classifier_format(chosen)
        settings |= (
            of_items
            | titles.given()
            | given(
                tune=tune or None,
                update=update,
                loss=loss and loss.value.replace("neg", "ns"),
                negative=negative,
                word_ngrams=word_ngrams,
                holdout=_share(holdout),
                class_weight="balanced" if balanced else None,
                workers=workers,
                replicas=replicas,
                ray=ray,
                device=None if device.lower() == "cpu" else device,
                checkpoint=checkpoint,
                checkpoint_every=checkpoint_every,
                resume=resume,
                verbose=0 if quiet else 2,
            )
        )
        column = reading.pop("column", None)
        columns = Columns(column, label, label_separator, label_prefix, reading)
        classifier = train_classifier(
            corpus, columns, previous, encoding, settings, dry_run, to=chosen
        )
        if classifier is not None and output is not None:
            save_model(classifier, output, chosen)
            if not quiet:
                sizes = len(classifier.classes_), output, classifier.model_.corpus_count
                say("Saved a classifier of {:,} labels to {}, from all {:,} texts.".format(*sizes))
        return
    of_labels = given(word_ngrams=word_ngrams, label_separator=label_separator)
    of_labels |= given(balanced=balanced or None, label_prefix=label_prefix)
    for name in [*of_labels, *[f"loss {loss}"] * (loss in (Loss.SOFTMAX, Loss.OVA))]:
        raise SettingsError(f"--{name.replace('_', '-')} needs --label or --supervised")

    settings |= _objective(loss, negative)
    settings |= {"workers": workers, "encoding": encoding, "progress": not quiet}
    settings |= {"device": device.lower(), "replicas": replicas, "ray": ray}
    if dry_run:  # it reads here, wherever the run would train
        settings |= {"device": "cpu", "ray": None}
    is_experiment = holdout is not None or tune
    if is_experiment and (documents or subwords or walking or previous):
        raise SettingsError(
            "--holdout and --tune are for a new model of items, or --holdout for a classifier: "
            "not for --documents, --subwords, --graph or --continue"
        )
    if previous is None:
        defaults = _FOR_GRAPHS if graph.graph else {"window": "all"} if table.baskets else {}
        trained = _new_model(settings := defaults | settings)
    else:
        trained = _continued(previous, settings, loss)
        if to is None:
            format_for_name(output or "", has_subwords=trained.wv.can_infer(""))
        reading = with_remembered(reading | walking, corpus, trained, quiet)
    names = titles.read(encoding, reading)
    if not isinstance(trained, wordkin.Doc2Vec):
        source = source_of(corpus, encoding, reading, walking, trained.seed)
    elif documents:
        source = document_source(trained, corpus, encoding, reading, tag or [])
    else:
        raise SettingsError(f"{previous} is a model of documents: add --documents")
    if dry_run or output is None:
        with trained.read_corpus(source) as read:
            preview.dry_run(trained, read, previous is not None)
        return

    every = DEFAULT_INTERVAL if checkpoint_every is None else checkpoint_every
    checkpoints = open_checkpoints(checkpoint, every, resume)
    warn_of_lost_subwords(trained.wv, output, chosen)  # while the run can still be stopped
    if is_experiment:
        settings |= {"vector_size": trained.vector_size}
        source, best = shops.experiment(source, settings, holdout, tune, names, quiet)
        trained = _new_model(settings | best)
    is_log = isinstance(source, wordkin.EventLog | wordkin.Baskets)

    def before_training(read: "ReadCorpus") -> None:
        if not quiet:
            preview.show_read(trained, read, previous is not None, say)
        if names is not None or titles_of(main_vectors(trained)):  # new items may lack theirs
            main_vectors(trained).set_titles(names or {})
        if not is_native:  # now, and not after training
            check_keys(main_vectors(trained).index_to_key, output, chosen)

    run = trained.new_run(
        update=previous is not None,
        blends=previous is not None and (is_log if update is None else update),
        checkpoints=checkpoints,
        must_learn=True,
        before_training=before_training,
    )
    trained.learn(source, run)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).* leaves the subwords out")
        save_model(trained, output, chosen)
    if not quiet:
        shape = f"{len(main_vectors(trained)):,} {'document ' * documents}vectors"
        shape += f" of dimension {trained.vector_size}"
        say(f"Saved {shape} to {output}, from {trained.corpus_total_words:,} words.")


def prepare_process(quiet: bool) -> None:
    # An exit unwinds, so that no half-written file and no hidden cursor is left behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if quiet:
        hide_what_is_read()
        logging.getLogger("wordkin.kernels.jit").setLevel(logging.ERROR)
    else:
        for name in "wordkin.models", "wordkin.sources.graphs":
            logging.getLogger(name).setLevel(logging.INFO)


def _share(holdout: str | None) -> float | None:
    try:
        return None if holdout in (None, "last") else float(str(holdout))
    except ValueError:
        raise SettingsError(f"for a classifier, --holdout is a share, not {holdout!r}") from None


def _window(text: str | None) -> int | str | None:
    try:
        return None if text is None else int(text)
    except ValueError:
        return str(text).lower()


def _objective(loss: Loss | None, negative: int | None) -> dict[str, Any]:
    if loss is Loss.HS and negative:
        raise SettingsError("--loss hs draws no noise words: drop --negative, or use --loss both")
    if loss is not Loss.HS and negative == 0:
        raise SettingsError("--negative 0 turns negative sampling off: use --loss hs for that")
    return given(hs=loss and int(loss is not Loss.NEG), negative=0 if loss is Loss.HS else negative)


def _new_model(settings: dict[str, Any]) -> "wordkin.Word2Vec":
    settings = dict(settings)
    if "init" in settings:
        start = load_vectors(settings["init"], words=True)
        settings = {"vector_size": start.vector_size} | settings | {"init": start}
    if settings.pop("subwords", False):
        model = wordkin.FastText(**settings)
        if not model.wv.bucket:
            raise SettingsError("--subwords needs a bucket or more, and --max-n of --min-n or more")
        return model
    for name in _NGRAM_FLAGS.keys() & settings.keys():
        raise SettingsError(f"{_NGRAM_FLAGS[name]} needs --subwords")
    if settings.pop("documents", False):
        return wordkin.Doc2Vec(dm=1 - settings.pop("sg", 1), **settings)
    return wordkin.Word2Vec(**settings)


def _continued(path: str, settings: dict[str, Any], loss: Loss | None) -> "wordkin.Word2Vec":
    if identify(path).kind == "classifier":
        raise SettingsError(
            f"{path} is a classifier: add --supervised, or --column and --label for a table"
        )
    if identify(path).is_fasttext:
        model: wordkin.Word2Vec = wordkin.load_facebook_model(path)
    elif identify(path).is_native:
        model = wordkin.Word2Vec.load(path)
    else:
        raise SettingsError(f"{path} is no wordkin model: to start from its vectors, use --init")
    own: dict[str, Any] = {"sg": model.sg, "hs": model.hs, "vector_size": model.vector_size}
    own |= {"tokenizer": getattr(model.tokenizer, "name", "whitespace")}
    own |= {"phrases": model.phrases is not None, "subwords": isinstance(model, wordkin.FastText)}
    own |= {"documents": isinstance(model, wordkin.Doc2Vec)}
    own |= {name: getattr(model.wv, name, None) for name in _NGRAM_FLAGS}
    for name, flag in _FIXED_BY_MODEL.items():
        if name in settings and settings.pop(name) != own.get(name):
            raise SettingsError(f"{flag} is fixed by {path}: leave it out with --continue")
    if loss is not None and (loss is not Loss.HS) != bool(model.negative):
        raise SettingsError(f"--loss is fixed by {path}: leave it out with --continue")
    for name, value in settings.items():
        setattr(model, name, value)
    model.workers = model.get_placement().workers(settings["workers"])  # type: ignore[assignment]
    model.get_placement().check(model.training_settings())
    return model
