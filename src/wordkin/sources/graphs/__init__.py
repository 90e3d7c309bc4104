"""Graphs as corpora: their edges from any source, and random walks along them."""

from wordkin.sources.graphs.walks import RandomWalks

__all__ = ["RandomWalks"]
