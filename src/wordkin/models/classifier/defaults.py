"""The settings that a classifier chooses from its data.

They were tuned on a held-out quarter of the training files of Cooking, Banking77, Ohsumed and R8.
"""

import math
from collections.abc import Mapping
from typing import Any

from wordkin.models.classifier.model import LabelModel
from wordkin.sources.labelled import LabelledTexts

STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 100_000, 3, 25  # a run sees about so many texts
RATE, FLAT_RATE = 0.2, 0.5
OVA_RATE = 0.1  # every label's error adds up


def choose_settings(
    parameters: Mapping[str, Any],
    data: LabelledTexts,
    model: LabelModel | None = None,
) -> dict[str, Any]:
    """Values for those of TextClassifier's parameters that are None.

    A `model` that goes on keeps its loss and its dimension, and starting vectors set the latter.
    """
    chosen: dict[str, Any] = {}
    if model is None:
        chosen["loss"] = "ova" if data.has_several_labels() else "softmax"
        loss = parameters["loss"] or chosen["loss"]
        rate_rule = parameters["rate_rule"]
        if parameters["init"] is None:
            labels = len({*data.counts(), *data.classes})
            chosen["vector_size"] = min(16 * math.ceil(labels / 8), 96)
    else:
        loss, rate_rule = model.loss, model.settings.rate_rule
    chosen["epochs"] = min(max(math.ceil(STEPS / len(data)), FEWEST_EPOCHS), MOST_EPOCHS)
    if rate_rule == "frequency":
        chosen["alpha"] = OVA_RATE if loss == "ova" else RATE
    else:
        chosen["alpha"] = FLAT_RATE
    return {name: value for name, value in chosen.items() if parameters[name] is None}
