"""The formats that vectors are written in, and which one a file's name stands for."""

from collections.abc import Iterable
from typing import Literal

from wordkin.core.types import Key, PathLike
from wordkin.errors import SettingsError, import_extra
from wordkin.formats.fasttext_codec import encode_words
from wordkin.formats.tables import spell_keys
from wordkin.formats.writing import encode_keys
from wordkin.storage.files import content_suffix

Format = Literal[
    "native",
    "text",
    "binary",
    "glove",
    "projector",
    "csv",
    "tsv",
    "parquet",
    "npy",
    "fasttext",
    "model2vec",
]

_FORMAT_OF_SUFFIX: dict[str, Format] = {".bin": "binary", ".txt": "text", ".vec": "text"}
_FORMAT_OF_SUFFIX |= {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".npy": "npy"}
# Suffixes that promise a format which wordkin does not write.
_UNWRITTEN = (
    ".7z .arrow .avro .db .duckdb .feather .gguf .h5 .hdf5 .html .joblib .jpeg .jpg .json .jsonl "
    ".mat .ndjson .npz .ods .onnx .orc .pdf .pickle .pkl .png .pq .pt .pth .rar .sqlite .svg .tar "
    ".tgz .xls .xlsx .xml .yaml .yml"
)


def format_for_name(path: PathLike, *, has_subwords: bool = False) -> Format:
    """The format to write under this name, where none is asked for.

    Raises if the name promises a format that is not written, or leaves the choice open.
    """
    suffix = content_suffix(path)
    if suffix == ".parquet":
        import_extra("duckdb", "tables")
    if suffix == ".ftz":
        raise SettingsError(
            f"{path}: .ftz is fastText's quantised format, which `wordkin compress` makes of a "
            "classifier. Here, name a .wordkin file, or a .bin file with to='fasttext'."
        )
    if suffix in _UNWRITTEN.split():
        raise SettingsError(
            f"{path}: wordkin does not write vectors or models as {suffix}. Name a .wordkin file "
            f"or one of {', '.join(_FORMAT_OF_SUFFIX)}, or choose the format with to=."
        )
    if suffix == ".bin" and has_subwords:
        raise SettingsError(
            f"{path}: .bin stands for two formats. Add to='fasttext' to keep the subwords, or "
            "to='binary' for word2vec's format, which holds only the known words' vectors."
        )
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
