"""Asking vectors what is similar to what."""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordkin.core.serving import served
from wordkin.core.types import Key, RowNumbers
from wordkin.errors import SettingsError, import_extra, warn
from wordkin.vectors import axes, search
from wordkin.vectors.editing import VectorEditing
from wordkin.vectors.search import Reals
from wordkin.vectors.store import (
    KEY_TYPES,
    AnyKey,
    UnknownKeyError,
    plain_key,
    refuse_string,
)

Term = AnyKey | NDArray[Any]
Terms = Term | Iterable[Term | tuple[Term, float]] | None
Neighbours = list[tuple[Key, float]]


class Indexer(Protocol):
    """An approximate search that `most_similar` can ask, such as `ApproximateIndex`."""

    def most_similar(self, vector: Reals, num_neighbors: int) -> Neighbours: ...


def _weighted(term: Any, default: float) -> tuple[Term, float]:
    if isinstance(term, (*KEY_TYPES, np.ndarray)):
        return term, default
    if isinstance(term, tuple | list) and len(term) == 2:
        return term[0], term[1]
    raise SettingsError(f"expected a key, a NumPy vector or a (key, weight) pair, not {term!r}")


class VectorQueries(VectorEditing):
    """The part of KeyedVectors that compares vectors."""

    def _listed(self, terms: Any) -> list[Any]:
        if terms is None:
            return []
        if isinstance(terms, KEY_TYPES):
            return [terms]
        if isinstance(terms, np.ndarray) and terms.ndim == 1:
            # An array of strings, objects or integer ids lists keys. Any other is one vector.
            holds_keys = terms.dtype.kind in ("UOiu" if self.keys_are_ids else "UO")
            return list(terms) if holds_keys else [terms]
        return list(terms)

    def _direction_of(self, term: Term, norm: bool = True) -> NDArray[Any]:
        """`_vector_of`, for a term whose cosines are asked for."""
        vector = self._vector_of(term, norm)
        search.warn_if_zero(vector, repr(plain_key(term)) if np.isscalar(term) else "the query")
        return vector

    def _vector_of(self, term: Term, norm: bool) -> NDArray[Any]:
        """A key's vector, at length 1 with `norm`, or a given vector as it is."""
        self.check_trained()
        if isinstance(term, KEY_TYPES):
            return self.get_vector(term, norm)
        vector = np.asarray(term)
        if vector.shape != (self.vector_size,):
            raise SettingsError(
                f"expected a key or a vector of {self.vector_size} numbers, "
                f"not something of shape {vector.shape}"
            )
        if not np.isfinite(vector).all():
            raise SettingsError("the given vector holds NaN or infinity")
        return vector

    def _rows_of(self, terms: Iterable[Term]) -> set[int]:
        rows = (self.find_row(term) for term in terms if isinstance(term, KEY_TYPES))
        return {row for row in rows if row is not None}

    def _query(self, positive: Terms, negative: Terms) -> tuple[Reals, set[int]]:
        """The unit vector to search for, and the rows of the keys that went into it."""
        pairs = [_weighted(term, 1.0) for term in self._listed(positive)]
        pairs += [_weighted(term, -1.0) for term in self._listed(negative)]
        if not pairs:
            raise SettingsError("cannot compute similarity with no input")
        terms, weights = zip(*pairs, strict=True)
        mean = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        search.warn_if_zero(mean)
        return mean, self._rows_of(terms)

    def _candidates(self, start: int, stop: int | None, restrict_vocab: int | None) -> slice:
        span = slice(0, restrict_vocab) if restrict_vocab else slice(start, stop or None)
        return slice(*span.indices(self.filled_rows()))

    def _named(self, rows: RowNumbers, scores: Reals) -> Neighbours:
        keys = [self.index_to_key[row] for row in rows.tolist()]
        return list(zip(keys, scores.tolist(), strict=True))

    def _nearest(
        self, queries: Sequence[tuple[Reals, set[int]]], topn: int, span: slice, among: Any = None
    ) -> list[Neighbours]:
        vectors = np.array([vector for vector, _ in queries])
        if among is None:
            matrix, norms = self._matrix.rows_and_lengths(span)
            excluded = [{row - span.start for row in rows} for _, rows in queries]
            found = search.nearest(matrix, norms, vectors, topn, excluded)
            return [self._named(rows + span.start, scores) for rows, scores in found]
        chosen = self.rows_among(among)
        chosen = chosen[(span.start <= chosen) & (chosen < span.stop)]
        place_of = dict(zip(chosen.tolist(), range(len(chosen)), strict=True))
        excluded = [{place_of[row] for row in rows if row in place_of} for _, rows in queries]
        matrix = self.peek_vectors()[chosen]
        found = search.nearest(matrix, search.lengths(matrix), vectors, topn, excluded)
        return [self._named(chosen[places], scores) for places, scores in found]

    def _cosines(self, vector: ArrayLike, span: slice = slice(None)) -> Reals:
        matrix, norms = self._matrix.rows_and_lengths(span)
        return search.cosines(vector, matrix, norms)

    @served
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        among: Iterable[Key] | None = None,
    ) -> Any:
        """The `topn` keys nearest to the positive terms less the negative ones, with cosines.

        A term is a key, a vector, or a pair of either and its weight. The given keys are left out
        of the answer. `restrict_vocab` searches only the first rows, and `clip_start` and
        `clip_end` a range of them. `topn=None` returns the array of all their cosines. `among`
        searches only these keys, such as the items in stock.

        >>> wv.most_similar(positive=["king", "woman"], negative=["man"], topn=1)
        [('queen', 0.71)]
        """
        if topn is not None and topn < 1:
            return []
        query, own_rows = self._query(positive, negative)
        span = self._candidates(clip_start, clip_end, restrict_vocab)
        if among is not None and (topn is None or indexer is not None):
            raise SettingsError("among= needs a number for topn, and no indexer")
        if topn is None:
            return self._cosines(query, span)
        if indexer is None:
            return self._nearest([(query, own_rows)], topn, span, among)[0]
        if span != self._candidates(0, None, None):
            raise SettingsError("an indexer searches all keys: drop restrict_vocab and clip_*")
        found = indexer.most_similar(query, operator.index(topn) + len(own_rows))
        found_rows = [self.get_index(key) for key, _ in found]
        others = np.array([row for row in found_rows if row not in own_rows], np.intp)
        rows, scores = search.rescored(self.peek_vectors(), query, others)
        return self._named(rows, scores)[:topn]

    @served
    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        among: Iterable[Key] | None = None,
        ignore_missing: bool = False,
    ) -> list[Neighbours]:
        """`most_similar` for many queries: the same answers, much faster, in bounded memory.

        Each query is what `most_similar` takes as `positive`. A matrix is one query a row. With
        `ignore_missing`, a query that has an unknown key gets an empty list, and not a KeyError.

        >>> wv.most_similar_batch(["oak", ["king", "woman", ("man", -1)]], topn=1)
        [[('elm', 0.83)], [('queen', 0.71)]]
        """
        if isinstance(queries, str):
            raise SettingsError(f"expected a list of queries, as in [{queries!r}]")
        prepared: list[tuple[Reals, set[int]] | None] = []
        for query in queries:
            try:
                prepared.append(self._query(query, None))
            except UnknownKeyError:
                if not ignore_missing:
                    raise
                prepared.append(None)
        if topn < 1:
            return [[] for _ in prepared]
        span = self._candidates(0, None, restrict_vocab)
        answerable = [query for query in prepared if query is not None]
        answers = iter(self._nearest(answerable, topn, span, among))
        return [next(answers) if query else [] for query in prepared]

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """`most_similar` for one vector. No key is left out of the answer."""
        term = vector if isinstance(vector, KEY_TYPES) else np.asarray(vector)
        return self.most_similar([term], topn=topn, restrict_vocab=restrict_vocab)

    @served
    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """`most_similar` by 3CosMul, which multiplies the terms' similarities, not adds them."""
        if topn is not None and topn < 1:
            return []
        positives, negatives = self._listed(positive), self._listed(negative)
        if not positives:
            raise SettingsError("cannot compute similarity with no input")
        span = self._candidates(0, None, restrict_vocab)
        attracting = [self._cosines(self._direction_of(term), span) for term in positives]
        repelling = [self._cosines(self._direction_of(term), span) for term in negatives]
        scores = search.cosmul(attracting, repelling)
        if topn is None:
            return scores
        rows = search.best_rows(scores, topn, self._rows_of(positives + negatives))
        return self._named(rows, scores[rows])

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        """The key of `keys_list` that is nearest to `key1`."""
        refuse_string(keys_list)
        keys = list(keys_list)
        return keys[int(search.cosines(self._direction_of(key1), self[keys]).argmax())]

    @served
    def get_mean_vector(
        self,
        keys: Sequence[Term],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Reals:
        """The weighted mean of the keys' vectors; zero if no key is known.

        `pre_normalize` takes each key's vector at length 1, and `post_normalize` the result.
        """
        refuse_string(keys)
        if len(keys) == 0:
            raise SettingsError("cannot compute a mean with no input")
        factors = np.ones(len(keys)) if weights is None else np.asarray(weights, np.float64)
        if factors.shape != (len(keys),):
            raise SettingsError(f"{len(keys)} keys need as many weights, not {factors.size}")
        mean, total = np.zeros(self.vector_size), 0.0
        for key, factor in zip(keys, factors, strict=True):
            if not (ignore_missing and isinstance(key, KEY_TYPES) and key not in self):
                mean += factor * self._vector_of(key, pre_normalize)
                total += abs(factor)
        result = search.unit(mean) if post_normalize else mean / (total or 1.0)
        return result.astype(np.promote_types(self.peek_vectors().dtype, np.float32))

    @served
    def similarity(self, w1: Key, w2: Key) -> Any:
        """The cosine of two keys' vectors, from -1 to 1."""
        return search.cosine(self._direction_of(w1, norm=False), self._direction_of(w2, norm=False))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Their cosine, over the sum of the cosines of `wa` with its `topn` nearest keys."""
        nearest = self.most_similar([wa], topn=topn)
        if not nearest:
            raise SettingsError("a relative cosine needs a neighbour: topn must be at least 1")
        return float(self.similarity(wa, wb)) / sum(score for _, score in nearest)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> Any:
        """The cosine of the mean vectors of two lists of keys. Unknown keys are left out."""
        if len(ws1) == 0 or len(ws2) == 0:
            raise ZeroDivisionError("both lists need at least one key")
        first, second = (self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2))
        for keys, mean in ((ws1, first), (ws2, second)):
            if not mean.any() and all(isinstance(k, KEY_TYPES) and k not in self for k in keys):
                warn(f"none of {list(keys)!r:.100} is in the vocabulary, so the similarity is 0")
            else:
                search.warn_if_zero(mean, "the mean of a list")
        return search.cosine(first, second)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Reals:
        """The cosine of one vector with each row of a matrix."""
        search.warn_if_zero(vector_1)
        return search.cosines(vector_1, search.as_floats(vectors_all))

    def distance(self, w1: Key, w2: Key) -> Any:
        """One less the cosine of two keys' vectors."""
        return 1 - self.similarity(w1, w2)

    @served
    def distances(self, word_or_vector: Term, other_words: Iterable[Key] = ()) -> Reals:
        """The distance to each of `other_words`, or to every key if none is given."""
        refuse_string(other_words)
        vector = self._direction_of(word_or_vector, norm=False)
        others = list(other_words)
        distances = 1 - (search.cosines(vector, self[others]) if others else self._cosines(vector))
        own = self._rows_of([word_or_vector])
        if own and vector.any():  # its distance to itself is exactly 0, whatever the rounding
            places = [at for at, key in enumerate(others) if self.find_row(key) in own]
            distances[places if others else list(own)] = 0
        return distances

    @served
    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to `key1` than `key2` is, in the order of their rows."""
        distances = self.distances(key1)
        row = self.find_row(key2)
        closer = distances < (self.distance(key1, key2) if row is None else distances[row])
        closer[list(self._rows_of([key1]))] = False
        return [
            self.index_to_key[row] for row in np.flatnonzero(closer[: self.filled_rows()]).tolist()
        ]

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        """The older name of `closer_than`."""
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`; the nearest has 1."""
        return len(self.closer_than(key1, key2)) + 1

    @served
    def project(self, words: Key | Iterable[Key], pairs: Iterable[Sequence[Key]]) -> Reals:
        """Each word's cosine with the axis that runs from each pair's second word to its first.

        >>> wv.project(["yacht", "bus"], [("rich", "poor"), ("wealth", "poverty")])
        array([ 0.21, -0.09], dtype=float32)
        """
        firsts, seconds = axes.axis_ends(pairs)
        return axes.axis_scores(self[axes.listed_words(words)], self[firsts], self[seconds])

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word that is farthest from the mean of them all.

        >>> wv.doesnt_match(["oak", "elm", "fir", "tuesday"])
        'tuesday'
        """
        known, cosines = self._centralities(words, use_norm=True)
        return known[int(cosines.argmin())]

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """Each word's closeness to the mean of them all, and the word; the most central first."""
        known, scores = self._centralities(words, use_norm)
        return [(float(scores[at]), known[at]) for at in np.argsort(-scores, kind="stable")]

    def _centralities(self, words: Iterable[Key], use_norm: bool) -> tuple[list[Key], Reals]:
        refuse_string(words)
        given = list(words)
        known = [word for word in given if word in self]
        if not known:
            raise SettingsError(f"cannot pick from {given}: none of them is in the vocabulary")
        unknown = [word for word in given if word not in self]
        if unknown:
            warn(f"left out {unknown}: not in the vocabulary")
        mean = self.get_mean_vector(known, pre_normalize=use_norm, post_normalize=True)
        search.warn_if_zero(mean, "the mean of the words")
        return known, search.cosines(mean, self[known]) if use_norm else self[known] @ mean

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """The Word Mover's Distance between two lists of words. It needs the `wmd` extra.

        Unknown words are left out; if that empties a document, the distance is infinite.
        """
        refuse_string(document1)
        refuse_string(document2)
        transport = import_extra("ot", "wmd")
        bags = [Counter(word for word in text if word in self) for text in (document1, document2)]
        if not all(bags):
            return math.inf
        matrices = [self[list(bag)].astype(np.float64) for bag in bags]
        first, second = (search.unit(matrix) if norm else matrix for matrix in matrices)
        costs = np.array([search.lengths(second - vector) for vector in first])
        supply, demand = (np.array(list(bag.values())) / bag.total() for bag in bags)
        return float(transport.emd2(supply, demand, costs, numItermax=10_000_000))
