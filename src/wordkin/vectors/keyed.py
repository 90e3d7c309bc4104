"""KeyedVectors itself: the queries, joined to files and evaluation."""

import operator
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from wordkin.core.keys import by_spelling
from wordkin.core.serving import served
from wordkin.core.types import Floats, Key, PathLike
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats import native, neighbours, projector, reading, testsets, writing
from wordkin.formats.native import Archive
from wordkin.formats.storable import Storable, naming, public_class
from wordkin.storage.files import check_writable
from wordkin.text.tokenizers import Splitter
from wordkin.vectors import evaluation, spelling, text_rules, titles
from wordkin.vectors.archive import MODEL_PREFIX, pack_store, packs_exactly, unpack_store
from wordkin.vectors.queries import Neighbours, VectorQueries

if TYPE_CHECKING:
    from wordkin.corpus.pipeline import TextPipeline
    from wordkin.vectors.embedding import Embedder

_PAIRS_AT_ONCE = 100_000
_ANALOGY_METHODS: dict[str, evaluation.AnalogyMethod] = {
    "most_similar": "3cosadd",
    "most_similar_cosmul": "3cosmul",
    "3cosadd": "3cosadd",
    "3cosmul": "3cosmul",
}


class KeyedVectors(VectorQueries, Storable):
    """Vectors looked up by word, or by any string or integer, with gensim's interface.

    >>> wv = KeyedVectors.load_word2vec_format("vectors.bin")
    >>> wv.most_similar("oak", topn=2)
    [('elm', 0.83), ('birch', 0.81)]
    """

    save = served(Storable.save)

    def to_archive(self) -> Archive:
        return text_rules.add_text_rules(pack_store(self), self.phrases, self.needs_tokenizer)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """The vectors in a native file's content, which may be a whole model's."""
        if "subwords" in archive.metadata and cls is KeyedVectors:
            return public_class("FastTextKeyedVectors").from_archive(archive)
        if "subwords" in archive.metadata and not hasattr(cls, "adjust_vectors"):
            warn(f"{cls.__name__} leaves the file's subwords out: derive from FastTextKeyedVectors")
        vectors = cls(0)
        unpack_store(archive, vectors)
        vectors.phrases = text_rules.phrases_in(archive)
        vectors.needs_tokenizer = text_rules.needs_tokenizer_in(archive)
        return vectors

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        if not packs_exactly(self):
            return None
        if self.phrases is not None:
            is_frozen = type(self.phrases) is public_class("FrozenPhrases")
            if not (is_frozen and self.phrases.pickled_parts()):
                return None
        archived = {*VectorQueries(0).__getstate__(), "keys_are_ids", "is_untrained"}
        archived |= {"compression", "_codes", "phrases", "needs_tokenizer"}
        return self.to_archive(), archived

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open a native file, of vectors or of a whole model.

        With `mmap="r"` the vectors stay on disk, read-only and shared between processes. "c" allows
        edits in memory, and "r+" writes them through to the file. Mapped vectors are not compared
        with their checksum, since that would read them all.
        """
        archive = native.read_archive(fname, mmap, skip=MODEL_PREFIX, keep=text_rules.MODEL_PHRASES)
        native.warn_if_unfinished(fname, archive)
        with naming(fname):
            return cls.from_archive(archive)

    # Texts. Their modules are imported late, so that other queries need not wait for them.

    def text_pipeline(self) -> "TextPipeline":
        """The treatment of text in training, as far as the vectors hold it."""
        from wordkin.corpus.pipeline import TextPipeline

        return TextPipeline(
            tokenizer=None if self.needs_tokenizer else self.tokenizer,
            stored=self.tokenizer,
            phrases=self.phrases,
            lost_tokenizer=self.needs_tokenizer,
        )

    def embedder(
        self, *, weighted: bool = False, tokenizer: str | Splitter | None = None
    ) -> "Embedder":
        """What `embed` uses. Its `stream` gives the vectors a batch at a time."""
        from wordkin.vectors.embedding import Embedder, with_tokenizer

        return Embedder(self, with_tokenizer(self.text_pipeline(), tokenizer), weighted=weighted)

    @served
    def embed(
        self,
        texts: str | Iterable[str | Sequence[Key]],
        *,
        weighted: bool = False,
        tokenizer: str | Splitter | None = None,
    ) -> Floats:
        """Each text's mean word vector, with the tokenizer, stop words and phrases of training.

        `weighted` makes common words count for less, and removes the direction that all texts
        share, which is better for search. `tokenizer` takes the place of training's. A text's
        vector never depends on the other texts. One with no known word gets zeros.

        >>> wv.embed(["The oak is tall.", "Elms are taller."], weighted=True).shape
        (2, 100)
        """
        return self.embedder(weighted=weighted, tokenizer=tokenizer).embed(texts)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool | None = None,
        encoding: str = "utf8",
        unicode_errors: str | None = None,
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = None,
    ) -> Self:
        """Read a word2vec text or binary, GloVe or fastText .vec file, compressed or not.

        `binary` and `no_header` are told from the content unless given. `limit` reads only the
        first rows. Counts come from the `word count` lines of `fvocab`; without it they only fall
        with the row. An invalid word is an error unless `unicode_errors` says otherwise, except
        that by default a character that word2vec.c cut in half is replaced, with a warning.
        """
        counts = reading.read_word_counts(fvocab, encoding, unicode_errors) if fvocab else None
        keys, matrix, _ = reading.read_word2vec(
            fname,
            binary=None if binary is None else bool(binary),
            no_header=None if no_header is None else bool(no_header),
            encoding=encoding,
            unicode_errors=unicode_errors,
            limit=None if limit is None else operator.index(limit),
            dtype=datatype,
        )
        vectors = cls(matrix.shape[1])
        vectors.set_rows(keys, matrix)
        if counts is None:
            vectors.expandos["count"] = np.arange(len(keys), 0, -1, dtype=np.int64)
        else:
            missing = [key for key in keys if key not in counts]
            if missing:
                warn(f"{fvocab} lacks {len(missing)} word(s), such as {missing[0]!r}: counted as 0")
            vectors.expandos["count"] = np.array([counts.get(key, 0) for key in keys], np.int64)
        vectors.follow_keys()
        return vectors

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool | None = None,
        encoding: str = "utf8",
        unicode_errors: str | None = None,
    ) -> None:
        """Take a file's vectors for the words that are here already, and add no word.

        Training multiplies their updates by `lockf`: 0 freezes them, 1 trains them as usual.
        """
        keys, matrix, _ = reading.read_word2vec(
            fname, binary=binary, encoding=encoding, unicode_errors=unicode_errors
        )
        if matrix.shape[1] != self.vector_size:
            raise FormatError(
                f"{fname}: its vectors have {matrix.shape[1]} dimensions, not {self.vector_size}"
            )
        own = by_spelling(self.key_to_index)
        # For each row here, the file's row that replaces it.
        sources = {self.key_to_index[own[key]]: row for row, key in enumerate(keys) if key in own}
        if not sources:
            raise FormatError(
                f"{fname} has no word in common with this vocabulary: its words look like "
                f"{keys[:3]!r:.80}, and these like {self.index_to_key[:3]!r:.80}"
            )
        self._lock(list(sources), lockf)  # first, since it may refuse
        self._assign(list(sources), matrix[list(sources.values())])

    def _lock(self, rows: list[int], factor: float) -> None:
        self.follow_keys()
        self.vectors_lockf = np.broadcast_to(self.vectors_lockf, len(self)).astype(np.float32)
        self.vectors_lockf[rows] = factor

    @served
    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
        *,
        c_layout: bool = False,
    ) -> None:
        """Write the word2vec text or binary format, by falling `sort_attr` if the keys have it.

        `write_header=False` gives GloVe's format. `fvocab` names a second file, of `word count`
        lines. `total_vec` is the count for the header when more rows will be appended. `prefix`
        goes before each key. `c_layout` gives word2vec.c's exact layout, with its 6 decimals.
        """
        self.check_trained()
        keys, matrix = self.keys_and_matrix()
        order = self._rows_by_falling(sort_attr) if sort_attr in self.attributes() else None
        if fvocab is not None:
            if order is None:
                raise SettingsError(f"cannot write {fvocab}: the keys have no {sort_attr!r}")
            check_writable(fvocab)
        writing.write_word2vec(
            fname,
            keys,
            matrix,
            binary=binary,
            c_layout=c_layout,
            header=write_header,
            declared_count=total_vec,
            prefix=prefix,
            append=append,
            order=order,
        )
        if fvocab is not None and order is not None:
            listed = [keys[row] for row in order.tolist()]
            counts = self.expandos[sort_attr][order]
            writing.write_word_numbers(fvocab, listed, counts, prefix=prefix, append=append)

    @served
    def save_projector(self, folder: PathLike) -> None:
        """Write a folder to explore with `tensorboard --logdir FOLDER`."""
        self.check_trained()
        keys, matrix = self.keys_and_matrix()
        projector.write_projector(folder, keys, matrix, titles.titles_of(self))

    @served
    def save_model2vec(
        self,
        folder: PathLike,
        *,
        weighted: bool = False,
        tokenizer: str | None = None,
        drop_subwords: bool = False,
    ) -> None:
        """Write a folder for model2vec and sentence-transformers, with the tokenizer.

        model2vec then gives what `embed` gives with the same `weighted` and `tokenizer`. What the
        format cannot hold is refused: so are subwords, unless `drop_subwords` leaves them out.
        """
        from wordkin.vectors.embedding import with_tokenizer
        from wordkin.vectors.model2vec_export import export_model2vec

        pipeline = with_tokenizer(self.text_pipeline(), tokenizer)
        export_model2vec(folder, self, pipeline, weighted=weighted, drop_subwords=drop_subwords)

    @served
    def save_neighbours(
        self, path: PathLike, topn: int = 10, *, among: Iterable[Key] | None = None
    ) -> None:
        """Write every key's `topn` nearest keys to a .parquet, .csv or .tsv file, a row a pair."""
        self.check_trained()
        keys, _ = self.keys_and_matrix()
        row_of = self.key_to_index
        ranked = (
            ([row_of[key] for key, _ in found], [score for _, score in found])
            for found in self.all_neighbours(topn, among)
        )
        neighbours.write_neighbours(path, keys, titles.titles_of(self), ranked)

    def all_neighbours(self, topn: int, among: Iterable[Key] | None) -> Iterator[Neighbours]:
        keys = self.index_to_key[: self.filled_rows()]
        among = None if among is None else [keys[row] for row in self.rows_among(among)]
        step = max(1, _PAIRS_AT_ONCE // max(operator.index(topn), 10))
        for start in range(0, len(keys), step):
            yield from self.most_similar_batch(keys[start : start + step], topn, among=among)

    def set_titles(self, names: Mapping[Any, str]) -> None:
        """Give ids their names, for commands, plots and exports to show. Others keep theirs.

        >>> wv.set_titles({"1": "Toy Story (1995)"})
        >>> wv.key_of("toy story"), wv.title_of("1")
        ('1', 'Toy Story (1995)')
        """
        titles.set_titles(self, names)

    def title_of(self, key: Key) -> str | None:
        """The key's title, if it has one."""
        return titles.title_of(self, key)

    def key_of(self, typed: str) -> Key:
        """The key that is so spelt or titled. Words from a title do, if they fit only one."""
        return spelling.key_of(self, str(typed))

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf8",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy on a file of analogy questions, and each section's questions by outcome.

        A question with a word outside the first `restrict_vocab` rows is skipped, or with
        `dummy4unknown` wrong. `similarity_function="most_similar_cosmul"` scores by 3CosMul.

        >>> accuracy, sections = wv.evaluate_word_analogies("questions-words.txt")
        >>> sections[0]["section"], len(sections[0]["correct"]), len(sections[0]["incorrect"])
        ('capital-common-countries', 301, 205)
        """
        if similarity_function not in _ANALOGY_METHODS:
            raise SettingsError(
                f"similarity_function must be one of {list(_ANALOGY_METHODS)}, "
                f"not {similarity_function!r}"
            )
        questions = testsets.read_analogies(analogies, encoding)
        words = evaluation.words_in(sections=questions)
        keys, matrix, _ = evaluation.words_for_test(self, words, restrict_vocab, case_insensitive)
        scores = evaluation.score_analogies(
            keys,
            matrix,
            questions,
            method=_ANALOGY_METHODS[similarity_function],
            restrict_vocab=None,
            case_insensitive=case_insensitive,
            unknown_is_wrong=dummy4unknown,
        )
        sections = [
            {"section": score.name, "correct": score.correct, "incorrect": score.incorrect}
            for score in scores
        ]
        return len(scores[-1].correct) / scores[-1].attempted, sections

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str | None = None,
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlation with a file of rated pairs, and the percent unknown.

        Each correlation is a statistic and its p-value. A pair with an unknown word is skipped,
        or with `dummy4unknown` given the cosine 0. The delimiter is told from the file.
        With subwords, unseen words take part too, if `restrict_vocab` leaves out no seen one.
        """
        rated = testsets.read_word_pairs(pairs, delimiter, encoding)
        words = evaluation.words_in(pairs=rated)
        keys, matrix, _ = evaluation.words_for_test(self, words, restrict_vocab, case_insensitive)
        score = evaluation.score_word_pairs(
            keys,
            matrix,
            rated,
            restrict_vocab=None,
            case_insensitive=case_insensitive,
            unknown_is_zero=dummy4unknown,
        )
        return score.pearson, score.spearman, 100 * (score.pairs - score.known) / score.pairs
