"""The kinds of file that wordkin reads or writes. `identify.py` tells which one a file is."""

from typing import Literal, NamedTuple

from wordkin.formats.names import Format

Kind = Literal[
    # Native files, by the kind in their header.
    "model",
    "classifier",
    "vectors",
    "phrases",
    "index",
    "comparison",
    # Vectors in the other formats.
    "word2vec",
    "glove",
    "fasttext",
    "table",
    "npy",
    "projector",
    "model2vec",
    # Results.
    "keys",
    "neighbours",
    "classes",
    "vocabulary",
    "predictions",
    "text_vectors",
    "changes",
    "figure",
    "corpus",  # no file is known to be this: one text looks like another
]


class AboutKind(NamedTuple):
    description: str  # completes "this file holds ..."
    opener: str | None = None  # for a native file, what opens it in Python
    formats: tuple[Format, ...] = ()  # those of vectors that give this kind


KINDS: dict[Kind, AboutKind] = {
    "model": AboutKind("a whole model", opener="Word2Vec.load"),
    "classifier": AboutKind("a classifier", opener="TextClassifier.load"),
    "vectors": AboutKind("word vectors", opener="KeyedVectors.load"),
    "phrases": AboutKind("phrases", opener="Phrases.load or FrozenPhrases.load"),
    "index": AboutKind("an index", opener="ApproximateIndex.load"),
    "comparison": AboutKind("a comparison of corpora", opener="Comparison.load"),
    "word2vec": AboutKind("vectors in word2vec's format", formats=("text", "binary")),
    "glove": AboutKind("vectors in GloVe's format", formats=("glove",)),
    "fasttext": AboutKind("a fastText model", formats=("fasttext",)),
    "table": AboutKind("a table of vectors", formats=("csv", "tsv", "parquet")),
    "npy": AboutKind("a NumPy array", formats=("npy",)),
    "projector": AboutKind("the projector's files", formats=("projector",)),
    "model2vec": AboutKind("a model for model2vec", formats=("model2vec",)),
    "keys": AboutKind("a list of keys"),
    "neighbours": AboutKind("a table of neighbours"),
    "classes": AboutKind("keys with their classes"),
    "vocabulary": AboutKind("words with their counts"),
    "predictions": AboutKind("predicted labels"),
    "text_vectors": AboutKind("the vectors of texts"),
    "changes": AboutKind("a table of words from two corpora"),
    "figure": AboutKind("a figure"),
    "corpus": AboutKind("text"),
}


def describe(kind: Kind) -> str:
    """For a message that may set files of different formats side by side."""
    if kind == "vectors":
        return "vectors in the native format"
    return KINDS[kind].description


def known_kind(name: object) -> Kind | None:
    """The kind of this name in a header. None if only a newer wordkin knows it."""
    return next((kind for kind in KINDS if kind == name), None)


def kind_of_format(chosen: Format, if_native: Kind = "model") -> Kind:
    """The kind of file that writing this format gives."""
    for kind, about in KINDS.items():
        if chosen in about.formats:
            return kind
    return if_native
