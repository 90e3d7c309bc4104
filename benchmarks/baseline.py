"""Time whole processes beside another version of wordkin. Prints a Markdown table.

    python benchmarks/baseline.py CORPUS SRC

SRC is the other version's `src` folder. The two take turns, the figures are medians of three runs,
and no quality is scored. Any further option, such as `--epochs 2`, goes to training.py.
"""

import argparse
import sys

import training
from measure import print_table

SUBWORDS = "--subwords --epochs 1 --sample 1e-4"
ROWS = {
    "cbow": "--models cbow-neg",
    "skipgram": "--models skipgram-neg",
    "cbow-300": "--models cbow-neg --dim 300",
    "skipgram-300": "--models skipgram-neg --dim 300",
    "cbow-subwords": f"--models cbow-neg {SUBWORDS}",
    "skipgram-subwords": f"--models skipgram-neg {SUBWORDS}",
    "cbow-hs": "--models cbow-hs",
    "skipgram-hs": "--models skipgram-hs",
    "dm": "--models dm --epochs 10",
}
HEADER = ["Row", "Seconds", "Baseline's seconds", "Times as fast", "Peak MB", "Baseline's MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpus")
    parser.add_argument("src")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    given, further = parser.parse_known_args()
    common = [given.corpus, "--baseline", given.src, "--sides", "wordkin", "wordkin-baseline"]
    common += ["--repeats=3", "--no-scores"]

    rows = [HEADER]
    for name in given.rows:
        options = training.parse_options([*common, *ROWS[name].split(), *further])
        runs = training.measure(options.models[0], options)
        ours = training.median_usage(runs["wordkin"])
        theirs = training.median_usage(runs["wordkin-baseline"])
        row = [name, f"{ours.seconds:.1f}", f"{theirs.seconds:.1f}"]
        row += [f"{theirs.seconds / ours.seconds:.2f}"]
        row += [f"{ours.peak_mb:.0f}", f"{theirs.peak_mb:.0f}"]
        print(*row, file=sys.stderr)  # a run that is stopped still shows its finished rows
        rows.append(row)
    print_table(rows)


if __name__ == "__main__":
    main()
