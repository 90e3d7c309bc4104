"""The names of `gensim.models.keyedvectors`."""

from wordkin.vectors import KeyedVectors

Word2VecKeyedVectors = KeyedVectors
load_word2vec_format = KeyedVectors.load_word2vec_format

__all__ = ["KeyedVectors", "Word2VecKeyedVectors", "load_word2vec_format"]
