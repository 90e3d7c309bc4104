"""How many cores and how much memory this process may use, inside a container too."""

import math
import os
from pathlib import Path

_CONTROL_GROUP = Path("/sys/fs/cgroup")


def _container_limit(name: str) -> list[int]:
    """The numbers in a control-group file; none if there is no such file or no limit."""
    try:
        return [int(field) for field in (_CONTROL_GROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def usable_cores() -> int:
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    limit = _container_limit("cpu.max")
    if limit:
        quota, period = limit
        return min(cores, math.ceil(quota / period))
    return cores


def usable_memory() -> int:
    """Bytes: all of the machine's memory, or the container's share of it."""
    import psutil

    limits = [*_container_limit("memory.max"), *_container_limit("memory/memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *limits])
