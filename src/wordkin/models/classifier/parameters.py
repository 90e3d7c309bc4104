"""A classifier's parameters in its file: as JSON, in such a way that they come back equal."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkin.core.settings import Settings
from wordkin.layers.ngrams import NGrams
from wordkin.models.classifier.model import LabelModel
from wordkin.text.tokenizers import Tokenizer

_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict)}


def _packed(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        raise TypeError(f"JSON cannot hold {value}")
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Tokenizer):
        return {"tokenizer": value.to_json()}
    if isinstance(value, Mapping):
        return {"dict": [_packed(pair) for pair in value.items()]}
    if isinstance(value, set | frozenset):  # sorted, so that equal models give equal files
        kind = "set" if isinstance(value, set) else "frozenset"
        return {kind: [_packed(item) for item in sorted(value, key=repr)]}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_packed(item) for item in value]}
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def _unpacked(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    if kind == "tokenizer":
        return Tokenizer.from_json(content)
    return _COLLECTIONS[kind](map(_unpacked, content))


def pack_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are plain data. A function, for one, is left out."""
    packed = {}
    for name, value in parameters.items():
        with contextlib.suppress(TypeError):
            packed[name] = _packed(value)
    return packed


def unpack_parameters(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _unpacked(value) for name, value in dict(stored).items()}


def parameters_of(model: LabelModel) -> dict[str, Any]:
    """The parameters of TextClassifier that a trained model shows, whether given or chosen."""
    settings, pipeline, ngrams = model.settings, model.text_pipeline, model.wv.subwords.ngrams
    stored = pipeline.stored or Tokenizer()
    return {
        "loss": model.loss,
        "vector_size": settings.vector_size,
        "word_ngrams": model.word_ngrams,
        "min_n": ngrams.min_n,
        "max_n": ngrams.max_n,
        "bucket": ngrams.bucket or NGrams.bucket,
        "min_count": settings.min_count,
        "negative": settings.negative or Settings.negative,
        "rate_rule": settings.rate_rule,
        "tokenizer": pipeline.tokenizer,
        "stopwords": stored.stopwords or (),
        "user_dict": stored.user_dict,
        "phrases": pipeline.phrases is not None,
        "label_prefix": model.prefix,
        "seed": settings.seed,
    }
