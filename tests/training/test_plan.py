"""The plan of a run, and the back end's side of the contract with a scheme."""

import math

import numpy as np
import pytest
from helpers import task_of

from wordkin.core.settings import Settings
from wordkin.layers.weights import InputLayer, OutputLayer, Weights
from wordkin.training.backends.base import Chunk, Outcome
from wordkin.training.backends.cpu import CpuBackend
from wordkin.training.backends.scheme import Scheme
from wordkin.training.plan import Plan, RowPlan, hot_threshold, plan_rows, threads_for


def weights_for(counts):
    inputs = InputLayer(np.zeros((len(counts), 5), np.float32), np.ones(1, np.float32))
    return Weights(inputs, OutputLayer.zeros(range(len(counts)), 5, True, None), np.array(counts))


@pytest.mark.parametrize(("workers", "length", "threads"), [(8, 250, 3), (2, 250, 2), (8, 0, 1)])
def test_no_thread_is_without_a_chunk(workers, length, threads):
    assert threads_for(workers, length, chunk_length=100) == threads


@pytest.mark.parametrize(
    ("threads", "positions", "uses_a_position"),
    [(1, 10**9, math.inf), (2, 10**9, 60 / 16_384), (5, 10**6, 0.4)],
)
def test_a_hot_row_is_worth_copying_and_has_time_to_settle(threads, positions, uses_a_position):
    plan = Plan(dimension=5, chunk_length=16_384, threads=threads)
    assert hot_threshold(plan, positions) == uses_a_position


def test_a_word_is_an_input_for_each_window_that_it_lies_in():
    task = task_of(Settings(vector_size=5, window=2, sample=0), 10)
    rows = plan_rows(task, weights_for([500, 300, 150, 50]), hot_from=0.5)
    assert rows.hot_inputs.tolist() == [0, 1]


class CountsPositions(Scheme):
    """Adds 1 for each position to the first input row, and to the one hot output row."""

    length = 6
    plan = Plan(dimension=5, chunk_length=1, threads=2, rows=RowPlan(hot_outputs=np.array([2])))

    def train(self, chunk, rows):
        size = chunk.stop - chunk.start
        rows.inputs[0, :5] += size
        rows.own_outputs[1, :5] += size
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
