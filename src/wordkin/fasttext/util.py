"""The functions of the `fasttext.util` module."""

import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.core.ranges import whole_number
from wordkin.errors import SettingsError, warn
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.folding import fold
from wordkin.storage import hub
from wordkin.storage.files import open_write

__all__ = ["download_model", "find_nearest_neighbor", "reduce_model", "test"]

PCA_ROWS = 100_000


def test(
    predictions: Iterable[Collection[Any]], labels: Iterable[Collection[Any]], k: int = 1
) -> tuple[float, float]:
    """The precision and the recall of each text's `k` predicted labels."""
    pairs = list(zip(predictions, labels, strict=True))
    hits = sum(label in own for given, own in pairs for label in given)
    return hits / (k * len(pairs)), hits / sum(len(own) for _, own in pairs)


def find_nearest_neighbor(
    query: NDArray[Any],
    vectors: NDArray[Any],
    ban_set: Collection[int],
    cossims: NDArray[Any] | None = None,
) -> int:
    """The row of `vectors` with the largest product with `query`, of those not in `ban_set`.

    `cossims`, if given, is filled with all the products.
    """
    products = np.matmul(vectors, query, out=cossims)
    if len(products):
        candidates = min(len(ban_set) + 1, len(products))
        best = np.argpartition(products, -candidates)[-candidates:]
        for row in best[np.argsort(-products[best], kind="stable")].tolist():
            if row not in ban_set:
                return int(row)
    raise SettingsError("there is no vector that ban_set leaves")


def reduce_model(ft_model: Any, target_dim: int) -> Any:
    """Lower the model's dimension in place, by a PCA of its first input rows. Returns the model."""
    model = ft_model.own.model_ if isinstance(ft_model.own, TextClassifier) else ft_model.own
    dimension = whole_number("target_dim", target_dim, 1, model.wv.vector_size)
    own_rows, subwords = model.wv.own_rows(), model.wv.subwords
    sample = np.concatenate(
        [own_rows[:PCA_ROWS], subwords.matrix[: max(PCA_ROWS - len(own_rows), 0)]]
    )
    sample -= sample.mean(axis=0)
    _, axes = np.linalg.eigh(sample.T @ sample)  # the widest comes last
    axes = np.ascontiguousarray(axes[:, ::-1][:, :dimension])
    ft_model.set_rows(
        fold(own_rows, axes.T),
        subwords._replace(matrix=fold(subwords.matrix, axes.T)),
        fold(model.get_output_layer().matrix, axes.T),
    )
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict", dimension: int | None = None) -> Any:
    """Fetch fastText's vectors of a language into the working folder, and return the file's name.

    If that file exists, `if_exists="ignore"` returns its name, `"overwrite"` fetches it again, and
    `"strict"` warns and returns None. As in fastText, `dimension` has no effect.
    """
    if not (isinstance(lang_id, str) and re.fullmatch("[a-z]{2,3}", lang_id)):
        raise SettingsError(f"lang_id must be a language's code, such as 'en', not {lang_id!r}")
    if if_exists not in ("strict", "ignore", "overwrite"):
        raise SettingsError(f"if_exists must be strict, ignore or overwrite, not {if_exists!r}")
    name = f"cc.{lang_id}.300.bin"
    if Path(name).exists() and if_exists == "ignore":
        return name
    if Path(name).exists() and if_exists == "strict":
        warn(f"{name} exists: pass if_exists='ignore' to use it, or 'overwrite' to fetch it again")
        return None
    repository = f"facebook/fasttext-{lang_id}-vectors"
    try:
        cached = hub.download(f"hf://{repository}/model.bin")
    except FileNotFoundError as error:
        raise SettingsError(f"there are no vectors for {lang_id!r}: no {repository}") from error
    # A copy, and no link, so that a save under this name cannot change the cache.
    with cached.open("rb") as source, open_write(name) as target:
        shutil.copyfileobj(source, target)
    return name
