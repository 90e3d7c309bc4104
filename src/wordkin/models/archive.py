"""How a whole model lies in a native file: its vectors' entries, and those added here."""

import dataclasses
import json
from dataclasses import replace
from typing import Any

import numpy as np

from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import warn
from wordkin.formats.native import Archive, pack_keys, unpack_keys
from wordkin.formats.storable import expect_kind
from wordkin.layers.huffman import Tree
from wordkin.layers.weights import OutputLayer
from wordkin.models.state import ModelState
from wordkin.training.history import HISTORY_NAMES, History
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX
from wordkin.vectors.text_rules import without_phrases

_OUTPUTS, _TREE = MODEL_PREFIX + "outputs", MODEL_PREFIX + "tree"
_WAITING, _WAITING_COUNTS = MODEL_PREFIX + "waiting", MODEL_PREFIX + "waiting_counts"
# What a pickle need not hold beside the archive.
ARCHIVED = frozenset({*HISTORY_NAMES, "_output", "left_out", "waiting_counts", "table_options"})


def pack_model(model: ModelState) -> Archive:
    output = model.get_output_layer() if model.has_output_layer() else None
    archive, text = without_phrases(model.wv.to_archive()), model.text_pipeline.to_archive()
    about: dict[str, Any] = {"settings": dataclasses.asdict(model.settings)}
    about |= model.training_history.to_json()
    if model.waiting_counts:
        archive.tensors[_WAITING] = pack_keys(model.waiting_counts)
        archive.tensors[_WAITING_COUNTS] = np.array([*model.waiting_counts.values()], np.int64)
    if model.left_out:
        about["left_out"] = sorted(model.left_out)
    if model.table_options:
        about["table"] = dict(model.table_options)
    if output is not None:
        archive.tensors[_OUTPUTS], about["has_negative"] = output.matrix, output.has_negative
        if output.tree is not None:
            archive.tensors[_TREE] = output.tree.children
    archive.tensors |= {MODEL_PREFIX + name: tensor for name, tensor in text.tensors.items()}
    archive.metadata |= text.metadata | {"kind": "model", "model": about}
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


def unpack_model(archive: Archive, model: ModelState, labels: list[Any] | None = None) -> None:
    """Fill a new model. Its outputs are for its words, unless it has labels."""
    expect_kind(archive, "classifier" if labels else "model")
    tensors = {name.removeprefix(MODEL_PREFIX): value for name, value in archive.tensors.items()}
    model.wv = KeyedVectors.from_archive(archive)
    pipeline = TextPipeline.from_archive(Archive(tensors, archive.metadata))
    attributes = dict(archive.metadata.get("model_attributes", {}))
    model.text_pipeline = replace(pipeline, encoding=attributes.pop("encoding", pipeline.encoding))
    vars(model).update(attributes)
    model.apply_settings(model.settings_type(**archive.metadata["model"]["settings"]))
    model.set_output_layer(_unpack_output(archive, labels or model.wv.index_to_key))
    model.training_history = History.from_json(archive.metadata["model"])
    if _WAITING in archive.tensors:
        keys, counts = unpack_keys(archive.tensors[_WAITING]), archive.tensors[_WAITING_COUNTS]
        model.waiting_counts = dict(zip(keys, counts.tolist(), strict=True))
    model.table_options = archive.metadata["model"].get("table")
    model.left_out = frozenset(archive.metadata["model"].get("left_out", ()))


def restore_training(archive: Archive, model: ModelState) -> None:
    """Put a checkpoint's weights and history into the model that its run started from."""
    model.wv.vectors[:] = archive.tensors["vectors"]
    model.get_output_layer().matrix = np.array(archive.tensors[_OUTPUTS])
    model.wv.vectors_lockf = np.array(archive.tensors["vectors_lockf"])
    # A callback may have changed these since the run began. An older file names no precision.
    saved = {"precision": model.settings.precision} | archive.metadata["model"]["settings"]
    saved["workers"] = model.settings.workers
    model.apply_settings(model.settings_type(**saved))
    model.training_history = History.from_json(archive.metadata["model"])
