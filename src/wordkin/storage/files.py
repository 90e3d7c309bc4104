"""All that the rest of wordkin needs to find, read and write files."""

from wordkin.storage.names import (
    compression_of,
    content_suffix,
    file_to_read,
    is_local,
    is_stream,
    open_plain,
    plain_size,
)
from wordkin.storage.opening import list_files, open_read
from wordkin.storage.replacing import atomic_path, check_writable, open_write
from wordkin.storage.scratch import scratch_folder

__all__ = [
    "atomic_path",
    "check_writable",
    "compression_of",
    "content_suffix",
    "file_to_read",
    "is_local",
    "is_stream",
    "list_files",
    "open_plain",
    "open_read",
    "open_write",
    "plain_size",
    "scratch_folder",
]
