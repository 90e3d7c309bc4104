"""Vectors of items, from an event log or from baskets."""

import wordkin
from wordkin.cli.groups import given
from wordkin.cli.jobs import vectors
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.reading import ItemOptions, refuse_any
from wordkin.cli.titles import TitleOptions
from wordkin.cli.train_options import (
    HoldoutOption,
    Request,
    SubwordOptions,
    TuneOption,
    VectorOptions,
)
from wordkin.errors import SettingsError
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.source import Source


def _source(request: Request) -> Source:
    items, rows = request.items, request.rows
    refuse_any(given(lists=rows.lists), needs="--column")
    if not items.baskets:
        if items.item is None or items.group_by is None:
            raise SettingsError("an event log needs both --item and --group-by")
        return wordkin.EventLog(request.corpus, encoding=request.encoding, **request.reading())
    if items != ItemOptions(baskets=True):
        raise SettingsError("--baskets does not go with the options of an event log")
    refuse_any(
        given(where=rows.where, time_format=rows.time_format),
        needs="columns, which --baskets has not",
    )
    return wordkin.Baskets(request.corpus, encoding=request.encoding, **rows.given())


def train(request: Request, stored: Word2Vec | None) -> None:
    if stored is not None:
        request = request.with_defaults(update=True)
    elif request.items.baskets:
        request = request.with_defaults(window="all")
    model = vectors.model_for(request, stored)
    vectors.learn_and_save(model, _source(request), request)


JOB = TrainingJob(
    name="an event log or baskets",
    flags="--item and --group-by, or --baskets",
    takes=(VectorOptions, SubwordOptions, ItemOptions, TitleOptions, HoldoutOption, TuneOption),
    train=train,
)
