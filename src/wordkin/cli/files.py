"""The commands on files of vectors: convert and info."""

import json
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from wordkin.cli.terminal import print_json, print_text
from wordkin.cli.vector_options import AsJson, Encoding, Limit, Model
from wordkin.errors import FormatError
from wordkin.storage.files import check_output
from wordkin.storage.formats import format_for_name
from wordkin.storage.formats.native import is_native, read_archive
from wordkin.storage.formats.reading import read_word2vec
from wordkin.vectors import KeyedVectors, load_vectors
from wordkin.vectors.archive import MODEL_PREFIX

_FIRST_WORDS = 10


class Target(StrEnum):
    NATIVE = "native"
    TEXT = "text"
    BINARY = "binary"
    GLOVE = "glove"
    PROJECTOR = "projector"


def convert(
    model: Model,
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUT",
            help=".bin is word2vec binary, .txt and .vec are word2vec text, and any other name is "
            "native. Add .gz, .bz2, .xz or .zip to compress.",
        ),
    ],
    to: Annotated[
        Target | None,
        typer.Option(help="The format, whatever the name. For projector, OUT is a folder."),
    ] = None,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    unicode_errors: Annotated[
        str | None, typer.Option(help="What to do with invalid words: strict, replace or ignore.")
    ] = None,
) -> None:
    """Write a file's vectors in another format. A model's training state is left behind."""
    target = to or Target(format_for_name(output))
    if target is not Target.PROJECTOR:
        check_output(output, [model])
    vectors = load_vectors(model, encoding=encoding, unicode_errors=unicode_errors, limit=limit)
    if target is Target.PROJECTOR:
        vectors.save_projector(output)
    elif target is Target.NATIVE:
        vectors.save(output)
    else:
        vectors.save_word2vec_format(
            output, binary=target is Target.BINARY, write_header=target is not Target.GLOVE
        )


def _describe(path: str, encoding: str) -> dict[str, Any]:
    keys: list[Any]
    extra: dict[str, Any] = {}
    if is_native(path):
        archive = read_archive(path, mmap="r", skip=MODEL_PREFIX)
        try:
            vectors = KeyedVectors.from_archive(archive)
        except FormatError as error:
            raise FormatError(f"{path}: {error}") from error
        name, keys, matrix = "native", vectors.index_to_key, vectors.vectors
        extra = {"attributes": list(vectors.expandos), **archive.metadata}
    else:
        keys, matrix, layout = read_word2vec(path, encoding=encoding)
        name = layout.name
    return {
        "file": path,
        "format": name,
        "words": len(keys),
        "vector_size": matrix.shape[1],
        "dtype": matrix.dtype.name,
        "first_words": keys[:_FIRST_WORDS],
        **extra,
    }


def _outline(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield f"{indent}{name}:"
            yield from _outline(value, indent + "  ")
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{indent}{name}: {shown}"


def info(model: Model, encoding: Encoding = "utf-8", as_json: AsJson = False) -> None:
    """Print a file's format and size, and how a model was trained."""
    facts = _describe(model, encoding)
    if as_json:
        print_json(facts)
    else:
        for line in _outline(facts):
            print_text(line)


COMMANDS: list[Callable[..., None]] = [convert, info]
