"""The program `wordkin-word2vec`, which takes the flags of word2vec.c and writes its files."""

import argparse
import sys
import warnings
from typing import Any

import numpy as np

import wordkin
from wordkin.cli import wording
from wordkin.cli.command import StoreOnce
from wordkin.cli.reporting import prepare_for_training, run, say
from wordkin.core.machine import usable_cores
from wordkin.errors import SettingsError, import_extra
from wordkin.formats.outputs import Kind, check_output
from wordkin.formats.reading import read_word_counts
from wordkin.formats.writing import write_word2vec, write_word_numbers
from wordkin.layers.weights import random_inputs
from wordkin.sources.source import TextFiles
from wordkin.storage.decoding import with_errors
from wordkin.vectors.clustering import cluster_labels

LINE_END = "</s>"  # word2vec.c's first word. It is never trained.

_FLAGS: list[tuple[str, type, Any, str]] = [
    ("-train", str, None, "the text to train on"),
    ("-output", str, None, "the file for the vectors, or for the classes"),
    ("-size", int, 100, "length of a vector"),
    ("-window", int, 5, "words on each side"),
    ("-sample", float, 1e-3, "subsampling threshold; 0 is off"),
    ("-hs", int, 0, "1 for hierarchical softmax"),
    ("-negative", int, 5, "noise words a target; 0 is off"),
    ("-threads", int, 12, "threads, up to the number of cores"),
    ("-iter", int, 5, "passes over the text"),
    ("-min-count", int, 5, "drop rarer words"),
    ("-alpha", float, None, "starting rate; 0.05 for CBOW and 0.025 for skip-gram"),
    ("-classes", int, 0, "write this many k-means classes in place of vectors"),
    ("-debug", int, 2, "0 prints nothing, 1 the sizes, 2 the progress too"),
    ("-binary", int, 0, "1 for the binary format"),
    ("-save-vocab", str, None, "write the words and their counts here"),
    ("-read-vocab", str, None, "take the words and their counts from here"),
    ("-cbow", int, 1, "1 for CBOW, 0 for skip-gram"),
    ("-encoding", str, "utf-8", "encoding of the text"),
    ("-unicode-errors", str, None, "replace or ignore bytes that are invalid in it"),
]


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("wordkin-word2vec", description=__doc__, allow_abbrev=False)
    for flag, kind, default, text in _FLAGS:
        shown = text if default is None else f"{text} (default {default})"
        parser.add_argument(
            flag,
            action=StoreOnce,
            type=kind,
            default=default,
            help=shown,
            required=flag == "-train",
        )
    parser.add_argument(
        "-force", "--force", action="store_true", help="replace an output that is of another kind"
    )
    wording.set_flags([*(flag for flag, *_ in _FLAGS), "-force"])
    flags = parser.parse_args(arguments or ["-h"])
    if not (flags.output or flags.save_vocab):
        parser.error("give -output, -save-vocab or both")
    return flags


def _new_model(flags: argparse.Namespace) -> "wordkin.Word2Vec":
    alpha = flags.alpha
    if alpha is None:
        alpha = 0.05 if flags.cbow else 0.025
    return wordkin.Word2Vec(
        vector_size=flags.size,
        window=flags.window,
        sample=flags.sample,
        hs=bool(flags.hs),
        negative=flags.negative,
        workers=min(flags.threads, usable_cores()),
        epochs=flags.iter,
        min_count=flags.min_count,
        alpha=alpha,
        min_alpha=alpha * 1e-4,
        sg=not flags.cbow,
        encoding=with_errors(flags.encoding, flags.unicode_errors),
        stopwords=[LINE_END],
        progress=flags.debug > 1,
    )


def _check_outputs(flags: argparse.Namespace) -> None:
    inputs = [flags.train, flags.read_vocab]
    if flags.output:
        kind: Kind = "classes" if flags.classes else "word2vec"
        check_output(
            flags.output, inputs, kind=kind, force=flags.force, other_outputs=[flags.save_vocab]
        )
    if flags.save_vocab:
        check_output(flags.save_vocab, inputs, kind="vocabulary", force=flags.force)


def _train(flags: argparse.Namespace) -> None:
    prepare_for_training(quiet=flags.debug < 1)
    warnings.filterwarnings("ignore", "the stop list has no effect")  # it is LINE_END alone
    model = _new_model(flags)
    _check_outputs(flags)
    if flags.classes < 0:
        raise SettingsError(f"-classes must be 0 or more, not {flags.classes}")
    if flags.classes:
        import_extra("sklearn.cluster", "sklearn")

    if flags.read_vocab:
        counts: dict[Any, int] = read_word_counts(flags.read_vocab)
        model.build_vocab_from_freq(counts, corpus_count=counts.get(LINE_END))
        words = _list_words(model, flags)
        if flags.output:
            model.train(corpus_file=flags.train)
    else:
        with model.read_corpus(TextFiles(flags.train)) as corpus:
            corpus = model.learn_words(corpus, model.new_run())
            words = _list_words(model, flags)
            if flags.output:
                model.learn_vectors(corpus, model.new_run())
    if not flags.output:
        return
    vectors = np.concatenate([random_inputs(1, flags.size, seed=0), model.wv.vectors])
    if flags.classes:
        write_word_numbers(flags.output, words, cluster_labels(vectors, flags.classes))
    else:
        write_word2vec(flags.output, words, vectors, binary=bool(flags.binary), c_layout=True)


def _list_words(model: "wordkin.Word2Vec", flags: argparse.Namespace) -> list[Any]:
    words = [LINE_END, *model.wv.index_to_key]
    if flags.classes > len(words):
        raise SettingsError(f"cannot make {flags.classes} classes of {len(words)} words")
    if flags.debug > 0:
        say(f"{len(words):,} words in the vocabulary, and {model.corpus_total_words:,} in all.")
    if flags.save_vocab:
        write_word_numbers(
            flags.save_vocab, words, [model.corpus_count, *model.wv.expandos["count"]]
        )
    return words


def main() -> None:
    run(lambda: _train(_parse(sys.argv[1:])))
