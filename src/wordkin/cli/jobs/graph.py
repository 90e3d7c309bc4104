"""Vectors of nodes, from random walks on a graph."""

import wordkin
from wordkin.cli.groups import given
from wordkin.cli.jobs import vectors
from wordkin.cli.jobs.job import TrainingJob
from wordkin.cli.reading import GraphOptions, refuse_any
from wordkin.cli.titles import TitleOptions
from wordkin.cli.train_options import ArchitectureName, Request, SubwordOptions, VectorOptions
from wordkin.models.word2vec import Word2Vec


def train(request: Request, stored: Word2Vec | None) -> None:
    refuse_any(given(lists=request.rows.lists), needs="--column")
    options = request.reading()
    del options["graph"]
    if stored is None:
        request = request.with_defaults(model=ArchitectureName.SKIPGRAM, window="10", min_count=1)
    model = vectors.model_for(request, stored)
    walks = wordkin.RandomWalks(
        request.corpus, seed=model.seed, encoding=request.encoding, **options
    )
    vectors.learn_and_save(model, walks, request)


JOB = TrainingJob(
    name="a graph",
    flags="--graph",
    takes=(VectorOptions, SubwordOptions, GraphOptions, TitleOptions),
    train=train,
)
