"""Comparing two corpora: which words are used differently, with the noise taken out."""
