"""Keys and arrays to and from disk."""

from collections.abc import Iterable
from typing import Literal

from wordkin.core.types import Key, PathLike
from wordkin.errors import import_extra, warn
from wordkin.storage.files import content_suffix
from wordkin.storage.formats.tables import spell_keys
from wordkin.storage.formats.writing import encode_keys

Format = Literal["native", "text", "binary", "glove", "projector", "csv", "tsv", "parquet", "npy"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {".bin": "binary", ".txt": "text", ".vec": "text"}
_FORMAT_OF_SUFFIX |= {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".npy": "npy"}
_UNWRITTEN = ".arrow .feather .h5 .hdf5 .joblib .json .jsonl .npz .pickle .pkl .pt .xls .xlsx"


def format_for_name(path: PathLike) -> Format:
    """The format to write under this name. Raises now if writing it needs a missing extra."""
    suffix = content_suffix(path)
    if suffix == ".parquet":
        import_extra("duckdb", "tables")
    if suffix in _UNWRITTEN.split():
        known = ", ".join(_FORMAT_OF_SUFFIX)
        warn(f"{path} will be a native wordkin file, not {suffix}. The other formats are {known}.")
    return _FORMAT_OF_SUFFIX.get(suffix, "native")


def check_keys(keys: Iterable[Key], path: PathLike) -> None:
    """Raise before training what writing these keys under this name would raise after it."""
    chosen = _FORMAT_OF_SUFFIX.get(content_suffix(path))
    if chosen in ("text", "binary"):
        encode_keys(keys)
    elif chosen in ("csv", "tsv", "parquet"):
        spell_keys(keys)
