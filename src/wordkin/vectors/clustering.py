"""Word classes by k-means."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import SettingsError, import_extra, warn
from wordkin.vectors.search import unit


def cluster_labels(vectors: NDArray[Any], classes: int, seed: int = 1) -> NDArray[np.int64]:
    """A class from 0 to `classes` - 1 for each row. Only a row's direction counts."""
    if not 1 <= classes <= len(vectors):
        raise SettingsError(
            f"cannot make {classes} classes of {len(vectors)} words: ask for 1 to {len(vectors)}"
        )
    if not 0 <= seed < 2**32:
        raise SettingsError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    k_means = import_extra("sklearn.cluster", "sklearn").KMeans
    # One unlucky start can spoil a small problem, and there more starts cost nothing.
    starts = 10 if len(vectors) * classes <= 100_000 else 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        fitter = k_means(classes, n_init=starts, random_state=seed, copy_x=False)
        labels = fitter.fit_predict(unit(vectors))
    found = len(np.unique(labels))
    if found < classes:
        warn(f"the vectors are too alike for {classes} classes: only {found} have words")
    return np.asarray(labels, np.int64)
