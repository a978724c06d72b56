"""A tie in distance is broken the same way, whatever else is asked."""

import numpy as np
import pytest
from scipy import stats

from verify import loo_errors
from verify.neighbours.search import DISTANCES, Index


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


@pytest.mark.parametrize("d", [1, 2, 20])
def test_a_tie_is_drawn_among_rows_and_not_among_points(d):
    points, rng = np.repeat([[0.0], [2.0]], [99, 1], axis=0) * np.ones(d), np.random.default_rng(0)
    first = [Index(points, rng=rng).neighbours(1, np.ones((1, d)))[0, 0] for _ in range(3000)]
    assert stats.chisquare(np.bincount(first, minlength=100)).pvalue > 1e-6


@pytest.mark.parametrize("sizes", [[70, 20, 10], [700, 200, 100], [4, 3, 23]], ids=str)
def test_tied_rows_of_unequal_points_come_in_uniformly_random_order(sizes):
    # Each query is as far from all three points, so its neighbours are a plain random sample.
    queries = np.outer(np.arange(20_000), [0, 0, 0, 1.0])
    point = np.repeat(np.arange(3), sizes)
    found = point[Index(np.eye(4)[point]).neighbours(30, queries)]
    expected = np.outer(sizes, sizes) - np.diag(sizes)
    for one, other in ((0, 1), (3, 29)):
        pairs = np.bincount(3 * found[:, one] + found[:, other])
        assert stats.chisquare(pairs, expected.ravel() / expected.sum() * len(found)).pvalue > 1e-6


@pytest.mark.parametrize("copies", [1, 2])
def test_a_point_of_a_grid_is_as_likely_to_choose_each_side(copies):
    points = np.indices((100, 100)).reshape(2, -1).T.repeat(copies, axis=0) * 1.0
    inner = ((points > 0) & (points < 99)).all(axis=1)
    step = (points[Index(points).neighbours(copies)[:, -1]] - points)[inner]
    sides, counts = np.unique(step, axis=0, return_counts=True)
    assert sides.tolist() == [[-1, 0], [0, -1], [0, 1], [1, 0]]
    assert stats.chisquare(counts).pvalue > 1e-6


def test_skewed_one_hot_categories_have_the_errors_of_brute_force():
    rng = np.random.default_rng(0)
    category = np.repeat(np.arange(101), [400] + [1] * 100)
    x, y = np.eye(101)[category], np.minimum(category, 1)
    # A lone row is as far from all 499 others, and 400 of them have the other label.
    errors = [loo_errors(x, y, 1, rng)[0] for _ in range(20)]
    assert np.mean(errors) == pytest.approx(100 / 500 * 400 / 499, abs=0.008)
