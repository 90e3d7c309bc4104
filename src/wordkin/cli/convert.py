"""The command `wordkin convert`."""

from enum import StrEnum
from typing import Annotated, cast, get_args

import typer

import wordkin
from wordkin.cli.groups import given
from wordkin.cli.reading import refuse_any
from wordkin.cli.shared_options import (
    Documents,
    Encoding,
    Force,
    Limit,
    Model,
    TokenizerName,
    UnicodeErrors,
)
from wordkin.errors import SettingsError, warn
from wordkin.formats import native
from wordkin.formats.identify import Identity, identify
from wordkin.formats.kinds import describe, kind_of_format
from wordkin.formats.names import Format, format_for_name
from wordkin.formats.outputs import check_output
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix
from wordkin.vectors import load_vectors, save_vectors

# One more than `train --to` has: model2vec may be refused, which must not end a long run.
_Target = StrEnum("_Target", get_args(Format))  # type: ignore[misc]


def _format_for(output: str, contents: Identity, is_whole: bool, documents: bool) -> Format:
    if is_whole and contents.kind == "classifier" and content_suffix(output) == ".bin":
        raise SettingsError(
            f"{output}: .bin stands for two formats. Add --to fasttext to keep the classifier, "
            "or --to binary for its words' vectors alone."
        )
    return format_for_name(output, has_subwords=contents.has_subwords and not documents)


def _warn_of_parts_left_out(contents: Identity, output: str, chosen: Format) -> None:
    parts = []
    if contents.kind == "classifier":
        parts.append("the classifier")
    if contents.has_documents and contents.has_trained_words:
        parts.append("the documents (--documents writes those)")
    if contents.has_phrases and chosen not in ("native", "model2vec"):
        parts.append("the rules that join phrases")
    if contents.has_tokenizer and chosen not in ("native", "fasttext", "model2vec"):
        parts.append("the tokenizer")
    if parts:
        warn(
            f"{output} gets vectors alone, without {' or '.join(parts)}. A native file keeps "
            "everything, unless --limit is given. Add --vectors-only if the vectors are enough."
        )


def convert(
    model: Model,
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUT",
            help=".bin is word2vec binary, .txt and .vec are word2vec text, .csv, .tsv, .parquet "
            "and .npy are what they say, and a name such as model.wordkin is native. "
            "Add .gz, .bz2, .xz or .zip to compress.",
        ),
    ],
    to: Annotated[
        _Target | None,
        typer.Option(help="The format, whatever the name. projector and model2vec are folders."),
    ] = None,
    vectors_only: Annotated[
        bool, typer.Option("--vectors-only", help="Leave out the rest of a model.")
    ] = False,
    folded: Annotated[
        bool,
        typer.Option("--folded", help="Keep only what a classifier of a few labels predicts with."),
    ] = False,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="For model2vec: give what embed --weighted gives.")
    ] = False,
    tokenizer: Annotated[
        TokenizerName | None,
        typer.Option(help="For model2vec: split texts another way than the model does."),
    ] = None,
    drop_subwords: Annotated[
        bool, typer.Option("--drop-subwords", help="For model2vec: write the known words alone.")
    ] = False,
    limit: Limit = None,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
    documents: Documents = False,
    force: Force = False,
) -> None:
    """Write a file in another format. A native file keeps all of it, and fastText's a model."""
    encoding = with_errors(encoding, unicode_errors)
    if to is None:
        format_for_name(output)  # a bad name is refused before the model is fetched
    contents = identify(model)
    is_whole = not (vectors_only or documents or limit)
    chosen = cast(Format, to.value) if to else _format_for(output, contents, is_whole, documents)
    if contents.kind in ("phrases", "index") and not (is_whole and chosen == "native"):
        raise SettingsError(
            f"{model} holds {describe(contents.kind)} and no vectors, so it converts only to "
            "another native file, and only as a whole"
        )
    if folded and not (is_whole and contents.kind == "classifier"):
        raise SettingsError("--folded needs a classifier, and takes the whole of it")
    if chosen != "model2vec":
        options = given(
            weighted=weighted or None, tokenizer=tokenizer, drop_subwords=drop_subwords or None
        )
        refuse_any(options, needs="--to model2vec")
    elif documents:
        raise SettingsError("a model2vec folder holds words: leave out --documents")
    kind = kind_of_format(chosen, (contents.kind or "vectors") if is_whole else "vectors")
    check_output(output, [model], kind=kind, force=force)

    if folded:
        from wordkin.models import opening  # other commands need not wait for the model's modules

        opening.check_classifier_format(chosen)
        opening.save_model(wordkin.TextClassifier.load(model, mmap="r").folded(), output, chosen)
        return
    if is_whole and chosen == "native" and contents.is_native:
        native.copy_archive(model, output)
        return
    if is_whole and chosen in ("native", "fasttext") and contents.kind in ("model", "classifier"):
        from wordkin.models import opening

        whole = opening.load_whole(model, encoding)
        if whole is not None:
            opening.save_model(whole, output, chosen)
            return
    if limit and contents.is_native:  # or damaged rows would be written with fresh checksums
        native.verify_archive(model)
    vectors = load_vectors(
        model, encoding=encoding, limit=limit, documents=documents, words=chosen == "model2vec"
    )
    if chosen == "model2vec":
        vectors.save_model2vec(
            output,
            weighted=weighted,
            tokenizer=tokenizer.value if tokenizer else None,
            drop_subwords=drop_subwords,
        )
    else:
        save_vectors(vectors, output, chosen)
    if not (vectors_only or documents):
        _warn_of_parts_left_out(contents, output, chosen)
