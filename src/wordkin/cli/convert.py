"""The command `wordkin convert`."""

from typing import Annotated

import typer

from wordkin.cli.vector_options import Documents, Encoding, Limit, Model, Target
from wordkin.storage.files import check_output
from wordkin.storage.formats import facebook, format_for_name
from wordkin.vectors import load_vectors, save_vectors


def convert(
    model: Model,
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUT",
            help=".bin is word2vec binary, .txt and .vec are word2vec text, .csv, .tsv, .parquet "
            "and .npy are what they say, and any other name is native. "
            "Add .gz, .bz2, .xz or .zip to compress.",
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
    documents: Documents = False,
) -> None:
    """Write a file's vectors in another format. A model stays whole only to or from fastText's."""
    target = to or Target(format_for_name(output))
    if target is not Target.PROJECTOR:
        check_output(output, [model])
    is_imported = target is Target.NATIVE and facebook.is_facebook(model)
    if limit is None and not documents and (is_imported or target is Target.FASTTEXT):
        from wordkin.models import opening  # other commands need not wait for the model's modules

        if whole := opening.load_whole(model, encoding):
            opening.save_model(whole, output, target.value)
            return
    vectors = load_vectors(
        model, encoding=encoding, unicode_errors=unicode_errors, limit=limit, documents=documents
    )
    save_vectors(vectors, output, target.value)


COMMANDS = (convert,)
