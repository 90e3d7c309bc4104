"""Keys and arrays to and from disk."""

from typing import Literal

from wordkin.core.types import PathLike
from wordkin.storage.files import content_suffix

Format = Literal["native", "text", "binary"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {".bin": "binary", ".txt": "text", ".vec": "text"}


def format_for_name(path: PathLike) -> Format:
    """The format to write under this name. Reading goes by a file's content instead."""
    return _FORMAT_OF_SUFFIX.get(content_suffix(path), "native")
