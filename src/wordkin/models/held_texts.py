"""Which of a classifier's texts are held out for its scores."""

from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.core.types import Counts
from wordkin.corpus.features import Scanner, batched
from wordkin.models.labelling import LabelModel

FEWEST_HELD, MOST_HELD = 20, 10_000  # distinct texts


def _numbered(model: LabelModel, texts: list[Any]) -> Counts:
    """A number for each text, from 0 on. Texts with the same tokens share one."""
    scanner, numbers = Scanner(model.text_pipeline, model.prefix), []
    seen: dict[bytes, int] = {}
    for spelt in map_ahead(scanner.spell, batched(texts)):
        for line in spelt.tobytes().split(b"\n")[:-1]:
            digest = blake2b(b" ".join(line.split()), digest_size=8).digest()
            numbers.append(seen.setdefault(digest, len(seen)))
    return np.array(numbers, np.int64)


def choose_held_out(model: LabelModel, texts: list[Any], share: float) -> NDArray[np.bool_]:
    """Equal texts fall on one side, or the scores would reward learning them by heart."""
    if round(share * len(texts)) >= FEWEST_HELD:
        numbers = _numbered(model, texts)
        distinct = int(numbers.max()) + 1
        count = min(round(share * distinct), MOST_HELD)
        if count >= FEWEST_HELD:
            return np.random.default_rng(model.seed).permutation(distinct)[numbers] < count
    return np.zeros(len(texts), bool)
