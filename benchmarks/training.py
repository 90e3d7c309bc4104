"""Time whole processes, from text to saved vectors, beside gensim, and print a Markdown table.

    python benchmarks/training.py CORPUS

CORPUS is plain text with one sentence a line. gensim runs in each of its two modes, and the
faster one is the measure. The quality columns use gensim's English test sets.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, Usage, print_table, run_process

MODELS = {"cbow-neg": (0, 0), "skipgram-neg": (1, 0), "cbow-hs": (0, 1), "skipgram-hs": (1, 1)}
GENSIM_MODES = ("corpus_file", "sentences")
WARM_UP_BYTES = 1_000_000

GENSIM = """
import sys
from gensim.models.word2vec import LineSentence, Word2Vec
corpus, output, mode = sys.argv[1:4]
sg, hs, dim, epochs, workers, seed = map(int, sys.argv[4:])
source = {mode: corpus if mode == "corpus_file" else LineSentence(corpus)}
model = Word2Vec(**source, sg=sg, hs=hs, negative=0 if hs else 5, vector_size=dim, epochs=epochs,
                 workers=workers, seed=seed)
model.wv.save_word2vec_format(output, binary=True)
"""

QUALITY = """
import sys
from gensim.test.utils import datapath
from wordkin import WordkinError, load_vectors
vectors = load_vectors(sys.argv[1])
try:
    print(vectors.evaluate_word_analogies(datapath("questions-words.txt"), 30_000)[0],
          *(vectors.evaluate_word_pairs(datapath(name))[1][0]
            for name in ("wordsim353.tsv", "simlex999.txt")))
except WordkinError:
    print("nan nan nan")
"""


def command(
    side: str,
    model: str,
    corpus: Path,
    output: Path,
    epochs: int,
    seed: int,
    options: argparse.Namespace,
) -> list[str | Path]:
    """`side` is "wordkin", or one of gensim's modes."""
    sg, hs = MODELS[model]
    if side in GENSIM_MODES:
        numbers = sg, hs, options.dim, epochs, options.threads, seed
        return [sys.executable, "-c", GENSIM, corpus, output, side, *map(str, numbers)]
    architecture, loss = model.split("-")
    flags = f"--model {architecture} --loss {loss} --dim {options.dim} --epochs {epochs}"
    flags += f" --workers {options.threads} --seed {seed} --quiet"
    return [*WORDKIN, "train", corpus, "-o", output, *flags.split()]


def quality(vectors: Path) -> list[float]:
    printed = subprocess.check_output([sys.executable, "-c", QUALITY, vectors])
    return [float(score) for score in printed.split()]


def compare(model: str, sample: Path, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    output = folder / "vectors.bin"
    run_process(command("wordkin", model, sample, output, 1, 1, options))  # compiles the kernels
    sides = ["wordkin", *options.gensim]
    usages: dict[str, list[Usage]] = {side: [] for side in sides}
    scores: dict[str, list[list[float]]] = {side: [] for side in sides}
    for seed in range(1, options.repeats + 1):
        for side in sides:
            arguments = command(side, model, options.corpus, output, options.epochs, seed, options)
            usages[side].append(run_process(arguments))
            scores[side].append(quality(output))
            print(model, side, usages[side][-1], scores[side][-1], file=sys.stderr)

    seconds = {side: statistics.median(run.seconds for run in usages[side]) for side in sides}
    best = min((seconds[mode] for mode in options.gensim), default=0)
    return [
        [
            model,
            side if side == "wordkin" else f"gensim ({side})",
            f"{seconds[side]:.1f}",
            f"{best / seconds[side]:.1f}" if options.gensim else "",
            *(f"{statistics.median(runs):.3f}" for runs in zip(*scores[side], strict=True)),
            f"{max(run.peak_mb for run in usages[side]):.0f}",
        ]
        for side in sides
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=1, help="report the median of so many seeds")
    parser.add_argument("--gensim", nargs="*", choices=GENSIM_MODES, default=GENSIM_MODES)
    options = parser.parse_args()

    rows = [
        ["Model", "Library", "Seconds", "Times faster", "Analogy", "WS-353", "SimLex", "Peak MB"]
    ]
    with tempfile.TemporaryDirectory() as folder, options.corpus.open("rb") as corpus:
        sample = Path(folder, "sample.txt")
        sample.write_bytes(corpus.read(WARM_UP_BYTES).rpartition(b" ")[0])
        for model in options.models:
            rows += compare(model, sample, Path(folder), options)
    print_table(rows)


if __name__ == "__main__":
    main()
