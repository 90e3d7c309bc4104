"""Time whole processes that train a classifier, beside fastText. Prints a Markdown table.

    python benchmarks/classifiers.py FOLDER
    python benchmarks/classifiers.py --memory TEXT

FOLDER has NAME.train and NAME.test for each set, in fastText's format, plain or as .xz. wordkin
runs with its defaults, and with the settings of tuned fastText, which gets the lines shuffled.

--memory cuts the words of any TEXT into labelled lines, and measures wordkin's memory on those,
and on several copies of them.
"""

import argparse
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import WORDKIN, print_table, run_process

from wordkin.storage.files import open_read

TUNED = "-epoch 25 -lr 1 -wordNgrams 2 -thread 2 -verbose 0"
SAME = "--loss softmax --alpha 1 --dim 100 --rate-rule flat --tokenizer whitespace"
LINE_WORDS, LABELS, CUES = 25, 4, 50  # each line also has one of a label's cues
SCORE = """
import sys
from wordkin import fasttext
print(fasttext.load_model(sys.argv[1]).test(sys.argv[2])[1])
"""


def commands_for(
    lines: list[bytes], folder: Path, options: argparse.Namespace
) -> dict[str, list[str | Path]]:
    """Each of them writes model.bin in the folder."""
    plain, shuffled = folder / "plain", folder / "shuffled"
    plain.write_bytes(b"".join(lines))
    shuffled.write_bytes(b"".join(random.Random(0).sample(lines, len(lines))))
    ours: list[str | Path] = [*WORDKIN, "train", plain, "--supervised", "-o", folder / "model.bin"]
    ours += ["--to=native", "--force", "-q", f"--buckets={options.buckets}"]
    theirs: list[str | Path] = ["fasttext", "supervised", "-input", shuffled]
    theirs += ["-output", folder / "model", "-bucket", str(options.buckets)]
    run_process([*ours, "--epochs=1"])  # fills the kernel cache
    commands = {"wordkin": ours}
    if not options.defaults_only:
        like_fasttext = [*ours, *SAME.split(), "--holdout=0", "--workers=2"]
        run_process([*like_fasttext, "--epochs=1"])
        commands["wordkin, as tuned fastText"] = [*like_fasttext, "--epochs=25"]
    return commands | {"fastText, tuned": [*theirs, *TUNED.split()]}


def compare(name: str, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    train = next(options.folder.glob(f"{name}.train*"))
    test = next(options.folder.glob(f"{name}.test*"))
    with open_read(train) as stream:
        commands = commands_for(stream.read().splitlines(keepends=True), folder, options)
    model = folder / "model.bin"
    runs: dict[str, list[tuple[float, float, float]]] = {side: [] for side in commands}
    for seed in range(1, options.repeats + 1):
        for side, command in commands.items():
            seed_flag = "--seed" if "wordkin" in side else "-seed"
            usage = run_process([*command, seed_flag, str(seed)])
            score = subprocess.check_output([sys.executable, "-Wignore", "-c", SCORE, model, test])
            runs[side].append((float(score), usage.seconds, model.stat().st_size / 1e6))
    rows = []
    for side, results in runs.items():
        scores, seconds, sizes = zip(*results, strict=True)
        precision, time = statistics.fmean(scores), statistics.median(seconds)
        rows.append([name, side, f"{precision:.3f}", f"{time:.1f}", f"{max(sizes):.1f}"])
    return rows


def write_labelled(text: Path, path: Path, count: int) -> int:
    """Up to `count` lines, of which nine in ten have a cue of their label. Returns how many."""
    draw, written = random.Random(0), 0
    with text.open(encoding="utf-8") as source, path.open("w", encoding="utf-8") as target:
        words = (word for line in source for word in line.split())
        while written < count and (line := list(itertools.islice(words, LINE_WORDS))):
            label = draw.randrange(LABELS)
            place = draw.randrange(LINE_WORDS)
            cued = label if draw.random() < 0.9 else draw.randrange(LABELS)
            line.insert(place, f"cue{cued}x{draw.randrange(CUES)}")
            print(f"__label__{label}", *line, file=target)
            written += 1
    return written


def measure_memory(folder: Path, options: argparse.Namespace) -> list[list[str]]:
    one, corpus = folder / "one", folder / "corpus"
    command: list[str | Path] = [*WORDKIN, "train", corpus, "--supervised", "-q", "--force"]
    command += ["-o", folder / "model", f"--buckets={options.buckets}"]
    write_labelled(options.memory, corpus, count=2000)
    run_process(command)  # fills the kernel cache
    lines = write_labelled(options.memory, one, options.lines)
    rows = []
    for copies in options.copies:
        with corpus.open("wb") as target:
            for _ in range(copies):
                with one.open("rb") as source:
                    shutil.copyfileobj(source, target)
        usage = run_process(command)
        megabytes = [f"{usage.peak_mb:.0f}", f"{usage.private_mb:.0f}"]
        rows.append([f"{copies * lines:,}", f"{usage.seconds:.1f}", *megabytes])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("folder", type=Path, nargs="?")
    job.add_argument("--memory", type=Path, metavar="TEXT")
    parser.add_argument("--sets", nargs="+", default=["cooking", "banking", "ohsumed", "r8"])
    parser.add_argument("--repeats", type=int, default=1, help="seeds: median time, mean score")
    parser.add_argument("--defaults-only", action="store_true", help="wordkin runs in no other way")
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--lines", type=int, default=500_000, help="of one copy, for --memory")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.memory:
            header = ["Lines", "Seconds", "Peak MB", "Private MB"]
            rows = measure_memory(Path(folder), options)
        else:
            header = ["Set", "Library", "Precision at 1", "Seconds", "File MB"]
            rows = [row for name in options.sets for row in compare(name, Path(folder), options)]
    print_table([header, *rows])


if __name__ == "__main__":
    main()
