"""How near the chosen settings come to the best, on small data with a planted answer.

    python benchmarks/small.py

Every task is made up, and has groups that a model should find. The grid tries each number of epochs
with and without subsampling. Prints a Markdown table.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from measure import print_table

from wordkin import Doc2Vec, RandomWalks, TaggedDocument, Word2Vec, WordkinWarning


class Task(NamedTuple):
    train: Callable[..., Any]
    score: Callable[[Any], float]


def share_in_own_group(vectors: Any) -> float:
    """Of each key's four nearest. The key "3_7" is number 7 of group 3."""
    groups = np.array([key.partition("_")[0] for key in vectors.index_to_key])
    unit = vectors.get_normed_vectors()
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -1)
    nearest = np.argpartition(-cosines, 4)[:, :4]
    return float(np.mean(groups[nearest] == groups[:, None]))


def shop(rng: np.random.Generator, groups: int, users: int, sg: int) -> Task:
    """Each user buys 4 of one group's 10 items. The score is the hits at 10 for new users."""

    def history() -> list[str]:
        group = rng.integers(groups)
        return [f"{group}_{item}" for item in rng.choice(10, 4, replace=False)]

    log, questions = [history() for _ in range(users)], [history() for _ in range(500)]

    def hit_rate(model: Any) -> float:
        answers = model.recommend_batch([items[:-1] for items in questions])
        pairs = zip(questions, answers, strict=True)
        return float(np.mean([items[-1] in dict(found) for items, found in pairs]))

    return Task(lambda **settings: Word2Vec(log, sg=sg, **settings), hit_rate)


def sinks(rng: np.random.Generator) -> Task:
    """Edges lead from users to items in 10 communities, so every walk ends after one step."""
    edges = [
        (f"{group}_u{rng.integers(100)}", f"{group}_i{rng.integers(50)}")
        for group in range(10)
        for _ in range(1000)
    ]
    walks = RandomWalks(edges, directed=True)
    return Task(
        lambda **settings: Word2Vec(walks, sg=1, window=10, min_count=1, **settings),
        lambda model: share_in_own_group(model.wv),
    )


def documents(rng: np.random.Generator, dm: int) -> Task:
    """3,000 documents of 8 words. Half are of one of 30 topics, and half follow Zipf's law."""

    def document(number: int) -> TaggedDocument:
        own = [f"topic{number % 30}_{word}" for word in rng.integers(50, size=4)]
        common = [f"word{rank}" for rank in np.exp(rng.uniform(0, 7, 4)).astype(int)]
        return TaggedDocument(rng.permutation(own + common).tolist(), [f"{number % 30}_{number}"])

    corpus = [document(number) for number in range(3000)]
    return Task(
        lambda **settings: Doc2Vec(corpus, dm=dm, **settings),
        lambda model: share_in_own_group(model.dv),
    )


TASKS: dict[str, Callable[[np.random.Generator], Task]] = {
    "50 items, CBOW": lambda rng: shop(rng, groups=5, users=2000, sg=0),
    "50 items, skip-gram": lambda rng: shop(rng, groups=5, users=2000, sg=1),
    "1,000 items, CBOW": lambda rng: shop(rng, groups=100, users=3000, sg=0),
    "1,000 items, skip-gram": lambda rng: shop(rng, groups=100, users=3000, sg=1),
    "Walks of one step": sinks,
    "Short documents, PV-DBOW": lambda rng: documents(rng, dm=0),
    "Short documents, PV-DM": lambda rng: documents(rng, dm=1),
}


def measure(name: str, options: argparse.Namespace) -> list[object]:
    task = TASKS[name](np.random.default_rng(options.seed))
    common = {"workers": 1, "vector_size": options.dim}
    grid = {
        (epochs, sample): task.score(task.train(epochs=epochs, sample=sample, **common))
        for epochs in options.epochs
        for sample in (0.001, 0)
    }
    started = time.perf_counter()
    model = task.train(**common)
    seconds = time.perf_counter() - started
    scores = task.score(model), max(grid.values()), grid[options.epochs[0], 0.001]
    chosen = f"{model.epochs}", f"{model.sample:g}", f"{seconds:.1f}"
    return [name, *chosen, *(f"{score:.2f}" for score in scores)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, nargs="+", default=[5, 20, 40, 80, 160])
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    warnings.simplefilter("ignore", WordkinWarning)  # the grid's shortest runs learn nothing
    shortest = f"{options.epochs[0]} epochs, sample=0.001"
    heading = ["Task", "Epochs", "Sample", "Seconds", "Score", "Best of the grid", shortest]
    print_table([heading, *(measure(name, options) for name in TASKS)])
