"""Measure replicas, and print a Markdown table.

    python benchmarks/replicas.py speed CORPUS     2 replicas on 2 cores, against one thread
    python benchmarks/replicas.py quality CORPUS   analogy accuracy on gensim's English questions
    python benchmarks/replicas.py rounds CORPUS    bytes and seconds of a full round on Ray

CORPUS is plain text with one sentence a line. Seconds are those of training alone.
--models and --epochs make a measure quick.
"""

import argparse
import logging
import statistics
import sys
from collections.abc import Iterator
from logging.handlers import BufferingHandler
from typing import Any

from measure import MODELS, model_settings, print_table
from tasks import english_scores

from wordkin import Word2Vec

Rows = Iterator[list[object]]


def train(name: str, options: argparse.Namespace, **settings: Any) -> Word2Vec:
    settings |= model_settings(name) | {"vector_size": options.dim}
    Word2Vec([["a", "b"]] * 9, **settings | {"ray": None, "sample": 0})  # compiles the kernels
    return Word2Vec(corpus_file=options.corpus, epochs=options.epochs, **settings)


def speed(options: argparse.Namespace) -> Rows:
    yield ["Model", "Replicas", "One thread: seconds", "Replicas: seconds", "Times faster"]
    for name in options.models:
        alone = train(name, options, workers=1).total_train_time
        for count in options.replicas or [2]:
            seconds = train(name, options, replicas=count, workers=count).total_train_time
            yield [name, count, f"{alone:.1f}", f"{seconds:.1f}", f"{alone / seconds:.2f}"]


def quality(options: argparse.Namespace) -> Rows:
    counts = options.replicas or [0, 2, 8, 32]
    yield ["Model", *(f"{count} replicas" if count else "No replicas" for count in counts)]
    for name in options.models:
        scores = []
        for count in counts:
            vectors = train(name, options, replicas=count or None).wv
            scores.append(f"{english_scores(vectors, [])['Analogy']:.3f}")
            print(f"{name}, replicas={count}: {scores[-1]}", file=sys.stderr)
        yield [name, *scores]


def rounds(options: argparse.Namespace) -> Rows:
    logger, log = (
        logging.getLogger("wordkin.training.backends.ray.backend"),
        BufferingHandler(10**9),
    )
    logger.setLevel(logging.DEBUG)
    logger.addHandler(log)
    yield ["Model", "Replicas", "Words", "Training s", "Merging s", "Touched MB", "Merged MB"]
    for name in options.models:
        for count in options.replicas or [2]:
            log.flush()
            train(name, options, replicas=count, ray=options.ray)
            figures: list[Any] = [record.args for record in log.buffer]
            longest = max(words for words, *_ in figures)
            full = [each for each in figures if each[0] > 0.9 * longest]
            words, training, merging, *sizes = map(statistics.median, zip(*full, strict=True))
            times = f"{training:.2f}", f"{merging:.2f}"
            yield [name, count, f"{words:,.0f}", *times, *(f"{size / 1e6:.0f}" for size in sizes)]


def main() -> None:
    measures = {measure.__name__: measure for measure in (speed, quality, rounds)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpus")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--replicas", nargs="+", type=int)
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--ray", default="local", metavar="ADDRESS")
    options = parser.parse_args()
    print_table(list(measures[options.measure](options)))


if __name__ == "__main__":
    main()
