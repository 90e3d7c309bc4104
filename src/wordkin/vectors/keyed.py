"""KeyedVectors itself: the queries, joined to files and evaluation."""

import os
from typing import IO, Any, Self

from wordkin.errors import FormatError, SettingsError
from wordkin.files import PathLike, check_writable
from wordkin.formats import format_for_name, native, writing
from wordkin.formats.native import Archive
from wordkin.vectors.archive import MODEL_PREFIX, pack_store, unpack_store
from wordkin.vectors.queries import VectorQueries


class KeyedVectors(VectorQueries):
    """Vectors looked up by word, or by any string or integer, with gensim's interface.

    >>> wv = KeyedVectors.load_word2vec_format("vectors.bin")
    >>> wv.most_similar("oak", topn=2)
    [('elm', 0.83), ('birch', 0.81)]
    """

    def to_archive(self) -> Archive:
        """The content of this object's native file. The arrays are shared, not copied."""
        return pack_store(self)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """The vectors in a native file's content, which may be a whole model's."""
        vectors = cls(0)
        unpack_store(archive, vectors)
        return vectors

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: Any = None,
        sep_limit: int | None = None,
        ignore: Any = frozenset(),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one native file, whatever its name. The other arguments have no effect."""
        if isinstance(fname_or_handle, str | os.PathLike):
            native.write_archive(fname_or_handle, self.to_archive())
        else:
            native.write_archive_to(fname_or_handle, self.to_archive())

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open a native file, of vectors or of a whole model.

        With `mmap="r"` the vectors stay on disk, read-only and shared between processes. "c" allows
        edits in memory, and "r+" writes them through to the file.
        """
        archive = native.read_archive(fname, mmap, skip=MODEL_PREFIX)
        try:
            return cls.from_archive(archive)
        except FormatError as error:
            raise FormatError(f"{fname}: {error}") from error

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
        keys = self.index_to_key[: self._filled()]
        order = self._rows_by_falling(sort_attr) if sort_attr in self.expandos else None
        if fvocab is not None:
            if order is None:
                raise SettingsError(f"cannot write {fvocab}: the keys have no {sort_attr!r}")
            check_writable(fvocab)
        writing.write_word2vec(
            fname,
            keys,
            self._vectors[: len(keys)] if len(keys) < len(self) else self._vectors,
            binary=binary,
            c_layout=c_layout,
            header=write_header,
            declared_count=total_vec,
            prefix=prefix,
            append=append,
            order=order,
        )
        if fvocab is not None and order is not None:
            listed, counts = [keys[row] for row in order.tolist()], self.expandos[sort_attr][order]
            writing.write_word_numbers(fvocab, listed, counts, prefix=prefix, append=append)


def load_vectors(path: PathLike) -> KeyedVectors:
    """Open a file of vectors in any format that wordkin reads. A native one is mapped."""
    return KeyedVectors.load(path, mmap="c")


def save_vectors(vectors: KeyedVectors, path: PathLike) -> None:
    """Write the format that the name stands for: see `format_for_name`."""
    chosen = format_for_name(path)
    if chosen == "native":
        vectors.save(path)
    else:
        vectors.save_word2vec_format(path, binary=chosen == "binary")
