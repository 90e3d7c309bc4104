"""Time whole processes on kernels that were compiled ahead, and print a Markdown table.

    python benchmarks/deploying.py CORPUS CLASSIFIER

For each instruction set it runs `wordkin compile`, and then labels the first line of CORPUS, and
its first --lines. The first row has the kernels that a process compiles for its own processor.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process

RUNNABLE = "from wordkin.compiling.job import choose_sets as s; print(*(x.name for x in s()))"


def first_lines(corpus: Path, count: int, folder: Path) -> Path:
    text = folder / f"{count}.txt"
    with corpus.open("rb") as lines:
        text.write_bytes(b"".join(itertools.islice(lines, count)))
    return text


def time_predictions(
    prefix: list[str], texts: list[Path], options: argparse.Namespace
) -> list[str]:
    commands = [[*prefix, *WORDKIN, "predict", options.classifier, text] for text in texts]
    run_process(commands[0])  # which compiles the process's own kernels, if it has none
    runs = [[run_process(each).seconds for _ in range(options.repeats)] for each in commands]
    return [f"{statistics.median(seconds):.1f}" for seconds in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("classifier", type=Path)
    parser.add_argument("--cpus", nargs="*", help="by default, all that this processor can run")
    parser.add_argument("--lines", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3, help="the table has the median")
    options = parser.parse_args()
    if options.cpus is None:
        options.cpus = subprocess.check_output([sys.executable, "-c", RUNNABLE], text=True).split()

    rows = [["Kernels for", "`wordkin compile`, s", "One line, s", "Many lines, s"]]
    with tempfile.TemporaryDirectory() as folder:
        texts = [first_lines(options.corpus, count, Path(folder)) for count in (1, options.lines)]
        rows.append(["This very processor", "-", *time_predictions([], texts, options)])
        for cpu in options.cpus:
            kernels = Path(folder, cpu)
            prefix = ["env", f"NUMBA_CACHE_DIR={kernels}"]
            compiling = run_process(
                [*prefix, *WORDKIN, "compile", options.classifier, "--cpu", cpu]
            )
            compiled = set(kernels.iterdir())
            times = time_predictions(prefix, texts, options)
            if set(kernels.iterdir()) != compiled:
                sys.exit(f"a run compiled a kernel that `compile --cpu {cpu}` had left out")
            rows.append([f"`{cpu}`", f"{compiling.seconds:.1f}", *times])
    print_table(rows)


if __name__ == "__main__":
    main()
