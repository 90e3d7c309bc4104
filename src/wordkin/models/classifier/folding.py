"""Folding a classifier: multiplying each input row by the output matrix, once.

A label's logit is u . mean(rows), which equals the mean of u . row. So a row need hold only one
number for each label. Under the softmax only the differences to the last label count, and a tree
has one node fewer than it has labels: two labels then need one number.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Floats
from wordkin.errors import FormatError, SettingsError
from wordkin.layers.subwords import in_parts

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

State = TypeVar("State", bound="LabelState")

# Folded rows are a process's own, where the model's may be shared. So for prediction they must be
# small, or at least many times smaller.
SMALL_BYTES, LEAST_SHRINKING = 1 << 26, 8


class Layers(NamedTuple):
    """The matrices that a prediction reads."""

    words: Floats  # the means of the words' bags
    ngrams: Floats
    outputs: Floats


def layers_of(model: "LabelState") -> Layers:
    wv = model.wv
    return Layers(wv.peek_vectors(), wv.subwords.matrix, model.get_output_layer().matrix)


def check_finite(matrix: Floats) -> None:
    if not np.isfinite(matrix.sum()):
        raise FormatError("the classifier's vectors hold NaN or infinity: write or fetch it again")


def folded_width(model: "LabelState") -> int:
    return max(len(model.labels) - 1, 1) if model.has_exclusive_labels else len(model.labels)


def is_worth_folding(model: "LabelState") -> bool:
    width, dimension = folded_width(model), model.wv.vector_size
    size = 4 * width * (len(model.wv) + len(model.wv.subwords.matrix))
    if model.is_compressed:  # its rows stay coded
        return False
    return width < dimension and (size <= SMALL_BYTES or LEAST_SHRINKING * width <= dimension)


def _directions(model: "LabelState") -> Floats:
    """A row's products with these are all that its part in an answer rests on."""
    outputs, width = model.get_output_layer().matrix, folded_width(model)
    return outputs[:width] - outputs[-1] if model.loss == "softmax" else outputs[:width]


def fold(matrix: Floats, directions: Floats) -> Floats:
    """A part at a time, since a mapped matrix may be larger than memory."""
    folded = np.empty((len(matrix), len(directions)), np.float32)

    def fold_part(part: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # `check_finite` looks for infinity
            folded[part] = np.require(matrix[part], requirements="A") @ directions.T

    list(map_ahead(fold_part, in_parts(len(matrix))))
    return folded


def _unit_outputs(model: "LabelState") -> Floats:
    return np.eye(len(model.labels), folded_width(model), dtype=np.float32)


def folded_layers(model: "LabelState") -> Layers:
    (words, ngrams, _), directions = layers_of(model), _directions(model)
    return Layers(fold(words, directions), fold(ngrams, directions), _unit_outputs(model))


def _folded_along(model: State, directions: Floats, outputs: Floats) -> State:
    wv = model.wv
    subwords = wv.subwords._replace(matrix=fold(wv.subwords.matrix, directions))
    check_finite(subwords.matrix)
    folded = model.with_inputs(np.arange(len(wv)), fold(wv.own_rows(), directions), subwords)
    folded.give_settings(vector_size=len(directions))
    folded.set_output_layer(replace(model.get_output_layer(), matrix=outputs))
    folded.is_folded, folded.is_weighted = True, False
    return folded


def folded_model(model: State) -> State:
    """A classifier with the same answers, whose dimension is the folded width."""
    if model.is_folded:
        return model
    if folded_width(model) >= model.wv.vector_size:
        raise SettingsError(
            f"folding would not shrink this classifier: it has {len(model.labels):,} labels, and "
            f"only {model.wv.vector_size} dimensions"
        )
    return _folded_along(model, _directions(model), _unit_outputs(model))


def projected_model(model: State) -> State:
    """Folded along orthogonal axes, or the model itself if that would not shrink it.

    The rows keep their shape, and so lose far less than logits do when they are quantised.
    """
    if folded_width(model) >= model.wv.vector_size:
        return model
    axes = np.linalg.qr(_directions(model).T).Q
    return _folded_along(model, axes.T, model.get_output_layer().matrix @ axes)
