"""Fast word2vec with gensim's interface."""
