"""Time whole processes with an empty kernel cache and with a full one, and print a Markdown table.

    python benchmarks/first_run.py CORPUS CLASSIFIER

It trains on the first lines of CORPUS, which is plain text, and labels one line with CLASSIFIER,
such as fastText's lid.176.ftz. --baseline names another version's `src` folder, to time in turns.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process

JOBS = ("cbow", "skipgram", "predict", "fasttext")
PREDICT = "import sys, wordkin.fasttext as f; f.load_model(sys.argv[1]).predict('Hello, world')"


def prepare(job: str, folder: Path, options: argparse.Namespace) -> tuple[str, list[str | Path]]:
    """The job's title and its command, whose input is written to the folder."""
    if job == "fasttext":
        return "`load_model(...).predict`", [sys.executable, "-c", PREDICT, options.classifier]
    text = folder / "text.txt"
    with options.corpus.open("rb") as corpus:
        text.write_bytes(
            b"".join(itertools.islice(corpus, 1 if job == "predict" else options.lines))
        )
    if job == "predict":
        return "`wordkin predict`", [*WORDKIN, "predict", options.classifier, text]
    flags = [f"--model={job}", "--quiet"]
    command = [*WORDKIN, "train", text, "-o", folder / "vectors.bin", *flags]
    return f"`wordkin train --model {job}`", command


def first_and_later(command: list[str | Path], source: Path | None) -> tuple[float, float]:
    """The seconds of two runs that share a new cache."""
    with tempfile.TemporaryDirectory() as cache:
        environment = ["env", f"NUMBA_CACHE_DIR={cache}"]
        if source is not None:
            environment.append(f"PYTHONPATH={source}")
        first = run_process([*environment, *command]).seconds
        return first, run_process([*environment, *command]).seconds


def compare(job: str, folder: Path, options: argparse.Namespace) -> list[str]:
    title, command = prepare(job, folder, options)
    sources = [None] if options.baseline is None else [None, options.baseline]
    runs: dict[Path | None, list[tuple[float, float]]] = {source: [] for source in sources}
    for _ in range(options.repeats):
        for source in sources:
            runs[source].append(first_and_later(command, source))
            print(job, source or "wordkin", runs[source][-1], file=sys.stderr)

    row, firsts = [title], []
    for source in sources:
        first, later = map(statistics.median, zip(*runs[source], strict=True))
        row += [f"{first:.1f}", f"{later:.1f}"]
        firsts.append(first)
    if options.baseline is not None:
        row.append(f"{firsts[1] / firsts[0]:.1f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("classifier", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--lines", type=int, default=2000, help="of the corpus, to train on")
    parser.add_argument("--repeats", type=int, default=1, help="the table has the median")
    parser.add_argument("--baseline", type=Path)
    options = parser.parse_args()

    rows = [["Job", "First run, s", "Later runs, s"]]
    if options.baseline is not None:
        rows[0] += ["Baseline's first, s", "Baseline's later, s", "First run, times faster"]
    with tempfile.TemporaryDirectory() as folder:
        for job in options.jobs:
            rows.append(compare(job, Path(folder), options))
    print_table(rows)


if __name__ == "__main__":
    main()
