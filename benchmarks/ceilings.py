"""How near training comes to the machine's limits. Prints a Markdown table.

    python benchmarks/ceilings.py CORPUS

Each model trains for an epoch. Then the same chunks go in turn through every loop to be compared,
many times, and the medians are reported. The ceilings are for one core.
"""

import argparse
import inspect
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from measure import MODELS, model_settings, print_table, seconds_of
from numba import njit
from threadpoolctl import threadpool_limits

from wordkin import Word2Vec
from wordkin.core.types import Ids
from wordkin.kernels import architectures, logistic
from wordkin.kernels.jit import inline
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.simd import FLOATS_PER_LINE, LANES, as_matrix, prefetch
from wordkin.kernels.windows import CENTRE, SIZE, context_word
from wordkin.training.backends.base import Chunk
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import padded_width

CHUNKS, TURNS, RATE = 100, 15, 0.01


@cache
def matrix_product_rate() -> float:
    """Floating-point operations a second, at best."""
    square = np.random.default_rng(0).random((2048, 2048), np.float32)
    with threadpool_limits(1):
        return 2 * len(square) ** 3 / min(seconds_of(lambda: square @ square) for _ in range(10))


@inline
def fetch(row: Any) -> None:
    for column in range(0, row.width, FLOATS_PER_LINE):
        prefetch(row, column)


@inline
def touch(row: Any, one: float) -> None:
    for column in range(0, row.width, LANES):
        row[column] = one * row[column]


def row_loop(width: int) -> Callable[..., float]:
    """Reads and writes the rows that training would, fetched as early, and computes nothing."""

    @njit(error_model="numpy")
    def loop(words: Ids, examples: Ids, decisions: Ids, starts: Ids, *rest: Any) -> float:
        inputs, outputs = as_matrix(rest[2], width), as_matrix(rest[4], width)
        one = np.float32(rest[0] / rest[1])  # the two rates are equal, unknown to the compiler
        for e in range(len(examples)):
            example = examples[e]
            soon = words[min(example[CENTRE] + architectures.WORDS_AHEAD, len(words) - 1)]
            fetch(inputs[max(soon, 0)])
            for i in range(example[SIZE]):
                touch(inputs[context_word(words, example, i)], one)
            for at in range(starts[e], starts[e + 1]):
                fetch(outputs[max(decisions[at + architectures.DECISIONS_AHEAD] >> 1, 0)])
                touch(outputs[max(decisions[at] >> 1, 0)], one)
        return 0.0

    return loop


def kernel_without_loss(width: int, skipgram: bool) -> Callable[..., float]:
    """The real kernel, compiled afresh without the step's lines about the likelihood."""
    lines = inspect.getsource(logistic.logistic_step.py_func).splitlines()
    step = dict(vars(logistic))
    exec("\n".join(line for line in lines if "likelihood" not in line), step)
    module = {"__name__": "without_loss"}
    exec(inspect.getsource(architectures), module)
    module.update(logistic_step=step["logistic_step"], entry_point=njit(error_model="numpy"))
    return module["training_kernel"](width, skipgram, True, architectures.TILE)


def operations(backend: CpuBackend, chunks: list[Chunk], skipgram: bool, dimension: int) -> int:
    """Three multiply-adds a column for each decision. Padding and CBOW's mean do not count."""
    total = 0
    for chunk in chunks:
        words, examples, _ = backend.examples(chunk)
        decisions, starts = backend.decisions(chunk, words, examples)
        outputs = np.diff(np.append(0, np.cumsum(decisions != PADDING))[starts])
        total += int((outputs * (examples[:, SIZE] if skipgram else 1)).sum())
    return 6 * dimension * total


def measure(name: str, options: argparse.Namespace) -> list[str]:
    given = model_settings(name)
    model = Word2Vec(corpus_file=options.corpus, epochs=1, vector_size=options.dim, **given)
    corpus, width = model._training_corpus(None, options.corpus), padded_width(options.dim)

    def backend(threads: int, kernel: Callable[..., float] | None = None) -> CpuBackend:
        settings = replace(model.settings, workers=threads, epochs=5)
        result = CpuBackend(settings, model._weights(), corpus.ids, corpus.longest_sentence)
        result._kernel = kernel or result._kernel
        return result

    loops = {
        "one": backend(1),
        "all": backend(options.threads),
        "rows": backend(1, row_loop(width)),
        "no loss": backend(1, kernel_without_loss(width, bool(model.sg))),
    }
    length = loops["one"].chunk_length
    starts = np.linspace(0, len(corpus.ids) - length, CHUNKS, dtype=int).tolist()
    chunks = [Chunk(start, start + length, RATE, RATE, 1) for start in starts]
    turns = [
        {key: seconds_of(loop.train, iter(chunks), np.inf) for key, loop in loops.items()}
        for _ in range(TURNS)
    ]
    one = statistics.median(turn["one"] for turn in turns)
    share = {key: statistics.median(turn[key] / turn["one"] for turn in turns) for key in loops}
    rate = operations(loops["one"], chunks, bool(model.sg), options.dim) / one
    return [
        name,
        f"{CHUNKS * length / one / 1e6:.1f}",
        f"{1 / share['all']:.2f}",
        f"{rate / matrix_product_rate():.0%}",
        f"{share['rows']:.0%}",
        f"{1 / share['no loss'] - 1:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print(f"Matrix product on one core: {matrix_product_rate() / 1e9:.0f} GFLOP/s\n")
    header = ["Model", "Million words a second on one thread", f"{options.threads} threads to one"]
    header += ["Share of the matrix product", "Share of the row loop", "Cost of the loss"]
    print_table([header, *(measure(name, options) for name in options.models)])


if __name__ == "__main__":
    main()
