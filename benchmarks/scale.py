"""How time and memory grow with the corpus, and with its long tail. Prints a Markdown table.

    python benchmarks/scale.py CORPUS

CORPUS is plain text. The temporary folder needs room for twenty times its size.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process


def write_repeated(corpus: Path, path: Path, times: int) -> None:
    with path.open("wb") as target:
        for _ in range(times):
            with corpus.open("rb") as source:
                shutil.copyfileobj(source, target)


def write_long_tail(path: Path, tokens: int) -> None:
    """Lines of ten tokens that never come again, and two of a thousand that do."""
    with path.open("w") as target:
        for line in range(tokens // 10):
            rare = " ".join(f"item{line:08x}{digit}" for digit in range(10))
            target.write(f"w{line % 1000} w{line % 997} {rare}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--tail", type=int, default=20_000_000)
    options = parser.parse_args()

    rows: list[list[object]] = [["Job", "Seconds", "Private MB"]]
    with tempfile.TemporaryDirectory() as folder:
        made, output = Path(folder, "corpus.txt"), Path(folder, "vectors.bin")

        def measure(job: str, corpus: Path, flags: str = "") -> None:
            usage = run_process([*WORDKIN, "train", corpus, "-o", output, "-q", *flags.split()])
            rows.append([job, f"{usage.seconds:.1f}", f"{usage.private_mb:.0f}"])

        warm_up = [*WORDKIN, "train", options.corpus, "-o", output, "-q", "--epochs=5"]
        run_process(warm_up)  # fills the kernel cache
        measure("The corpus", options.corpus, "--epochs 5")
        write_repeated(options.corpus, made, options.times)
        same_vocabulary = f"--epochs 5 --min-count {5 * options.times}"
        measure(f"{options.times} times the corpus", made, same_vocabulary)
        write_long_tail(made, options.tail)
        measure(f"{options.tail:,} distinct tokens", made)
        measure("The same, max_vocab_size=1,000,000", made, "--max-vocab-size 1000000")
    print_table(rows)


if __name__ == "__main__":
    main()
