"""Measure document vectors beside gensim's, on 2 threads. Prints a Markdown table.

    python benchmarks/documents.py inference SET      the vectors of its test texts
    python benchmarks/documents.py quality SET...     a logistic regression on inferred vectors

SET.train and SET.test are in fastText's format, plain or as .xz. Unset the OPENBLAS_ variables
first: they can pin gensim to a slow kernel. `training.py --models dbow dm` times training.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from measure import SPEEDS, print_table, seconds_of, speed_row
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import wordkin
from wordkin.sources.labelled import PREFIX
from wordkin.sources.marked import read_marked

Rows = Iterator[list[object]]
Texts = list[list[str]]
THREADS = 2
MODELS = {"dbow": 0, "dm": 1}
LIBRARIES = {"wordkin": wordkin.Doc2Vec, "gensim": gensim.models.Doc2Vec}


def read(name: Path, kind: str) -> tuple[Texts, list[str]]:
    found = read_marked([next(name.parent.glob(f"{name.name}.{kind}*"))], PREFIX, "utf-8")
    return [text.split() for text in found.texts], [labels[0] for labels in found.labels]


def settings_of(options: argparse.Namespace, seed: int = 1) -> dict[str, float]:
    given = {"vector_size": options.dim, "epochs": options.epochs, "sample": 1e-3}
    return given | {"min_count": 2, "workers": THREADS, "seed": seed}


def train(library: str, model: str, texts: Texts, settings: dict[str, int]) -> Any:
    documents = [wordkin.TaggedDocument(words, [n]) for n, words in enumerate(texts)]
    return LIBRARIES[library](documents, dm=MODELS[model], **settings)


def one_by_one(model: Any, texts: Texts) -> Any:
    return np.array([model.infer_vector(words) for words in texts])


def batched(model: Any, texts: Texts) -> Any:
    if isinstance(model, wordkin.Doc2Vec):
        return model.infer_vectors(texts)
    with ThreadPoolExecutor(THREADS) as pool:
        return np.array(list(pool.map(model.infer_vector, texts)))


def inference(options: argparse.Namespace) -> Rows:
    yield SPEEDS
    (texts, _), (new, _) = (read(options.files[0], kind) for kind in ("train", "test"))
    for name in options.models:
        ours = train("wordkin", name, texts, settings_of(options))
        seconds = []
        for model in ours, wordkin.to_gensim(ours):
            batched(model, new[:10])
            seconds.append([seconds_of(way, model, new) for way in (batched, one_by_one)])
        (our_batch, our_calls), theirs = seconds
        job = f"Infer {len(new):,} documents by PV-{name.upper()}"
        yield speed_row(f"{job}, batched", our_batch, min(theirs))
        yield speed_row(f"{job}, one a call", our_calls, theirs[1])


def inferred(library: str, model: str, texts: Texts, settings: dict[str, int]) -> Any:
    return partial(batched, train(library, model, texts, settings))


def mean_vectors(texts: Texts, settings: dict[str, int]) -> Any:
    return wordkin.Word2Vec(texts, sg=1, **settings).embed


def tf_idf(texts: Texts, settings: dict[str, int]) -> Any:
    return TfidfVectorizer(analyzer=list, min_df=2, sublinear_tf=True).fit(texts).transform


def accuracy(name: Path, learn: Callable[..., Any], settings: dict[str, int]) -> float:
    (texts, labels), (new, truth) = read(name, "train"), read(name, "test")
    features = learn(texts, settings)
    fitted = LogisticRegression(C=10, max_iter=1000).fit(normalize(features(texts)), labels)
    return float(fitted.score(normalize(features(new)), truth))


def quality(options: argparse.Namespace) -> Rows:
    yield ["Features", *(name.name for name in options.files)]
    ways: dict[str, Callable[..., Any]] = {
        f"{model}, {library}": partial(inferred, library, model)
        for model in options.models
        for library in LIBRARIES
    }
    for way, learn in (ways | {"mean skip-gram vectors": mean_vectors, "TF-IDF": tf_idf}).items():
        seeds = [settings_of(options, seed + 1) for seed in range(options.repeats)]
        scores = (np.mean([accuracy(name, learn, s) for s in seeds]) for name in options.files)
        yield [way, *(f"{score:.3f}" for score in scores)]


def main() -> None:
    measures = {measure.__name__: measure for measure in (inference, quality)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=1, help="seeds, for quality")
    options = parser.parse_args()
    print_table(list(measures[options.measure](options)))


if __name__ == "__main__":
    main()
