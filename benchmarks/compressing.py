"""Compressed vectors: size against quality, and the time to a first neighbour. Prints a table.

    python benchmarks/compressing.py quality MODEL [PAIRS...] [--sizes default 6MB 3MB]
    python benchmarks/compressing.py start MODEL [--sizes default 6MB]

MODEL is a native file of English vectors. PAIRS are more files of rated pairs.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import WORDKIN, print_table, seconds_of
from tasks import english_scores

import wordkin
from wordkin.compressing.losses import neighbours_kept
from wordkin.formats.native import stored_size

IN_PYTHON = "import sys, wordkin; wordkin.KeyedVectors.load(sys.argv[1]).most_similar(sys.argv[2])"


def compressed(whole: wordkin.KeyedVectors, size: str) -> wordkin.KeyedVectors:
    return wordkin.compress(whole, size=None if size == "default" else size)


def quality(whole: wordkin.KeyedVectors, sizes: list[str], pairs: list[Path]) -> None:
    """A dropped word's questions are skipped, so read the scores beside the number of words."""
    rows = []
    for size in ["whole", *sizes]:
        start = time.perf_counter()
        small = whole if size == "whole" else compressed(whole, size)
        seconds = time.perf_counter() - start
        row = {"Size": size, "MB": f"{stored_size(small.to_archive()) / 1e6:.1f}"}
        row["Words"] = f"{len(small):,}"
        row["Same neighbours"] = f"{neighbours_kept(whole, small):.0%}"
        if isinstance(small, wordkin.FastTextKeyedVectors):
            row["Buckets"] = f"{len(small.subwords.buckets):,}"
            row["From n-grams"] = f"{neighbours_kept(whole, small, as_unseen=True):.0%}"
        row |= {name: f"{score:.3f}" for name, score in english_scores(small, pairs).items()}
        rows.append(row | {"Seconds": f"{seconds:.0f}"})
    print_table([list(rows[0]), *(list(row.values()) for row in rows)])


def start(whole: wordkin.KeyedVectors, sizes: list[str], runs: int) -> None:
    """Medians. The files take turns, and are in the system's cache."""
    word = whole.index_to_key[0]
    commands = [*WORDKIN, "similar"], [sys.executable, "-c", IN_PYTHON]
    with tempfile.TemporaryDirectory() as folder:
        times = {Path(folder, size): [[] for _ in commands] for size in ["whole", *sizes]}
        for file in times:
            (whole if file.name == "whole" else compressed(whole, file.name)).save(file)
        for _ in range(runs):
            for file, by_command in times.items():
                for command, seconds in zip(commands, by_command, strict=True):
                    line = [*command, file, word]
                    seconds.append(seconds_of(subprocess.check_output, line))
    rows = [["Size", "`wordkin similar`, ms", "`load` and `most_similar`, ms"]]
    for file, by_command in times.items():
        rows.append([file.name, *(f"{1e3 * statistics.median(each):.0f}" for each in by_command)])
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["quality", "start"])
    parser.add_argument("model", type=Path)
    parser.add_argument("pairs", type=Path, nargs="*")
    parser.add_argument("--sizes", nargs="+", default=["default"])
    parser.add_argument("--runs", type=int, default=21)
    options = parser.parse_args()
    whole = wordkin.load_vectors(options.model)
    if options.job == "quality":
        quality(whole, options.sizes, options.pairs)
    else:
        start(whole, options.sizes, options.runs)


if __name__ == "__main__":
    main()
