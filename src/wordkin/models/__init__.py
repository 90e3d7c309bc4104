"""Word2Vec: gensim's interface in front of the corpus, the vocabulary and the trainer."""

from wordkin.models.word2vec import Word2Vec

__all__ = ["Word2Vec"]
