"""Time `wordkin filter` beside fastText's packages in a pool. Prints Markdown tables.

    python benchmarks/filtering.py CORPUS lid.176.ftz FOLDER --peers fasttext fasttext_new

FOLDER keeps what is made from CORPUS: shards of JSON Lines, and a classifier of two labels that the
program `fasttext` trains. Its label `long` marks documents of long lines. The peers are the names
of installed modules. The sides take turns, and the times are medians of whole processes.
"""

import argparse
import itertools
import json
import multiprocessing
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from measure import WORDKIN, print_table, run_process

SHARDS, WORKERS = 16, 2
DOCUMENT_WORDS = 200, 600
LONG_LINE = 20  # words
TRAINING_DOCUMENTS, SAMPLE_DOCUMENTS = 10_000, 3000

# The model is loaded once and shared by forking, and each shard is labelled as one list.
PEER = """
import importlib, multiprocessing, pathlib, sys, orjson
module, path, label, shards, kept, workers = sys.argv[1:]
model = importlib.import_module(module).load_model(path)
def filter_shard(shard):
    with shard.open("rb") as file, pathlib.Path(kept, shard.name).open("wb") as output:
        while lines := file.readlines(1 << 20):
            texts = [orjson.loads(line)["text"].replace("\\n", " ") for line in lines]
            labels, _ = model.predict(texts, threshold=0.5)
            output.writelines(line for line, own in zip(lines, labels) if label in own)
pathlib.Path(kept).mkdir()
with multiprocessing.get_context("fork").Pool(int(workers)) as pool:
    pool.map(filter_shard, sorted(pathlib.Path(shards).iterdir()), chunksize=1)
"""


def documents(corpus: Path, seed: int) -> Iterator[tuple[str, str]]:
    """Endless labels and texts. Each text has lines of one kind, drawn at random."""
    lines: dict[str, list[str]] = {"long": [], "short": []}
    with corpus.open(encoding="utf-8") as file:
        for line in file:
            lines["long" if line.count(" ") >= LONG_LINE else "short"].append(line.strip())
    rng = random.Random(seed)
    while True:
        label, wanted, chosen = rng.choice(list(lines)), rng.randint(*DOCUMENT_WORDS), []
        while wanted > 0:
            chosen.append(rng.choice(lines[label]))
            wanted -= chosen[-1].count(" ") + 1
        yield label, "\n".join(chosen)


