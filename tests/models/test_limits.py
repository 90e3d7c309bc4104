"""64-bit index arithmetic. The huge arrays are sparse files, of which only the end is touched."""

import sys

import numpy as np
import psutil
import pytest
from helpers import cpu_backend, task_of

from wordkin.core.settings import Settings
from wordkin.corpus.paging import release
from wordkin.kernels.text import UNKNOWN, renumber
from wordkin.layers.weights import InputLayer, OutputLayer, Weights, random_inputs
from wordkin.training.backends.base import Chunk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")


def sparse(folder, name, dtype, shape):
    array = np.asarray(np.memmap(folder / name, dtype, "w+", shape=shape))
    (folder / name).unlink()
    return array


def test_renumbering_past_2_to_the_32_tokens(tmp_path):
    start = 2**32 + 5
    ids = sparse(tmp_path, "ids", np.int32, start + 5)
    ids[start:] = 1, 2, 3, 0, 3
    table = np.array([-1, 7, UNKNOWN, 8], np.int32)
    assert renumber(ids, start, start + 5, table, start - 1, 2**31, 0) == (start + 3, 1, 2**31 + 2)
    assert ids[start - 1 : start + 3].tolist() == [7, 8, -1, 8]


@pytest.mark.parametrize("sg", [0, 1])
def test_training_past_2_to_the_32_tokens_and_matrix_elements(tmp_path, sg):
    start, words, dimension = 2**32 + 5, 2**22 + 9, 1024
    ids = sparse(tmp_path, "ids", np.int32, start + 4)
    ids[start - 1 :] = -1, words - 1, words - 2, words - 3, -1
    inputs, outputs = (sparse(tmp_path, name, np.float32, (words, dimension)) for name in "io")
    inputs[-3:] = before = random_inputs(3, dimension, 1)
    counts = np.ones(words, np.int64)
    counts[-3:] = 2**40  # so that the noise, too, comes from the last rows
    weights = Weights(
        InputLayer(inputs, np.ones(1)), OutputLayer(range(words), outputs, True, None), counts
    )
    backend = cpu_backend(
        task_of(Settings(vector_size=dimension, sg=sg, sample=0, workers=1), 3), weights, ids
    )
    (outcome,) = backend.train(iter([Chunk(start, start + 4, 0.05, 0.05, seed=1)]), 60)
    assert outcome.words == 3
    assert (inputs[-3:] != before).any(axis=1).all()
    assert outputs[-3:].any(axis=1).all()
    assert not inputs[:16].any()  # where 32-bit offsets would have landed
    assert not outputs[:16].any()


@pytest.mark.parametrize(("mode", "is_released"), [("r+", True), ("c", False)])
def test_released_pages_keep_their_ids(tmp_path, mode, is_released):
    """A private mapping would lose its changes, so it must be left alone."""
    path = tmp_path / "ids"
    path.write_bytes(bytes(4_000_000))
    ids = np.asarray(np.memmap(path, np.int32, mode))
    ids[:] = np.arange(len(ids))
    release(ids[7:-7])
    (mapping,) = (each for each in psutil.Process().memory_maps() if each.path == str(path))
    assert (mapping.rss == 0) == is_released
    assert (ids == np.arange(len(ids))).all()
