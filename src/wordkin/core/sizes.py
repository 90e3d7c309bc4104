"""A file's size, as people write it."""

import re
from decimal import Decimal

from wordkin.core.ranges import whole_number
from wordkin.errors import SettingsError

_POWERS = {"": 0, "k": 1, "m": 2, "g": 3}
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmg])(i?)b?|b?)", re.ASCII | re.IGNORECASE)


def bytes_in(size: int | str) -> int:
    """5MB is 5,000,000 bytes, and 5MiB is 5,242,880."""
    if not isinstance(size, str):
        return whole_number("size", size, 0)
    found = _SIZE.fullmatch(size.strip())
    if found is None:
        raise SettingsError(f"size={size!r} is no size: write one as 5MB, 800kB or 1.5GB")
    number, prefix, is_binary = found.groups("")
    return int(Decimal(number) * (1024 if is_binary else 1000) ** _POWERS[prefix.lower()])


def spelt_size(size: int) -> str:
    """Rounded up, so that a file of this size fits into what is shown."""
    if size < 1_000_000:
        return f"{-(-size // 1000)}kB"
    return f"{-(-size // 10_000) / 100:.2f}MB"
