"""The public models, under the module names of `gensim.models`."""

from wordkin.models import callbacks, doc2vec, fasttext, keyedvectors, phrases, word2vec
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.fasttext import FastText
from wordkin.models.keyedvectors import KeyedVectors
from wordkin.models.phrases import Phrases
from wordkin.models.word2vec import Word2Vec

__all__ = [
    "Doc2Vec",
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "doc2vec",
    "fasttext",
    "keyedvectors",
    "phrases",
    "word2vec",
]
