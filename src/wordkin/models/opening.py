"""Opening a file that may hold a whole model, or vectors alone."""

from wordkin.core.types import PathLike
from wordkin.models.word2vec import Word2Vec
from wordkin.storage.formats import native
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.archive import MODEL_PREFIX


def holds_model(path: PathLike) -> bool:
    return (
        native.is_native(path)
        and "model" in native.read_archive(path, "r", skip=MODEL_PREFIX).metadata
    )


def load_model_or_vectors(path: PathLike, encoding: str = "utf-8") -> Word2Vec | KeyedVectors:
    """All that the file holds, read-only. `encoding` is for word2vec, GloVe and .vec files."""
    if holds_model(path):
        native.verify_archive(path)  # mapping it checks nothing
        return Word2Vec.load(path, mmap="r")
    return load_vectors(path, encoding=encoding)
