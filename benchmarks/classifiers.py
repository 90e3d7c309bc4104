"""Time whole processes that train a classifier, beside fastText. Prints a Markdown table.

    python benchmarks/classifiers.py FOLDER

FOLDER has NAME.train and NAME.test for each set, in fastText's format, plain or as .xz. wordkin
runs with its defaults, and with the settings of tuned fastText, which gets the lines shuffled.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process

from wordkin.storage.files import open_read

TUNED = "-epoch 25 -lr 1 -wordNgrams 2 -thread 2 -verbose 0"
SAME = "--loss softmax --alpha 1 --dim 100 --rate-rule flat --tokenizer whitespace"
SCORE = """
import sys
from wordkin import fasttext
print(fasttext.load_model(sys.argv[1]).test(sys.argv[2])[1])
"""


def compare(name: str, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    train, test = (next(options.folder.glob(f"{name}.{kind}*")) for kind in ("train", "test"))
    with open_read(train) as stream:
        lines = stream.read().splitlines(keepends=True)
    (plain := folder / "plain").write_bytes(b"".join(lines))
    (shuffled := folder / "shuffled").write_bytes(
        b"".join(random.Random(0).sample(lines, len(lines)))
    )
    model, buckets = folder / "model.bin", str(options.buckets)
    ours = [
        *WORDKIN,
        "train",
        plain,
        "--supervised",
        "-o",
        model,
        "--to=native",
        "-q",
        "--buckets",
        buckets,
    ]
    theirs = ["-input", shuffled, "-output", folder / "model", "-bucket", buckets]
    like_fasttext = [*ours, *SAME.split(), "--holdout=0", "--workers=2"]
    commands = {
        "wordkin": ours,
        "wordkin, as tuned fastText": [*like_fasttext, "--epochs=25"],
        "fastText, tuned": ["fasttext", "supervised", *theirs, *TUNED.split()],
    }
    for command in ours, like_fasttext:
        run_process([*command, "--epochs=1"])  # fills the kernel cache
    runs: dict[str, list[tuple[float, float, float]]] = {side: [] for side in commands}
    for seed in range(1, options.repeats + 1):
        for side, command in commands.items():
            seconds = run_process(
                [*command, "--seed" if "wordkin" in side else "-seed", str(seed)]
            ).seconds
            score = subprocess.check_output([sys.executable, "-Wignore", "-c", SCORE, model, test])
            runs[side].append((float(score), seconds, model.stat().st_size / 1e6))
    return [
        [name, side, f"{statistics.fmean(p):.3f}", f"{statistics.median(s):.1f}", f"{max(mb):.1f}"]
        for side, (p, s, mb) in ((side, zip(*each, strict=True)) for side, each in runs.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["cooking", "banking", "ohsumed", "r8"])
    parser.add_argument("--repeats", type=int, default=1, help="seeds: median time, mean score")
    parser.add_argument("--buckets", type=int, default=2_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in options.sets for row in compare(name, Path(folder), options)]
    print_table([["Set", "Library", "Precision at 1", "Seconds", "File MB"], *rows])


if __name__ == "__main__":
    main()
