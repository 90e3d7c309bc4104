"""wordkin's own file: named arrays and JSON metadata in the safetensors layout.

The layout is an 8-byte length, a JSON header of that length, and the arrays' bytes. It is read and
written here because the safetensors package can neither stream nor map NumPy arrays.
"""

import json
import math
import mmap as memory_map
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.machine import usable_memory
from wordkin.core.types import Key, PathLike
from wordkin.errors import FormatError, SettingsError, warn
from wordkin.formats import checksums, compact
from wordkin.formats.foreign import describe_foreign
from wordkin.formats.legacy import FORMAT_VERSION, migrate, version_for
from wordkin.storage.files import is_local, open_plain, open_read, open_write, plain_size
from wordkin.storage.permissions import check_unprotected

_VERSION_FIELD = "wordkin.version"
_METADATA_FIELD = "wordkin.metadata"
_MAX_HEADER_BYTES = 100_000_000  # the safetensors limit
_HEAD_BYTES = 512
_BLOCK_BYTES = 1 << 20
_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(bool),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_MAP_ACCESS = {
    "r": memory_map.ACCESS_READ,
    "c": memory_map.ACCESS_COPY,
    "r+": memory_map.ACCESS_WRITE,
}


@dataclass
class Archive:
    """What a native file holds. The metadata's values are JSON values."""

    tensors: dict[str, NDArray[Any]]
    metadata: dict[str, Any] = field(default_factory=dict)


class _Extent(NamedTuple):
    begin: int
    end: int
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def is_matrix(self) -> bool:
        """Only matrices stay on disk when a file is mapped. Readers go through all the rest."""
        return len(self.shape) > 1 and self.dtype.kind == "f"


class _Header(NamedTuple):
    extents: list[_Extent]
    metadata: dict[str, Any]
    start: int  # of the tensors
    checksum: bytes


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise FormatError(f"cannot store {value!r}: only text, numbers, lists and dicts can be saved")


