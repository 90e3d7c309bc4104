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
from measure import print_table, seconds_of

import wordkin

LIBRARIES = wordkin.Word2Vec, gensim.models.Word2Vec
THREADS = 2
Result = tuple[str, float, float]  # the job, and the seconds of each library


def lines_of(corpus: Path, step: int = 1) -> list[list[str]]:
    return [line.split() for line in corpus.read_text().splitlines()[::step]]


def train_both(name: str, repeats: int = 1, **given: Any) -> Result:
    wordkin.Word2Vec(**given | {"workers": THREADS})  # compiles the kernels
    runs = [
        [seconds_of(library, **given, workers=THREADS) for library in LIBRARIES]
        for _ in range(repeats)
    ]
    return name, *map(statistics.median, zip(*runs, strict=True))


def encoding(corpus: Path) -> Iterator[Result]:
    def encode() -> int:
        model = wordkin.Word2Vec(workers=THREADS)
        return model._read(None, corpus).words

    words = encode()
    ours = statistics.median(seconds_of(encode) for _ in range(3))
    theirs = seconds_of(gensim.models.Word2Vec().scan_vocab, corpus_file=str(corpus))
    yield f"Count {words / 1e6:.1f} million words; wordkin also encodes them", ours, theirs


def lists(corpus: Path) -> Iterator[Result]:
    sentences = lines_of(corpus, 5)
    for sg, name in enumerate(("CBOW", "Skip-gram")):
        yield train_both(f"{name} on every fifth line, as lists", sentences=sentences, sg=sg)


def tiny(corpus: Path) -> Iterator[Result]:
    sentences = [words[:20] for words in lines_of(corpus, 5)[:1000]]
    for sg, name in enumerate(("CBOW", "Skip-gram")):
        yield train_both(f"{name} on 1,000 short sentences", 9, sentences=sentences, sg=sg)


def large_vocabulary(_: Path) -> Iterator[Result]:
    """Every word once, and four times as many drawn by Zipf's law, in random order."""
    size, rng = 2_000_000, np.random.default_rng(0)
    drawn = (size ** rng.random(4 * size)).astype(int)
    words = rng.permutation(np.append(np.arange(size), drawn))
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "made-up.txt"))
        np.savetxt(path, words.reshape(-1, 100), "w%d")
        for sg, name in enumerate(("CBOW", "Skip-gram")):
            seconds = []
            for library in LIBRARIES:
                model = library(min_count=1, sg=sg, workers=THREADS)
                model.build_vocab(corpus_file=path)
                given = {"corpus_file": path, "total_words": len(words), "epochs": 2}
                seconds.append(seconds_of(model.train, **given))
                del model
            yield f"{name}, `train` alone, 2 epochs, a vocabulary of 2 million", *seconds


def main() -> None:
    jobs = {job.__name__: job for job in (encoding, lists, tiny, large_vocabulary)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    options = parser.parse_args()
    rows = [["Job", "wordkin, seconds", "gensim, seconds", "Times faster"]]
    for job in options.jobs:
        for name, ours, theirs in jobs[job](options.corpus):
            rows.append([name, f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.1f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