def prepare(corpus: Path, folder: Path, words: int, buckets: int) -> None:
    (folder / "shards").mkdir(parents=True, exist_ok=True)
    made = enumerate(documents(corpus, seed=0))
    for shard in range(SHARDS):
        with (folder / "shards" / f"{shard:02}.jsonl").open("w", encoding="utf-8") as file:
            left = words // SHARDS
            while left > 0:
                number, (_, text) = next(made)
                print(json.dumps({"id": number, "text": text}), file=file)
                left -= text.count(" ") + text.count("\n") + 1
    count = min(TRAINING_DOCUMENTS, words // 1000)
    with (folder / "training.txt").open("w", encoding="utf-8") as file:
        for label, text in itertools.islice(documents(corpus, seed=1), count):
            print(f"__label__{label}", text.replace("\n", " "), file=file)
    flags = f"-wordNgrams 2 -dim 100 -lr 0.5 -bucket {buckets} -thread {WORKERS} -verbose 0"
    files = ["-input", folder / "training.txt", "-output", folder / "two"]
    subprocess.run(["fasttext", "supervised", *files, *flags.split()], check=True)


def sample_of(folder: Path) -> list[str]:
    with (folder / "shards" / "00.jsonl").open("rb") as file:
        lines = itertools.islice(file, SAMPLE_DOCUMENTS)
        return [json.loads(line)["text"].replace("\n", " ") for line in lines]


def in_new_process(job: Any, *arguments: Any) -> Any:
    """This process stays small, so that it adds nothing to the others' memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def one_by_one(module: str, path: Path, label: str, folder: Path) -> tuple[float, list[float]]:
    """Documents a second, and the label's probability for each."""
    predict, texts = import_module(module).load_model(str(path)).predict, sample_of(folder)
    predict("a first call")
    start = time.perf_counter()
    for text in texts:
        predict(text)
    rate = len(texts) / (time.perf_counter() - start)
    answers = (dict(zip(*predict(text, k=-1), strict=True)) for text in texts)
    return rate, [float(answer.get(label, 0)) for answer in answers]


def private_mb(model: Any, folder: Path) -> float:
    model.predict(sample_of(folder))
    time.sleep(1)  # so that the other worker gets the other task
    memory = psutil.Process().memory_info()
    return (memory.rss - memory.shared) / 1e6


def workers_memory(path: Path, folder: Path) -> float:
    """The most that a spawned worker has of its own, when the model is pickled to it."""
    model = import_module("wordkin.fasttext").load_model(path)
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        return max(pool.map(private_mb, [model] * WORKERS, [folder] * WORKERS))


def filter_once(module: str, path: Path, label: str, folder: Path) -> tuple[float, int]:
    """The seconds, and the records that were kept."""
    shards, kept = folder / "shards", folder / "kept"
    shutil.rmtree(kept, ignore_errors=True)
    command = [sys.executable, "-c", PEER, module, path, label, shards, kept, WORKERS]
    if module == "wordkin.fasttext":
        flags = f"--column text --keep {label} --threshold 0.5 --workers {WORKERS} --quiet"
        command = [*WORDKIN, "filter", path, shards, "-o", kept, *flags.split()]
    seconds = run_process(command).seconds
    return seconds, sum(file.read_bytes().count(b"\n") for file in kept.glob("*.jsonl"))


def compare(path: Path, label: str, options: argparse.Namespace) -> list[list[str]]:
    modules, job = ["wordkin.fasttext", *options.peers], (path, label, options.folder)
    calls: dict[str, list[tuple[float, list[float]]]] = {module: [] for module in modules}
    runs: dict[str, list[tuple[float, int]]] = {module: [] for module in modules}
    for repeat, module in itertools.product(range(options.repeats), modules):
        calls[module].append(in_new_process(one_by_one, module, *job))  # this compiles, too
        if module == modules[0] or repeat < options.peer_repeats:
            runs[module].append(filter_once(module, *job))
            print(path.name, module, runs[module][-1], file=sys.stderr)

    seconds = {module: statistics.median(run[0] for run in runs[module]) for module in modules}
    fastest_peer = min((seconds[peer] for peer in options.peers), default=0)
    rows, ours = [], calls[modules[0]][0][1]
    for module in modules:
        gaps = (abs(a - b) for a, b in zip(ours, calls[module][0][1], strict=True))
        row = [path.name, f"`{module}`", f"{seconds[module]:.1f}"]
        row += [f"{fastest_peer / seconds[module]:.1f}", f"{runs[module][0][1]}"]
        row += [f"{statistics.median(rate for rate, _ in calls[module]):.0f}", f"{max(gaps):.6f}"]
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("languages", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", nargs="+", default=[])
    parser.add_argument("--words", type=int, default=100_000_000)
    parser.add_argument("--buckets", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-repeats", type=int, default=1)
    options = parser.parse_args()

    two, folded = options.folder / "two.bin", options.folder / "folded.wordkin"
    if not two.exists():
        in_new_process(prepare, options.corpus, options.folder, options.words, options.buckets)
    header = ["Model", "Library", "Seconds", "Times faster", "Kept"]
    header += ["Documents a second, one a call", "Largest gap in probability"]
    rows = compare(two, "__label__long", options)
    print_table([header, *rows, *compare(options.languages, "__label__en", options)])

    run_process([*WORDKIN, "convert", two, folded, "--folded"])
    sizes = [two.stat().st_size / 1e6, folded.stat().st_size / 1e6]
    sizes.append(in_new_process(workers_memory, two, options.folder))
    print()
    header = ["two.bin, MB", "Folded, MB", "A spawned worker's private MB"]
    print_table([header, [f"{size:.0f}" for size in sizes]])


if __name__ == "__main__":
    main()
