"""Laying vectors out on a plane."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import SettingsError, import_extra
from wordkin.vectors.search import unit

ProjectionMethod = Literal["pca", "tsne"]

_SMALL_MAP = 1000  # points


def project(
    vectors: NDArray[Any], method: ProjectionMethod = "pca", seed: int = 1
) -> NDArray[np.float64]:
    """A point (x, y) for each row. Only a row's direction counts."""
    if method not in ("pca", "tsne"):
        raise SettingsError(f"the method must be 'pca' or 'tsne', not {method!r}")
    if not 0 <= seed < 2**32:
        raise SettingsError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    if not np.isfinite(vectors).all():
        raise SettingsError("cannot draw vectors that hold NaN or infinity")
    directions = unit(vectors).astype(np.float64)
    points = np.zeros((len(directions), 2))
    if (directions == directions[:1]).all():
        return points
    axes = min(2, directions.shape[1])
    pca = import_extra("sklearn.decomposition", "plot").PCA(axes, random_state=seed)
    points[:, :axes] = pca.fit_transform(directions)
    # Three points lie in a plane already, and PCA keeps their distances exactly.
    if method == "pca" or len(points) <= 3:
        return points
    tsne = import_extra("sklearn.manifold", "plot").TSNE(
        perplexity=min(30, (len(points) - 1) / 3),
        init=points / points[:, 0].std() * 1e-4,  # its own start, which needs two dimensions
        random_state=seed,
    )
    # On a small map, threads spend their time waiting for each other if any core is busy.
    threads = 1 if len(points) <= _SMALL_MAP else None
    with import_extra("threadpoolctl", "plot").threadpool_limits(threads, "openmp"):
        return tsne.fit_transform(directions).astype(np.float64)
