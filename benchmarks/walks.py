"""Measure walks on graphs, on 2 threads. Prints a Markdown table.

    python benchmarks/walks.py steps NEIGHBOURS            the walks alone
    python benchmarks/walks.py vectors NEIGHBOURS LABELS   whole processes, from edges to vectors
    python benchmarks/walks.py large                       a made-up edge list, read and walked

Each line of NEIGHBOURS is a node and its neighbours, and of LABELS a node and its classes.
--pecanpy names that package's program, which needs an environment of its own.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import WORDKIN, print_table, run_process, seconds_of
from tasks import node_scorer, numbers_in

import wordkin

Rows = Iterator[list[object]]
THREADS = 2
LARGE = """
import sys, wordkin
for _ in wordkin.RandomWalks(sys.argv[1], walks=1, q=0.5, weighted=sys.argv[2] == "1").id_blocks(2):
    pass
"""


def steps(options: argparse.Namespace) -> Rows:
    yield ["p and q", "Million steps a second"]
    for p, q in (1, 1), (0.25, 0.25), (4, 4), (1, 0.5):
        walks = wordkin.RandomWalks(options.files[0], p=p, q=q, adjacency=True)
        count = sum(map(np.count_nonzero, walks.id_blocks(THREADS)))
        seconds = [seconds_of(sum, map(len, walks.id_blocks(THREADS))) for _ in range(5)]
        yield [f"{p}, {q}", f"{count / statistics.median(seconds) / 1e6:.1f}"]


def vectors(options: argparse.Namespace) -> Rows:
    yield ["p and q", "Library", "Seconds", "Micro-F1"]
    lists, score = numbers_in(options.files[0]), node_scorer(options.files[1])
    with tempfile.TemporaryDirectory() as folder:
        edges, output = Path(folder, "edges.txt"), Path(folder, "nodes.txt")
        edges.write_text("".join(f"{a}\t{b}\n" for a, others in lists.items() for b in others))
        ours = [*WORDKIN, "train", edges, "-o", output, "--graph", "-q", f"--dim={options.dim}"]
        run_process([*ours, "--walks=1", "--q=0.5"])  # fills the kernel cache
        for bias in options.biases:
            flags = [f"--p={bias}", f"--q={bias}", f"--workers={THREADS}"]
            sides = {"wordkin": [[*ours, *flags, f"--seed={n}"] for n in range(options.repeats)]}
            if options.pecanpy:  # in the mode that it recommends; its other defaults are the same
                mode = "FirstOrderUnweighted" if bias == 1 else "SparseOTF"
                flags += [f"--mode={mode}", f"--dimensions={options.dim}"]
                sides["pecanpy"] = [[options.pecanpy, "--input", edges, "--output", output, *flags]]
            for name, commands in sides.items():
                runs = [
                    (run_process(each), score(wordkin.load_vectors(output))) for each in commands
                ]
                seconds = statistics.median(usage.seconds for usage, _ in runs)
                f1 = statistics.fmean(f1 for _, f1 in runs)
                yield [f"{bias:g}", name, f"{seconds:.1f}", f"{f1:.3f}"]


def large(options: argparse.Namespace) -> Rows:
    yield ["Edges", "Seconds", "Private MB"]
    rng, size = np.random.default_rng(0), min(options.edges, 100_000)
    with tempfile.TemporaryDirectory() as folder:
        for weighted in 0, 1:
            with (path := Path(folder, "edges.txt")).open("w") as file:
                for _ in range(options.edges // size):
                    rows = rng.integers(1, options.edges // 10, (size, 2 + weighted))
                    file.write(
                        ("%d %d" + " %d" * weighted + "\n") * size % tuple(rows.ravel().tolist())
                    )
            usage = run_process([sys.executable, "-c", LARGE, path, weighted])
            name = f"{options.edges:,}" + " with weights" * weighted
            yield [name, f"{usage.seconds:.1f}", f"{usage.private_mb:.0f}"]


def main() -> None:
    measures = {measure.__name__: measure for measure in (steps, vectors, large)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--pecanpy", metavar="PROGRAM")
    parser.add_argument("--biases", type=float, nargs="+", default=[1, 0.25])
    parser.add_argument("--dim", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=3, help="of wordkin's runs")
    parser.add_argument("--edges", type=int, default=10_000_000)
    options = parser.parse_args()
    print_table(list(measures[options.measure](options)))


if __name__ == "__main__":
    main()
