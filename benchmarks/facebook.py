"""Time and memory of commands on a made-up file of fastText's. Prints a Markdown table.

    python benchmarks/facebook.py

By default it has the sizes of the published models, and the temporary folder needs 20 GB.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process

# In a process of its own, since a child's peak starts at its parent's size.
WRITE = """
import sys
import numpy as np
from wordkin.formats.fasttext_codec import Arguments, FastTextFile, write_fasttext
path, (size, buckets, dim) = sys.argv[1], map(int, sys.argv[2:])
rng = np.random.default_rng(0)
digits = rng.choice(26**9, size, replace=False)[:, None] // 26 ** np.arange(9) % 26
letters = (97 + digits).astype(np.uint8).view("S9").ravel().astype(str).tolist()
words, values = ["unbreakable", *letters[1:]], rng.standard_normal(size + buckets + dim, np.float32)
rows = np.lib.stride_tricks.sliding_window_view(values, dim)
arguments = Arguments(dim, bucket=buckets, minn=5, maxn=5)
inputs = rows[:size], np.arange(buckets, dtype=np.int32), rows[size:]
write_fasttext(path, FastTextFile(arguments, words, np.arange(size, 0, -1), size, *inputs))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"words": 2_000_000, "buckets": 2_000_000, "dim": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = map(str, vars(parser.parse_args()).values())

    rows: list[list[object]] = [["Job", "File MB", "Seconds", "Private MB"]]
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = Path(folder, "made-up.bin"), Path(folder, "made-up.wordkin")
        subprocess.run([sys.executable, "-c", WRITE, theirs, *sizes], check=True)
        for job, (command, file, rest) in {
            "`similar`, for an unseen word": ("similar", theirs, "unoakable"),
            "`convert` to a native file": ("convert", theirs, ours),
            "`similar` on that": ("similar", ours, "unoakable"),
        }.items():
            usage, size = run_process([*WORDKIN, command, file, rest]), file.stat().st_size / 1e6
            rows.append([job, f"{size:.0f}", f"{usage.seconds:.1f}", f"{usage.private_mb:.0f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
