"""Corpora, each with a way to score a model that was trained on it."""

import lzma
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.test.utils import datapath

from wordkin import KeyedVectors

Score = dict[str, float]


class Task(NamedTuple):
    corpus: Path
    score: Callable[[Any], Score]
    min_count: int = 5


def english_scores(vectors: Any, more_pairs: list[Path]) -> Score:
    pairs = {"WS-353": datapath("wordsim353.tsv"), "SimLex": datapath("simlex999.txt")}
    pairs |= {path.stem: path for path in more_pairs}
    analogy = vectors.evaluate_word_analogies(datapath("questions-words.txt"), 30_000)[0]
    return {"Analogy": analogy} | {
        name: vectors.evaluate_word_pairs(path)[1][0] for name, path in pairs.items()
    }


def english(_: Path, corpus: Path, *pairs: Path) -> Task:
    """CORPUS [PAIRS...]: gensim's three test sets, and more files of rated pairs."""
    return Task(corpus, lambda model: english_scores(model.wv, list(pairs)))


def analogies(_: Path, corpus: Path, *tests: Path) -> Task:
    """CORPUS QUESTIONS...: accuracy within the top 30,000 seen words; then on all questions."""

    def score(model: Any) -> Score:
        seen = KeyedVectors(model.vector_size)
        seen.add_vectors(model.wv.index_to_key, model.wv.vectors)
        of_all = partial(model.wv.evaluate_word_analogies, dummy4unknown=True)
        scores = {test.stem: seen.evaluate_word_analogies(test, 30_000)[0] for test in tests}
        return scores | {f"{test.stem}, all": of_all(test)[0] for test in tests}

    return Task(corpus, score)


def clicks(folder: Path, lines: Path = Path("500000")) -> Task:
    """[LINES]: ten of 1,000 items a line, each from the line's group of 20 with the chance 0.15."""
    rng, shape = np.random.default_rng(0), (int(lines.name), 10)
    own = 20 * rng.integers(0, 50, (shape[0], 1)) + rng.integers(0, 20, shape)
    items = np.where(rng.random(shape) < 0.15, own, rng.integers(0, 1000, shape))
    np.savetxt(folder / "clicks.txt", items, "%d")

    def score(model: Any) -> Score:
        nearest = [[int(key) for key, _ in model.wv.most_similar(str(n))] for n in range(1000)]
        return {"In its group": np.mean(np.array(nearest) // 20 == np.arange(1000)[:, None] // 20)}

    return Task(folder / "clicks.txt", score, 1)


def numbers_in(path: Path) -> dict[int, list[int]]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt") as lines:
        return {first: rest for first, *rest in (map(int, line.split()) for line in lines)}


def walks(folder: Path, adjacency: Path, labels: Path) -> Task:
    """NEIGHBOURS LABELS: 10 walks of 40 nodes from each; a ridge regression on half the nodes."""
    pairs = [(node, other) for node, others in numbers_in(adjacency).items() for other in others]
    edges = np.unique(np.vstack([pairs, np.fliplr(pairs)]), axis=0)
    rng, degrees = np.random.default_rng(0), np.bincount(edges[:, 0])
    steps = [np.concatenate([rng.permutation(np.flatnonzero(degrees)) for _ in range(10)])]
    for _ in range(39):
        firsts = (np.cumsum(degrees) - degrees)[steps[-1]]
        steps.append(edges[firsts + rng.integers(degrees[steps[-1]]), 1])
    np.savetxt(folder / "walks.txt", np.transpose(steps), "%d")
    score = node_scorer(labels)
    return Task(folder / "walks.txt", lambda model: {"Micro-F1": score(model.wv)}, 1)


def node_scorer(labels: Path) -> Callable[[Any], float]:
    """The micro-F1 of a ridge regression from half the nodes' vectors to their classes."""
    classes = numbers_in(labels)
    y = np.zeros((len(classes), 1 + max(map(max, classes.values()))))
    for row, own in zip(y, classes.values(), strict=True):
        row[own] = 1

    def micro_f1(x: Any, seed: int) -> float:
        known = np.random.default_rng(seed).random(len(x)) < 0.5
        gram = x[known].T @ x[known] + 0.3 * np.eye(x.shape[1])
        ranks = (-x[~known] @ np.linalg.solve(gram, x[known].T @ y[known])).argsort().argsort()
        return y[~known][ranks < y[~known].sum(axis=1, keepdims=True)].mean()

    def score(vectors: Any) -> float:
        x = np.array([[*vectors.get_vector(str(node), norm=True), 1] for node in classes])
        return float(np.mean([micro_f1(x, seed) for seed in range(5)]))

    return score


def next_item(folder: Path, ratings: Path) -> Task:
    """RATINGS: each user's last item, from the five before. A wheel of recbole has MovieLens's."""
    if ratings.suffix == ".whl":
        ratings = zipfile.Path(ratings, "recbole/dataset_example/ml-100k/ml-100k.inter")
    table = np.loadtxt(ratings.read_text().splitlines(), skiprows=1).astype(int)
    table = np.random.default_rng(0).permutation(table)  # ties in time
    table = table[np.lexsort((table[:, 3], table[:, 0]))]
    users = np.split(table[:, 1].astype(str), np.flatnonzero(np.diff(table[:, 0])) + 1)
    (folder / "ratings.txt").write_text("\n".join(" ".join(items[:-1]) for items in users))

    def score(model: Any) -> Score:
        answers = model.recommend_batch((items[:-1].tolist() for items in users), 50, recent=5)
        shown = ([item for item, _ in found] for found in answers)
        pairs = zip(shown, (items[-1] for items in users), strict=True)
        ranks = [items.index(last) if last in items else np.inf for items, last in pairs]
        return {f"Hits at {top}": np.mean(np.array(ranks) < top) for top in (10, 50)}

    return Task(folder / "ratings.txt", score)


TASKS = {task.__name__: task for task in (english, analogies, clicks, walks, next_item)}
