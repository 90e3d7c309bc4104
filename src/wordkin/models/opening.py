"""Opening and writing a file that may hold a whole model, or vectors alone."""

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError
from wordkin.formats import native
from wordkin.formats.fasttext_codec import write_fasttext
from wordkin.formats.identify import identify
from wordkin.formats.names import Format, format_for_name
from wordkin.models.classifier import TextClassifier
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.fasttext import load_facebook_model
from wordkin.models.word2vec import Word2Vec
from wordkin.vectors import KeyedVectors, load_vectors, save_vectors
from wordkin.vectors.fasttext_adapter import file_from_model


def load_model(path: PathLike, mmap: str | None = None, encoding: str = "utf-8") -> Word2Vec | None:
    """The whole model in a native file or in fastText's, if the file holds one."""
    identity = identify(path)
    if identity.kind != "model":
        return None
    if identity.is_fasttext:
        return load_facebook_model(path, encoding)
    return Word2Vec.load(path, mmap)


def load_whole(path: PathLike, encoding: str = "utf-8") -> Word2Vec | TextClassifier | None:
    if identify(path).kind == "classifier":
        return TextClassifier.load(path)
    return load_model(path, encoding=encoding)


def load_model_or_vectors(path: PathLike, encoding: str = "utf-8") -> Word2Vec | KeyedVectors:
    """All that the file holds, read-only. `encoding` is for any file but a native one."""
    identity = identify(path)
    if identity.is_native and identity.kind == "model":
        native.verify_archive(path)  # mapping it checks nothing
    return load_model(path, mmap="r", encoding=encoding) or load_vectors(path, encoding=encoding)


def main_vectors(model: Word2Vec) -> KeyedVectors:
    """Those that it was trained for."""
    return model.dv if isinstance(model, Doc2Vec) else model.wv


def save_model(model: Word2Vec | TextClassifier, path: PathLike, to: Format | None = None) -> None:
    """As much of it as the format holds."""
    has_subwords = isinstance(model, Word2Vec) and model.wv.can_infer("")
    chosen = to or format_for_name(path, has_subwords=has_subwords)
    if chosen == "native":
        model.save(path)
    elif isinstance(model, TextClassifier):
        check_classifier_format(chosen)
        model.save_facebook(path)
    elif chosen == "fasttext":
        if isinstance(model, Doc2Vec):
            raise SettingsError(
                "fastText's format has no place for documents. Add documents=True to write their "
                "vectors as if they were words, or vectors_only=True."
            )
        write_fasttext(path, file_from_model(model))
    else:
        save_vectors(main_vectors(model), path, chosen)


def check_classifier_format(chosen: Format) -> None:
    if chosen not in ("native", "fasttext"):
        raise SettingsError("a classifier needs a name such as model.wordkin, or to='fasttext'")
