"""The settings that suit a corpus, for those that the user leaves out.

docs/training.md states the rule, and `benchmarks/small.py` measures it.
"""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from wordkin.core.settings import DocumentSettings, Settings
from wordkin.core.types import Counts, Key
from wordkin.layers.ngrams import NGrams

Auto = Literal["auto"]
AUTO: Auto = "auto"
SCHEDULE = frozenset({"epochs", "sample", "alpha"})

COVERAGE = 0.95  # the main words make up this share of a corpus, whatever its tail of rare ones
WORD_USES = 2_000  # in a whole run. With far fewer, vectors stay near their random start
# A use teaches more in a wide window, or where n-grams learn from many words. More uses overfit.
RICH_USES, WIDE_WINDOW = 700, 10
TAG_USES = 200
MOST_EPOCHS = 80  # more overfit, under hierarchical softmax and in PV-DM
FEWEST_USES = 400  # but a toy corpus, whose words occur once or twice, needs these to start at all
# Walks that pass each edge so many times fit single edges at a higher rate, and lose communities.
WALK_ALPHA, WALK_REPEATS = 0.025, 20
ZIPF_RANK = 20
WORDS_LOOKED_AT = 10_000


def without_outliers(counts: Counts) -> Counts:
    """By Zipf's law the commonest word has about 20 times the count of the 20th.

    One with far more, such as the item that a bot asks for all day, does not help the rest learn.
    """
    rank = min(ZIPF_RANK, len(counts))
    return np.minimum(counts, rank * max(np.partition(counts, -rank)[-rank], 1))


def main_words(counts: Counts) -> int:
    """How many of the commonest words it takes to cover the corpus."""
    covered = np.cumsum(np.sort(counts)[::-1])
    return 1 + int(np.searchsorted(covered, COVERAGE * counts.sum()))


def choose_schedule(
    settings: Settings,
    counts: Counts,
    *,
    tags: int = 0,
    edges: int = 0,
    has_subwords: bool = False,
    lone_share: float = 0.0,
) -> dict[str, Any]:
    """`epochs`, `sample` and `alpha` for a corpus with these word counts.

    Documents also have so many `tags`, and walks so many `edges`. The `lone_share` of the words
    are alone in their sequence, as a user's only purchase is, and so teach nothing.
    """
    usual = type(settings)(sg=settings.sg, hs=settings.hs)
    counts = without_outliers(counts)
    total, words = max(counts.sum() * (1 if tags else 1 - lone_share), 1), main_words(counts)

    is_wide = settings.window == "all" or settings.window >= WIDE_WINDOW
    uses = RICH_USES if has_subwords or (is_wide and not tags) else WORD_USES
    fewest = 1 if edges and settings.sg else usual.epochs  # the walks repeat the graph already
    epochs = max(fewest, uses * words / total)
    if isinstance(settings, DocumentSettings):
        epochs = max(epochs, TAG_USES * tags / total)

    epochs = min(epochs, max(MOST_EPOCHS, FEWEST_USES * words / total))

    alpha = usual.alpha
    if edges and total > WALK_REPEATS * edges:
        alpha = min(alpha, WALK_ALPHA)

    return {
        "epochs": round(epochs),
        # Among 50 items every one is frequent. Only those far above the average are thinned out.
        "sample": max(usual.sample, float(f"{1 / max(words, 2):.1g}")),
        "alpha": alpha,
    }


def choose_ngrams(words: Sequence[Key]) -> dict[str, Any]:
    """`min_n` and `max_n`. A Chinese, Japanese or Korean character says as much as a syllable."""
    some = [str(word) for word in words[:: math.ceil(len(words) / WORDS_LOOKED_AT)]]
    wide_share = sum(map(_has_wide_letter, some)) / len(some)
    return {
        "min_n": 1 if wide_share > 0.1 else NGrams.min_n,
        "max_n": 2 if wide_share > 0.8 else NGrams.max_n,
    }


def _has_wide_letter(word: str) -> bool:
    return any(char.isalpha() and unicodedata.east_asian_width(char) == "W" for char in word)
