"""Training in rounds: each replica trains its slice of the corpus, and their changes are merged."""
