"""Compare `wordkin train --tune` with fastText's autotune. Prints a Markdown table.

    python benchmarks/tuning.py FOLDER --results tuning.json

FOLDER is as for classifiers.py. Both sides choose their settings on the training file alone, and
are scored on the test file. wordkin validates on folds, and then trains on the whole file.
fastText validates on a random tenth of it, and trains on the rest. So that it has no fewer texts,
a further row trains it on the whole file with the settings that it chose.

Each run is written to --results as it ends, and the same command then does only what is left.
"""

import argparse
import contextlib
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from classifiers import SCORE
from measure import WORDKIN, fair_environment, print_table, run_process

from wordkin.storage.files import open_read

VALIDATION_SHARE = 0.1
CHOSEN = ("epoch", "lr", "dim", "wordNgrams", "minn", "maxn", "bucket")  # by fastText's autotune
OURS, THEIRS, RETRAINED = "wordkin --tune", "fastText, autotuned", "fastText, then on all texts"
TIMER_SECONDS, STARTS = 5, 10


class NoTimerError(Exception):
    """fastText's search would go on for ever."""


def write_parts(train: Path, folder: Path) -> None:
    """fastText trains in a file's order, so its lines are shuffled."""
    with open_read(train) as stream:
        lines = [line + b"\n" for line in stream.read().splitlines()]
    shuffled = random.Random(0).sample(lines, len(lines))
    held = round(VALIDATION_SHARE * len(lines))
    parts = {"plain": lines, "all": shuffled, "valid": shuffled[:held], "rest": shuffled[held:]}
    for name, part in parts.items():
        (folder / name).write_bytes(b"".join(part))


def run_to_end(command: list[Any]) -> tuple[float, str]:
    """The seconds that the command took, and what it printed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("w") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=fair_environment(), stdout=output, stderr=errors
        )
        if "-autotune-duration" in command and not has_timer(process, Path(errors.name)):
            process.kill()
            process.wait()
            raise NoTimerError
        if process.wait():
            sys.exit(f"failed: {command}\n{Path(errors.name).read_text()[-500:]}")
        seconds = time.perf_counter() - started
        output.seek(0)
        return seconds, output.read()


def has_timer(process: subprocess.Popen, errors: Path) -> bool:
    """fastText's timer thread can lose a race at the start and quit, and then the search never
    ends. A timer that runs prints the number of trials twice a second."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout=TIMER_SECONDS)
    return process.poll() is not None or "Trials:" in errors.read_text()


def run(command: list[Any], model: Path, test: Path) -> tuple[dict[str, Any], str]:
    """The score and the cost of the model that the command writes, and what it printed."""
    for _ in range(STARTS):
        with contextlib.suppress(NoTimerError):
            seconds, printed = run_to_end(command)
            break
        print("fastText's timer did not start; starting it again", file=sys.stderr)
    else:
        sys.exit(f"failed: {command}")
    score = subprocess.check_output([sys.executable, "-Wignore", "-c", SCORE, model, test])
    result = {"precision": float(score), "seconds": seconds, "mb": model.stat().st_size / 1e6}
    model.unlink()
    return result, printed


def tune_wordkin(folder: Path, test: Path, options: argparse.Namespace) -> dict[str, Any]:
    model = folder / "model.wordkin"
    command = [*WORDKIN, "train", folder / "plain", "--supervised", "-q", "-o", model]
    if options.buckets:
        command.append(f"--buckets={options.buckets}")
    run_process([*command, "--epochs=1"])  # fills the kernel cache, for the defaults
    result, printed = run([*command, "--tune", f"--tune-seconds={options.seconds}"], model, test)
    return result | {"choice": printed.partition(": ")[2].strip()}


def fasttext_command(train: Path, options: argparse.Namespace) -> list[Any]:
    output = train.with_name("model")
    return [
        "fasttext",
        "supervised",
        "-input",
        train,
        "-output",
        output,
        "-thread",
        options.threads,
    ]


def tune_fasttext(folder: Path, test: Path, options: argparse.Namespace) -> dict[str, Any]:
    command = [*fasttext_command(folder / "rest", options), "-verbose", 3]
    command += [
        "-autotune-validation",
        folder / "valid",
        "-autotune-duration",
        options.peer_seconds,
    ]
    if options.buckets:
        command += ["-bucket", options.buckets]
    result, printed = run(command, folder / "model.bin", test)
    # It prints each trial's settings, and those of the best last.
    values = dict(re.findall(r"^(\w+) = (\S+)$", printed, re.MULTILINE))
    return result | {"choice": " ".join(f"-{name} {values[name]}" for name in CHOSEN)}


def retrain_fasttext(
    folder: Path, test: Path, options: argparse.Namespace, choice: str
) -> dict[str, Any]:
    command = [*fasttext_command(folder / "all", options), "-verbose", 0, *choice.split()]
    return run(command, folder / "model.bin", test)[0] | {"choice": choice}


def save(results: dict[str, Any], path: Path) -> None:
    """By a rename, so that a kill loses no earlier run."""
    unfinished = path.with_name(path.name + ".new")
    unfinished.write_text(json.dumps(results, indent=1))
    unfinished.replace(path)


def compare(name: str, results: dict[str, Any], options: argparse.Namespace) -> list[list[str]]:
    """A run's key holds its options, so that a short try is never taken for a full run."""
    ours = f"{options.seconds:g} s, buckets {options.buckets}"
    theirs = f"{options.peer_seconds} s, buckets {options.buckets}, {options.threads} threads"
    keys = {OURS: f"{name}: {OURS}, {ours}"}
    for side in THEIRS, RETRAINED:
        keys[side] = f"{name}: {side}, {theirs}"

    test = next(options.folder.glob(f"{name}.test*"))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_parts(next(options.folder.glob(f"{name}.train*")), folder)
        for side, key in keys.items():
            if key in results:
                continue
            if side == OURS:
                results[key] = tune_wordkin(folder, test, options)
            elif side == THEIRS:
                results[key] = tune_fasttext(folder, test, options)
            else:
                choice = results[keys[THEIRS]]["choice"]
                results[key] = retrain_fasttext(folder, test, options, choice)
            if options.results:
                save(results, options.results)

    rows = []
    for side, key in keys.items():
        result = results[key]
        figures = [f"{result['precision']:.3f}", f"{result['seconds']:.0f}", f"{result['mb']:.1f}"]
        if options.choices:
            figures.append(f"`{result['choice']}`")
        rows.append([name, side, *figures])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["cooking", "banking", "ohsumed", "r8"])
    parser.add_argument("--results", type=Path, help="a JSON file of the runs that are done")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--peer-seconds", type=int, default=300)
    parser.add_argument("--threads", type=int, default=2, help="fastText's; wordkin uses one")
    parser.add_argument("--buckets", type=int, help="fixes them on both sides")
    parser.add_argument("--choices", action="store_true", help="show what each side chose")
    options = parser.parse_args()
    has_results = options.results and options.results.exists()
    results = json.loads(options.results.read_text()) if has_results else {}
    rows = [row for name in options.sets for row in compare(name, results, options)]
    header = ["Set", "Library", "Precision at 1", "Seconds", "File MB"]
    if options.choices:
        header.append("Choice")
    print_table([header, *rows])


if __name__ == "__main__":
    main()
