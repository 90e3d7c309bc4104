"""Scoring vectors on analogy questions and on rated word pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Key, RowNumbers
from wordkin.errors import SettingsError, WordkinError
from wordkin.formats.testsets import Question, RatedPair, Relation, Section
from wordkin.formats.tiered import CodedRows, rows_at, with_rows_below
from wordkin.layers.subwords import in_parts
from wordkin.storage.mapping import spooled
from wordkin.vectors import search
from wordkin.vectors.search import Reals
from wordkin.vectors.store import VectorStore

AnalogyMethod = Literal["3cosadd", "3cosmul"]

_TILE_ROWS = 2048
_QUESTIONS_AT_ONCE = 512


class EvaluationError(WordkinError, ValueError):
    """The vectors know too little of a test set to be given a score."""


@dataclass
class SectionScore:
    """A section's questions by outcome. Skipped ones have a word outside the vocabulary."""

    name: str
    correct: list[Question] = field(default_factory=list)
    incorrect: list[Question] = field(default_factory=list)
    skipped: list[Question] = field(default_factory=list)

    @property
    def attempted(self) -> int:
        return len(self.correct) + len(self.incorrect)

    @property
    def questions(self) -> int:
        return self.attempted + len(self.skipped)

    @property
    def accuracy(self) -> float | None:
        return len(self.correct) / self.attempted if self.attempted else None

    @property
    def coverage(self) -> float | None:
        return self.attempted / self.questions if self.questions else None


@dataclass
class PairScore:
    """SciPy's correlation results, each a statistic and a p-value, and how many pairs count."""

    pearson: Any
    spearman: Any
    known: int
    pairs: int

    @property
    def coverage(self) -> float:
        return self.known / self.pairs


class _TestVocabulary:
    """The words that a test may use. Of a word's case variants, the first stands for them all."""

    def __init__(self, keys: Sequence[Key], restrict_vocab: int | None, fold_case: bool) -> None:
        if restrict_vocab is not None and restrict_vocab < 1:
            raise SettingsError(f"restrict_vocab must be at least 1, not {restrict_vocab}")
        self.fold = str.upper if fold_case else str
        self._keys = keys
        self.words = [self.fold(str(key)) for key in keys[:restrict_vocab]]
        # Filled backwards, so that the first of a word's variants is the one that stays.
        self.rows = dict(zip(reversed(self.words), range(len(self.words))[::-1], strict=True))

    def advice(self, asked: Iterable[str]) -> str:
        example = ""
        missing = [word for word in islice(asked, 1000) if self.fold(word) not in self.rows]
        if missing:
            holding = (row for row, key in enumerate(self.words) if self.fold(missing[0]) in key)
            key = self._keys[next(holding, 0)] if self.words else None
            example = f": {missing[0]!r:.60} is missing, and a key looks like {key!r:.60}"
        return (
            f"among the first {len(self.words):,} words of the vocabulary{example}. Check the "
            "language and the spelling, or raise restrict_vocab=."
        )


def _answers(section: Section, answer: str) -> list[str]:
    return answer.split("/") if isinstance(section, Relation) else [answer]


def words_in(sections: Iterable[Section] = (), pairs: Iterable[RatedPair] = ()) -> Iterator[str]:
    for section in sections:
        for question in section.questions:
            yield from chain(question[:3], _answers(section, question[3]))
    yield from (word for pair in pairs for word in pair[:2])


def words_for_test(
    vectors: VectorStore, words: Iterable[str], restrict_vocab: int | None, case_insensitive: bool
) -> tuple[list[Key], NDArray[Any], int]:
    """The keys and vectors to score, and how many of them are a test's unseen `words`.

    An unseen word is rarer than any other, so it takes part only if no seen word is left out.
    """
    vectors.check_trained()
    keys, matrix = vectors.keys_and_matrix()
    seen = _TestVocabulary(keys, restrict_vocab, case_insensitive)
    if len(seen.words) < len(keys):
        return keys[:restrict_vocab], rows_at(matrix, slice(restrict_vocab)), 0
    spelt = dict.fromkeys(word.lower() if case_insensitive else word for word in words)
    unseen = [w for w in spelt if seen.fold(w) not in seen.rows and vectors.has_trained_ngram(w)]
    if not unseen:
        return keys, matrix, 0
    if isinstance(matrix, CodedRows):
        return [*keys, *unseen], with_rows_below(matrix, vectors[unseen]), len(unseen)
    parts = chain((matrix[part] for part in in_parts(len(matrix))), [vectors[unseen]])
    data = spooled((part.astype(np.float32).tobytes() for part in parts), "The vectors are copied")
    joined = np.frombuffer(data, np.float32).reshape(-1, vectors.vector_size)
    return [*keys, *unseen], joined, len(unseen)


class _Scorer:
    """Scores candidate rows as answers. Questions are indexes into the few words that they use."""

    def __init__(self, word_units: Reals, questions: RowNumbers, method: AnalogyMethod) -> None:
        self._word_units = word_units
        self._questions = questions
        self._method = method
        self._candidates = self._cosines = word_units  # until `set_candidates`

    def set_candidates(self, units: Reals) -> None:
        self._candidates = units
        if self._method == "3cosmul":
            self._cosines = self._word_units @ units.T

    def scores(self, chosen: RowNumbers) -> Reals:
        a, b, c, _ = self._questions[chosen].T
        if self._method == "3cosmul":
            return search.cosmul([self._cosines[b], self._cosines[c]], [self._cosines[a]])
        units = self._word_units
        return np.asarray((units[b] - units[a] + units[c]) @ self._candidates.T)


