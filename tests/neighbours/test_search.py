"""The search against brute force."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from verify.neighbours.search import DISTANCES, Index

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size) ** 3,
    "remote clusters": lambda rng, size: (
        rng.normal(size=size) + 1e7 * rng.integers(3, size=(size[0], 1))
    ),
    "lattice": lambda rng, size: np.round(3 * rng.normal(size=size)),
    "binary": lambda rng, size: rng.integers(2, size=size) * 1.0,
    "one point": lambda rng, size: np.zeros(size),
    "half copies": lambda rng, size: rng.normal(size=size) * rng.integers(2, size=(size[0], 1)),
    "sorted": lambda rng, size: np.sort(rng.lognormal(0, 9, size), axis=0),
}


def assert_nearest(points, k, distance, queries=None):
    found = Index(points, distance).neighbours(k, queries)
    asked = points if queries is None else queries
    distances = cdist(asked, points, "minkowski", p=DISTANCES[distance])
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    expected = np.sort(distances, axis=1)[:, :k]
    np.testing.assert_allclose(np.take_along_axis(distances, found, 1), expected, rtol=1e-14)
    assert (np.diff(np.sort(found, axis=1)) > 0).all()


@settings(max_examples=150)
@given(
    shape=st.sampled_from(list(SHAPES)),
    n=st.sampled_from([2, 3, 31, 32, 33, 65, 200, 1025]),
    d=st.sampled_from([1, 2, 3, 8, 13, 40]),
    k=st.sampled_from([1, 2, 13, 31, 32, 100, 1024]),
    distance=st.sampled_from(list(DISTANCES)),
)
def test_every_shape_size_and_distance(shape, n, d, k, distance):
    rng = np.random.default_rng([n, d, k])
    points = SHAPES[shape](rng, (n, d))
    assert_nearest(points, min(k, n - 1), distance)
    queries = np.vstack([points[:10], SHAPES[shape](rng, (20, d)), 1e9 * rng.normal(size=(5, d))])
    assert_nearest(points, min(k, n), distance, queries)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("jitter", [1e-3, 1e-5, 1e-7, 1e-10])
def test_distances_too_close_for_float32_come_in_their_true_order(jitter, distance):
    rng = np.random.default_rng(0)
    grid = np.indices((25, 25)).reshape(2, -1).T
    assert_nearest(grid + jitter * rng.normal(size=grid.shape), 2, distance)
    centres = rng.normal(0, 1 / jitter, (60, 3))
    assert_nearest(centres[rng.integers(60, size=600)] + rng.normal(size=(600, 3)), 9, distance)


def test_scales_beyond_the_range_of_float32():
    rng = np.random.default_rng(0)
    points = (
        rng.normal(size=(660, 2)) * 1e25 ** np.repeat([-2, -1, 0, 1], [32, 40, 555, 33])[:, None]
    )
    assert_nearest(points, 45, "euclidean")


def test_thousands_of_different_points_may_tie():
    rng = np.random.default_rng(0)
    corners = np.indices((2,) * 11).reshape(11, -1).T * 1.0
    assert_nearest(rng.permutation(corners), 3, "chebyshev")


@pytest.mark.parametrize("d", [1, 3, 20])
def test_a_tree_of_three_levels(d):
    rng = np.random.default_rng(d)
    assert_nearest(rng.standard_t(2, (40_000, d)), 20, "euclidean", rng.normal(size=(50, d)))


@pytest.mark.parametrize("d", [1, 20])
@pytest.mark.parametrize(("scale", "shift"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_squares_neither_overflow_nor_cancel(scale, shift, d):
    points = shift + scale * np.array([[0.0], [1], [3]]) * np.ones(d)
    assert Index(points).neighbours(1, shift + scale * np.full((1, d), 2.9)).tolist() == [[2]]


def test_a_remote_outlier_does_not_blur_the_rest():
    points = np.array([[0.0], [1e-60], [3e-60], [1e200]])
    assert Index(points).neighbours(1)[:3, 0].tolist() == [1, 0, 1]
    assert Index(points[:3]).neighbours(3, np.array([[1e308]])).shape == (1, 3)


@pytest.mark.parametrize("copies", [5, 500])
def test_copies_have_neighbours_other_than_themselves_and_share_the_votes(copies):
    found = Index(np.ones((copies, 2))).neighbours(3)
    assert (found != np.arange(copies)[:, None]).all()
    assert np.bincount(found.ravel()).max() < 20


def test_equally_near_points_are_equally_likely():
    square, centre = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]]), np.zeros((1, 2))
    rng = np.random.default_rng(0)
    first = [Index(square, rng=rng).neighbours(1, centre)[0, 0] for _ in range(1000)]
    assert stats.chisquare(np.bincount(first, minlength=4)).pvalue > 1e-3


def test_a_large_k_comes_in_small_blocks():
    index = pickle.loads(pickle.dumps(Index(np.random.default_rng(0).normal(size=(5000, 2)))))
    assert max(found.size for _, found in index.blocks(1000)) <= 2**16
