"""Axes between opposite words, and the word embedding association test (WEAT)."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.ranges import whole_number
from wordkin.core.types import Doubles, Key
from wordkin.errors import SettingsError
from wordkin.vectors.search import Reals, unit
from wordkin.vectors.store import KEY_TYPES, refuse_string

PERMUTATIONS = 100_000
_VALUES_AT_ONCE = 1_000_000


def listed_words(words: Key | Iterable[Key]) -> list[Key]:
    return [words] if isinstance(words, KEY_TYPES) else list(words)


def axis_ends(pairs: Iterable[Sequence[Key]]) -> tuple[list[Key], list[Key]]:
    """The first word of each pair, and the second."""
    listed = list(pairs)
    for pair in listed:
        if isinstance(pair, KEY_TYPES) or len(pair) != 2 or pair[0] == pair[1]:
            raise SettingsError(
                f"an axis is a list of pairs of opposites, such as [('rich', 'poor')], and "
                f"{pair!r:.60} is no such pair"
            )
        if [pair[1], pair[0]] in map(list, listed):
            raise SettingsError(f"the pair {pair!r:.60} is given both ways round, and cancels out")
    if not listed:
        raise SettingsError("an axis needs at least one pair of opposites")
    return [pair[0] for pair in listed], [pair[1] for pair in listed]


def axis_scores(words: NDArray[Any], firsts: NDArray[Any], seconds: NDArray[Any]) -> Reals:
    """Each word's cosine with the axis from the seconds to the firsts. All are rows of vectors."""
    axis = unit(unit(unit(firsts) - unit(seconds)).mean(axis=0))
    return unit(words) @ axis


def associations(targets: NDArray[Any], a: NDArray[Any], b: NDArray[Any]) -> Doubles:
    """Each target's mean cosine with the rows of `a`, less that with the rows of `b`."""
    return np.asarray(unit(targets) @ (unit(a).mean(axis=0) - unit(b).mean(axis=0)), np.float64)


def effect_size(scores: Doubles, in_x: int) -> float:
    """The first `in_x` associations against the rest, in the sample's standard deviations."""
    spread = scores.std(ddof=1)
    return float((scores[:in_x].mean() - scores[in_x:].mean()) / spread) if spread else 0.0


def weat_lists(*lists: Iterable[Key]) -> list[list[Key]]:
    """X, Y, A and B, each with its words once."""
    checked = []
    for name, words in zip("XYAB", lists, strict=True):
        refuse_string(words)
        checked.append(list(dict.fromkeys(words)))
        if not checked[-1]:
            raise SettingsError(f"WEAT takes four lists of words, and {name} is empty")
    for first, second, names in (*checked[:2], "X and Y"), (*checked[2:], "A and B"):
        if set(first) == set(second):
            raise SettingsError(f"WEAT needs different lists, and {names} have the same words")
    return checked


def refuse_unknown(words: Iterable[Key], is_known: Callable[[Key], bool]) -> None:
    unknown = [word for word in words if not is_known(word)]
    if unknown:
        raise SettingsError(
            f"{len(unknown):,} of the words have no vector: {unknown!r:.300}. Take them out of the "
            "lists, or use vectors that have them."
        )


class Association(NamedTuple):
    """The result of WEAT."""

    effect_size: float
    """Above 0 if X lies nearer to A, and Y nearer to B."""
    p_value: float
    """One-sided: the share of all partings of X and Y's words that give so large a statistic."""
    statistic: float
    """The sum of X's associations, less the sum of Y's."""
    is_exact: bool
    """Whether every parting was tried, and not a sample of them."""


def _random_sums(scores: Doubles, count: int, draws: int, seed: int) -> Doubles:
    rng, step = np.random.default_rng(seed), max(_VALUES_AT_ONCE // len(scores), 1)
    sums = []
    for done in range(0, draws, step):
        copies = np.tile(scores, (min(step, draws - done), 1))
        sums.append(rng.permuted(copies, axis=1)[:, :count].sum(axis=1))
    return np.concatenate(sums)


def weat(
    wv: Any,
    X: Iterable[Key],
    Y: Iterable[Key],
    A: Iterable[Key],
    B: Iterable[Key],
    *,
    permutations: int = PERMUTATIONS,
    seed: int = 1,
) -> Association:
    """Whether the words X lie nearer than Y to the words A, and further from B.

    >>> weat(wv, flowers, insects, pleasant, unpleasant).effect_size

    `wv` is a model or its vectors. If X and Y can be parted in more ways than `permutations`, that
    many are drawn at random.
    """
    wv = getattr(wv, "wv", wv)
    permutations = whole_number("permutations", permutations, 1)
    x, y, a, b = weat_lists(X, Y, A, B)
    refuse_unknown([*x, *y, *a, *b], wv.__contains__)
    scores = associations(wv[x + y], wv[a], wv[b])

    is_exact = math.comb(len(scores), len(x)) <= permutations
    own = scores[: len(x)].sum()
    if is_exact:
        sums = np.fromiter(map(sum, itertools.combinations(scores.tolist(), len(x))), float)
    else:  # the real parting counts as one, so that the p-value is never 0
        sums = np.append(_random_sums(scores, len(x), permutations, seed), own)
    return Association(
        effect_size=effect_size(scores, len(x)),
        p_value=float(np.mean(sums >= own - 1e-12)),
        statistic=float(2 * own - scores.sum()),
        is_exact=is_exact,
    )
