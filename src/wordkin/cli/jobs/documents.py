"""Vectors of documents: lines, rows of a table, or whole files."""

from collections.abc import Iterable
from typing import Any, cast

from wordkin.cli.jobs import vectors
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.reading import ColumnOptions, refuse_any
from wordkin.cli.shared_options import Target
from wordkin.cli.titles import TitleOptions
from wordkin.cli.train_options import (
    ArchitectureName,
    DocumentOptions,
    Request,
    VectorOptions,
)
from wordkin.errors import SettingsError
from wordkin.models.doc2vec import Doc2Vec
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.documents import TaggedDocument, TaggedFiles, TaggedLineDocument, TaggedTable
from wordkin.sources.source import Iterated

FILE_TAG = "file"


def documents_in(
    paths: list[str], encoding: str, tags: list[str], table: dict[str, Any], first_number: int
) -> Iterable[TaggedDocument]:
    """`table` has the options that were given for reading one."""
    if "column" in table:
        return TaggedTable(paths, tags=tags, start=first_number, encoding=encoding, **table)
    refuse_any(table, needs="--column")
    if not tags:
        return TaggedLineDocument(paths, first_number, encoding=encoding)
    if [tag.lower() for tag in tags] != [FILE_TAG]:
        raise SettingsError(
            f"--tag names a table's column, so it needs --column. --tag {FILE_TAG} makes each "
            "file a document, and with no --tag each line is one."
        )
    return TaggedFiles(paths, encoding=encoding)


def train(request: Request, stored: Word2Vec | None) -> None:
    if request.vectors.model in (ArchitectureName.CBOW, ArchitectureName.SKIPGRAM):
        raise SettingsError("with --documents, --model is dm, for cbow, or dbow, for skipgram")
    if request.output.to is Target.FASTTEXT:
        raise SettingsError("--to fasttext does not go with documents: it has no place for them")
    model = cast(Doc2Vec, vectors.model_for(request, stored))
    documents = documents_in(
        paths=request.corpus,
        encoding=request.encoding,
        tags=request.documents.tag or [],
        table=request.reading(),
        first_number=model.next_number(),
    )
    vectors.learn_and_save(model, Iterated(documents), request)


JOB = TrainingJob(
    name="documents",
    flags="--documents",
    takes=(VectorOptions, DocumentOptions, ColumnOptions, TitleOptions),
    train=train,
)
