"""Opening and writing a file that may hold a whole model, or vectors alone."""

from wordkin.core.types import PathLike
from wordkin.models import facebook as facebook_models
from wordkin.models.fasttext import load_facebook_model
from wordkin.models.word2vec import Word2Vec
from wordkin.storage.formats import Format, facebook, format_for_name, native
from wordkin.vectors import KeyedVectors, load_vectors, save_vectors
from wordkin.vectors.archive import MODEL_PREFIX


def holds_model(path: PathLike) -> bool:
    """Whether this is a native file of a whole model."""
    return (
        native.is_native(path)
        and "model" in native.read_archive(path, "r", skip=MODEL_PREFIX).metadata
    )


def load_model(path: PathLike, mmap: str | None = None, encoding: str = "utf-8") -> Word2Vec | None:
    """The whole model in a native file or in fastText's, if the file holds one."""
    if facebook.holds_word_model(path):
        return load_facebook_model(path, encoding)
    return Word2Vec.load(path, mmap) if holds_model(path) else None


def load_model_or_vectors(path: PathLike, encoding: str = "utf-8") -> Word2Vec | KeyedVectors:
    """All that the file holds, read-only. `encoding` is for any file but a native one."""
    if holds_model(path):
        native.verify_archive(path)  # mapping it checks nothing
    return load_model(path, "r", encoding) or load_vectors(path, encoding=encoding)


def save_model(model: Word2Vec, path: PathLike, to: Format | None = None) -> None:
    """As much of it as the format holds."""
    match chosen := to or format_for_name(path):
        case "native":
            model.save(path)
        case "fasttext":
            facebook.write_facebook(path, facebook_models.pack_model(model))
        case _:
            save_vectors(model.wv, path, chosen)
