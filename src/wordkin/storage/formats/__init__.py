"""Keys and arrays to and from disk."""

from collections.abc import Iterable
from typing import Literal

from wordkin.core.types import Key, PathLike
from wordkin.errors import import_extra, warn
from wordkin.storage.files import content_suffix
from wordkin.storage.formats.facebook import encode_words
from wordkin.storage.formats.tables import spell_keys
from wordkin.storage.formats.writing import encode_keys

Format = Literal[
    "native", "text", "binary", "glove", "projector", "csv", "tsv", "parquet", "npy", "fasttext"
]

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


def check_keys(keys: Iterable[Key], path: PathLike, to: Format | None = None) -> None:
    """Raise before training what writing these keys under this name would raise after it."""
    chosen = to or _FORMAT_OF_SUFFIX.get(content_suffix(path))
    if chosen in ("text", "binary", "glove"):
        encode_keys(keys)
    elif chosen == "fasttext":
        encode_words(keys, "utf-8")
    elif chosen in ("csv", "tsv", "parquet"):
        spell_keys(keys)
