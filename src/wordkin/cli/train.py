"""The command `wordkin train`."""

import logging
import signal
import sys
import warnings
from enum import StrEnum
from typing import Annotated, Any

import typer

import wordkin
from wordkin.cli.reporting import say
from wordkin.cli.vector_options import Target
from wordkin.core.settings import Settings
from wordkin.corpus.pipeline import Source
from wordkin.errors import SettingsError
from wordkin.layers.ngrams import NGrams
from wordkin.storage.files import check_output
from wordkin.storage.formats import check_keys, format_for_name
from wordkin.storage.formats.facebook import is_facebook
from wordkin.storage.formats.native import is_native as is_native_file
from wordkin.training.checkpoints import DEFAULT_INTERVAL, open_checkpoints
from wordkin.vectors import load_vectors
from wordkin.vectors.files import warn_of_lost_subwords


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
    CHINESE = "chinese"


def _option(panel: str, text: str, *names: str, default: Any = False, **more: Any) -> Any:
    """The value is None unless given, so that a continued model keeps its own setting."""
    default = default if isinstance(default, bool) else str(default)
    return typer.Option(
        *names, help=text, rich_help_panel=panel, show_default=default, case_sensitive=False, **more
    )


_MODEL, _RUN, _TEXT, _TABLES, _LONG = "Model", "Run", "Text", "Tables", "Long runs and growth"
_SUBWORDS, _LABELS = "Subwords", "Classifiers, which have defaults of their own"
_DOCUMENTS = "Documents"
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


