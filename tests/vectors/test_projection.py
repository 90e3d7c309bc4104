import numpy as np
import pytest
from scipy.spatial.distance import pdist

from wordkin.errors import SettingsError
from wordkin.vectors.projection import project

METHODS = ["pca", "tsne"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(0, 4), (1, 4), (2, 4), (3, 4), (4, 4), (2, 1), (6, 1)])
@pytest.mark.parametrize("zero_rows", [0, 1, 6])
def test_tiny_inputs_give_finite_points(method, shape, zero_rows, recwarn):
    vectors = np.random.default_rng(0).normal(size=shape)
    vectors[:zero_rows] = 0
    points = project(vectors, method)
    assert points.shape == (shape[0], 2)
    assert np.isfinite(points).all()
    assert not recwarn.list


def test_three_points_keep_the_distances_of_their_directions():
    points = project(np.diag([1.0, 10.0, 100.0]))
    np.testing.assert_allclose(pdist(points), np.sqrt(2), rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_groups_stay_apart_and_the_seed_repeats_the_map(method):
    groups = np.arange(30) % 3
    vectors = np.eye(8)[groups] + np.random.default_rng(0).normal(0, 0.05, (30, 8))
    points = project(vectors, method, seed=3)
    distances, together = pdist(points), pdist(groups[:, None]) == 0
    assert distances[together].max() < distances[~together].min()
    np.testing.assert_array_equal(points, project(vectors, method, seed=3))


def test_mistakes_are_named():
    with pytest.raises(SettingsError, match="'pca' or 'tsne'"):
        project(np.eye(3), "umap")
    with pytest.raises(SettingsError, match="seed"):
        project(np.eye(3), seed=-1)
    with pytest.raises(SettingsError, match="NaN"):
        project(np.full((3, 3), np.nan))
