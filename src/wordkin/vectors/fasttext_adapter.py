"""The adapter between what a file of fastText's holds, and wordkin's vectors and models.

`formats/fasttext_codec.py` knows the bytes. This module knows what they mean.
"""

from typing import Any, Protocol

import numpy as np

from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Floats
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats import fasttext_codec as codec
from wordkin.formats.fasttext_codec import Arguments, FastTextFile, damaged, encode_words
from wordkin.formats.writing import check_shape
from wordkin.layers.huffman import Tree
from wordkin.layers.ngrams import NGrams
from wordkin.layers.subwords import Subwords, in_parts
from wordkin.layers.weights import OutputLayer
from wordkin.storage.decoding import checked_encoding
from wordkin.vectors.keyed import KeyedVectors
from wordkin.vectors.subwords import FastTextKeyedVectors

LARGEST_IN_HEADER = 2**31 - 1

# fastText's defaults, which its files do not store.
_RATE = 0.05
_NOISE_EXPONENT = 0.5

# Vectors


def vectors_from_file(
    file: FastTextFile, limit: int | None = None, unicode_errors: str | None = None
) -> FastTextKeyedVectors:
    """Of the first `limit` words. With `unicode_errors`, the words are made valid text."""
    arguments = file.arguments
    kept = slice(limit or None)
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
    if unicode_errors is not None:  # this comes last, since the n-grams are those of the bytes
        spellings = [ngrams.encode(word) for word in file.words[kept]]
        try:
            keys = [spelling.decode(file.encoding, unicode_errors) for spelling in spellings]
        except (LookupError, UnicodeError) as error:
            raise FormatError(f"{file.path}: {error}. Try unicode_errors='replace'.") from error
        vectors.index_to_key = keys
        vectors.key_to_index = {key: row for row, key in enumerate(keys)}
    vectors.follow_keys()
    return vectors


def file_from_vectors(vectors: KeyedVectors) -> FastTextFile:
    """With no outputs. Vectors that have no subwords give a model that has no buckets."""
    vectors.check_trained()
    words, word_rows = vectors.keys_and_matrix()
    check_shape(words, word_rows)
    if vectors.tokenizer is not None:
        warn(
            "a fastText model has no place for the tokenizer, the stop words or the phrases: "
            "give it text that has been through them"
        )
    counts = np.asarray(vectors.attributes().get("count", np.ones(len(words))), np.int64)
    counts = counts[: len(words)]
    if isinstance(vectors, FastTextKeyedVectors):
        subwords = vectors.subwords
        word_rows = vectors.own_rows()
    else:
        subwords = Subwords.untrained(NGrams(0, 0, 0), vectors.vector_size)
    ngrams = subwords.ngrams
    arguments = Arguments(
        dim=vectors.vector_size,
        bucket=ngrams.bucket,
        minn=ngrams.min_n,
        maxn=ngrams.max_n if ngrams.lengths else 0,
    )
    return FastTextFile(
        arguments=arguments,
        words=words,
        counts=counts,
        tokens=int(counts.sum()),
        word_rows=word_rows,
        buckets=subwords.buckets,
        ngram_rows=subwords.matrix,
        is_pruned=subwords.is_pruned,
        encoding=ngrams.encoding,
    )


# Whole models of words


class WordModel(Protocol):
    """What the adapter uses of a model, whose class lies in a higher layer."""

    wv: Any
    left_out: frozenset[str]
    training_history: Any

    @property
    def settings(self) -> Settings: ...
    def apply_settings(self, settings: Settings) -> None: ...
    def build_tree(self, counts: Counts) -> Tree: ...
    def get_output_layer(self) -> OutputLayer: ...
    def set_output_layer(self, layer: OutputLayer | None) -> None: ...


def sample_for(t: float) -> float:
    """fastText keeps every word at a `t` of 1 or more, where `sample` would be a count."""
    return 0 if t >= 1 else t


def _settings_of(file: FastTextFile) -> Settings:
    arguments = file.arguments
    is_hs = arguments.loss == codec.HS
    try:
        return Settings(
            vector_size=arguments.dim,
            sg=int(arguments.model == codec.SKIPGRAM),
            hs=int(is_hs),
            negative=0 if is_hs else arguments.neg,
            ns_exponent=_NOISE_EXPONENT,
            window=arguments.ws,
            sample=sample_for(arguments.t),
            min_count=arguments.min_count,
            alpha=None if is_hs else _RATE,  # type: ignore[arg-type]
            epochs=max(arguments.epoch, 1),
        )
    except SettingsError as error:
        raise damaged(file.path, str(error)) from error


def fill_model(file: FastTextFile, model: WordModel) -> None:
    """Give a new model all that the file holds, so that it can go on training."""
    arguments = file.arguments
    if not arguments.is_of_words:
        cause = "is a classifier" if arguments.model == codec.SUPERVISED else "has a full softmax"
        raise FormatError(
            f"{file.path}: this fastText model {cause}, and cannot go on as a model of words. "
            "load_facebook_vectors opens its vectors, and TextClassifier.load a classifier."
        )
    settings = _settings_of(file)
    if len(file.words) < 2 or file.outputs is None:
        raise FormatError(f"{file.path}: this fastText model has fewer than two words")
    model.apply_settings(settings)
    model.left_out = frozenset()  # the file gives them, even where they equal the defaults
    model.wv = vectors_from_file(file)
    tree = model.build_tree(file.counts) if settings.hs else None
    model.set_output_layer(
        OutputLayer(list(file.words), file.outputs, has_negative=tree is None, tree=tree)
    )
    history = model.training_history
    history.train_count = 1
    history.passes_trained = arguments.epoch
    history.corpus_total_words = file.tokens
    history.effective_min_count = arguments.min_count


def _outputs_for_fasttext(output: OutputLayer, counts: Counts) -> Floats:
    """A file has no tree: fastText builds it from the counts, and the rows must fit that one."""
    if output.has_negative or output.tree is None:
        return output.word_rows
    order = np.argsort(-counts, kind="stable")
    theirs = Tree.from_counts(np.maximum(counts[order], 1), as_fasttext=True)
    if np.array_equal(theirs.relabelled(order).children, output.tree.children):
        return output.node_rows
    warn("fastText would build another Huffman tree, so the output vectors are left out")
    return np.broadcast_to(np.float32(0), output.node_rows.shape)


def _check_same_bytes(file: FastTextFile, encoding: str) -> None:
    asked = encode_words(file.words, checked_encoding(encoding))
    if asked != encode_words(file.words, file.encoding):
        raise SettingsError(
            f"the n-grams were hashed as {file.encoding}, so in {encoding} the words would get "
            "other vectors: leave out encoding="
        )


def file_from_model(model: WordModel, encoding: str | None = None) -> FastTextFile:
    settings = model.settings
    output = model.get_output_layer()
    file = file_from_vectors(model.wv)
    if encoding:
        _check_same_bytes(file, encoding)
    window = LARGEST_IN_HEADER if settings.window == "all" else settings.window
    arguments = file.arguments._replace(
        ws=min(window, LARGEST_IN_HEADER),
        epoch=min(settings.epochs, LARGEST_IN_HEADER),
        min_count=min(int(settings.min_count), LARGEST_IN_HEADER),
        neg=settings.negative,
        loss=codec.NS if output.has_negative else codec.HS,
        model=codec.SKIPGRAM if settings.sg else codec.CBOW,
        t=settings.sample,
    )
    return file._replace(
        arguments=arguments,
        outputs=_outputs_for_fasttext(output, file.counts),
        tokens=max(model.training_history.corpus_total_words, file.tokens),
    )
