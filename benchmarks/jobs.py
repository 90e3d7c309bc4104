"""Time other kinds of training job beside gensim, in a warm process. Prints a Markdown table.

    python benchmarks/jobs.py CORPUS

CORPUS is plain text with one sentence a line. Unset the OPENBLAS_ variables first: they can pin
gensim to a slow kernel.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from measure import MODELS, SPEEDS, model_settings, print_table, seconds_of, speed_row

import wordkin
from wordkin.sources.source import as_source

LIBRARIES = wordkin.Word2Vec, gensim.models.Word2Vec
THREADS = 2
WARM_UP_CALLS = 12
Result = tuple[str, float, float]  # the job, and the seconds of each library


def lines_of(corpus: Path, step: int = 1) -> list[list[str]]:
    return [line.split() for line in corpus.read_text().splitlines()[::step]]


def train_both(name: str, repeats: int = 1, **given: Any) -> Result:
    given = {"epochs": 5, "sample": 1e-3} | given  # gensim's, so that both do the same work
    wordkin.Word2Vec(**given | {"workers": THREADS})  # compiles the kernels
    runs = [
        [seconds_of(library, **given, workers=THREADS) for library in LIBRARIES]
        for _ in range(repeats)
    ]
    return name, *map(statistics.median, zip(*runs, strict=True))


def encoding(options: argparse.Namespace) -> Iterator[Result]:
    corpus = options.corpus

    def encode() -> int:
        with wordkin.Word2Vec(workers=THREADS).read_corpus(as_source(corpus)) as read:
            return read.counted.words

    words = encode()
    ours = statistics.median(seconds_of(encode) for _ in range(3))
    theirs = seconds_of(gensim.models.Word2Vec().scan_vocab, corpus_file=str(corpus))
    yield f"Count {words / 1e6:.1f} million words; wordkin also encodes them", ours, theirs


def lists(options: argparse.Namespace) -> Iterator[Result]:
    sentences = lines_of(options.corpus, 5)
    for sg, name in enumerate(("CBOW", "Skip-gram")):
        yield train_both(f"{name} on every fifth line, as lists", sentences=sentences, sg=sg)


def tiny(options: argparse.Namespace) -> Iterator[Result]:
    sentences = [words[:20] for words in lines_of(options.corpus, 5)[:1000]]
    for sg, name in enumerate(("CBOW", "Skip-gram")):
        job = f"{name} on {len(sentences):,} short sentences"
        yield train_both(job, 9, sentences=sentences, sg=sg)


def large_vocabulary(options: argparse.Namespace) -> Iterator[Result]:
    """Every word once, and four times as many drawn by Zipf's law, in random order."""
    size, rng = options.vocabulary or 2_000_000, np.random.default_rng(0)
    drawn = (size ** rng.random(4 * size)).astype(int)
    words = rng.permutation(np.append(np.arange(size), drawn))
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "made-up.txt"))
        np.savetxt(path, words[: len(words) // 100 * 100].reshape(-1, 100), "w%d")
        for sg, name in enumerate(("CBOW", "Skip-gram")):
            seconds = []
            for library in LIBRARIES:
                model = library(min_count=1, sg=sg, workers=THREADS)
                model.build_vocab(corpus_file=path)
                given = {"corpus_file": path, "total_words": len(words), "epochs": 2}
                seconds.append(seconds_of(model.train, **given))
                del model
            yield f"{name}, `train` alone, 2 epochs, a vocabulary of {size:,}", *seconds


def small_calls(options: argparse.Namespace) -> Iterator[Result]:
    """A stream: each call brings five new sentences of 20 words, drawn by Zipf's law."""
    size, rng = options.vocabulary or 1_000_000, np.random.default_rng(0)
    counts = {f"w{rank}": 5 * size // rank for rank in range(1, size + 1)}
    ranks = (size ** rng.random((WARM_UP_CALLS + options.calls, 5, 20))).astype(int)
    calls = np.char.mod("w%d", ranks).tolist()
    for name in options.models:
        medians = []
        for library in LIBRARIES:
            model = library(workers=THREADS, **model_settings(name))
            model.build_vocab_from_freq(counts)
            seconds = [seconds_of(model.train, call, total_examples=5, epochs=1) for call in calls]
            medians.append(statistics.median(seconds[WARM_UP_CALLS:]))
            del model
        yield f"{name}, `train` on 100 words, a vocabulary of {size:,}", *medians


def main() -> None:
    jobs = {job.__name__: job for job in (encoding, lists, tiny, large_vocabulary, small_calls)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    sizes = "words: 2 million in large_vocabulary, and a million in small_calls"
    parser.add_argument("--vocabulary", type=int, help=sizes)
    parser.add_argument("--calls", type=int, default=100, help="that small_calls times")
    parser.add_argument(
        "--models", nargs="+", choices=MODELS, default=list(MODELS), help="for small_calls"
    )
    options = parser.parse_args()
    rows = [SPEEDS]
    for job in options.jobs:
        rows += [speed_row(*result) for result in jobs[job](options)]
    print_table(rows)


if __name__ == "__main__":
    main()
