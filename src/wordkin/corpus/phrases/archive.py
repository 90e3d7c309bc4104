"""Which parts of a native file hold phrases. Their names leave room for a model beside them."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkin.corpus.phrases.joining import PhraseModel
from wordkin.corpus.phrases.scoring import SCORERS
from wordkin.errors import FormatError
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind, naming

FIELD = "phrases"
# A file has one of these columns beside its keys: scores for FrozenPhrases, or counts for Phrases.
SCORES, COUNTS = "phrases.scores", "phrases.counts"
_KEYS, _CONNECTORS = "phrases.keys", "phrases.connector_words"
# The settings that a file holds, with their types.
_NUMBER = numbers.Real
_SETTINGS: dict[str, Any] = {"min_count": _NUMBER, "threshold": _NUMBER, "delimiter": str}
_COUNT_SETTINGS = {"max_vocab_size": _NUMBER | None, "min_reduce": int, "corpus_word_count": int}
_DTYPES = {SCORES: np.dtype(np.float64), COUNTS: np.dtype(np.int64)}
_VALUE_TYPES: dict[str, set[type]] = {SCORES: {int, float, np.float64}, COUNTS: {int}}


def _settings_of(column: str) -> dict[str, Any]:
    return _SETTINGS | _COUNT_SETTINGS if column == COUNTS else _SETTINGS


def fits(model: PhraseModel, column: str, table: Any) -> bool:
    """Whether a file would give all of this back as it is. A user may have put anything in it."""
    if type(table) is not dict or type(model.connector_words) is not frozenset:
        return False
    if not all(
        isinstance(getattr(model, name), kind) for name, kind in _settings_of(column).items()
    ):
        return False
    key_types = {*map(type, table), *map(type, model.connector_words)}
    value_types = set(map(type, table.values()))
    return key_types <= {str} and value_types <= _VALUE_TYPES[column]


def _name_of_scorer(model: PhraseModel) -> str:
    for name, scorer in SCORERS.items():
        if scorer is model.scoring:
            return name
    return "custom"


def pack_model(model: PhraseModel, column: str, table: Mapping[str, float]) -> Archive:
    settings = {name: getattr(model, name) for name in _settings_of(column)}
    settings["scoring"] = _name_of_scorer(model)
    tensors: dict[str, Any] = {
        _KEYS: pack_keys(table),
        column: np.fromiter(table.values(), _DTYPES[column], len(table)),
        _CONNECTORS: pack_keys(sorted(model.connector_words)),
    }
    return Archive(tensors, {"kind": "phrases", FIELD: settings})


def unpack_model(archive: Archive, column: str, model: PhraseModel) -> dict[str, Any]:
    """Give the model its settings, and return its table."""
    expect_kind(archive, "phrases", "model", "classifier")
    if FIELD not in archive.metadata:
        raise FormatError("this wordkin file holds no phrases")
    if column == SCORES and COUNTS in archive.tensors:
        raise FormatError("these phrases are not frozen: use Phrases.load(path).freeze()")
    if column == COUNTS and SCORES in archive.tensors:
        raise FormatError("these phrases are frozen: open them with FrozenPhrases.load")
    with naming("the table of phrases"):
        settings = archive.metadata[FIELD]
        values = archive.tensors[column]
        keys = unpack_keys(archive.tensors[_KEYS])
        connectors = unpack_keys(archive.tensors[_CONNECTORS])
        if values.dtype != _DTYPES[column] or values.shape != (len(keys),):
            raise ValueError(f"{column} does not match the keys")
        if int in {*map(type, keys), *map(type, connectors)}:
            raise ValueError("a key is not a string")
        for name, kind in _settings_of(column).items():
            if not isinstance(settings[name], kind):
                raise ValueError(f"{name} is {settings[name]!r:.60}")
            setattr(model, name, settings[name])
        model.scoring = SCORERS.get(settings["scoring"])
    model.connector_words = frozenset(map(str, connectors))
    return dict(zip(map(str, keys), values.tolist(), strict=True))
