"""How strongly two words belong together, judged from their counts."""

import inspect
import math
import numbers
from collections.abc import Callable

from wordkin.errors import SettingsError

Scorer = Callable[..., float]

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
    | {"without"}
)


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """The word2vec score, (ab - min_count) / (a * b), scaled by the size of the vocabulary."""
    by_chance = float(worda_count * wordb_count)
    return (bigram_count - min_count) / by_chance * len_vocab if by_chance else -math.inf


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """Normalised pointwise mutual information: 0 for independent words, 1 for inseparable ones."""
    if bigram_count < min_count or min(worda_count, wordb_count, bigram_count) <= 0:
        return -math.inf
    together = bigram_count / corpus_word_count
    by_chance = (worda_count / corpus_word_count) * (wordb_count / corpus_word_count)
    return math.log(together / by_chance) / -math.log(together)


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_PARAMETERS = tuple(inspect.signature(original_scorer).parameters)


def checked_scorer(scoring: str | Scorer, threshold: float) -> Scorer:
    """The function that `scoring` stands for, if the threshold suits it."""
    if not isinstance(threshold, numbers.Real) or math.isnan(threshold):
        raise SettingsError(f"threshold must be a number, not {threshold!r}")
    if callable(scoring):
        try:
            inspect.signature(scoring).bind(**dict.fromkeys(_PARAMETERS))
        except TypeError as error:
            names = ", ".join(_PARAMETERS)
            raise SettingsError(f"the scoring function must take {names} ({error})") from error
        return scoring
    if scoring == "default" and threshold <= 0:
        raise SettingsError(f"threshold must be above 0 with the default scoring, not {threshold}")
    if scoring == "npmi" and not -1 <= threshold <= 1:
        raise SettingsError(
            f"npmi scores lie between -1 and 1, so threshold must too, not at {threshold}: try 0.5"
        )
    if not isinstance(scoring, str) or scoring not in SCORERS:
        raise SettingsError(f"unknown scoring {scoring!r}: choose default, npmi or a function")
    return SCORERS[scoring]


def lowest_useful_count(scorer: Scorer, min_count: float, threshold: float) -> float:
    """No rarer pair can pass the threshold. Of a custom scorer nothing is known."""
    is_known = scorer is npmi_scorer or (scorer is original_scorer and threshold >= 0)
    return min_count if is_known else 0
