"""Telling users what a file is when it is not what they took it for."""

import re

_UNPICKLE = (
    "a Python pickle, such as gensim's save() writes. wordkin never unpickles a file, because that "
    "can run any code. If it is gensim's and you trust it, open it with "
    "wordkin.from_gensim(gensim.utils.SaveLoad.load(path))"
)
_SIGNATURES = {
    rb"(\xef\xbb\xbf)?\s*\Z": "empty. Write or fetch it again",
    rb'.{8}\{"__metadata__":\{"wordkin\.': "a native wordkin file. Open it by name with load()",
    rb"\x1f\x8b": "gzip data. Add .gz to its name",
    rb"BZh\d1AY": "bzip2 data. Add .bz2 to its name",
    rb"\xfd7zXZ": "xz data. Add .xz to its name",
    rb"\x28\xb5\x2f\xfd": "zstd data. Add .zst to its name",
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Add .zip to its name, or export it as text",
    rb".{256}\0ustar": "a tar archive. Unpack it and name the file inside",
    rb"\xba\x16\x4f\x2f": "a fastText model. Open it by name with load_facebook_vectors",
    rb'.{4}\0{4}\{\s*"': "a safetensors file that wordkin did not write",
    rb"\x80[\x02-\x05]": _UNPICKLE,
    rb"PAR1\x15": "a Parquet table. Read it with pandas or DuckDB, and use add_vectors",
    rb"(\xef\xbb\xbf)?key[,\t]d0\b": "a CSV or TSV table. Read it with pandas, and use add_vectors",
    rb"\x93NUMPY": "a NumPy array, which has no words. Use numpy.load and add_vectors",
    rb"\xff\xfe|\xfe\xff|([^\0]\0){4}|(\0[^\0]){4}": "UTF-16 or UTF-32 text. Save it as UTF-8",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html|head|\?xml))": (
        "an HTML or XML page, probably from a failed download. Fetch the file again"
    ),
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the real file with git lfs pull",
    rb"[^\n\r\0]*\r[^\n\r\0]+\r": "text whose lines end in CR alone. Save it with LF line ends",
}


def describe_foreign(head: bytes) -> str | None:
    """What a file that starts with these bytes is, and what to do about it, if that is known."""
    for signature, description in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return f"this file is {description}."
    return None
