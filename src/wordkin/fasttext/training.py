"""The `fasttext` package's settings, turned into wordkin's."""

import os
import re
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wordkin.core.sizes import bytes_in
from wordkin.core.types import Counts, Key, PathLike
from wordkin.corpus.features import FASTTEXT_SPACES
from wordkin.corpus.vocabulary import RULE_DEFAULT, RULE_KEEP
from wordkin.errors import CorpusError, SettingsError, TrainingError, WordkinWarning
from wordkin.fasttext.corpus import count_words
from wordkin.models import FastText
from wordkin.models.classifier import TextClassifier
from wordkin.models.defaults import main_words
from wordkin.models.run import ReadCorpus
from wordkin.sources.labelled import PREFIX, LabelledTexts
from wordkin.sources.marked import read_marked
from wordkin.sources.source import TextFiles
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.fasttext_adapter import sample_for

USUAL_T = 1e-4
LARGE_CORPUS = 1_000_000  # words

# In the order in which they can be given by position.
_SHARED: dict[str, Any] = {"lr": 0.05, "dim": 100, "ws": 5, "epoch": 5, "minCount": 5}
_SHARED |= {"minCountLabel": 0, "minn": 3, "maxn": 6, "neg": 5, "wordNgrams": 1, "loss": "ns"}
_SHARED |= {"bucket": 2_000_000, "thread": None, "lrUpdateRate": 100, "t": USUAL_T, "label": PREFIX}
_SHARED |= {"verbose": 2, "pretrainedVectors": "", "seed": 0, "encoding": "utf-8"}
UNSUPERVISED = {"input": None, "model": "skipgram"} | _SHARED | {"t": None}
SUPERVISED = {"input": None} | _SHARED
SUPERVISED |= {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"}
SUPERVISED |= {"autotuneValidationFile": "", "autotuneMetric": "f1", "autotunePredictions": 1}
SUPERVISED |= {"autotuneDuration": 300, "autotuneModelSize": ""}

_ALIASES = {"min_count": "minCount", "word_ngrams": "wordNgrams", "label_prefix": "label"}
_ALIASES |= {"lr_update_rate": "lrUpdateRate", "pretrained_vectors": "pretrainedVectors"}
_OWN_NAMES = {"lr": "alpha", "dim": "vector_size", "epoch": "epochs", "minCount": "min_count"}
_OWN_NAMES |= {"minn": "min_n", "maxn": "max_n", "bucket": "bucket", "seed": "seed"}
# The settings that autotune chooses unless they are given, with wordkin's names for them.
_TUNED = {"lr": "alpha", "dim": "vector_size", "epoch": "epochs", "wordNgrams": "word_ngrams"}
_TUNED |= {"minn": "min_n", "maxn": "max_n"}

# The settings that wordkin's errors may name, and that are not taken here under that name.
_THEIR_NAMES = {"alpha": "lr", "vector_size": "dim", "epochs": "epoch", "sample": "t"}
_THEIR_NAMES |= {"min_n": "minn", "max_n": "maxn", "window": "ws", "negative": "neg"}
_THEIR_NAMES |= {"workers": "thread", "seconds": "autotuneDuration", "metric": "autotuneMetric"}
_THEIR_NAMES |= {"topn": "autotunePredictions"}


def merged_settings(
    defaults: dict[str, Any], by_position: Sequence[Any], by_name: dict[str, Any]
) -> dict[str, Any]:
    if len(by_position) > len(defaults):
        raise TypeError(f"there are only {len(defaults)} settings, not {len(by_position)}")
    given = dict(zip(defaults, by_position, strict=False))
    for spelt, value in by_name.items():
        name = _ALIASES.get(spelt, spelt)
        if name.startswith("autotune") and "autotuneValidationFile" not in defaults:
            raise SettingsError(f"{name}: only train_supervised has autotune")
        if name == "tokenizer":
            raise TypeError(
                "fastText's files hold no tokenizer: put spaces between the file's words, or give "
                "tokenizer= to wordkin.TextClassifier or wordkin.FastText"
            )
        if name not in defaults:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name in given:
            raise TypeError(f"multiple values for argument {name!r}")
        given[name] = value
    if given.get("input") is None:
        raise TypeError("input, the file to train on, is missing")
    if given.get("autotuneModelSize") and not given.get("autotuneValidationFile"):
        raise SettingsError(
            "autotuneModelSize needs autotuneValidationFile. Without a search, call quantize."
        )
    if given.get("autotuneValidationFile") and given.get("bucket") == 0:  # so no n-grams
        return defaults | dict.fromkeys(["lr", "dim", "epoch"]) | given
    if given.get("autotuneValidationFile"):
        return defaults | dict.fromkeys(_TUNED) | given
    return defaults | given


def _translated(message: str) -> str:
    """With fastText's names for the settings, so that its advice can be followed."""
    message = message.replace(" Settings that are left out are chosen to suit it.", "")
    for ours, theirs in _THEIR_NAMES.items():
        message = re.sub(rf"\b{ours}=", f"{theirs}=", message)
    words = set(re.findall(r"\w+", message))
    names = [f"{ours} is called {theirs}" for ours, theirs in _THEIR_NAMES.items() if ours in words]
    if not names:
        return message
    return f"{message.rstrip('.')}. In wordkin.fasttext, {', and '.join(names)}."


@contextmanager
def in_fasttexts_terms() -> Iterator[None]:
    """Translate the errors and the warnings of a run."""
    show = warnings.showwarning

    def show_translated(
        message: Any,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: Any = None,
        line: str | None = None,
    ) -> None:
        if issubclass(category, WordkinWarning):
            message = category(_translated(str(message)))
        show(message, category, filename, lineno, file, line)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_translated
            yield
    except (SettingsError, CorpusError, TrainingError, WordkinWarning) as error:
        error.args = (_translated(str(error)),)
        raise


def read_labelled_lines(path: PathLike, prefix: str, encoding: str) -> LabelledTexts:
    return read_marked(path, prefix, encoding, spaces=FASTTEXT_SPACES)


def _common(settings: dict[str, Any]) -> dict[str, Any]:
    given = {ours: settings[theirs] for theirs, ours in _OWN_NAMES.items()}
    return given | {"init": settings["pretrainedVectors"] or None}


def trained_classifier(settings: dict[str, Any]) -> TextClassifier:
    """With autotune, the settings that are None are chosen, and written to `settings`."""
    started, size = time.monotonic(), _model_size(settings["autotuneModelSize"])
    data = read_labelled_lines(settings["input"], settings["label"], settings["encoding"])
    counts, least = data.counts(), settings["minCountLabel"]
    frequent = [[label for label in own if counts[label] >= least] for own in data.labels.distinct]
    data = data.relabelled(frequent)
    arguments: dict[str, Any] = _common(settings) | {
        "loss": "ova" if settings["loss"] == "one-vs-all" else settings["loss"],
        "word_ngrams": settings["wordNgrams"],
        "negative": settings["neg"],
        "label_prefix": settings["label"],
        "workers": settings["thread"] or 1,
        "verbose": settings["verbose"],
        "rate_rule": "flat",
        "tokenizer": None,
        "holdout": 0,
    }
    if not settings["autotuneValidationFile"]:
        return TextClassifier(**arguments).fit(data)
    classifier = _autotuned(data, arguments, settings, started)
    return classifier if size is None else _within(classifier, size)


def _model_size(given: int | str) -> int | None:
    try:
        return bytes_in(given) if given else None
    except SettingsError:
        raise SettingsError(
            f"autotuneModelSize must be a size such as '2M' or '800K', not {given!r}"
        ) from None


def _within(classifier: TextClassifier, size: int) -> TextClassifier:
    from wordkin.models.classifier.compressing import compress_classifier

    try:
        return compress_classifier(classifier, size=size, to="fasttext")
    except SettingsError as error:
        raise SettingsError(f"autotuneModelSize: {error}. A smaller dim= needs less.") from error


def _validation_texts(settings: dict[str, Any], data: LabelledTexts) -> LabelledTexts:
    """As in `test`, labels that the model will lack are left out, and texts with no other."""
    path, known = settings["autotuneValidationFile"], data.counts()
    texts = read_labelled_lines(path, settings["label"], settings["encoding"])
    return texts.relabelled(
        [[label for label in own if label in known] for own in texts.labels.distinct]
    )


def _as_given(chosen: dict[str, Any]) -> str:
    """The arguments with which `train_supervised` gives the same model."""
    return ", ".join(
        f"{theirs}={chosen[ours]}" for theirs, ours in _TUNED.items() if ours in chosen
    )


def _autotuned(
    data: LabelledTexts, arguments: dict[str, Any], settings: dict[str, Any], started: float
) -> TextClassifier:
    # These import Numba, which takes a second.
    from wordkin.models.classifier.tuning import search_and_fit
    from wordkin.models.classifier.tuning_search import SettingsSearch

    search = SettingsSearch(
        data,
        arguments,
        seconds=settings["autotuneDuration"],
        started=started,
        metric=settings["autotuneMetric"],
        topn=settings["autotunePredictions"],
        validation=_validation_texts(settings, data),
    )
    classifier = search_and_fit(search, _as_given, settings["verbose"]).model
    used = classifier.get_params() | {"vector_size": classifier.model_.settings.vector_size}
    settings.update({theirs: used[ours] for theirs, ours in _TUNED.items()})
    return classifier


def _learn_words_with(model: FastText, corpus: ReadCorpus, pretrained: KeyedVectors) -> None:
    """As in fastText, every pretrained word joins the vocabulary, however rare in the corpus."""
    counts: dict[Key, int] = {}
    for part in corpus.counted.entries(1):
        counts.update(zip(part.words, part.counts.tolist(), strict=True))
    given = dict.fromkeys(map(str, pretrained.index_to_key), 1)
    if given.keys().isdisjoint(counts):
        raise CorpusError("the pretrained vectors and the corpus have no word in common")
    model.build_vocab_from_freq(
        given | counts,
        corpus_count=corpus.counted.sentences,
        trim_rule=lambda word, *_: RULE_KEEP if word in given else RULE_DEFAULT,
    )


def _chosen_t(counts: Counts) -> float:
    """In a small corpus every word is frequent, and fastText's threshold would leave few."""
    if counts.sum() >= LARGE_CORPUS:
        return USUAL_T
    return max(USUAL_T, float(f"{1 / main_words(counts):.1g}"))


def trained_words(settings: dict[str, Any]) -> FastText:
    """A `t` that is left out is chosen, and written to `settings`."""
    kind, loss = settings["model"], settings["loss"]
    if kind not in ("cbow", "skipgram") or loss not in ("ns", "hs"):
        raise SettingsError(
            f"model must be cbow or skipgram, and loss ns or hs, not {kind!r} and {loss!r}"
        )
    common = _common(settings)
    if isinstance(common["init"], str | os.PathLike):
        common["init"] = load_vectors(common["init"], words=True)
    model = FastText(
        **common,
        sg=int(kind == "skipgram"),
        hs=int(loss == "hs"),
        negative=settings["neg"] if loss == "ns" else 0,
        window=settings["ws"],
        sample=USUAL_T if settings["t"] is None else settings["t"],
        ns_exponent=0.5,
        workers=settings["thread"] or None,
        progress=settings["verbose"] > 1,
    )
    model.sample = sample_for(model.sample)
    counted = count_words(settings["input"], settings["label"], settings["encoding"], model.workers)
    corpus = ReadCorpus(TextFiles(settings["input"]), counted)
    if common["init"] is None or not counted.words:
        corpus = model.learn_words(corpus, model.new_run())
    else:
        _learn_words_with(model, corpus, common["init"])
    if settings["t"] is None:
        chosen = _chosen_t(model.get_counts())
        settings["t"] = chosen
        model.sample = sample_for(chosen)
    model.learn_vectors(corpus, model.new_run())
    return model
