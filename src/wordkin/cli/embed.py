"""The command `wordkin embed`."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from wordkin.cli.reading import TableFileOptions
from wordkin.cli.reporting import hide_what_is_read, say
from wordkin.cli.shared_options import Force, Model, Quiet, TokenizerName, UnicodeErrors
from wordkin.cli.terminal import end_of_input_keys
from wordkin.cli.text_input import IdColumn, MoreTextFiles, TextColumns, TextFile, read_texts
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.outputs import check_output
from wordkin.formats.text_vectors import (
    VectorBatch,
    kind_for_name,
    write_json_lines,
    write_text_vectors,
)
from wordkin.sources.marked import without_marks
from wordkin.storage.decoding import with_errors
from wordkin.text.lines import STDIN
from wordkin.vectors import load_vectors

if TYPE_CHECKING:
    from wordkin.vectors.embedding import Embedded


def _with_ids(
    parts: Iterable["Embedded"], ids: Iterator[str | None] | None
) -> Iterator[VectorBatch]:
    from wordkin.vectors.embedding import warn_of_unknown_texts

    count = unknown = 0
    for part in parts:
        if not np.isfinite(part.means).all():
            number = count + 1 + int(np.isfinite(part.means).all(axis=1).argmin())
            raise FormatError(
                f"the vector of text {number:,} holds NaN or infinity: the model's vectors are "
                "spoiled. Train or fetch it again."
            )
        own_ids = None if ids is None else [*map(str, itertools.islice(ids, len(part.means)))]
        yield VectorBatch(part.means, own_ids)
        count += len(part.means)
        unknown += part.unknown_texts
    warn_of_unknown_texts(unknown, count)


def embed(
    model: Model,
    file: TextFile = STDIN,
    more_files: MoreTextFiles = None,
    column: TextColumns = None,
    id_column: IdColumn = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help=".parquet, .npy, .csv, .tsv or .jsonl.",
            show_default="JSON lines on standard output",
        ),
    ] = None,
    weighted: Annotated[
        bool,
        typer.Option("--weighted", help="Let common words count for less: better for search."),
    ] = False,
    tokenizer: Annotated[
        TokenizerName | None, typer.Option(help="Split the texts another way than the model does.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the texts.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    force: Force = False,
    quiet: Quiet = False,
    *,
    table: TableFileOptions,
) -> None:
    """Write each text's vector, the mean of its words' vectors, a row for each text."""
    files = [file, *(more_files or [])]
    encoding = with_errors(encoding, unicode_errors)
    if quiet:
        hide_what_is_read()
    if output is not None:
        check_output(output, [model, *files], kind=kind_for_name(output), force=force)
    ids, texts = read_texts(files, column, id_column, encoding, table)
    wv = load_vectors(model, words=True)
    if wv.needs_tokenizer and tokenizer is None:
        raise SettingsError(
            f"{model} was trained with a tokenizer function, which its file could not hold. Choose "
            "another with --tokenizer, or split the texts first and add --tokenizer whitespace."
        )
    embedder = wv.embedder(weighted=weighted, tokenizer=tokenizer.value if tokenizer else None)
    # With their labels, the vectors of labelled lines would give those away.
    parts: Iterable[Embedded]
    if files == [STDIN] and column is None and sys.stdin.isatty():
        say(f"Type a text, then Enter. {end_of_input_keys()} ends.")
        parts = (embedder.mean_vectors([without_marks(line)]) for line in sys.stdin)
    else:
        parts = embedder.stream(map(without_marks, texts))
    has_ids = id_column is not None
    batches = _with_ids(parts, ids if has_ids else None)
    if output is None:
        write_json_lines(sys.stdout.buffer, batches)
    else:
        write_text_vectors(output, batches, dimension=wv.vector_size, has_ids=has_ids)
