"""Compress classifiers to several sizes, beside fastText's quantize. Prints a Markdown table.

    python benchmarks/compressing_labels.py FOLDER

FOLDER has NAME.train and NAME.test for each set, in fastText's format, plain or as .xz. wordkin
trains with its defaults. fastText gets the settings of classifiers.py, and is quantized with
-qnorm -retrain at each cutoff. Both models are then compressed by wordkin to that file's size.
A size that a classifier cannot reach has no row.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import print_table, seconds_of

from wordkin import TextClassifier
from wordkin.core.sizes import bytes_in
from wordkin.errors import SettingsError
from wordkin.models.classifier.compressing import compress_classifier
from wordkin.sources.labelled import PREFIX, LabelledTexts
from wordkin.sources.marked import read_marked
from wordkin.storage.files import open_read

TUNED = "-epoch 25 -lr 1 -wordNgrams 2 -thread 1 -verbose 0"

Files = Iterator[tuple[str, Path]]


def compressed(name: str, model: TextClassifier, size: int | None, path: Path) -> Files:
    to = "fasttext" if path.suffix == ".ftz" else "native"
    try:
        small = compress_classifier(model, size=size, to=to)
    except SettingsError:
        return
    if to == "fasttext":
        small.save_facebook(path)
    else:
        small.save(path)
    yield name, path


def files_of(train: Path, folder: Path, options: argparse.Namespace) -> Files:
    """Each is written over once the next is asked for."""
    ours, small = TextClassifier(bucket=options.buckets, verbose=0).fit(train), folder / "small"
    ours.save(folder / "whole")
    yield "wordkin, whole", folder / "whole"
    yield from compressed("wordkin, no size given", ours, None, small)
    for size in options.sizes:
        yield from compressed(f"wordkin, {size}", ours, bytes_in(size), small)
    if not options.cutoffs:
        return

    with open_read(train) as stream:
        lines = stream.read().splitlines(keepends=True)
    (folder / "shuffled").write_bytes(b"".join(random.Random(0).sample(lines, len(lines))))
    flags = f"-input shuffled -output theirs -bucket {options.buckets} {TUNED}".split()
    subprocess.run(["fasttext", "supervised", *flags], cwd=folder, check=True)
    yield "fastText, whole", folder / "theirs.bin"
    theirs = TextClassifier.load(folder / "theirs.bin", mmap="r")
    for cutoff in options.cutoffs:
        command = ["fasttext", "quantize", *flags, "-qnorm", "-retrain", "-cutoff", str(cutoff)]
        subprocess.run(command, cwd=folder, check=True)
        size = (folder / "theirs.ftz").stat().st_size
        yield f"fastText, cutoff {cutoff}", folder / "theirs.ftz"
        yield from compressed("fastText's model by wordkin", theirs, size, folder / "small.ftz")
        yield from compressed("wordkin, as large", ours, size, small)


def measured(path: Path, test: LabelledTexts, with_speed: bool) -> list[str]:
    model = TextClassifier.load(path, mmap="r")
    cells = [f"{path.stat().st_size / 1e6:.2f}", f"{model.evaluate(test).precision:.3f}"]
    if with_speed:
        texts = list(test)
        seconds = min(seconds_of(model.get_predictor().answer, texts, 1) for _ in range(5))
        cells.append(f"{len(texts) / seconds:.0f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["cooking", "banking", "ohsumed", "r8"])
    parser.add_argument("--sizes", nargs="+", default=["1.2MB", "600kB", "400kB", "200kB"])
    parser.add_argument("--cutoffs", type=int, nargs="*", default=[10_000, 2000])
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--speed", action="store_true", help="also time predicting, on one thread")
    options = parser.parse_args()
    header = ["Set", "Model", "File MB", "Precision at 1"]
    rows = [[*header, "Texts a second"] if options.speed else header]
    for name in options.sets:
        train = next(options.folder.glob(f"{name}.train*"))
        test = read_marked(next(options.folder.glob(f"{name}.test*")), PREFIX)
        with tempfile.TemporaryDirectory() as folder:
            for model, path in files_of(train, Path(folder), options):
                rows.append([name, model, *measured(path, test, options.speed)])
    print_table(rows)


if __name__ == "__main__":
    main()