def pack_json(value: Any) -> NDArray[np.uint8]:
    """A JSON value as a byte tensor, for what is too large for the header."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain_value)
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def unpack_json(array: NDArray[Any]) -> Any:
    try:
        return json.loads(array.tobytes().decode("utf-8", "surrogatepass"))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"the file is damaged ({error}). Write or fetch it again.") from error


def pack_keys(keys: Iterable[Key]) -> NDArray[np.uint8]:
    """Strings and integers, in any mix, as a byte tensor."""
    try:
        if type(keys) is list and set(map(type, keys)) <= {str, int}:
            return pack_json(keys)
        return pack_json([key if isinstance(key, str) else operator.index(key) for key in keys])
    except TypeError as error:
        raise FormatError(f"only strings and integers can be saved as keys: {error}") from error


def unpack_keys(array: NDArray[Any]) -> list[Key]:
    keys = unpack_json(array)
    if not isinstance(keys, list) or not set(map(type, keys)) <= {str, int}:
        raise FormatError("the file's list of keys is damaged. Write or fetch it again.")
    return keys


def _blocks(tensor: NDArray[Any]) -> Iterator[memoryview]:
    """The tensor's bytes in pieces, so that a strided view is never copied whole."""
    if tensor.size == 0:
        return
    tensor = np.atleast_1d(tensor)
    step = max(1, _BLOCK_BYTES // tensor[:1].nbytes)
    for start in range(0, len(tensor), step):
        block = np.ascontiguousarray(tensor[start : start + step], tensor.dtype.newbyteorder("<"))
        yield block.reshape(-1).view(np.uint8).data


def _written(stream: IO[bytes], blocks: Iterable[Any]) -> Iterator[memoryview]:
    for block in blocks:
        stream.write(block)
        yield block


def _encode_header(metadata: dict[str, Any], tensors: list[tuple[str, NDArray[Any]]]) -> bytes:
    """With its length before it. It lists these tensors, and then that of the checksums."""
    fields = {
        _VERSION_FIELD: str(version_for(metadata)),
        _METADATA_FIELD: json.dumps(metadata, default=_plain_value),
    }
    header: dict[str, Any] = {"__metadata__": fields}
    offset = 0
    sums = np.empty((1 + len(tensors), checksums.SIZE), np.uint8)
    for name, tensor in [*tensors, (checksums.TENSOR, sums)]:
        dtype = _DTYPE_NAMES.get(tensor.dtype.newbyteorder("<"))
        if dtype is None:
            raise FormatError(f"cannot store {name}: its type {tensor.dtype} is not a plain number")
        extent = [offset, offset + tensor.nbytes]
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": extent}
        offset += tensor.nbytes
    encoded = json.dumps(header, separators=(",", ":")).encode()
    encoded += b" " * (-(8 + len(encoded)) % 64)
    if len(encoded) > _MAX_HEADER_BYTES:
        raise FormatError("cannot store more than 100 MB of metadata")
    return len(encoded).to_bytes(8, "little") + encoded


def write_archive_to(stream: IO[bytes], archive: Archive) -> None:
    archive = Archive(*compact.packed(archive.tensors, archive.metadata))
    # The layout allows no gaps, so the widest types go first to keep every tensor aligned.
    tensors = sorted(archive.tensors.items(), key=lambda item: -item[1].itemsize)
    header = _encode_header(archive.metadata, tensors)
    stream.write(header)
    sums = [checksums.checksum([header])]
    for _, tensor in tensors:
        sums.append(checksums.checksum(_written(stream, _blocks(tensor))))
    stream.write(b"".join(sums))


def stored_size(archive: Archive) -> int:
    """The bytes that its file takes."""
    tensors, metadata = compact.packed(archive.tensors, archive.metadata)
    ordered = sorted(tensors.items(), key=lambda item: -item[1].itemsize)
    sums = (1 + len(tensors)) * checksums.SIZE
    return len(_encode_header(metadata, ordered)) + sum(t.nbytes for t in tensors.values()) + sums


def write_archive(path: PathLike, archive: Archive) -> None:
    """Write a native file. An older file of that name stays until the new one is whole."""
    with open_write(path) as stream:
        write_archive_to(stream, archive)


def starts_like_native(head: bytes) -> bool:
    return head[8:9] == b"{" and int.from_bytes(head[:8], "little") <= _MAX_HEADER_BYTES


def _damaged(path: PathLike, cause: str) -> FormatError:
    return FormatError(f"{path}: the file is damaged: {cause}. Write or fetch it again.")


def _extents(header: dict[str, Any]) -> list[_Extent]:
    extents = []
    for name, entry in header.items():
        begin, end = map(operator.index, entry["data_offsets"])
        shape = tuple(map(operator.index, entry["shape"]))
        extents.append(_Extent(begin, end, name, _DTYPES[entry["dtype"]], shape))
    extents.sort(key=lambda extent: (extent.begin, extent.end, extent.name))
    position = 0
    for begin, end, name, dtype, shape in extents:
        size = math.prod(shape) * dtype.itemsize
        if (begin, end) != (position, position + size) or min(shape, default=0) < 0:
            raise ValueError(f"{name} does not fit its place")
        position = end
    return extents


def _ends_with_checksums(extents: list[_Extent]) -> bool:
    """There is one for the header, and one for each other tensor."""
    if not extents:
        return False
    last = extents[-1]
    fits = last.dtype == np.uint8 and last.shape == (len(extents), checksums.SIZE)
    return last.name == checksums.TENSOR and fits


def _read_header(path: PathLike, stream: IO[bytes]) -> _Header:
    head = stream.read(9)
    if not starts_like_native(head):
        cause = describe_foreign(head + stream.read(_HEAD_BYTES)) or (
            "not a native wordkin file. "
            "For word2vec, GloVe and .vec files use KeyedVectors.load_word2vec_format."
        )
        raise FormatError(f"{path}: {cause}")
    length = int.from_bytes(head[:8], "little")
    try:
        head += stream.read(max(length - 1, 0))
        header = json.loads(head[8:])
        fields = header.pop("__metadata__", {})
        version = int(fields.get(_VERSION_FIELD, 0))
        if 1 <= version <= FORMAT_VERSION:
            metadata = migrate(version, dict(json.loads(fields[_METADATA_FIELD])), set(header))
            extents = _extents(header)
            needs_checksums = version > 1 or checksums.TENSOR in header
            if needs_checksums and not _ends_with_checksums(extents):
                raise ValueError("it lists no checksums")
            return _Header(extents, metadata, 8 + length, checksums.checksum([head]))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise _damaged(path, f"its header is truncated or unreadable ({error})") from error
    if version < 1:
        raise FormatError(f"{path}: this is a safetensors file that wordkin did not write.")
    raise FormatError(
        f"{path}: the file has format version {version}, and this wordkin reads up to version "
        f"{FORMAT_VERSION}. Upgrade wordkin."
    )


def _read_into(path: PathLike, stream: Any, extent: _Extent, tensor: Any) -> Iterator[memoryview]:
    """The extent's bytes in blocks, which are read into the tensor if there is one."""
    size = extent.end - extent.begin
    space = np.empty(_BLOCK_BYTES, np.uint8) if tensor is None else tensor.reshape(-1).view("u1")
    done = 0
    while done < size:
        start = 0 if tensor is None else done
        block = space.data[start : start + min(size - done, _BLOCK_BYTES)]
        count = stream.readinto(block)
        if not count:
            raise _damaged(path, "it is truncated, and ends before its header says")
        done += count
        yield block[:count]


def _allocate(path: PathLike, extent: _Extent) -> NDArray[Any]:
    try:
        return np.empty(extent.shape, extent.dtype)
    except (MemoryError, ValueError) as error:
        raise FormatError(
            f"{path}: its header promises {extent.end - extent.begin:,} bytes of {extent.name}, "
            "more than fits in memory. If the file is sound, open it unpacked with mmap='r'."
        ) from error


def _scan(
    path: PathLike, stream: IO[bytes], header: _Header, kept: list[_Extent], checked: list[_Extent]
) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """One pass: the `kept` tensors, and the names of the `checked` ones that have no checksum."""
    size = plain_size(path)
    promised = header.start + max((extent.end for extent in header.extents), default=0)
    if size is not None and size != promised:
        state = "it is truncated" if size < promised else "it is too long"
        raise _damaged(path, f"{state}: {size:,} bytes where its header says {promised:,}")
    tensors = {}
    found = {"its header": header.checksum}
    for extent in header.extents:
        if extent in kept or extent.name == checksums.TENSOR:
            tensors[extent.name] = _allocate(path, extent)
        elif extent not in checked and size is not None:
            stream.seek(header.start + extent.end)
            continue
        blocks = _read_into(path, stream, extent, tensors.get(extent.name))
        found[extent.name] = checksums.checksum(blocks)
    # Reading to the end also makes a decompressor verify its checksum.
    if stream.read(1):
        raise _damaged(path, "it is longer than its header says")
    names = ["its header", *(extent.name for extent in header.extents)]
    pairs = zip(names, map(bytes, tensors.pop(checksums.TENSOR, ())), strict=False)
    stored = {name: value for name, value in pairs if value != checksums.WAIVED}
    for name in ["its header", *(extent.name for extent in checked)]:
        if stored.get(name, found[name]) != found[name]:
            raise _damaged(path, f"the checksum of {name} does not match")
    return tensors, [extent.name for extent in checked if extent.name not in stored]


def _wanted(header: _Header, skip: str | None, keep: str | None = None) -> list[_Extent]:
    unwanted = (checksums.TENSOR, skip) if skip else checksums.TENSOR
    return [
        extent
        for extent in header.extents
        if not extent.name.startswith(unwanted) or (keep and extent.name.startswith(keep))
    ]


def _map_tensors(
    path: PathLike, mode: str, header: _Header, wanted: list[_Extent]
) -> dict[str, NDArray[Any]]:
    with open_plain(path, "r+b" if mode == "r+" else "rb") as file:
        mapped = memory_map.mmap(file.fileno(), 0, access=_MAP_ACCESS[mode])
    tensors: dict[str, NDArray[Any]] = {
        name: np.ndarray(shape, dtype, mapped, header.start + begin)
        for begin, _, name, dtype, shape in (*wanted, *header.extents[-1:])
    }
    sums = tensors.pop(checksums.TENSOR, None)
    if mode == "r+" and sums is not None:
        for extent in wanted:
            tensors[extent.name].flags.writeable = extent.is_matrix
            if extent.is_matrix:
                sums[1 + header.extents.index(extent)] = list(checksums.WAIVED)
        mapped.flush()
    return {extent.name: tensors[extent.name] for extent in wanted}


def _unpacked(path: PathLike, tensors: dict[str, NDArray[Any]], header: _Header) -> Archive:
    try:
        return Archive(*compact.unpacked(tensors, header.metadata))
    except ValueError as error:
        raise _damaged(path, str(error)) from error


def read_archive(
    path: PathLike, mmap: str | None = None, *, skip: str | None = None, keep: str | None = None
) -> Archive:
    """Read and check a native file, without the tensors whose names start with `skip`.

    Those that start with `keep` are read all the same.
    `mmap` maps the tensors: "r" read-only, "c" copy-on-write, "r+" writing through to the file.
    "r" and "c" leave the matrices unchecked; "r+" checks them, then drops their checksums.
    A compressed or remote file cannot be mapped, so "r" and "c" read it into memory.
    """
    if mmap is not None and mmap not in _MAP_ACCESS:
        raise SettingsError(f"mmap must be None, 'r', 'c' or 'r+', not {mmap!r}")
    with open_read(path) as stream:
        can_map = plain_size(path) is not None
        if mmap == "r+" and not (can_map and is_local(path)):
            raise SettingsError(f"{path}: mmap='r+' needs an uncompressed local file")
        if mmap == "r+":
            check_unprotected(Path(path).expanduser(), path)
        header = _read_header(path, stream)
        if mmap == "r+" and "compressed" in header.metadata:
            raise SettingsError(
                f"{path}: mmap='r+' cannot write through to a compressed model. Load it without "
                "mmap=, edit it, and save it."
            )
        wanted = _wanted(header, skip, keep)
        if not (mmap and can_map):
            tensors, _ = _scan(path, stream, header, kept=wanted, checked=wanted)
            return _unpacked(path, tensors, header)
        checked = [extent for extent in wanted if mmap == "r+" or not extent.is_matrix]
        _scan(path, stream, header, kept=[], checked=checked)
    return _unpacked(path, _map_tensors(path, mmap, header, wanted), header)


def read_metadata(path: PathLike) -> dict[str, Any]:
    """From the header alone."""
    with open_read(path) as stream:
        return _read_header(path, stream).metadata


def copy_archive(path: PathLike, target: PathLike) -> None:
    """Write all that a native file holds, in the newest version and with fresh checksums."""
    if plain_size(path) is not None:  # mapping it checks no matrix
        verify_archive(path)
    write_archive(target, read_archive(path, mmap="r"))


def verify_archive(path: PathLike, *, skip: str | None = None) -> list[str]:
    """Check every tensor, in little memory. Returns the names of those that have no checksum."""
    with open_read(path) as stream:
        header = _read_header(path, stream)
        _, unchecked = _scan(path, stream, header, kept=[], checked=_wanted(header, skip))
    return unchecked


def fits_in_memory(path: PathLike) -> bool:
    """If it does, a server reads it whole: a process dies if a file that it maps is overwritten."""
    return (plain_size(path) or 0) <= usable_memory() // 2


def unfinished_epochs(archive: Archive) -> str | None:
    """For a checkpoint of a run that is not over, how far it came."""
    return archive.metadata.get("unfinished")


def warn_if_unfinished(path: PathLike, archive: Archive) -> None:
    if done := unfinished_epochs(archive):
        warn(f"{path} is a checkpoint of an unfinished run: {done} are trained")
