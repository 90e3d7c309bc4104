"""How fast texts are embedded, and how well their vectors search. Prints a Markdown table.

    python benchmarks/embedding.py speed MODEL TEXTS
    python benchmarks/embedding.py search MODEL banking.train banking.test

`speed` embeds the lines of TEXTS in one call, in turns with model2vec on the same table, and gives
medians. model2vec runs on all cores, with the exported tokenizer and with two simpler ones, which
are faster and give other vectors. `search` gives the share of the test texts whose nearest training
text, by cosine, has the same label. Its files are in fastText's format.
"""

import argparse
import itertools
import statistics
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from measure import print_table, seconds_of

import wordkin
from wordkin.text.lines import read_lines
from wordkin.vectors.search import unit


def peers_of(wv: wordkin.KeyedVectors) -> dict[str, Callable[[list[str]], Any]]:
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    with tempfile.TemporaryDirectory() as folder:
        wv.save_model2vec(folder)
        exported = StaticModel.from_pretrained(folder)
    vocabulary, unknown = exported.tokenizer.get_vocab(), exported.tokenizer.model.unk_token
    # That of model2vec's own published models, held to whole words.
    bert = Tokenizer(models.WordPiece(vocabulary, unk_token=unknown))
    bert.normalizer = normalizers.BertNormalizer()
    bert.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    at_spaces = Tokenizer(models.WordLevel(vocabulary, unk_token=unknown))
    at_spaces.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    with_tokenizer = partial(StaticModel, exported.embedding, max_length=None)
    return {
        "model2vec, exported tokenizer": exported.encode,
        "model2vec, BERT's tokenizer": with_tokenizer(bert).encode,
        "model2vec, only split at spaces": with_tokenizer(at_spaces).encode,
    }


def speed(options: argparse.Namespace) -> None:
    wv = wordkin.load_vectors(options.model, lasting=True)
    lines = list(itertools.islice(read_lines(options.texts, "utf-8"), options.lines))
    sides = {"wordkin": wv.embed, "wordkin, weighted": partial(wv.embed, weighted=True)}
    sides |= peers_of(wv)
    ours = wv.embed(lines[:2000])
    same = {
        name: np.isclose(embed(lines[:2000]), ours, atol=1e-5).all(axis=1).mean()
        for name, embed in sides.items()
    }
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(options.repeats):
        for name, embed in sides.items():
            seconds[name].append(seconds_of(embed, lines))
    rows = [
        [name, f"{len(lines) / statistics.median(taken):,.0f}", f"{same[name]:.1%}"]
        for name, taken in seconds.items()
    ]
    print_table([["Embedder", "Lines a second", "Vectors equal to wordkin's"], *rows])


def labelled(path: str) -> tuple[Any, list[str]]:
    pairs = [line.split(" ", 1) for line in read_lines(path, "utf-8")]
    return np.array([label for label, _ in pairs]), [text for _, text in pairs]


def search(options: argparse.Namespace) -> None:
    wv = wordkin.load_vectors(options.model, lasting=True)
    ranked = wv.vectors_for_all(wv.index_to_key)
    ranked.expandos["count"] = np.arange(len(wv), 0, -1)  # as from a word2vec file
    labels, texts = labelled(options.train)
    truth, queries = labelled(options.test)
    rows = []
    for name, embed in {
        "Plain mean": wv.embed,
        "Weighted": partial(wv.embed, weighted=True),
        "Weighted, by ranks alone": partial(ranked.embed, weighted=True),
    }.items():
        nearest = (unit(embed(queries)) @ unit(embed(texts)).T).argmax(axis=1)
        rows.append([name, f"{np.mean(labels[nearest] == truth):.3f}"])
    print_table([["Vectors", "Nearest text has the label"], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    of_speed, of_search = jobs.add_parser("speed"), jobs.add_parser("search")
    for name in "model", "texts":
        of_speed.add_argument(name)
    of_speed.add_argument("--lines", type=int, default=400_000)
    of_speed.add_argument("--repeats", type=int, default=3)
    of_speed.set_defaults(job=speed)
    for name in "model", "train", "test":
        of_search.add_argument(name)
    of_search.set_defaults(job=search)
    options = parser.parse_args()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* have no known word")
        options.job(options)


if __name__ == "__main__":
    main()
