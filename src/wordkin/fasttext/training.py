"""The `fasttext` package's settings, turned into wordkin's."""

from collections.abc import Sequence
from typing import Any

from wordkin.corpus.labelled import PREFIX, LabelledTexts, read_marked
from wordkin.errors import SettingsError
from wordkin.models import FastText
from wordkin.models.classifier import TextClassifier

# In the order in which they can be given by position.
_SHARED: dict[str, Any] = {"lr": 0.05, "dim": 100, "ws": 5, "epoch": 5, "minCount": 5}
_SHARED |= {"minCountLabel": 0, "minn": 3, "maxn": 6, "neg": 5, "wordNgrams": 1, "loss": "ns"}
_SHARED |= {"bucket": 2_000_000, "thread": None, "lrUpdateRate": 100, "t": 1e-4, "label": PREFIX}
_SHARED |= {"verbose": 2, "pretrainedVectors": "", "seed": 0}
UNSUPERVISED = {"input": None, "model": "skipgram"} | _SHARED
SUPERVISED = {"input": None} | _SHARED
SUPERVISED |= {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"}

_ALIASES = {"min_count": "minCount", "word_ngrams": "wordNgrams", "label_prefix": "label"}
_ALIASES |= {"lr_update_rate": "lrUpdateRate", "pretrained_vectors": "pretrainedVectors"}
_OWN_NAMES = {"lr": "alpha", "dim": "vector_size", "epoch": "epochs", "minCount": "min_count"}
_OWN_NAMES |= {"minn": "min_n", "maxn": "max_n", "bucket": "bucket", "seed": "seed"}


def settled(
    defaults: dict[str, Any], placed: Sequence[Any], named: dict[str, Any]
) -> dict[str, Any]:
    if len(placed) > len(defaults):
        raise TypeError(f"there are only {len(defaults)} settings, not {len(placed)}")
    given = dict(zip(defaults, placed, strict=False))
    for spelt, value in named.items():
        if (name := _ALIASES.get(spelt, spelt)).startswith("autotune"):
            raise SettingsError(
                f"{name}: wordkin has no autotune. wordkin.TextClassifier chooses its own settings."
            )
        if name not in defaults:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name in given:
            raise TypeError(f"multiple values for argument {name!r}")
        given[name] = value
    if given.get("input") is None:
        raise TypeError("input, the file to train on, is missing")
    return defaults | given


def _common(settings: dict[str, Any]) -> dict[str, Any]:
    given = {ours: settings[theirs] for theirs, ours in _OWN_NAMES.items()}
    return given | {"init": settings["pretrainedVectors"] or None}


def trained_classifier(settings: dict[str, Any]) -> TextClassifier:
    data, least = read_marked(settings["input"], settings["label"]), settings["minCountLabel"]
    counts = data.counts()
    labels = [[label for label in own if counts[label] >= least] for own in data.labels]
    kept = LabelledTexts(data.texts, labels).chosen(n for n, own in enumerate(labels) if own)
    return TextClassifier(
        **_common(settings),
        loss="ova" if settings["loss"] == "one-vs-all" else settings["loss"],
        word_ngrams=settings["wordNgrams"],
        negative=settings["neg"],
        label_prefix=settings["label"],
        workers=settings["thread"] or 1,
        verbose=settings["verbose"],
        rate_rule="flat",
        tokenizer=None,
        holdout=0,
    ).fit(*kept)


def trained_words(settings: dict[str, Any]) -> FastText:
    model, loss = settings["model"], settings["loss"]
    if model not in ("cbow", "skipgram") or loss not in ("ns", "hs"):
        raise SettingsError(
            f"model must be cbow or skipgram, and loss ns or hs, not {model!r} and {loss!r}"
        )
    return FastText(
        corpus_file=settings["input"],
        **_common(settings),
        sg=int(model == "skipgram"),
        hs=int(loss == "hs"),
        negative=settings["neg"] * (loss == "ns"),
        window=settings["ws"],
        sample=settings["t"],
        ns_exponent=0.5,
        workers=settings["thread"] or None,
        progress=settings["verbose"] > 1,
    )