def train(
    corpus: Annotated[
        list[str],
        typer.Argument(help="Files or folders, plain or compressed; - is standard input."),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="*.bin is word2vec binary, *.txt and *.vec are word2vec text, and any other "
            "name is a whole model that can go on training.",
        ),
    ],
    to: Annotated[Target | None, typer.Option(help="OUT's format, whatever its name.")] = None,
    model: Annotated[
        Architecture | None, _option(_MODEL, "Architecture.", default="cbow; dbow for documents")
    ] = None,
    loss: Annotated[
        Loss | None,
        _option(
            _MODEL,
            "Negative sampling, hierarchical softmax; for labels, softmax or one against all too.",
            default="neg; softmax for labels",
        ),
    ] = None,
    dim: Annotated[
        int | None, _option(_MODEL, "Length of a vector.", default=Settings.vector_size)
    ] = None,
    window: Annotated[
        str | None,
        _option(
            _MODEL, "Words on each side; all for baskets.", default=Settings.window, metavar="N|all"
        ),
    ] = None,
    negative: Annotated[
        int | None, _option(_MODEL, "Noise words a target.", default=Settings.negative)
    ] = None,
    ns_exponent: Annotated[
        float | None,
        _option(_MODEL, "Noise is drawn by count to this power.", default=Settings.ns_exponent),
    ] = None,
    min_count: Annotated[
        int | None, _option(_MODEL, "Drop rarer words.", default=Settings.min_count)
    ] = None,
    max_vocab_size: Annotated[
        int | None, _option(_MODEL, "Most words to keep; counts the rest on disk.")
    ] = None,
    sample: Annotated[
        float | None, _option(_MODEL, "Subsampling threshold; 0 is off.", default=Settings.sample)
    ] = None,
    subwords: Annotated[
        bool, _option(_SUBWORDS, "Learn character n-grams, for unseen words.", "--subwords")
    ] = False,
    min_n: Annotated[int | None, _option(_SUBWORDS, "Shortest.", default=NGrams.min_n)] = None,
    max_n: Annotated[int | None, _option(_SUBWORDS, "Longest.", default=NGrams.max_n)] = None,
    buckets: Annotated[
        int | None, _option(_SUBWORDS, "They are hashed into so many.", default=NGrams.bucket)
    ] = None,
    documents: Annotated[
        bool, _option(_DOCUMENTS, "Learn a vector for each line or row.", "--documents")
    ] = False,
    tag: Annotated[
        list[str] | None,
        _option(
            _DOCUMENTS,
            "A column of names for them; may be repeated. With no table, file takes whole files.",
            default="numbers from 0",
            metavar="COLUMN|file",
        ),
    ] = None,
    dbow_words: Annotated[
        bool, _option(_DOCUMENTS, "With dbow, train the words' vectors too.", "--dbow-words")
    ] = False,
    alpha: Annotated[
        float | None,
        _option(_RUN, "Starting rate.", default="0.05; 0.025 with hs or dm"),
    ] = None,
    min_alpha: Annotated[
        float | None, _option(_RUN, "Final rate.", default=Settings.min_alpha)
    ] = None,
    epochs: Annotated[
        int | None, _option(_RUN, "Passes over the corpus.", default="5; 10 for documents")
    ] = None,
    batching: Annotated[
        Batching | None,
        _option(_RUN, "pair is the slow textbook update.", default=Settings.batching),
    ] = None,
    rate_rule: Annotated[
        RateRule | None,
        _option(_RUN, "frequency trains rare words faster.", default=Settings.rate_rule),
    ] = None,
    workers: Annotated[
        int | None, _option(_RUN, "Threads.", default="every core; on Ray, 1 a replica")
    ] = None,
    device: Annotated[
        str, _option(_RUN, "cuda is an NVIDIA GPU.", default=True, metavar="cpu|cuda")
    ] = "cpu",
    replicas: Annotated[
        int | None, _option(_RUN, "Train so many copies and merge them: repeatable runs.")
    ] = None,
    ray: Annotated[
        str | None, _option(_RUN, "Run them on Ray: local, auto or HOST:PORT.", metavar="ADDRESS")
    ] = None,
    seed: Annotated[int | None, _option(_RUN, "Random seed.", default=Settings.seed)] = None,
    quiet: Annotated[bool, _option(_RUN, "Print only warnings.", "--quiet", "-q")] = False,
    encoding: Annotated[str, _option(_TEXT, "Encoding of the corpus.", default=True)] = "utf-8",
    tokenizer: Annotated[
        TokenizerName | None, _option(_TEXT, "How to split text.", default="whitespace")
    ] = None,
    user_dict: Annotated[
        str | None, _option(_TEXT, "Chinese words to add, in jieba's format.", metavar="FILE")
    ] = None,
    stopwords: Annotated[str | None, _option(_TEXT, "Words to drop.", metavar="FILE")] = None,
    phrases: Annotated[bool, _option(_TEXT, "Join collocations first.", "--phrases")] = False,
    column: Annotated[str | None, _option(_TABLES, "A column of texts or of lists.")] = None,
    item: Annotated[str | None, _option(_TABLES, "An event log's column of items.")] = None,
    group_by: Annotated[str | None, _option(_TABLES, "Its column of users or baskets.")] = None,
    order_by: Annotated[str | None, _option(_TABLES, "Its column of times.")] = None,
    session_gap: Annotated[str | None, _option(_TABLES, "Cut at pauses, as in 30m.")] = None,
    time_format: Annotated[
        str | None, _option(_TABLES, "day-first, month-first, a unit, or a strptime pattern.")
    ] = None,
    label: Annotated[str | None, _option(_LABELS, "Learn this column of a table.")] = None,
    label_separator: Annotated[str | None, _option(_LABELS, "Parts several in a cell.")] = None,
    supervised: Annotated[
        bool, _option(_LABELS, "Learn the __label__NAME on each line.", "--supervised")
    ] = False,
    word_ngrams: Annotated[int | None, _option(_LABELS, "Most words in a row.", default=2)] = None,
    balanced: Annotated[bool, _option(_LABELS, "Weigh all classes alike.", "--balanced")] = False,
    holdout: Annotated[
        float | None, _option(_LABELS, "The share to score on; 0 is faster.", default=0.1)
    ] = None,
    checkpoint: Annotated[str | None, _option(_LONG, "Save the run here.", metavar="PATH")] = None,
    checkpoint_every: Annotated[
        float | None, _option(_LONG, "How often.", default=DEFAULT_INTERVAL, metavar="SECONDS")
    ] = None,
    resume: Annotated[bool, _option(_LONG, "Go on from the checkpoint.", "--resume")] = False,
    previous: Annotated[
        str | None, _option(_LONG, "Add words and train on.", "--continue", metavar="MODEL")
    ] = None,
    init: Annotated[
        str | None, _option(_LONG, "Start from these vectors.", metavar="VECTORS")
    ] = None,
    freeze: Annotated[bool, _option(_LONG, "Keep those vectors fixed.", "--freeze")] = False,
) -> None:
    """Train vectors on text with one sentence a line, or on a table. With labels, a classifier."""
    from wordkin.cli.documents import document_source  # these are slow to import
    from wordkin.models.opening import check_classifier_format, main_vectors, save_model

    prepare_process(quiet)
    chosen = to.value if to else format_for_name(output)
    is_native = chosen == "native"
    inputs = [*corpus, stopwords, user_dict, init]
    check_output(output, [*inputs, checkpoint, None if is_native else previous])
    if checkpoint is not None:
        check_output(checkpoint, [*inputs, previous])
    log = _given(item=item, group_by=group_by, order_by=order_by)
    log |= _given(session_gap=session_gap, time_format=time_format)
    settings = _given(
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
    elif subwords or log or chosen == "fasttext":
        raise SettingsError("--documents does not go with subwords, event logs or --to fasttext")
    if supervised or label is not None:
        from wordkin.cli.labels import Columns, train_classifier

        check_classifier_format(chosen)
        settings |= log | _given(
            loss=loss and loss.value.replace("neg", "ns"),
            negative=negative,
            word_ngrams=word_ngrams,
            holdout=holdout,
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
        columns = Columns(column, label, label_separator)
        classifier = train_classifier(corpus, columns, previous, encoding, settings)
        save_model(classifier, output, chosen)
        if not quiet:
            sizes = len(classifier.classes_), output, classifier.model_.corpus_count
            say("Saved a classifier of {:,} labels to {}, from all {:,} texts.".format(*sizes))
        return
    of_labels = _given(word_ngrams=word_ngrams, holdout=holdout, label_separator=label_separator)
    of_labels |= _given(balanced=balanced or None)
    for name in [*of_labels, *[f"loss {loss}"] * (loss in (Loss.SOFTMAX, Loss.OVA))]:
        raise SettingsError(f"--{name.replace('_', '-')} needs --label or --supervised")

    source = None if documents else _source(corpus, encoding, column, log)
    settings |= _objective(loss, negative)
    settings |= {"workers": workers, "encoding": encoding, "progress": not quiet}
    settings |= {"device": device.lower(), "replicas": replicas, "ray": ray}

    trained = _new_model(settings) if previous is None else _continued(previous, settings, loss)
    if isinstance(trained, wordkin.Doc2Vec):
        if not documents:
            raise SettingsError(f"{previous} is a model of documents: add --documents")
        source = document_source(trained, corpus, encoding, column, tag or [])
    assert source is not None
    every = DEFAULT_INTERVAL if checkpoint_every is None else checkpoint_every
    checkpoints = open_checkpoints(checkpoint, every, resume)
    warn_of_lost_subwords(trained.wv, output, chosen)  # while the run can still be stopped
    with trained.read_corpus(source) as read:
        trained.learn_words(read, update=previous is not None)
        if not is_native:  # now, and not after training
            check_keys(main_vectors(trained).index_to_key, output, chosen)
        trained.learn_vectors(read, checkpoints=checkpoints)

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
        logging.getLogger("wordkin.kernels.jit").setLevel(logging.ERROR)
    else:
        logging.getLogger("wordkin.models").setLevel(logging.INFO)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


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
    return _given(
        hs=loss and int(loss is not Loss.NEG), negative=0 if loss is Loss.HS else negative
    )


def _source(paths: list[str], encoding: str, column: str | None, log: dict[str, Any]) -> Source:
    if column is not None and log:
        raise SettingsError("--column does not go with the options of an event log")
    if column is not None:
        return Source(wordkin.TableColumn(paths, column, encoding=encoding))
    if log and not {"item", "group_by"} <= log.keys():
        raise SettingsError("an event log needs both --item and --group-by")
    return Source(wordkin.EventLog(paths, encoding=encoding, **log)) if log else Source(None, paths)


def _new_model(settings: dict[str, Any]) -> "wordkin.Word2Vec":
    if "init" in settings:
        start = load_vectors(settings["init"])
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
    if is_facebook(path):
        model: wordkin.Word2Vec = wordkin.load_facebook_model(path)
    elif is_native_file(path):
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
    model.get_placement().check(model.settings)
    return model