def _batches(indexes: RowNumbers, size: int) -> list[RowNumbers]:
    return [indexes[start : start + size] for start in range(0, len(indexes), size)]


def _answered_correctly(
    vectors: NDArray[Any], first_variants: RowNumbers, questions: RowNumbers, method: AnalogyMethod
) -> NDArray[np.bool_]:
    """For each question (a, b, c, d) of rows, whether d outscores all words but a, b and c.

    The winner itself is not needed, so a question drops out as soon as any word beats its answer.
    """
    words, indexes = np.unique(questions, return_inverse=True)
    scorer = _Scorer(search.unit(vectors[words]), indexes.reshape(questions.shape), method)
    answers, rivals = np.full((2, len(questions)), -np.inf)
    # First the words that the questions name, which gives each answer its score. Then the rest.
    is_mentioned = np.isin(first_variants, words)
    for tile in _batches(np.flatnonzero(is_mentioned), _TILE_ROWS):
        scorer.set_candidates(search.unit(vectors[tile]))
        for chosen in _batches(np.arange(len(questions)), _QUESTIONS_AT_ONCE):
            a, b, c, d = (column[:, None] == first_variants[tile] for column in questions[chosen].T)
            scores = scorer.scores(chosen)
            scores[a | b | c] = -np.inf
            answers[chosen] = np.maximum(answers[chosen], scores.max(1, where=d, initial=-np.inf))
            scores[d] = -np.inf
            rivals[chosen] = np.maximum(rivals[chosen], scores.max(axis=1))
    for tile in _batches(np.flatnonzero(~is_mentioned), _TILE_ROWS):
        scorer.set_candidates(search.unit(vectors[tile]))
        for chosen in _batches(np.flatnonzero(answers > rivals), _QUESTIONS_AT_ONCE):
            rivals[chosen] = np.maximum(rivals[chosen], scorer.scores(chosen).max(axis=1))
    return np.asarray(answers > rivals)


def score_analogies(
    keys: Sequence[Key],
    vectors: NDArray[Any],
    sections: Sequence[Section],
    *,
    method: AnalogyMethod = "3cosadd",
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    unknown_is_wrong: bool = False,
) -> list[SectionScore]:
    """The score of each section, and last that of all of them together."""
    if method not in ("3cosadd", "3cosmul"):
        raise SettingsError(f"the method must be '3cosadd' or '3cosmul', not {method!r}")
    vocabulary = _TestVocabulary(keys, restrict_vocab, case_insensitive)
    fold, rows = vocabulary.fold, vocabulary.rows
    folded = [
        [(fold(a), fold(b), fold(c), fold(d)) for a, b, c, d in section.questions]
        for section in sections
    ]

    def forms_of(section: Section, question: Question) -> list[Question]:
        """With each accepted answer in turn, where all four words are known."""
        forms = ((*question[:3], answer) for answer in _answers(section, question[3]))
        return [form for form in forms if all(word in rows for word in form)]

    parts = list(zip(sections, folded, strict=True))
    all_forms = []
    for section, questions in parts:
        for question in questions:
            all_forms += forms_of(section, question)
    usable = list(dict.fromkeys(all_forms))
    if not usable:
        raise EvaluationError(
            f"none of the {sum(map(len, folded)):,} questions has all its four words "
            + vocabulary.advice(words_in(sections))
        )
    first_variants = np.array([rows[word] for word in vocabulary.words])
    question_rows = np.array([[rows[word] for word in question] for question in usable])
    verdicts = _answered_correctly(vectors, first_variants, question_rows, method)
    is_correct = dict(zip(usable, verdicts.tolist(), strict=True))
    results = [SectionScore(section.name) for section in sections]
    total = SectionScore("Total accuracy")
    for result, (section, questions) in zip(results, parts, strict=True):
        for question in questions:
            forms = forms_of(section, question)
            for score in (result, total):
                if any(is_correct[form] for form in forms):
                    score.correct.append(question)
                elif forms or unknown_is_wrong:
                    score.incorrect.append(question)
                else:
                    score.skipped.append(question)
    return [*results, total]


def score_word_pairs(
    keys: Sequence[Key],
    vectors: NDArray[Any],
    pairs: Sequence[RatedPair],
    *,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    unknown_is_zero: bool = False,
) -> PairScore:
    """How well the pairs' cosines correlate with their ratings."""
    from scipy import stats  # half a second that nothing else needs

    vocabulary = _TestVocabulary(keys, restrict_vocab, case_insensitive)
    rows = np.array(
        [[vocabulary.rows.get(vocabulary.fold(word), -1) for word in pair[:2]] for pair in pairs],
        np.intp,
    ).reshape(-1, 2)
    known = (rows >= 0).all(axis=1)
    counted = known | unknown_is_zero
    if not known.any() or counted.sum() < 2:
        raise EvaluationError(
            f"a correlation needs two pairs, but {known.sum()} of the {len(pairs):,} have both "
            "words " + vocabulary.advice(words_in(pairs=pairs))
        )
    cosines = np.zeros(len(pairs))
    first, second = (search.unit(vectors[side].astype(np.float64)) for side in rows[known].T)
    # Rounded, so that the pairs of a word with itself tie in rank.
    cosines[known] = np.einsum("ij,ij->i", first, second).round(12)
    ratings = np.array([pair.score for pair in pairs])[counted]
    cosines = cosines[counted]
    if np.ptp(ratings) == 0 or not np.ptp(cosines) > 0:
        raise EvaluationError("there is no correlation: the ratings or the cosines do not vary")
    return PairScore(
        pearson=stats.pearsonr(ratings, cosines),
        spearman=stats.spearmanr(ratings, cosines),
        known=int(known.sum()),
        pairs=len(pairs),
    )
