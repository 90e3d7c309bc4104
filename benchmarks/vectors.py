"""Time files, queries and evaluation beside gensim, and print a Markdown table.

    python benchmarks/vectors.py MODEL

MODEL is an English model in any format, for the analogy test and `wordkin similar`. The other jobs
use random vectors. Every job also checks that the two libraries give the same result.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors as GensimVectors
from gensim.test.utils import datapath
from measure import SPEEDS, print_table, speed_row

from wordkin.vectors import KeyedVectors, load_vectors


class Job(NamedTuple):
    name: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]


def best_times(seconds: float, *sides: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    """The sides take turns, so that a machine whose speed drifts favours neither."""
    times: list[list[float]] = [[] for _ in sides]
    results: list[Any] = [None] * len(sides)
    while due := [side for side, spent in enumerate(times) if sum(spent) < seconds]:
        for side in due:
            results[side] = None  # frees a large result before the next is made
            start = time.perf_counter()
            results[side] = sides[side]()
            times[side].append(time.perf_counter() - start)
    return [min(spent) for spent in times], results


def in_both(keys: list[str], matrix: np.ndarray) -> tuple[KeyedVectors, GensimVectors]:
    pair = KeyedVectors(matrix.shape[1]), GensimVectors(matrix.shape[1])
    for vectors in pair:
        vectors.add_vectors(keys, matrix)
        vectors.expandos["count"] = np.arange(len(keys), 0, -1)
    return pair


def random_vectors(rows: int, dimension: int) -> tuple[KeyedVectors, GensimVectors]:
    matrix = np.random.default_rng(1).standard_normal((rows, dimension), np.float32) / 5
    return in_both([f"word{row}" for row in range(rows)], matrix)


def same_vectors(ours: Any, theirs: Any) -> bool:
    return ours.index_to_key == theirs.index_to_key and np.array_equal(ours.vectors, theirs.vectors)


def same_scores(ours: list[Any], theirs: list[Any]) -> bool:
    """Scores and not words, since rounding may swap two neighbours that all but tie."""
    scores = ([[score for _, score in answer] for answer in side] for side in (ours, theirs))
    return np.allclose(*scores, atol=1e-5)


def text_jobs(options: argparse.Namespace, folder: Path) -> Iterator[Job]:
    ours, theirs = random_vectors(options.text_rows, options.dim)
    our_file, their_file = str(folder / "ours.txt"), str(folder / "theirs.txt")
    size = f"{options.text_rows:,} x {options.dim}"
    yield Job(
        f"Save text, {size}",
        lambda: ours.save_word2vec_format(our_file),
        lambda: theirs.save_word2vec_format(their_file),
        lambda *_: same_vectors(KeyedVectors.load_word2vec_format(our_file), theirs),
    )
    yield Job(
        f"Load text, {size}",
        lambda: KeyedVectors.load_word2vec_format(their_file),
        lambda: GensimVectors.load_word2vec_format(their_file),
        same_vectors,
    )


def binary_jobs(options: argparse.Namespace, folder: Path) -> Iterator[Job]:
    file = str(folder / "vectors.bin")
    random_vectors(options.rows, options.dim)[0].save_word2vec_format(file, binary=True)
    yield Job(
        f"Load binary, {options.rows:,} x {options.dim}",
        lambda: KeyedVectors.load_word2vec_format(file),
        lambda: GensimVectors.load_word2vec_format(file, binary=True),
        same_vectors,
    )


def search_jobs(options: argparse.Namespace, _: Path) -> Iterator[Job]:
    ours, theirs = random_vectors(options.rows, options.dim)
    ours.fill_norms()
    theirs.fill_norms()
    words = np.random.default_rng(2).choice(ours.index_to_key, 1000).tolist()
    size = f"{options.rows:,} x {options.dim}"
    yield Job(
        f"1,000 neighbour queries, batched, {size}",
        lambda: ours.most_similar_batch(words),
        lambda: [theirs.most_similar(word) for word in words],
        same_scores,
    )
    yield Job(
        f"One query, {size}",
        lambda: [ours.most_similar(words[0])],
        lambda: [theirs.most_similar(words[0])],
        same_scores,
    )


def english_model(options: argparse.Namespace) -> tuple[KeyedVectors, GensimVectors]:
    model = load_vectors(options.model)
    return in_both(model.index_to_key, model.vectors)


def analogy_jobs(options: argparse.Namespace, _: Path) -> Iterator[Job]:
    ours, theirs = english_model(options)
    questions = datapath("questions-words.txt")
    yield Job(
        f"Analogy test, {len(ours):,} x {ours.vector_size}",
        lambda: ours.evaluate_word_analogies(questions)[0],
        lambda: theirs.evaluate_word_analogies(questions)[0],
        lambda first, second: abs(first - second) < 1e-3,
    )


def command_jobs(options: argparse.Namespace, folder: Path) -> Iterator[Job]:
    """Each library opens the vectors, mapped, in its own format."""
    ours, theirs = english_model(options)
    our_file, their_file = str(folder / "english.wordkin"), str(folder / "english.kv")
    ours.save(our_file)
    theirs.save(their_file, sep_limit=0)
    word = ours.index_to_key[len(ours) // 100]
    our_command = [Path(sys.executable).with_name("wordkin"), "similar", our_file, word]
    script = (
        "import sys; from gensim.models import KeyedVectors\n"
        "for pair in KeyedVectors.load(sys.argv[1], 'r').most_similar(sys.argv[2]): print(*pair)"
    )
    yield Job(
        f"`wordkin similar`, whole process, {len(ours):,} x {ours.vector_size}",
        lambda: subprocess.check_output(our_command).split()[1::2],
        lambda: subprocess.check_output([sys.executable, "-c", script, their_file, word]).split(),
        lambda our_words, their_fields: our_words == their_fields[::2],
    )


GROUPS = {
    "text": text_jobs,
    "binary": binary_jobs,
    "search": search_jobs,
    "analogy": analogy_jobs,
    "command": command_jobs,
}


def table_row(job: Job, seconds: float) -> list[object]:
    (our_time, their_time), results = best_times(seconds, job.ours, job.theirs)
    if not job.agree(*results):
        sys.exit(f"{job.name}: wordkin and gensim disagree")
    return speed_row(job.name, our_time, their_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--text-rows", type=int, default=200_000)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    repeats = "a quick side is run again until it has had so long, and its best time counts"
    parser.add_argument("--seconds", type=float, default=3, help=repeats)
    options = parser.parse_args()
    if options.model is None and {"analogy", "command"} & set(options.only):
        parser.error("the jobs analogy and command need a model: name one, or use --only")
    rows = [SPEEDS]
    for group in options.only:
        with tempfile.TemporaryDirectory() as folder:
            rows += [
                table_row(job, options.seconds) for job in GROUPS[group](options, Path(folder))
            ]
    print_table(rows)


if __name__ == "__main__":
    main()
