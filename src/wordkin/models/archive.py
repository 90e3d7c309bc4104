"""How a whole model lies in a native file: its vectors' entries, and those added here."""

import dataclasses
import json
import math
from typing import Any

import numpy as np

from wordkin.core.settings import Settings
from wordkin.corpus.phrases import FrozenPhrases
from wordkin.corpus.tokenizers import Tokenizer
from wordkin.errors import warn
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer
from wordkin.models.state import ModelState
from wordkin.storage.formats.native import Archive
from wordkin.storage.storable import expect_kind
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX

_OUTPUTS, _TREE = MODEL_PREFIX + "outputs", MODEL_PREFIX + "tree"
_FUNCTION = "function"
_HISTORY = (
    "running_training_loss",
    "min_alpha_yet_reached",
    "total_train_time",
    "train_count",
    "corpus_count",
    "corpus_total_words",
    "effective_min_count",
)


def pack_model(model: ModelState) -> Archive:
    archive = model.wv.to_archive()
    if isinstance(model.tokenizer, Tokenizer):
        kind: str | None = model.tokenizer.name
        archive.metadata["tokenizer"] = model.tokenizer.to_json()
    else:
        kind = _FUNCTION if model.tokenizer or model._lost_tokenizer else None
    about: dict[str, Any] = {
        "settings": dataclasses.asdict(model.settings),
        "loss_history": [None if math.isnan(loss) else loss for loss in model.loss_history],
        **{name: getattr(model, name) for name in _HISTORY},
        "tokenizer": kind,
    }
    if model._output is not None:
        output = model._output_layer()
        archive.tensors[_OUTPUTS] = output.matrix
        about["has_negative"] = output.has_negative
        if output.tree is not None:
            archive.tensors[_TREE] = output.tree.children
    if model.phrases is not None:
        phrases = model.phrases.to_archive()
        archive.tensors |= {MODEL_PREFIX + name: tensor for name, tensor in phrases.tensors.items()}
        archive.metadata["phrases"] = phrases.metadata["phrases"]
    archive.metadata |= {"kind": "model", "model": about}
    return archive


def storable(attributes: dict[str, Any]) -> dict[str, Any]:
    """Those that JSON can hold. The file has no pickle in it."""
    kept = {}
    for name, value in attributes.items():
        try:
            kept[name] = json.loads(json.dumps(value, allow_nan=False))
        except (TypeError, ValueError):
            warn(f"the attribute {name} is not saved, since it is not plain JSON data")
    return kept


def _unpack_history(archive: Archive, model: ModelState) -> None:
    about = archive.metadata["model"]
    model.loss_history = [math.nan if loss is None else loss for loss in about["loss_history"]]
    for name in _HISTORY:
        setattr(model, name, about[name])


def _unpack_output(archive: Archive, words: list[Any]) -> OutputLayer | None:
    if _OUTPUTS not in archive.tensors:
        return None
    matrix, children = archive.tensors[_OUTPUTS], archive.tensors.get(_TREE)
    tree = None if children is None else Tree(np.array(children, np.int32))
    has_negative = bool(archive.metadata["model"]["has_negative"])
    # The kernels trust these, so a damaged file must not reach them.
    rows = len(words) * (has_negative + (tree is not None))
    if matrix.ndim != 2 or len(matrix) != rows or matrix.dtype != np.float32:
        raise ValueError(f"its output vectors have the shape {matrix.shape}")
    if tree is not None and not tree.is_over(len(words)):
        raise ValueError("its Huffman tree is not a tree of its words")
    return OutputLayer(list(words), matrix, has_negative, tree)


def unpack_model(archive: Archive, model: ModelState) -> None:
    """Fill a new model."""
    expect_kind(archive, "model")
    about = archive.metadata["model"]
    vars(model).update(archive.metadata.get("model_attributes", {}))
    vars(model).update(dataclasses.asdict(Settings(**about["settings"])))
    model.wv = KeyedVectors.from_archive(archive)
    model._output = _unpack_output(archive, model.wv.index_to_key)
    model._lost_tokenizer = about["tokenizer"] == _FUNCTION
    if about["tokenizer"] not in (None, _FUNCTION):
        model.tokenizer = model.wv.tokenizer
    _unpack_history(archive, model)
    if "phrases" in archive.metadata:
        tensors = {
            name.removeprefix(MODEL_PREFIX): value for name, value in archive.tensors.items()
        }
        model.phrases = FrozenPhrases.from_archive(Archive(tensors, archive.metadata))


def restore_training(archive: Archive, model: ModelState) -> None:
    """Put a checkpoint's weights and history into the model that its run started from."""
    weights = model._weights()
    weights.inputs[:] = archive.tensors["vectors"]
    model.wv.vectors_lockf = np.array(archive.tensors["vectors_lockf"])
    # A callback may have changed these since the run began.
    vars(model).update(archive.metadata["model"]["settings"], workers=model.settings.workers)
    weights.output.matrix = np.array(archive.tensors[_OUTPUTS])
    _unpack_history(archive, model)
