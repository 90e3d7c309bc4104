"""Vectors of words, from lines of text or from a table's column."""

import wordkin
from wordkin.cli.jobs import vectors
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.reading import ColumnOptions, refuse_any
from wordkin.cli.titles import TitleOptions
from wordkin.cli.train_options import (
    HoldoutOption,
    Request,
    SubwordOptions,
    TuneOption,
    VectorOptions,
)
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.source import Source, TextFiles


def _source(request: Request) -> Source:
    if request.columns.column:
        return wordkin.TableColumn(request.corpus, encoding=request.encoding, **request.reading())
    refuse_any(
        request.reading(),
        needs="a table: add --column, --item and --group-by, --baskets or --graph",
    )
    return TextFiles(request.corpus)


def train(request: Request, stored: Word2Vec | None) -> None:
    model = vectors.model_for(request, stored)
    vectors.learn_and_save(model, _source(request), request)


JOB = TrainingJob(
    name="text",
    flags="no flag",
    takes=(VectorOptions, SubwordOptions, ColumnOptions, TitleOptions, HoldoutOption, TuneOption),
    train=train,
)
