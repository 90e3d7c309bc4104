"""Doc2Vec: Word2Vec, with each document's tags as further input rows."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from wordkin.core.keys import refuse_missing
from wordkin.core.settings import DocumentSettings, Settings
from wordkin.core.types import Floats, Key, PathLike
from wordkin.corpus.vocabulary import TrimRule
from wordkin.errors import CorpusError, FormatError, SettingsError
from wordkin.formats.legacy import OLD_DOCUMENT_CACHE
from wordkin.formats.native import Archive
from wordkin.layers.architecture import Architecture
from wordkin.layers.weights import InputLayer
from wordkin.models import tagging
from wordkin.models.defaults import AUTO, Auto
from wordkin.models.gensim_names import Setting
from wordkin.models.run import ReadCorpus, Run
from wordkin.models.word2vec import Word2Vec
from wordkin.sources import documents as sources
from wordkin.sources.documents import TaggedDocument, TaggedLineDocument, TaggedTable, Tags
from wordkin.sources.source import Iterated, Source, TextFiles
from wordkin.sources.tables import is_table_object
from wordkin.training.placement import Placement
from wordkin.vectors import KeyedVectors
from wordkin.vectors.archive import add_documents, documents_in, packs_exactly
from wordkin.vectors.raw_text import TextReader
from wordkin.vectors.store import KEY_TYPES

if TYPE_CHECKING:
    from wordkin.corpus.encoded import Corpus

# What `gensim.models.doc2vec` offers too.
__all__ = ["Doc2Vec", "KeyedVectors", "TaggedDocument", "TaggedLineDocument"]


def _refuse_elsewhere(device: object, ray: object) -> None:
    if device == "cuda" or ray is not None:
        raise SettingsError(
            "documents do not train with device='cuda' or on Ray yet: use the CPU, with or without "
            "replicas"
        )


class Doc2Vec(Word2Vec):
    """Train a vector for each tag of some documents, and infer vectors for new ones.

    >>> model = Doc2Vec([TaggedDocument(["the", "oak", "is", "tall"], ["trees"]), ...], dm=0)
    >>> model.dv.most_similar([model.infer_vector(["a", "tall", "elm"])])

    With `dm=1` (PV-DM) a word is predicted from its context and the tags together. With `dm=0`
    (PV-DBOW) each tag predicts it alone, and `dbow_words=1` trains the words' vectors too. The
    further `options` are the arguments of [Word2Vec][wordkin.Word2Vec].
    """

    settings_type = DocumentSettings
    dbow_words = Setting[int]()
    dm_concat, dm_tag_count = 0, 1

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: PathLike | Sequence[PathLike] | None = None,
        vector_size: int = Settings.vector_size,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: Any = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[Any] = (),
        window: int | Literal["all"] = Settings.window,
        epochs: int | Auto = AUTO,
        shrink_windows: bool = Settings.shrink_windows,
        **options: Any,
    ) -> None:
        if dm_concat and dm:
            raise SettingsError("dm_concat=1 is not offered: leave it out, or use dm=0")
        if dm not in (0, 1):
            raise SettingsError(f"dm must be 1 for PV-DM or 0 for PV-DBOW, not {dm!r}")
        for name, own in {"sg": "dm", "sentences": "documents"}.items():
            if name in options:
                raise TypeError(f"Doc2Vec takes {own}=, not {name}=")
        _refuse_elsewhere(options.get("device"), options.get("ray"))
        if dm_mean is not None:
            options["cbow_mean"] = dm_mean
        super().__init__(
            vector_size=vector_size,
            sg=1 - dm,
            dbow_words=dbow_words,
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            **options,
        )
        self.dv = KeyedVectors(self.vector_size) if dv is None else dv
        """The tags and their vectors: a [KeyedVectors][wordkin.KeyedVectors]."""
        self._train_at_once(documents, corpus_file)

    @property
    def dm(self) -> bool:
        return not self.sg

    @property
    def dbow(self) -> int:
        return self.sg

    @property
    def docvecs(self) -> KeyedVectors:
        """The older name of `dv`."""
        return self.dv

    @docvecs.setter
    def docvecs(self, vectors: KeyedVectors) -> None:
        self.dv = vectors

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of a word, or else of a tag. A list of them gives a matrix."""
        if not isinstance(keys, KEY_TYPES):
            return np.vstack([self[key] for key in keys])
        is_word = isinstance(keys, str) and keys in self.wv
        if self.wv.is_untrained and keys in self.dv:  # a random vector must not hide the tag's
            is_word = False
        return (self.wv if is_word else self.dv)[keys]

    def __repr__(self) -> str:
        name = "PV-DM" if self.dm else "PV-DBOW with words" if self.dbow_words else "PV-DBOW"
        rest = super().__repr__().partition(", ")[2]
        return f"{type(self).__name__}<{name}, tags={len(self.dv)}, {rest}"

    # How it chooses its rows

    def get_architecture(self) -> Architecture:
        return Architecture(
            "dm" if self.dm else "dbow", pools=self.dm, averages=bool(self.cbow_mean)
        )

    def get_input_layer(self) -> InputLayer:
        return tagging.joined(super().get_input_layer(), self.wv, self.dv)

    def follow_weights(self) -> None:
        self.wv.norms = self.dv.norms = None
        if self.settings.reach(2):
            self.wv.is_untrained = False

    def extra_rows(self) -> dict[str, int]:
        return {"tags": len(self.dv)}

    def get_placement(self) -> Placement:
        _refuse_elsewhere(self.device, self.ray)
        return super().get_placement()

    # Reading

    @contextmanager
    def read_corpus(self, source: Source) -> Iterator[ReadCorpus]:
        tags = Tags()
        texts = self._texts_of(source, tags)
        with super().read_corpus(texts) as corpus:
            counted: Any = corpus.counted
            counted.sentences = counted.breaks  # a blank line is a document too
            if isinstance(texts, TextFiles):
                tags = Tags.numbering(sources.first_number(source) or 0, counted.breaks)
            yield replace(corpus, source=source, tags=tags)

    def _texts_of(self, source: Source, tags: Tags) -> Source:
        """The documents' words alone. Reading them fills `tags`, unless they are lines of files."""
        if isinstance(source, TextFiles):
            return source
        documents: Any = source.items if isinstance(source, Iterated) else source
        if isinstance(documents, str | os.PathLike) or is_table_object(documents):
            raise CorpusError("pass a file as corpus_file=, and a table as TaggedTable(...)")
        is_plain = type(documents) is TaggedLineDocument and documents.has_paths
        if is_plain and documents.encoding in (None, self.encoding):
            return TextFiles(documents.source)
        texts = tags.words_of(self._raw(documents))
        is_raw = isinstance(documents, TaggedTable | sources.TaggedFiles | TaggedLineDocument)
        if is_raw and self.tokenizer is None:
            return Iterated(map(self.text_pipeline.split, texts))
        return Iterated(texts)

    def _raw(self, documents: Iterable[Any]) -> Iterable[Any]:
        """A file's lines as they stand, for the model's own tokenizer."""
        if type(documents) is not TaggedLineDocument:
            return documents
        lines = enumerate(documents.lines(self.encoding), documents.start or 0)
        return (TaggedDocument(line, [number]) for number, line in lines)

    def learn_words(self, corpus: ReadCorpus, run: Run) -> ReadCorpus:
        if (
            run.update
            and sources.is_numbered_from_nowhere(corpus.source)
            and 0 in self.dv.key_to_index
        ):
            raise SettingsError(
                "these documents are numbered from 0, as some in the model are. Pass "
                f"TaggedLineDocument or TaggedTable with start={self.next_number()} to add them, "
                "or with start=0 if the first of them are the same documents."
            )
        return super().learn_words(corpus, run)

    def learn_tags(self, corpus: ReadCorpus, run: Run) -> None:
        if not run.update:
            self._forget_tags(run)
        self._admit(corpus)
        self.dv.keys_are_ids |= sources.has_ids_as_tags(corpus.source)
        self.table_options = sources.table_options_of(corpus.source) or self.table_options

    def count_tags(self) -> int:
        return len(self.dv)

    def next_number(self) -> int:
        """The number after the greatest integer tag."""
        return 1 + max((tag for tag in self.dv.index_to_key if type(tag) is int), default=-1)

    def _forget_tags(self, run: Run) -> None:
        self.dv.set_rows([], np.zeros((0, self.vector_size), np.float32))
        self.dv.vectors_lockf, self.dv.keys_are_ids = np.ones(1, np.float32), False
        self.wv.is_untrained = run.pretrained is None

    def _admit(self, corpus: ReadCorpus) -> Tags:
        tags = corpus.tags or Tags()
        tagging.admit(self.dv, tags, self.settings, len(self.wv))
        return tags

    def encode(self, corpus: ReadCorpus) -> "Corpus":
        tags = self._admit(corpus)
        self.get_input_layer()  # makes `dv` writeable
        return tagging.with_documents(super().encode(corpus), tags, self.dv, len(self.wv))

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's words and tags, with untrained vectors."""
        super().reset_from(other_model)
        tags, theirs = Tags(), getattr(other_model, "dv", KeyedVectors(0))
        tags.keys, keys_are_ids = list(theirs.index_to_key), theirs.keys_are_ids
        self._forget_tags(self.new_run())
        tagging.admit(self.dv, tags, self.settings, len(self.wv))
        self.dv.keys_are_ids = keys_are_ids
        self.choose_schedule()

    # Using the model

    def infer_vectors(
        self,
        documents: Iterable[Any],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """A row for each document, as `infer_vector` gives it, on all of the model's workers.

        A document is a list of words, a `TaggedDocument`, or raw text for the model's tokenizer.
        """
        from wordkin.models.inference import infer  # Numba takes a second to import

        if isinstance(documents, str) or is_table_object(documents):
            raise CorpusError("pass a list of documents, or call infer_vector for one")
        refuse_missing(documents)
        given = {"alpha": alpha, "min_alpha": min_alpha, "epochs": epochs}
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        settings, tokens = self.settings, TextReader(self.wv, self.text_pipeline).tokens
        texts = (tokens(each.words if hasattr(each, "tags") else each) for each in documents)
        return infer(self, texts, replace(settings, **changes) if changes else settings)

    def infer_vector(
        self,
        doc_words: Sequence[Key] | str,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """The vector of a new document. The same words always give the same, and nothing changes.

        With no known word it is zero, and there is a warning. The rate falls from `alpha` to
        `min_alpha` over so many `epochs`; each is by default the model's.
        """
        return self.infer_vectors([doc_words], alpha, min_alpha, epochs)[0]

    def similarity_unseen_docs(
        self,
        doc_words1: Sequence[Key] | str,
        doc_words2: Sequence[Key] | str,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Any:
        """The cosine of two new documents' vectors."""
        first, second = self.infer_vectors([doc_words1, doc_words2], alpha, min_alpha, epochs)
        return self.dv.cosine_similarities(first, second[None])[0]

    # Files

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool | None = None,
        word_vec: bool | None = None,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write the words' vectors, the tags' with `prefix` before each, or both.

        By default it writes the words', or the tags' if the words are untrained.
        """
        if word_vec is None:
            word_vec = not self.wv.is_untrained
        if doctag_vec is None:
            doctag_vec = self.wv.is_untrained
        if not (word_vec or doctag_vec):
            raise SettingsError("there is nothing to write: set doctag_vec or word_vec")
        total = (len(self.wv) if word_vec else 0) + (len(self.dv) if doctag_vec else 0)
        if word_vec:
            self.wv.save_word2vec_format(fname, fvocab, binary, total)
        if doctag_vec:
            self.dv.save_word2vec_format(
                fname,
                fvocab,
                binary,
                total,
                write_header=not word_vec,
                prefix=prefix,
                append=bool(word_vec),
                sort_attr=tagging.WORDS_SEEN if fvocab else "",
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self).pop(OLD_DOCUMENT_CACHE, None)

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        if type(self.dv) is not KeyedVectors or not packs_exactly(self.dv):
            return None
        parts = super().pickled_parts()
        if parts is None:
            return None
        archive, archived = parts
        return archive, {*archived, "dv"}

    def to_archive(self) -> Archive:
        return add_documents(super().to_archive(), self.dv)

    @classmethod
    def empty(cls) -> Self:
        model = super().empty()
        model.dv = KeyedVectors(model.vector_size)
        return model

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        if archive.metadata.get("kind") == "model" and "documents" not in archive.metadata:
            raise FormatError(
                "it holds no documents: open it with Word2Vec.load, or train a Doc2Vec"
            )
        model = super().from_archive(archive)
        model.dv = KeyedVectors.from_archive(documents_in(archive))
        return model

    def resume_from(self, checkpoint: Archive) -> None:
        super().resume_from(checkpoint)
        saved = KeyedVectors.from_archive(documents_in(checkpoint))
        self.dv.vectors[:], self.dv.vectors_lockf = saved.vectors, saved.vectors_lockf
        self.dv.expandos = saved.expandos
        self.wv.is_untrained = bool(checkpoint.metadata.get("is_untrained"))


def inferred(model: Doc2Vec, text: str) -> Floats:
    """The vector of a typed text. One with no known word is refused, and not given zeros."""
    if not TextReader(model.wv, model.text_pipeline).words_used(text).known:
        raise CorpusError(f"no word of {text!r:.60} is in the vocabulary")
    return model.infer_vector(text)
