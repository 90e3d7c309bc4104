"""The one way to save, load and pickle: as the content of a native file."""

import copy
import importlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any, Self, SupportsIndex

from wordkin.core.types import PathLike
from wordkin.errors import FormatError, WordkinError, WrongKindError
from wordkin.formats import compact
from wordkin.formats.kinds import KINDS, Kind, known_kind
from wordkin.formats.legacy import FORMAT_VERSION, migrate, version_for
from wordkin.formats.native import Archive, write_archive, write_archive_to


def expect_kind(archive: Archive, *kinds: Kind) -> None:
    """Raise unless the archive is of one of these kinds. The first is the one that is asked for."""
    name = archive.metadata.get("kind")
    if name is None or name in kinds:
        return
    if name == "vectors" and kinds[0] == "model" and "compressed" in archive.metadata:
        raise WrongKindError(
            "it is compressed, and cannot go on training, recommend, or infer a document's vector: "
            "use the model that it was made from. Its vectors open with KeyedVectors.load"
        )
    content, opener = f"a {name!r}", "a newer wordkin"
    kind = known_kind(name)
    if kind is not None:
        content, opener = KINDS[kind].description, KINDS[kind].opener or opener
    wanted = KINDS[kinds[0]].description
    raise WrongKindError(f"it holds {content}, not {wanted}: open it with {opener}")


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Say which file was being unpacked when something was wrong with its content."""
    try:
        yield
    except FormatError as error:
        raise type(error)(f"{path}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError(f"{path} is damaged: {error}. Write or fetch it again.") from error


def public_class(name: str) -> Any:
    """The class of this name in `wordkin`, which a file may call for from any layer, or None."""
    return getattr(importlib.import_module("wordkin"), name, None)


def unpickle(name: str, version: int, tensors: dict[str, Any], metadata: dict[str, Any]) -> Any:
    """Stored pickles name this function, so it keeps its path and its arguments."""
    if version > FORMAT_VERSION:
        raise FormatError(f"this pickle has format version {version}: upgrade wordkin")
    archive = Archive(*compact.unpacked(tensors, migrate(version, metadata, set(tensors))))
    return public_class(name).from_archive(archive)


def save_archive(target: PathLike | IO[bytes], archive: Archive) -> None:
    if isinstance(target, str | os.PathLike):
        write_archive(target, archive)
    else:
        write_archive_to(target, archive)


class Storable:
    """A subclass says how it lies in an archive, whose metadata names its `kind`."""

    def to_archive(self) -> Archive:
        """The content of this object's native file. The arrays are shared, not copied."""
        raise NotImplementedError

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """The object that a native file's content holds."""
        raise NotImplementedError

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: Any = None,
        sep_limit: int | None = None,
        ignore: Any = frozenset(),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one native file, whatever its name. The other arguments have no effect."""
        save_archive(fname_or_handle, self.to_archive())

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        """An archive, and the attributes that it holds. The others are pickled beside it.

        None if `from_archive` would give back something else, as after edits by hand.
        """
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Users' subclasses, and objects that no file can hold, are pickled as they stand."""
        name = type(self).__name__
        try:
            parts = self.pickled_parts() if public_class(name) is type(self) else None
        except WordkinError:
            parts = None
        if parts is None:
            return super().__reduce_ex__(protocol)
        archive, archived = parts
        rest = {key: value for key, value in self.__getstate__().items() if key not in archived}
        tensors, metadata = compact.packed(archive.tensors, archive.metadata)
        return unpickle, (name, version_for(metadata), tensors, metadata), rest

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__())
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin
