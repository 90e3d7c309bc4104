"""What `evaluate_recommendations` and `tune_recommendations` return.

The work is in `wordkin.evaluation`.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from wordkin.models.word2vec import Word2Vec


class HitScores(NamedTuple):
    hit_rate: float
    """The share of the held-out items that are among those shown."""
    ndcg: float
    """The mean of 1 / log2(1 + place) over the held-out items, with 0 for a miss."""
    coverage: float
    """The share of the training events' items that are shown to anyone."""


@dataclass(frozen=True)
class HoldoutReport:
    """How a model did on held-out items, beside showing everyone the most popular ones."""

    model: HitScores
    popular: HitScores
    topn: int
    cases: int
    unreachable: float
    """The share of the cases that both must miss: the item is too rare, or in its own history."""

    def __str__(self) -> str:
        hits, ndcg = f"hits@{self.topn}", f"NDCG@{self.topn}"
        lines = [f"{'':12}{hits:>10}{ndcg:>10}{'coverage':>10}"]
        for name, scores in ("the model", self.model), ("most popular", self.popular):
            lines.append(f"{name:12}" + "".join(f"{score:10.3f}" for score in scores))
        lines.append(
            f"{self.cases:,} held-out items. {self.unreachable:.1%} are repeats or too rare to "
            "be shown, and count as misses."
        )
        return "\n".join(lines)


class Trial(NamedTuple):
    settings: dict[str, Any]
    ndcg: float  # on the items that the search holds out


class Tuning(NamedTuple):
    """The outcome of `tune_recommendations`."""

    model: Word2Vec
    """With the best settings, trained on everything."""
    settings: dict[str, Any]
    trials: list[Trial]
    report: HoldoutReport | None
    """On the `holdout`, which the search has not seen."""
