"""The far tier's sampler, against the law of a Poisson process.

The mass of the ball out to the k-th neighbour, times n, is Gamma(k), whatever the density.
"""

import math

import numpy as np
import pytest
from scipy import stats

from verify import mixture
from verify.distributions.adapters import as_density
from verify.simulation import neighbourhoods
from verify.simulation.neighbourhoods import coincide, draw_neighbours

K, POINTS = 6, 3000


def draw(law, point, log_n, distance="euclidean"):
    x = np.tile(np.array(point, float), (POINTS, 1))
    found, finished = draw_neighbours(
        as_density(law), x, log_n, K, distance, np.random.default_rng(0), 1e8
    )
    assert finished.all()
    return found - x[:, None]


def is_gamma(masses):
    return min(stats.kstest(masses[:, k], stats.gamma(k + 1).cdf).pvalue for k in (0, K - 1)) > 1e-3


@pytest.mark.parametrize(
    ("law", "x"),
    [(stats.norm(), 3), (stats.cauchy(), 500), (stats.uniform(), 0.001), (stats.gamma(0.7), 0.004)],
    ids=["a steep tail", "a heavy tail", "the edge of the support", "beside a pole"],
)
def test_one_dimension(law, x):
    r = abs(draw(law, [x], math.log(100))[..., 0])
    assert is_gamma(100 * (law.cdf(x + r) - law.cdf(x - r)))


def normal_masses(n=10**5):
    point = [2, 2, 1, 1, 0, 0, 0, 0]
    r = np.linalg.norm(draw(stats.multivariate_normal(np.zeros(8)), point, math.log(n)), axis=2)
    return n * stats.ncx2.cdf(r**2, 8, 10)


def test_the_tail_of_a_normal_in_eight_dimensions():
    assert is_gamma(normal_masses())


def test_skipping_the_thinning_is_caught(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "_thin", lambda ratio, floor, bound, rng: ratio > floor)
    assert not is_gamma(normal_masses())


def test_chebyshev_boxes():
    x = np.array([2.5, -1, 0])
    r = abs(draw([stats.norm()] * 3, x, math.log(1000), "chebyshev")).max(axis=2)[..., None]
    assert is_gamma(1000 * (stats.norm.cdf(x + r) - stats.norm.cdf(x - r)).prod(axis=2))


def test_manhattan_balls_are_filled_evenly():
    offsets = abs(draw([stats.uniform()] * 3, [0.5] * 3, math.log(1e9), "manhattan"))
    r = offsets.sum(axis=2)
    assert is_gamma(1e9 * (2 * r) ** 3 / 6)
    assert stats.kstest((offsets[..., 0] / r).ravel(), stats.beta(1, 2).cdf).pvalue > 1e-3


def test_a_peak_that_the_bound_missed_enlarges_it():
    # Uphill leads to the left; the spike on the right is found only by proposals that land on it.
    wide, spike = stats.norm(-1, 1), stats.uniform(0.05, 0.3)
    r = abs(draw(mixture([wide, spike], [0.7, 0.3]), [0], math.log(40))[..., 0])
    assert is_gamma(40 * (0.7 * (wide.cdf(r) - wide.cdf(-r)) + 0.3 * spike.cdf(r)))


def test_n_enters_only_through_its_log():
    law = stats.multivariate_normal(np.zeros(20))
    r = np.linalg.norm(draw(law, np.zeros(20), 1000 * math.log(10)), axis=2)
    log_mass = 1000 * math.log(10) + law.logpdf(np.zeros(20)) + 10 * np.log(math.pi * r**2)
    assert is_gamma(np.exp(log_mass - math.lgamma(11)))


def test_neighbours_coincide_only_below_the_spacing_of_floats():
    law, x = as_density([stats.norm()] * 2), np.ones((1, 2))
    assert [coincide(law, x, p * math.log(10), K, "euclidean") for p in (30, 40)] == [False, True]
