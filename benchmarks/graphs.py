"""How well skip-gram finds a graph's communities, beside gensim. Prints a Markdown table.

    python benchmarks/graphs.py

The graph is made up: 10 communities of 50 nodes. The score is the share of each node's ten nearest
nodes that lie in its own community, as the mean of three seeds.
"""

import argparse
from functools import partial
from typing import Any

import gensim
import numpy as np
from measure import print_table

import wordkin

COMMUNITY = np.arange(500) // 50
TRAINERS: dict[str, Any] = {
    "wordkin": wordkin.Word2Vec,
    "wordkin, alpha=0.025": partial(wordkin.Word2Vec, alpha=0.025),
    'wordkin, batching="pair"': partial(wordkin.Word2Vec, batching="pair"),
    "gensim": gensim.models.Word2Vec,
}


def random_walks(rng: np.random.Generator, count: int) -> list[list[int]]:
    edges = np.triu(
        rng.random((500, 500)) < np.where(COMMUNITY[:, None] == COMMUNITY, 0.2, 0.005), 1
    )
    edges |= edges.T
    neighbours, degrees = np.argsort(~edges, axis=1), edges.sum(axis=1)
    steps = [rng.permutation(count) % 500]
    for _ in range(40):
        steps.append(neighbours[steps[-1], rng.integers(degrees[steps[-1]])])
    return np.transpose(steps).tolist()


def score(trainer: Any, hs: int, seed: int, options: argparse.Namespace) -> float:
    walks = random_walks(np.random.default_rng(seed), options.walks)
    settings = {"vector_size": options.dim, "min_count": 1, "sample": 0, "workers": 1, "seed": seed}
    settings["epochs"] = options.epochs
    nodes = trainer(walks, sg=1, hs=hs, negative=0 if hs else 5, **settings).wv
    nearest = [[key for key, _ in nodes.most_similar(node)] for node in range(500)]
    return float(np.mean(COMMUNITY[nearest] == COMMUNITY[:, None]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=5000, help="at least one for each node")
    parser.add_argument("--dim", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    rows = [["Library", "Negative sampling", "Hierarchical softmax"]]
    for name, trainer in TRAINERS.items():
        means = (np.mean([score(trainer, hs, seed, options) for seed in seeds]) for hs in (0, 1))
        rows.append([name, *(f"{mean:.3f}" for mean in means)])
    print_table(rows)
