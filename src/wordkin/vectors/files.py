"""Opening vectors from a file of any format, and writing the format that a name stands for."""

import copy
from typing import get_args

import numpy as np

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError, TrainingError, warn
from wordkin.formats import native, tables
from wordkin.formats.fasttext_codec import read_fasttext, write_fasttext
from wordkin.formats.identify import identify
from wordkin.formats.names import Format, format_for_name
from wordkin.formats.storable import naming
from wordkin.storage.decoding import errors_of
from wordkin.storage.files import plain_size
from wordkin.vectors.archive import MODEL_PREFIX, documents_in
from wordkin.vectors.fasttext_adapter import file_from_vectors, vectors_from_file
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.subwords import FastTextKeyedVectors
from wordkin.vectors.titles import titles_of


def load_vectors(
    path: PathLike,
    *,
    encoding: str = "utf8",
    unicode_errors: str | None = None,
    limit: int | None = None,
    lasting: bool = False,
    documents: bool = False,
    words: bool = False,
) -> KeyedVectors:
    """The first `limit` vectors of a file in any format, or those of a model's `documents`.

    A model whose words are untrained, as PV-DBOW's are, gives its documents. A caller that needs
    `words` gets an error for it.

    A native file is mapped, read-only, and checked if all its rows are used. For a `lasting` use,
    during which the file may be written over, it is read into memory if it fits.
    """
    if limit is not None and limit < 0:
        raise SettingsError(f"limit must not be negative, but is {limit}")
    if documents:
        return _load_documents(path, limit)
    identity = identify(path)
    if identity.is_fasttext:
        file = read_fasttext(path, encoding, lasting)
        return vectors_from_file(file, limit, unicode_errors or errors_of(encoding))
    if not identity.is_native:
        return KeyedVectors.load_word2vec_format(
            path, encoding=encoding, unicode_errors=unicode_errors, limit=limit
        )
    if identity.has_trained_words:
        return _load_native(path, limit, lasting)
    if words or not identity.has_documents:
        raise TrainingError(f"{path}: {KeyedVectors.UNTRAINED}")
    return _load_documents(path, limit)


def _load_native(path: PathLike, limit: int | None, lasting: bool) -> KeyedVectors:
    in_memory = lasting and native.fits_in_memory(path)
    if in_memory and not limit:
        return KeyedVectors.load(path)
    vectors = KeyedVectors.load(path, mmap="r")
    if limit and limit < len(vectors):
        vectors.keep_rows(np.arange(limit))  # which copies them
        is_mapped = isinstance(vectors, FastTextKeyedVectors)  # the n-grams' rows still are
    else:
        is_mapped = plain_size(path) is not None
        if is_mapped:  # mapping checks no matrix
            native.verify_archive(path, skip=MODEL_PREFIX)
    return copy.deepcopy(vectors) if in_memory and is_mapped else vectors


def _load_documents(path: PathLike, limit: int | None) -> KeyedVectors:
    if not identify(path).is_native:
        raise SettingsError(f"{path} is no wordkin model, and only those hold documents")
    archive = native.read_archive(path, None if native.fits_in_memory(path) else "r")
    native.warn_if_unfinished(path, archive)
    with naming(path):
        vectors = KeyedVectors.from_archive(documents_in(archive))
    if limit and limit < len(vectors):
        vectors.keep_rows(np.arange(limit))
    return vectors


def warn_of_lost_subwords(vectors: KeyedVectors, path: PathLike, chosen: Format) -> None:
    # The writer for model2vec refuses them.
    if vectors.can_infer("") and chosen not in ("native", "fasttext", "model2vec"):
        kind = f"word2vec {chosen}" if chosen in ("text", "binary") else chosen
        warn(
            f"{path} is written as {kind}, which leaves the subwords out: unseen words will have "
            "no vector. To keep them, name a .wordkin file, or add to='fasttext'."
        )


def save_vectors(vectors: KeyedVectors, path: PathLike, to: Format | None = None) -> None:
    """Write the format `to`, by default the one that the name stands for."""
    chosen = to or format_for_name(path, has_subwords=vectors.can_infer(""))
    if chosen != "native":
        vectors.check_trained()
    warn_of_lost_subwords(vectors, path, chosen)
    if chosen in ("fasttext", "text", "binary", "glove", "npy") and titles_of(vectors):
        warn(f"{path} has no place for the titles: .wordkin, .csv and .parquet files keep them")
    match chosen:
        case "native":
            vectors.save(path)
        case "fasttext":
            write_fasttext(path, file_from_vectors(vectors))
        case "text" | "binary" | "glove":
            vectors.save_word2vec_format(
                path, binary=chosen == "binary", write_header=to != "glove"
            )
        case "csv" | "tsv":
            keys, matrix = vectors.keys_and_matrix()
            separator = tables.SEPARATORS[chosen]
            tables.write_delimited(path, keys, matrix, separator, titles=titles_of(vectors))
        case "parquet":
            keys, matrix = vectors.keys_and_matrix()
            tables.write_parquet(path, keys, matrix, titles_of(vectors))
        case "npy":
            keys, matrix = vectors.keys_and_matrix()
            tables.write_npy(path, keys, matrix)
        case "projector":
            vectors.save_projector(path)
        case "model2vec":
            vectors.save_model2vec(path)
        case _:
            raise SettingsError(f"the format must be one of {get_args(Format)}, not {to!r}")
