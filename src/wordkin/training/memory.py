"""How much memory a model takes while it trains."""

import math

from wordkin.core.machine import usable_memory
from wordkin.core.settings import Settings
from wordkin.errors import TrainingError

MAX_WORDS = 500_000_000  # two rows a word, and a label bit, must fit in an int32
_BYTES_PER_WORD = 200  # its string, its places in a list and a dictionary, and its counts
_BYTES_PER_PATH_STEP = 12
_BYTES_PER_BAG = 300  # three numbers for each of about 25 n-grams
_PADDING = 16  # rows are padded to a multiple of at most this many values


def estimate_memory(
    settings: Settings, words: int, buckets: int = 0, tags: int = 0
) -> dict[str, int]:
    """Bytes, by gensim's names. `training_copy` is what only training needs."""
    row = 4 * math.ceil(settings.vector_size / _PADDING) * _PADDING
    padded = words * row
    paths = _BYTES_PER_PATH_STEP * (words.bit_length() + 2) if settings.hs else 0
    report = {
        "vocab": words * (_BYTES_PER_WORD + paths),
        "vectors": words * 4 * settings.vector_size,
        "training_copy": padded,
    }
    if settings.hs:
        report["syn1"] = padded
    if settings.negative:
        report["syn1neg"] = padded
    if settings.hs and settings.negative:  # as 16-bit rows, all three matrices are copied
        report["training_copy"] = 3 * padded // 2
    if settings.replicas:  # each has all the matrices, and so has the merged model
        matrices = 3 if settings.hs and settings.negative else 2
        report["training_copy"] = padded * matrices * (settings.replicas + 1)
    if buckets:
        report["vectors_ngrams"] = buckets * row
        report["training_copy"] += words * _BYTES_PER_BAG
        if settings.replicas:
            report["training_copy"] += padded + buckets * row * (settings.replicas + 1)
    if tags:
        report["doctag_lookup"] = tags * _BYTES_PER_WORD
        report["doctag_syn0"] = tags * 4 * settings.vector_size
        report["training_copy"] += tags * row * ((settings.replicas or 0) + 1)
    return report | {"total": sum(report.values())}


def has_room_for_integers(settings: Settings, words: int, buckets: int) -> bool:
    """Subwords' floats are trained where they lie, but 16-bit rows are a copy, half as large."""
    report = estimate_memory(settings, words, buckets)
    return report["total"] + report.get("vectors_ngrams", 0) // 2 <= usable_memory()


def check_memory(settings: Settings, words: int, buckets: int = 0, tags: int = 0) -> None:
    if words > MAX_WORDS:
        raise TrainingError(f"{words:,} words are over the limit of {MAX_WORDS:,}: raise min_count")
    if tags > MAX_WORDS:
        raise TrainingError(f"{tags:,} tags are over the limit of {MAX_WORDS:,}")
    needed = estimate_memory(settings, words, buckets, tags)["total"]
    usable = usable_memory()
    if needed > usable:
        rows = f"{words:,} words and {tags:,} tags" if tags else f"{words:,} words"
        fewer = "use fewer replicas, " if (settings.replicas or 1) > 1 else ""
        fewer += "use fewer buckets, " if buckets else ""
        raise TrainingError(
            f"{rows} of dimension {settings.vector_size} need {needed / 1e9:.1f} GB of "
            f"memory, and there are {usable / 1e9:.1f} GB: {fewer}raise min_count, set "
            "max_final_vocab or lower the dimension"
        )
