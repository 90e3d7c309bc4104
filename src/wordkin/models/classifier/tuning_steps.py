"""The changes that tuning tries on the best settings so far."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

DEFAULT_SECONDS = 60
TUNED = ("loss", "vector_size", "epochs", "alpha", "word_ngrams", "min_n", "max_n")

MOST_EPOCHS, MOST_WORD_NGRAMS, LONGEST_NGRAM = 400, 5, 6
LOWEST_RATE, HIGHEST_RATE = 0.01, 4.0
SMALLEST_DIMENSION, LARGEST_DIMENSION = 16, 384


class TuningStep(NamedTuple):
    name: str
    changes: dict[str, Any]
    cost: float = 1.0  # about how many times as long training then takes
    may_compile: bool = False  # it needs a kernel that this machine may not have yet


def steps_from(
    settings: dict[str, Any], free: Collection[str], has_several_labels: bool
) -> list[TuningStep]:
    """Those that change only the `free` settings."""
    steps = _all_steps(settings, "alpha" in free, has_several_labels)
    return [step for step in steps if all(name in free for name in step.changes)]


def _all_steps(
    settings: dict[str, Any], is_rate_free: bool, has_several_labels: bool
) -> Iterator[TuningStep]:
    """The most promising come first.

    The order is that of their gains on parts of the training files of Cooking, Banking77, Ohsumed
    and R8. Under fastText's flat rate, a model is mostly short of training.
    """
    epochs, rate, size = settings["epochs"], settings["alpha"], settings["vector_size"]
    word_ngrams, min_n, max_n = settings["word_ngrams"], settings["min_n"], settings["max_n"]
    subwords = TuningStep("subwords", {"min_n": 3, "max_n": 5}, cost=4, may_compile=True)
    is_flat = settings["rate_rule"] == "flat"

    if not max_n and not is_flat:
        yield subwords
    if 2 * epochs <= MOST_EPOCHS:
        yield TuningStep("more epochs", {"epochs": 2 * epochs}, cost=2)
    if 2 * rate <= HIGHEST_RATE and is_flat:
        yield TuningStep("higher rate", {"alpha": 2 * rate})
    if word_ngrams > 1:
        yield TuningStep("fewer word n-grams", {"word_ngrams": word_ngrams - 1})
    if rate / 2 >= LOWEST_RATE:
        yield TuningStep("lower rate", {"alpha": rate / 2})
    if not max_n and is_flat:
        yield subwords
    # Where a text has several labels, thresholds need the probabilities of one against all.
    if settings["loss"] == "softmax" and not has_several_labels:
        changes: dict[str, Any] = {"loss": "ova"}
        if is_rate_free and not is_flat:  # as by default, since every label's error adds up
            changes["alpha"] = rate / 2
        yield TuningStep("one against all", changes, cost=1.5, may_compile=True)
    if 2 * rate <= HIGHEST_RATE and not is_flat:
        yield TuningStep("higher rate", {"alpha": 2 * rate})
    if word_ngrams < MOST_WORD_NGRAMS:
        yield TuningStep("more word n-grams", {"word_ngrams": word_ngrams + 1}, cost=1.5)
    if 0 < max_n < LONGEST_NGRAM:
        yield TuningStep("longer subwords", {"max_n": max_n + 1}, cost=1.3)
    if max_n and min_n > 2:
        yield TuningStep("shorter subwords", {"min_n": min_n - 1}, cost=1.5)
    if epochs > 1:
        yield TuningStep("fewer epochs", {"epochs": epochs // 2}, cost=0.7)
    if 2 * size <= LARGEST_DIMENSION:
        yield TuningStep("larger vectors", {"vector_size": 2 * size}, cost=2, may_compile=True)
    if size // 2 >= SMALLEST_DIMENSION:
        yield TuningStep("smaller vectors", {"vector_size": size // 2}, may_compile=True)
