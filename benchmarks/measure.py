"""What the training benchmarks share: timing a whole process, and printing a table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

WORDKIN = [sys.executable, "-m", "wordkin"]
MODELS = {"cbow-neg": (0, 0), "skipgram-neg": (1, 0), "cbow-hs": (0, 1), "skipgram-hs": (1, 1)}
SPEEDS: list[object] = ["Job", "wordkin, seconds", "gensim, seconds", "Times faster"]


def model_settings(name: str) -> dict[str, int]:
    """The arguments of `Word2Vec` that choose one of the four models."""
    sg, hs = MODELS[name]
    return {"sg": sg, "hs": hs, "negative": 0 if hs else 5}


class Usage(NamedTuple):
    seconds: float
    peak_mb: float  # resident, mapped files included
    private_mb: float  # resident, less what files back; sampled every 50 ms


def fair_environment() -> dict[str, str]:
    """Without the variables that can pin OpenBLAS, on which gensim rests, to a slow kernel."""
    return {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}


def run_process(command: Sequence[str | Path]) -> Usage:
    """Keep the calling process small: a child's peak starts at its parent's size."""
    environment = fair_environment()
    start, private = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        memory = process.memory_info()
        private = max(private, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    if ended[1]:
        sys.exit(f"failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(seconds, ended[2].ru_maxrss * unit / 1e6, private / 1e6)


def seconds_of(job: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def speed_row(job: str, ours: float, theirs: float) -> list[object]:
    """A row under the header SPEEDS."""
    return [job, f"{ours:.3g}", f"{theirs:.3g}", f"{theirs / ours:.3g}"]


def print_table(rows: Sequence[Sequence[object]]) -> None:
    print(markdown_table(rows))


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    lines = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)
