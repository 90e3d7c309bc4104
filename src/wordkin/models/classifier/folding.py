"""Folding a classifier: multiplying each input row by the output matrix, once.

A label's logit is u . mean(rows), which equals the mean of u . row. So a row need hold only one
number for each label. Under the softmax only the differences to the last label count, and a tree
has one node fewer than it has labels: two labels then need one number.
"""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.core.types import Floats
from wordkin.errors import FormatError, SettingsError
from wordkin.layers.subwords import in_parts
from wordkin.vectors import FastTextKeyedVectors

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


def check_finite(layers: Layers) -> None:
    if not np.isfinite(layers.ngrams.sum()):
        raise FormatError("the classifier's vectors hold NaN or infinity: write or fetch it again")


def folded_width(model: "LabelState") -> int:
    return max(len(model.labels) - 1, 1) if model.has_exclusive_labels else len(model.labels)


def is_worth_folding(model: "LabelState") -> bool:
    width, dimension = folded_width(model), model.wv.vector_size
    size = 4 * width * (len(model.wv) + len(model.wv.subwords.matrix))
    return width < dimension and (size <= SMALL_BYTES or LEAST_SHRINKING * width <= dimension)


def _fold(matrix: Floats, model: "LabelState") -> Floats:
    """A part at a time, since a mapped matrix may be larger than memory."""
    outputs, width = model.get_output_layer().matrix, folded_width(model)
    directions = outputs[:width] - outputs[-1] if model.loss == "softmax" else outputs[:width]
    folded = np.empty((len(matrix), width), np.float32)

    def fold_part(part: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # `check_finite` looks for infinity
            folded[part] = np.require(matrix[part], requirements="A") @ directions.T

    list(map_ahead(fold_part, in_parts(len(matrix))))
    return folded


def folded_layers(model: "LabelState") -> Layers:
    words, ngrams, _ = layers_of(model)
    outputs = np.eye(len(model.labels), folded_width(model), dtype=np.float32)
    return Layers(_fold(words, model), _fold(ngrams, model), outputs)


def folded_model(model: State) -> State:
    """A classifier with the same answers, whose dimension is the folded width."""
    wv, width = model.wv, folded_width(model)
    if model.is_folded:
        return model
    if width >= wv.vector_size:
        raise SettingsError(
            f"folding would not shrink this classifier: it has {len(model.labels):,} labels, and "
            f"only {wv.vector_size} dimensions"
        )
    layers = folded_layers(model)
    check_finite(layers)
    folded = copy.copy(model)
    folded.wv = FastTextKeyedVectors(width)
    subwords = wv.subwords._replace(matrix=layers.ngrams)
    folded.wv.set_parts(list(wv.index_to_key), _fold(wv.own_rows(), model), subwords)
    folded.wv.expandos["count"] = model.get_counts()
    folded.wv.tokenizer = wv.tokenizer
    folded.give_settings(vector_size=width)
    folded.set_output_layer(replace(model.get_output_layer(), matrix=layers.outputs))
    folded.is_folded, folded.is_weighted = True, False
    return folded
