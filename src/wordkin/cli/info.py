"""The command `wordkin info`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from numpy.typing import NDArray

from wordkin.cli.shared_options import AsJson, Encoding, Model, UnicodeErrors
from wordkin.cli.terminal import print_json, print_text
from wordkin.formats.fasttext_codec import read_fasttext
from wordkin.formats.identify import identify
from wordkin.formats.native import read_archive, verify_archive
from wordkin.formats.reading import read_word2vec
from wordkin.formats.storable import naming
from wordkin.formats.tiered import CodedRows, TieredRows
from wordkin.storage.decoding import with_errors
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import MODEL_PREFIX
from wordkin.vectors.text_rules import MODEL_PHRASES

_FIRST_WORDS = 10


def _describe_vectors(keys: list[Any], matrix: NDArray[Any]) -> dict[str, Any]:
    shape = {"words": len(keys), "vector_size": matrix.shape[1]}
    return {**shape, "dtype": matrix.dtype.name, "first_words": keys[:_FIRST_WORDS]}


def _coding(matrix: Any) -> str | None:
    if not isinstance(matrix, CodedRows):
        return None
    tiers = TieredRows.of(matrix)
    told = [f"{len(tier):,} rows at {tier.part} number(s) a byte" for tier in tiers.coded]
    if len(tiers.plain):
        told.append(f"{len(tiers.plain):,} rows as floats")
    return ", ".join(told)


def _describe(path: str, encoding: str) -> dict[str, Any]:
    if identify(path).is_fasttext:
        file = read_fasttext(path, encoding)
        about = {"format": "fastText", "kind": "model", "settings": file.arguments._asdict()}
        return (
            about | _describe_vectors(file.words, file.word_rows) | {"buckets": len(file.buckets)}
        )
    if not identify(path).is_native:
        keys, matrix, layout = read_word2vec(path, encoding=encoding)
        return {"format": layout.name, "kind": "vectors", **_describe_vectors(keys, matrix)}
    archive = read_archive(path, mmap="r", skip=MODEL_PREFIX, keep=MODEL_PHRASES)
    facts = {"format": "native", "kind": archive.metadata.get("kind")}
    if "vectors" in archive.tensors:
        with naming(path):
            vectors = KeyedVectors.from_archive(archive)
        facts |= _describe_vectors(*vectors.keys_and_matrix())
        facts["attributes"] = list(vectors.expandos)
    if "compressed" in archive.metadata:
        coded = {name: _coding(rows) for name, rows in archive.tensors.items()}
        about = archive.metadata["compressed"] | {name: how for name, how in coded.items() if how}
        return facts | archive.metadata | {"compressed": about | {"can_train": False}}
    return facts | archive.metadata


def _verdict(path: str) -> str:
    if identify(path).is_fasttext:
        return "this format has none; its sizes agree"
    if not identify(path).is_native:
        return "this format has none; every row was read"
    unchecked = verify_archive(path)
    return f"none is stored for {', '.join(unchecked)}" if unchecked else "all match"


def _outline(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield f"{indent}{name}:"
            yield from _outline(value, indent + "  ")
        else:
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{indent}{name}: {shown}"


def info(
    model: Model,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read all of the file, and compare its checksums.")
    ] = False,
) -> None:
    """Print a file's format, kind and size, and how a model was trained."""
    encoding = with_errors(encoding, unicode_errors)
    facts = {"file": model, **_describe(model, encoding)}
    if verify:
        facts["checksums"] = _verdict(model)
    if as_json:
        print_json(facts)
    else:
        for line in _outline(facts):
            print_text(line)
