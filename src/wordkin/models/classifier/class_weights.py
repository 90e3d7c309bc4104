"""A classifier's class weights, as a shift of each label's log-odds after training.

A classifier with a row for every word pair learns its texts by heart. Weights on the steps then
change little, and can even lower a rare label's recall. So it trains without them, and each
label's odds are multiplied by its weight afterwards, which is what weighted training aims at.

fastText's model has no bias, so the shift lies in the last column: a constant in every input row,
and the shift over that constant in each output row. Zero in both layers, a column stays zero in
training, which keeps it free.
"""

from collections.abc import Collection, Mapping

import numpy as np

from wordkin.core.keys import of_other_type
from wordkin.core.types import Doubles, Key
from wordkin.errors import SettingsError, warn
from wordkin.models.classifier.model import LabelModel
from wordkin.sources.labelled import some_of

ClassWeight = Mapping[Key, float] | str | None

CONSTANT = 0.125  # small, so that the words' vectors keep their directions
_TINY = 1e-12


def check_class_weight(given: ClassWeight, labels: Collection[Key]) -> None:
    if given is None or given == "balanced":
        return
    if not isinstance(given, Mapping):
        raise SettingsError(f"class_weight must be 'balanced' or a dict, not {given!r:.60}")
    weights = np.array(list(given.values()))
    if weights.dtype.kind not in "iuf" or not (np.isfinite(weights) & (weights >= 0)).all():
        raise SettingsError("class_weight must hold finite numbers, none of them negative")
    unknown = given.keys() - set(labels)
    if mistyped := of_other_type(unknown, labels):
        raise SettingsError(
            f"class_weight's key for {mistyped[0]} is not of the labels' type: they are such "
            f"as {next(iter(labels))!r}"
        )
    if unknown:
        warn(f"class_weight names labels that no text has: {some_of(unknown)}")


def clear_column(model: LabelModel) -> None:
    model.get_input_layer().matrix[:, -1] = 0
    model.get_output_layer().matrix[:, -1] = 0
    model.follow_weights()
    model.is_weighted = False


def _shifts(model: LabelModel, weights: Doubles) -> Doubles:
    """For each output row, by how much the weights change the log-odds of its decision."""
    counts, tree = np.maximum(model.label_counts, 1.0), model.get_output_layer().tree
    if model.loss == "softmax":
        return np.log(weights) - np.log(weights).mean()
    if tree is None:  # a label against all others
        of_others = (counts @ weights - counts * weights) / (counts.sum() - counts)
        return np.log(weights / np.maximum(of_others, _TINY))
    of_nodes = tree.node_weights(counts * weights) / tree.node_weights(counts)
    # A leaf is written ~label, which counts from the end.
    of_children = np.log(np.concatenate([of_nodes, weights[::-1]]))[tree.children]
    return np.append(of_children[:, 0] - of_children[:, 1], 0)  # high log-odds mean bit 0


def apply_class_weight(model: LabelModel, given: Mapping[Key, float] | str) -> None:
    """`"balanced"` goes by all the texts that the model has seen."""
    inputs, outputs = model.get_input_layer().matrix, model.get_output_layer().matrix
    if outputs[:, -1].any():
        # It was first trained with no weights. Turn both layers so that the last column is the
        # direction that matters least, which with fewer labels than columns is not at all.
        axes = np.linalg.eigh(outputs.T @ outputs)[1][:, ::-1]
        inputs[:], outputs[:] = inputs @ axes, outputs @ axes
    if isinstance(given, str):
        weights = 1 / np.maximum(model.label_counts, 1)
    else:
        weights = np.array([max(given.get(label, 1), _TINY) for label in model.labels], np.float64)
    inputs[:, -1] = CONSTANT
    outputs[:, -1] = _shifts(model, weights) / CONSTANT
    model.follow_weights()
    model.is_weighted = True
