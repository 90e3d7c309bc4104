"""Which of a classifier's texts are held out for its scores."""

from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.corpus.features import Scanner
from wordkin.sources.labelled import LabelledTexts, batched

if TYPE_CHECKING:
    from wordkin.models.classifier.model import LabelModel

FEWEST_HELD, MOST_HELD = 20, 10_000  # distinct texts


def _hashes(model: "LabelModel", data: LabelledTexts) -> NDArray[np.uint64]:
    """A random number for each text, by the model's seed. Texts with the same tokens share one."""
    scanner, seed = Scanner(model.text_pipeline, model.prefix), b"%d " % model.settings.seed
    hashes = bytearray()
    for spelt in map_ahead(scanner.spell, batched(data)):
        for line in spelt.tobytes().split(b"\n")[:-1]:
            hashes += blake2b(seed + b" ".join(line.split()), digest_size=8).digest()
    return np.frombuffer(hashes, "<u8")


def choose_held_out(model: "LabelModel", data: LabelledTexts, share: float) -> NDArray[np.bool_]:
    """Equal texts fall on one side, or the scores would reward learning them by heart."""
    nothing = np.zeros(len(data), bool)
    if round(share * len(data)) < FEWEST_HELD:
        return nothing
    hashes = _hashes(model, data)
    rising = np.sort(hashes)
    distinct = rising[np.append(True, rising[1:] != rising[:-1])]
    count = min(round(share * len(distinct)), MOST_HELD)
    return hashes < distinct[count] if count >= FEWEST_HELD else nothing
