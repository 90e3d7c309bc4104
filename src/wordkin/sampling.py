"""The two distributions of word2vec, under their documented path."""

from wordkin.core.types import Counts as Counts
from wordkin.core.types import Doubles
from wordkin.layers.sampling import keep_probabilities, keep_table, noise_probabilities, noise_table

__all__ = ["keep_probabilities", "keep_table", "noise_probabilities", "noise_table"]

Probabilities = Doubles
