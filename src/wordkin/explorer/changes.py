"""A saved comparison of two corpora, and its answers to the page."""

import numpy as np

from wordkin.comparing.result import Comparison, WordChange
from wordkin.explorer.answers import Explored, Json, scores_json
from wordkin.vectors import KeyedVectors

# The chart has the surest changes, and an even sample of the other words.
_SUREST_DOTS, _OTHER_DOTS = 1500, 1500
_ONE_SIDED_SHOWN = 20


def _row_json(row: WordChange) -> Json:
    answer = row._asdict() | {"word": str(row.word)}
    del answer["gained"], answer["lost"]  # the page lists both sides' neighbours whole
    return answer


class ExploredComparison:
    def __init__(self, name: str, comparison: Comparison) -> None:
        self._name = name
        self._comparison = comparison
        self._sides = comparison.vectors  # now, so that no request waits for them
        words = comparison.words
        keys = words.keys[: words.with_vectors]
        vocabulary = KeyedVectors(1)
        vocabulary.set_rows(keys, np.ones((len(keys), 1), np.float32))
        vocabulary.expandos["count"] = words.counts[:, : len(keys)].sum(axis=0)
        vocabulary.tokenizer = words.tokenizer
        self.vocabulary = Explored(name, vocabulary)  # only to find and complete words

    def summary(self) -> Json:
        comparison = self._comparison
        return {
            "name": self._name,
            "sides": comparison.names,
            "words": len(comparison),
            "significant": comparison.count_significant(),
            "median": float(np.median(comparison.measured.change)),
            "one_sided": [
                {"count": len(rows), "words": [str(row.word) for row in rows[:_ONE_SIDED_SHOWN]]}
                for rows in comparison.one_sided.values()
            ],
        }

    def changes(self, count: int) -> Json:
        return {"rows": [_row_json(row) for row in self._comparison.top(count)]}

    def chart(self) -> Json:
        """The dots come surest first."""
        comparison, measured = self._comparison, self._comparison.measured
        band = comparison.noise_band()
        surest, others = np.split(measured.ranking(), [_SUREST_DOTS])
        rows = np.append(surest, others[:: max(1, -(-len(others) // _OTHER_DOTS))])
        return {
            "words": [str(comparison.words.keys[row]) for row in rows],
            "uses": comparison.uses()[rows].tolist(),
            "changes": measured.change[rows].round(4).tolist(),
            "are_significant": measured.is_significant()[rows].tolist(),
            "band": {name: each.tolist() for name, each in band._asdict().items()},
        }

    def word(self, typed: str, count: int) -> Json:
        """A one-sided word has no row, and has neighbours on one side only."""
        key, comparison = self.vocabulary.key(typed), self._comparison
        counts = comparison.words.counts[:, self.vocabulary.vectors.get_index(key)].tolist()
        sides = []
        for vectors, uses in zip(self._sides, counts, strict=True):
            has_enough = key in vectors.key_to_index
            near = scores_json(vectors.most_similar([key], topn=count)) if has_enough else None
            sides.append({"count": uses, "results": near})
        row = _row_json(comparison[key]) if key in comparison else None
        return {"word": str(key), "row": row, "sides": sides}
