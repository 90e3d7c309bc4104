"""KeyedVectors: words with their vectors, apart from the model that learned them."""

from wordkin.vectors.approximate import ApproximateIndex
from wordkin.vectors.keyed import KeyedVectors, load_vectors, save_vectors
from wordkin.vectors.store import UnknownKeyError

__all__ = ["ApproximateIndex", "KeyedVectors", "UnknownKeyError", "load_vectors", "save_vectors"]
