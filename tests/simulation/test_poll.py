"""A poll finds what whole samples and closed forms give."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, Rule, catalogue, loo_errors
from verify.base import stream
from verify.exact.limits import ExactTier
from verify.simulation import close_votes
from verify.simulation.neighbourhoods import draw_neighbours
from verify.simulation.poll import poll
from verify.statistics.estimate import Estimate


def constant(*p):
    return Distribution.from_posterior(stats.norm(), lambda x: np.tile(p, (len(x), 1)))


@cache
def nodes_of(law):
    return ExactTier(law, 0, 133).finer


def polled(law, n, seed, members=2**17):
    return poll(nodes_of(law), Rule(), n, members, stream(seed, "poll"), draw_neighbours)


def three_classes(k, p=(0.9, 0.06, 0.04)):
    """g(k), over every tally."""
    counts = np.array([(k - b - c, b, c) for b in range(k + 1) for c in range(k + 1 - b)])
    leads = counts == counts.max(axis=1, keepdims=True)
    return stats.multinomial.pmf(counts, k, p) @ (leads @ (p[0] - np.array(p)) / leads.sum(axis=1))


# Each law with g(k) for odd k.
LAWS = {
    "triangle": (catalogue["triangle"], lambda k: 1 / (4 * (k + 2))),
    "rare": (constant(0.999, 0.001), lambda k: 0.998 * stats.binom.sf(k // 2, k, 0.001)),
    "two rare": (constant(0.9, 0.06, 0.04), three_classes),
}


def misses(name, seed):
    law, g = LAWS[name]
    found = polled(law, 10**100, seed)
    for k in (1, 5, 33, 67):
        for curve, truth in (("excess", g(k)), ("above_bayes", g(k)), ("above_cap", g(k) - g(133))):
            estimate = getattr(found, curve).at(k)
            assert estimate.resolved or k == 67
            yield abs(estimate.value - truth) > estimate.error


@pytest.mark.parametrize("name", LAWS)
def test_closed_forms_at_ten_to_the_100(name):
    assert not any(misses(name, 0))


@pytest.mark.nightly
@pytest.mark.parametrize("name", LAWS)
def test_error_bars_cover_over_200_seeds(name, seed):
    counts = np.sum([list(misses(name, seed + s)) for s in range(200)], axis=0)
    print(name, counts)
    assert stats.binomtest(int(counts.max()), 200, 0.01, "greater").pvalue > 0.001


@pytest.mark.parametrize(
    ("law", "samples"),
    [
        (catalogue["lecture"], 24),
        (catalogue["two-gaussians"].with_noise_coordinates(4), 8),
        (Distribution.from_classes([stats.norm(), stats.norm(2)], [0.99, 0.01]), 24),
    ],
    ids=["lecture", "d = 5", "a rare class"],
)
def test_the_polled_curve_is_the_whole_samples(law, samples):
    n, curves = 10**5, []
    for x, y in (law.sample(n, seed) for seed in range(samples)):
        curves.append(loo_errors(x, y, 9) - np.mean(law.bayes_classifier(x) != y))
    found = polled(law, n, 0, 2**19)
    for k, values in enumerate(np.transpose(curves), start=1):
        whole, ours = Estimate.mean_of(values, "direct"), found.above_bayes.at(k)
        assert (
            abs(whole.value - ours.value) <= math.hypot(whole.error, ours.error) < whole.value / 2
        )


def test_weighted_labels_follow_each_neighbours_own_posterior():
    rng = np.random.default_rng(0)
    own, near = np.array([[0.8, 0.15, 0.05]]), rng.dirichlet([8, 2, 1], (1, 3))
    labels, log_weight = close_votes.draw_labels(
        own, near, np.array([[0.5, 0.2, 0.3]]), 2 * 10**6, rng
    )
    found = np.bincount(np.array([9, 3, 1]) @ labels, np.exp(log_weight)) / labels.shape[1]
    assert found == pytest.approx(np.einsum("i,j,k->ijk", *near[0]).ravel(), rel=0.15)


def test_weights_far_below_the_smallest_float():
    labels, log_weight = close_votes.draw_labels(
        np.array([[1 - 1e-9, 1e-9]]),
        np.array([[[1 - 1e-9, 1e-9]]]),
        np.full((1, 200), 1 / 200),
        10**5,
        stream(0),
    )
    assert log_weight.min() < -1500
    half = np.logaddexp.reduce(log_weight[labels.sum(axis=0) == 100]) - math.log(10**5)
    assert half == pytest.approx(stats.binom.logpmf(100, 200, 1e-9), abs=0.7)
