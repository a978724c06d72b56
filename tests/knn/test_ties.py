"""A tie in distance is broken the same way, whatever else is asked."""

import numpy as np
import pytest
from scipy import stats

from verify.knn.search import DISTANCES, Index


def lattice(n, d, side):
    rng = np.random.default_rng([n, d])
    return np.split(rng.integers(side, size=(n + 100, d)) * 1.0, [n])


LATTICES = [(2000, 1, 1000), (2000, 1, 9), (2000, 2, 40), (2000, 2, 4), (2000, 4, 6), (2000, 16, 2)]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("size", LATTICES, ids=str)
def test_neighbours_do_not_depend_on_the_other_queries(size, distance):
    points, queries = lattice(*size)
    index = Index(points, distance)
    alone = [index.neighbours(9, query[None])[0] for query in queries]
    np.testing.assert_array_equal(index.neighbours(9, queries), alone)


@pytest.mark.parametrize("size", LATTICES, ids=str)
def test_a_larger_k_only_adds_neighbours(size):
    points, queries = lattice(*size)
    index = Index(points)
    for asked in (None, queries):
        np.testing.assert_array_equal(
            index.neighbours(5, asked), index.neighbours(90, asked)[:, :5]
        )


def test_a_long_run_of_ties_comes_in_uniformly_random_order():
    corners, centre = np.vstack([np.eye(4), -np.eye(4)]), np.zeros((1, 4))
    rng, pairs = np.random.default_rng(0), np.zeros((8, 8))
    for _ in range(2000):
        first, second = Index(corners, rng=rng).neighbours(2, centre)[0]
        pairs[first, second] += 1
    assert stats.chisquare(pairs[~np.eye(8, dtype=bool)]).pvalue > 1e-6
