"""Time the answers of `wordkin explore` on a large vocabulary, and print a Markdown table.

    python benchmarks/explorer.py [--words 1000000] [--dim 100]

The vectors are random, and so are the words' letters. Each request goes over HTTP to the real
command, and asks about a new word, so that no answer comes from a cache.
"""

import argparse
import statistics
import string
import subprocess
import tempfile
import time
from collections.abc import Iterable
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from measure import WORDKIN, print_table

from wordkin import KeyedVectors

REQUESTS = 20
SLOW_REQUESTS = 3


def save_random_vectors(path: Path, count: int, dimension: int) -> list[str]:
    rng = np.random.default_rng(1)
    words: dict[str, None] = {}
    while len(words) < count:
        letters = "".join(rng.choice(list(string.ascii_lowercase), 12 * count).tolist())
        lengths = rng.integers(4, 13, count - len(words)).tolist()
        words |= {letters[12 * at : 12 * at + length]: None for at, length in enumerate(lengths)}
    vectors = KeyedVectors(dimension)
    vectors.add_vectors(words, rng.standard_normal((count, dimension), np.float32))
    vectors.save(path)
    return list(words)


def timed(address: str, name: str, routes: Iterable[str], status: int = 200) -> list[str]:
    printed = urlsplit(address)
    connection, times = HTTPConnection(printed.netloc), []
    for route in routes:
        start = time.perf_counter()
        connection.request("GET", f"/api/{route}&{printed.query}")
        response = connection.getresponse()
        answer = response.read()
        times.append(time.perf_counter() - start)
        assert response.status == status, (route, answer)
    connection.close()
    return [name, str(len(times)), f"{statistics.median(times):.3f}", f"{max(times):.3f}"]


def time_requests(address: str, words: list[str]) -> list[list[str]]:
    many = words[:: len(words) // REQUESTS][:REQUESTS]
    few, maps = many[:SLOW_REQUESTS], "map?size={}&method={}&word={}".format
    analogies = (f"analogy?a={word}&b={words[1]}&c={words[2]}" for word in many)
    return [
        timed(address, "20 neighbours", (f"word?topn=20&word={word}" for word in many)),
        timed(address, "Analogy", analogies),
        timed(address, "Search, whole vocabulary scanned", (f"search?text={w}0" for w in many)),
        timed(address, "Close spellings", (f"word?word={word}0" for word in few), status=404),
        timed(address, "PCA map of 100 words", (maps(100, "pca", word) for word in many)),
        timed(address, "t-SNE map of 100 words", (maps(100, "tsne", word) for word in few)),
        timed(address, "t-SNE map of 1,000 words", [maps(1000, "tsne", words[0])]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--dim", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vectors.wordkin")
        words = save_random_vectors(path, arguments.words, arguments.dim)
        command, start = [*WORDKIN, "explore", str(path), "--port", "0"], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                assert address, "wordkin explore did not start"
                starting = time.perf_counter() - start
                rows = time_requests(address, words)
            finally:
                server.terminate()
    print(f"{len(words):,} words of dimension {arguments.dim}. Starting took {starting:.1f} s.\n")
    print_table([["Request", "Asked", "Median, s", "Slowest, s"], *rows])


if __name__ == "__main__":
    main()
