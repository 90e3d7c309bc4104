"""Time training on the GPU beside the CPU, score both, and print a Markdown table.

    python benchmarks/gpu.py CORPUS

CORPUS is plain text with one sentence a line. The speed is that of training alone, without reading,
compiling, or copying to and from the GPU. The quality columns use gensim's English test sets.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from measure import MODELS, model_settings, print_table
from tasks import english_scores

from wordkin import KeyedVectors, Word2Vec, WordkinError
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.cuda.backend import CudaBackend

SCORES = "Analogy", "WS-353", "SimLex"


@contextmanager
def timing(backend: Any) -> Iterator[list[float]]:
    """The seconds of each round of training. A callback would add a copy of the model an epoch."""
    rounds, train = [], backend.train

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        outcomes = train(*arguments)
        rounds.append(time.perf_counter() - start)
        return outcomes

    with mock.patch.object(backend, "train", timed):
        yield rounds


def quality(vectors: KeyedVectors) -> list[str]:
    try:
        scores = english_scores(vectors, [])
    except WordkinError:  # the corpus is not English
        return [""] * len(SCORES)
    return [f"{scores[name]:.3f}" for name in SCORES]


def compare(name: str, options: argparse.Namespace) -> list[list[str]]:
    speeds, scores = {}, {}
    settings = model_settings(name) | {"vector_size": options.dim}
    settings |= {"epochs": options.epochs, "workers": options.threads}
    for device, backend in {"cuda": CudaBackend, "cpu": CpuBackend}.items():
        with timing(backend) as rounds:
            model = Word2Vec(corpus_file=options.corpus, device=device, **settings)
        speeds[device] = model.corpus_total_words * options.epochs / sum(rounds)
        scores[device] = [f"{model.loss_history[-1]:.3f}", *quality(model.wv)]
    return [
        [name, device, f"{speed / 1e6:.1f}", f"{speed / speeds['cpu']:.1f}", *scores[device]]
        for device, speed in speeds.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dim", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2, help="of the CPU")
    options = parser.parse_args()

    rows = [["Model", "Device", "M words/s", "Times the CPU", "Last loss", *SCORES]]
    for name in options.models:
        rows += compare(name, options)
    print_table(rows)


if __name__ == "__main__":
    main()
