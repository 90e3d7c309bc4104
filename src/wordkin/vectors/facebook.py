"""Vectors to and from the content of fastText's files."""

import numpy as np

from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats.facebook import Arguments, Facebook, damaged
from wordkin.formats.writing import check_shape
from wordkin.layers.ngrams import NGrams
from wordkin.layers.subwords import Subwords, in_parts
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.subwords import FastTextKeyedVectors


def from_facebook(
    file: Facebook, limit: int | None = None, unicode_errors: str | None = None
) -> FastTextKeyedVectors:
    """The first `limit` words have a row. A large file's vectors are kept in a temporary one."""
    arguments, kept = file.arguments, slice(limit or None)
    try:
        ngrams = NGrams(arguments.minn, arguments.maxn, arguments.bucket, file.encoding)
    except SettingsError as error:
        raise damaged(file.path, str(error)) from error
    subwords = Subwords(ngrams, file.buckets, file.ngram_rows, file.is_pruned)
    vectors = FastTextKeyedVectors(arguments.dim)
    with np.errstate(over="ignore", invalid="ignore"):
        vectors.set_parts(file.words[kept], file.word_rows[kept], subwords)
    vectors.expandos["count"] = file.counts[kept]
    if not all(np.isfinite(vectors.peek_vectors()[at]).all() for at in in_parts(len(vectors))):
        raise damaged(file.path, "its vectors hold NaN or infinity")
    if unicode_errors is not None:  # only now, since the n-grams are those of the bytes
        try:
            keys = [
                ngrams.encode(k).decode(file.encoding, unicode_errors) for k in file.words[kept]
            ]
        except (LookupError, UnicodeError) as error:
            raise FormatError(f"{file.path}: {error}. Try unicode_errors='replace'.") from error
        vectors.index_to_key, vectors.key_to_index = keys, {k: row for row, k in enumerate(keys)}
    vectors.follow_keys()
    return vectors


def to_facebook(vectors: KeyedVectors) -> Facebook:
    """With no outputs. Vectors that have no subwords give a model that has no buckets."""
    vectors.check_trained()
    words, matrix = vectors.keys_and_matrix()
    check_shape(words, matrix)
    if vectors.tokenizer is not None:
        warn(
            "a fastText model has no place for the tokenizer, the stop words or the phrases: "
            "give it text that has been through them"
        )
    counts = np.asarray(vectors.attributes().get("count", np.ones(len(words))), np.int64)
    counts = counts[: len(words)]
    subwords = Subwords.untrained(NGrams(0, 0, 0), vectors.vector_size)
    if isinstance(vectors, FastTextKeyedVectors):
        subwords, matrix = vectors.subwords, vectors.own_rows()
    ngrams, buckets, ngram_rows, is_pruned = subwords
    arguments = Arguments(vectors.vector_size, bucket=ngrams.bucket, minn=ngrams.min_n)
    arguments = arguments._replace(maxn=ngrams.max_n if ngrams.lengths else 0)
    rows = matrix, buckets, ngram_rows, None
    return Facebook(arguments, words, counts, int(counts.sum()), *rows, is_pruned, ngrams.encoding)
