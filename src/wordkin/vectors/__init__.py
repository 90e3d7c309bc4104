"""KeyedVectors: words with their vectors, apart from the model that learned them."""

from wordkin.vectors.approximate import ApproximateIndex
from wordkin.vectors.files import load_vectors, save_vectors
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.store import UnknownKeyError
from wordkin.vectors.subwords import FastTextKeyedVectors

__all__ = [
    "ApproximateIndex",
    "FastTextKeyedVectors",
    "KeyedVectors",
    "UnknownKeyError",
    "load_vectors",
    "save_vectors",
]
