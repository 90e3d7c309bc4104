"""Vectors of documents: lines, rows of a table, or whole files."""

from typing import cast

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
from wordkin.sources.documents import TaggedFiles, TaggedLineDocument, TaggedTable
from wordkin.sources.source import Iterated, Source

FILE_TAG = "file"


def _source(request: Request, first_number: int) -> Source:
    paths, encoding, tags = request.corpus, request.encoding, request.documents.tag or []
    if request.columns.column:
        return Iterated(
            TaggedTable(
                paths, tags=tags, start=first_number, encoding=encoding, **request.reading()
            )
        )
    refuse_any(request.reading(), needs="--column")
    if not tags:
        return Iterated(TaggedLineDocument(paths, first_number))
    if [tag.lower() for tag in tags] != [FILE_TAG]:
        raise SettingsError(
            f"--tag names a table's column, so it needs --column. --tag {FILE_TAG} makes each "
            "file a document, and with no --tag each line is one."
        )
    return Iterated(TaggedFiles(paths, encoding=encoding))


def train(request: Request, stored: Word2Vec | None) -> None:
    if request.vectors.model in (ArchitectureName.CBOW, ArchitectureName.SKIPGRAM):
        raise SettingsError("with --documents, --model is dm, for cbow, or dbow, for skipgram")
    if request.output.to is Target.FASTTEXT:
        raise SettingsError("--to fasttext does not go with documents: it has no place for them")
    model = cast(Doc2Vec, vectors.model_for(request, stored))
    vectors.learn_and_save(model, _source(request, model.next_number()), request)


JOB = TrainingJob(
    name="documents",
    flags="--documents",
    takes=(VectorOptions, DocumentOptions, ColumnOptions, TitleOptions),
    train=train,
)
