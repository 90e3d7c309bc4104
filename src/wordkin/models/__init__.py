"""The public models, under the module names of `gensim.models`."""

from wordkin.models import callbacks, fasttext, keyedvectors, phrases, word2vec
from wordkin.models.fasttext import FastText
from wordkin.models.keyedvectors import KeyedVectors
from wordkin.models.phrases import Phrases
from wordkin.models.word2vec import Word2Vec

__all__ = [
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "fasttext",
    "keyedvectors",
    "phrases",
    "word2vec",
]
