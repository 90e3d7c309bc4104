"""How near training comes to the machine's limits. Prints a Markdown table.

    python benchmarks/ceilings.py CORPUS

Each model trains for an epoch. Then the same chunks go in turn through every loop to be compared,
many times, and the medians are reported. The ceilings are for one core. The row loop is no ceiling
for training in blocks, which fetches fewer rows.
"""

import argparse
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
from wordkin.kernels import architectures, targets
from wordkin.kernels.jit import inline
from wordkin.kernels.objectives import PADDING
from wordkin.kernels.simd import FLOATS_PER_LINE, LANES, as_matrix, prefetch
from wordkin.kernels.windows import CENTRE, SIZE, context_word
from wordkin.sources.source import as_source
from wordkin.training.backends.base import Chunk, Task
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.layout import padded_width
from wordkin.training.backends.scheme import ThreadRows
from wordkin.training.backends.word_schemes import ByBlocks, ByWindows, word_scheme

RATE = 0.01


def matrix_product_rate(size: int) -> float:
    """Floating-point operations a second, at best."""
    square = np.random.default_rng(0).random((size, size), np.float32)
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


@cache
def row_loop(width: int) -> Callable[..., float]:
    """Reads and writes the rows that training would, fetched as early, and computes nothing."""

    @njit(error_model="numpy")
    def loop(words: Ids, examples: Ids, decisions: Ids, starts: Ids, *rest: Any) -> float:
        one, inputs, outputs = rest[0], as_matrix(rest[1], width), as_matrix(rest[2], width)
        for e in range(len(examples)):
            example = examples[e]
            soon = words[min(example[CENTRE] + architectures.WORDS_AHEAD, len(words) - 1)]
            fetch(inputs[max(soon, 0)])
            for i in range(example[SIZE]):
                touch(inputs[context_word(words, example, i)], one)
            for at in range(starts[e], starts[e + 1]):
                fetch(outputs[max(decisions[at + targets.DECISIONS_AHEAD] >> 1, 0)])
                touch(outputs[max(decisions[at] >> 1, 0)], one)
        return 0.0

    return loop


def only_touching(backend: CpuBackend, width: int) -> CpuBackend:
    def train(chunk: Chunk, words: Ids, examples: Ids, rows: ThreadRows) -> float:
        decisions, starts = choose(chunk, words, examples)
        return loop(words, examples, decisions, starts, np.float32(1), rows.inputs, rows.outputs)

    loop, choose = row_loop(width), backend.scheme.choose
    backend.scheme.run_kernel = train
    return backend


def products(backend: CpuBackend, chunk: Chunk, skipgram: bool) -> int:
    """How often an input meets an output row. Padding and CBOW's mean do not count."""
    words, examples, _ = backend.scheme.examples(chunk)
    if isinstance(backend.scheme, ByBlocks):
        blocks, _, noise = backend.scheme.choose(chunk, words, examples)
        sizes, steps = blocks[..., SIZE], len(noise) // len(blocks)
        return steps * int(sizes.sum() + np.count_nonzero(sizes) * noise.shape[1])
    decisions, starts = backend.scheme.choose(chunk, words, examples)
    outputs = np.diff(np.append(0, np.cumsum(decisions != PADDING))[starts])
    return int((outputs * (examples[:, SIZE] if skipgram else 1)).sum())


def measure(name: str, peak: float, options: argparse.Namespace) -> list[str]:
    given = model_settings(name)
    model = Word2Vec(corpus_file=options.corpus, epochs=1, vector_size=options.dim, **given)
    with model.read_corpus(as_source(options.corpus)) as read:
        corpus = read.counted.into_rows(model.wv.key_to_index)

    def backend(threads: int) -> CpuBackend:
        settings = replace(model.settings, workers=threads, epochs=5)
        task = Task(settings, model.get_architecture(), corpus.longest_sentence)
        weights = model.get_weights()
        return CpuBackend(word_scheme(task, weights, corpus.ids), weights)

    loops = {"one": backend(1), "all": backend(options.threads)}
    if isinstance(loops["one"].scheme, ByWindows):
        loops["rows"] = only_touching(backend(1), padded_width(options.dim))
    length = min(loops["one"].chunk_length, corpus.length)
    starts = np.linspace(0, corpus.length - length, options.chunks, dtype=int).tolist()
    chunks = [Chunk(start, start + length, RATE, RATE, 1) for start in starts]
    turns = [
        {key: seconds_of(loop.train, iter(chunks), np.inf) for key, loop in loops.items()}
        for _ in range(1 + options.turns)
    ][1:]  # the first compiles the row loop
    one = statistics.median(turn["one"] for turn in turns)
    share = {key: statistics.median(turn[key] / turn["one"] for turn in turns) for key in loops}
    # Each product, and its two updates, take three multiply-adds a column.
    operations = 6 * options.dim * sum(products(loops["one"], c, bool(model.sg)) for c in chunks)
    return [
        name,
        f"{len(chunks) * length / one / 1e6:.1f}",
        f"{1 / share['all']:.2f}",
        f"{operations / one / peak:.0%}",
        f"{share['rows']:.0%}" if "rows" in share else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--chunks", type=int, default=100, help="in a turn")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--matrix", type=int, default=2048, help="the side of the matrix product")
    options = parser.parse_args()
    peak = matrix_product_rate(options.matrix)
    print(f"Matrix product on one core: {peak / 1e9:.0f} GFLOP/s\n")
    header = ["Model", "Million words a second on one thread", f"{options.threads} threads to one"]
    header += ["Share of the matrix product", "Share of the row loop"]
    print_table([header, *(measure(name, peak, options) for name in options.models)])


if __name__ == "__main__":
    main()
