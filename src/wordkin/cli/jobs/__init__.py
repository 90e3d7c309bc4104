"""The jobs of `wordkin train`, a module each: words, documents, labels, items and graph."""
