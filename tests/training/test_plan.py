"""The plan of a run, and the back end's side of the contract with a scheme."""

import math
import threading

import numpy as np
import pytest
from helpers import task_of

from wordkin.core.settings import Settings
from wordkin.kernels.fixed_point import PEAKS
from wordkin.layers.bags import Bags
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.hot_copies import MergeCounter
from wordkin.training.backends.matrices import FloatMatrices
from wordkin.training.backends.scheme import Scheme
from wordkin.training.backends.worker import Worker
from wordkin.training.hot_rows import HotRows, Sharing
from wordkin.training.plan import Plan, RowPlan, plan_rows, plan_shape, threads_for


def weights_for(counts):
    inputs = InputLayer(np.zeros((len(counts), 5), np.float32), np.ones(1, np.float32))
    return Weights(inputs, OutputLayer.zeros(range(len(counts)), 5, True, None), np.array(counts))


@pytest.mark.parametrize(("workers", "length", "threads"), [(8, 250, 3), (2, 250, 2), (8, 0, 1)])
def test_no_thread_is_without_a_chunk(workers, length, threads):
    assert threads_for(workers, length, chunk_length=100) == threads


def hot_words(threads, positions, chunk_length=16_384):
    """Of 50,000 that follow Zipf's law."""
    task = task_of(Settings(vector_size=5, sample=0, rate_rule="flat"), 10)
    weights = weights_for(10**7 // np.arange(1, 50_001))
    rows = plan_rows(task, weights, Sharing(task, threads, chunk_length, positions))
    return len(rows.hot_inputs.rows)


def test_a_hot_row_is_worth_copying_and_has_time_to_settle():
    assert hot_words(threads=1, positions=10**9) == 0
    assert hot_words(threads=2, positions=10**9) == 287  # used five times in a chunk
    assert hot_words(threads=2, positions=10**9, chunk_length=65_536) == 1150
    assert hot_words(threads=64, positions=10**10) == 287
    assert 0 < hot_words(threads=64, positions=10**8) < 10
    assert hot_words(threads=64, positions=10**6) == 0


@pytest.mark.parametrize(
    ("workers", "epochs", "chunk_length"), [(2, 1, 16_384), (2, 50, 65_536), (64, 50, 16_384)]
)
def test_chunks_are_longer_where_each_thread_has_many(workers, epochs, chunk_length):
    task = task_of(Settings(vector_size=5, workers=workers, epochs=epochs), 10)
    ids = np.zeros(2_000_000, np.int32)
    assert plan_shape(task, weights_for([3, 2, 1]), ids).chunk_length == chunk_length


class CountsPositions(Scheme):
    """Adds 1 for each position to the first input row, and to the last hot output row."""

    length = 6
    hot = HotRows.settling_at_once(3)
    plan = Plan(dimension=5, chunk_length=1, threads=2, rows=RowPlan(hot_outputs=hot))

    def train(self, chunk, rows):
        size = chunk.stop - chunk.start
        rows.inputs[0, :5] += size
        rows.own_outputs[3, :5] += size
        return Outcome(loss=0.0, predictions=size, words=size)


def test_shared_rows_take_a_whole_change_and_hot_rows_one_threads_share():
    weights = weights_for([3, 2, 1])
    backend = CpuBackend(CountsPositions(), weights)
    outcomes = backend.train(iter([Chunk(0, 6, 0.1, 0.1, seed=0)]), math.inf)
    backend.store(weights)
    backend.close()
    assert outcomes == [Outcome(0.0, 6, 6)]
    assert weights.input.matrix[:, 0].tolist() == [6, 0, 0]
    assert weights.output.matrix[:, 0].tolist() == [0, 0, 3]


def test_a_thread_that_was_kept_waiting_adds_less():
    """It has missed ten merges, so its change counts as one of ten."""
    merges = MergeCounter()

    class FallsBehind(CountsPositions):
        def train(self, chunk, rows):
            merges.total += 10 * (chunk.stop > 0)
            return super().train(chunk, rows)

    weights = weights_for([3, 2, 1])
    worker = Worker(FallsBehind(), merges, np.zeros(PEAKS, np.float32))
    worker.take(FloatMatrices(weights, FallsBehind.plan))
    worker.work(iter([Chunk(0, 6, 0.1, 0.1, seed=0)]), math.inf, threading.Event())
    assert weights.output.matrix[2, 0] == pytest.approx(0.6)


def test_an_n_gram_that_one_word_repeats_is_slowed_down():
    bags = Bags.of_sizes([9, 3], np.array([0, *[2] * 8, 1, 3, 3], np.int32))
    weights = weights_for([1, 1])
    inputs = InputLayer(np.zeros((4, 5), np.float32), np.ones(1, np.float32), bags)
    task = task_of(Settings(vector_size=5, sample=0, rate_rule="flat"), 1)
    paces = plan_rows(task, weights._replace(input=inputs)).input_paces
    assert paces.tolist() == [1, 1, 2 / 8, 1]


@pytest.mark.parametrize(("positions", "hot"), [(10**5, 0), (4 * 10**6, 0), (10**7, 1000)])
def test_rows_that_are_hardly_damped_are_hot_only_with_many_merges(positions, hot):
    task = task_of(Settings(vector_size=5, sample=0, rate_rule="flat"), 10)
    rows = plan_rows(task, weights_for([50] * 1000), Sharing(task, 2, 16_384, positions))
    assert len(rows.hot_inputs.rows) == hot
