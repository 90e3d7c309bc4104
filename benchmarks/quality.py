"""Try changes to the defaults that cost no time, and print their mean quality over some seeds.

    python benchmarks/quality.py CORPUS [--analogies FILE...]

Without `--analogies`, gensim's three English test sets are used. Nothing is timed.
"""

import argparse
import itertools
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath
from measure import MODELS, model_settings, print_table

from wordkin import KeyedVectors, Word2Vec

BLOCK_BYTES = 100_000  # about one chunk of training


def scores(vectors: KeyedVectors, analogies: list[Path]) -> dict[str, float]:
    if analogies:
        return {path.stem: vectors.evaluate_word_analogies(path, 30_000)[0] for path in analogies}
    return {
        "Analogy": vectors.evaluate_word_analogies(datapath("questions-words.txt"), 30_000)[0],
        "WS-353": vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0],
        "SimLex": vectors.evaluate_word_pairs(datapath("simlex999.txt"))[1][0],
    }


def train_on_shuffled_blocks(model: Word2Vec, corpus: Path) -> None:
    with corpus.open("rb") as file:
        blocks = [b"".join(lines) for lines in iter(lambda: file.readlines(BLOCK_BYTES), [])]
    model.build_vocab(corpus_file=corpus)
    rng, rates = random.Random(model.seed), np.linspace(model.alpha, model.min_alpha, 6)
    with tempfile.TemporaryDirectory() as folder:
        shuffled = Path(folder, "shuffled.txt")
        for first, last in itertools.pairwise(rates):
            shuffled.write_bytes(b"".join(rng.sample(blocks, len(blocks))))
            model.train(corpus_file=shuffled, epochs=1, start_alpha=first, end_alpha=last)


def trials(name: str, seed: int, options: argparse.Namespace) -> Iterator[tuple[str, KeyedVectors]]:
    given = model_settings(name) | {"seed": seed}
    for alpha in options.alphas:
        model = Word2Vec(corpus_file=options.corpus, alpha=alpha, **given)
        yield f"alpha {alpha}", model.wv
        if not model.hs:
            model.wv.vectors += model.syn1neg
            yield f"alpha {alpha}, input + output vectors", model.wv
    if options.shuffle:
        model = Word2Vec(alpha=options.alphas[0], **given)
        train_on_shuffled_blocks(model, options.corpus)
        yield f"alpha {options.alphas[0]}, chunks shuffled", model.wv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--analogies", type=Path, nargs="+", default=[])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["skipgram-neg"])
    parser.add_argument("--alphas", type=float, nargs="+", default=[0.025, 0.05])
    parser.add_argument("--shuffle", action="store_true", help="also shuffle chunks each epoch")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    results: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for name, seed in itertools.product(options.models, range(1, options.seeds + 1)):
        for trial, vectors in trials(name, seed, options):
            found = scores(vectors, options.analogies)
            results[name, trial].append(list(found.values()))
            print(name, seed, trial, found, file=sys.stderr)
    means = ([*key, *(f"{x:.3f}" for x in np.mean(runs, axis=0))] for key, runs in results.items())
    print_table([["Model", "Trial", *found], *means])


if __name__ == "__main__":
    main()
