"""The two distributions of word2vec, under their documented path."""

from wordkin.layers.sampling import keep_probabilities, noise_probabilities

__all__ = ["keep_probabilities", "noise_probabilities"]
