"""Samworth's (2012) expansion and what follows from it, each beside a false twin."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import special, stats

from benchmarks.laws import DISC, LAPLACE, SKEWED
from properties.common import MORE
from verify import (
    Distribution,
    InputError,
    catalogue,
    excess_risk,
    regret_constants,
    rules,
    simulate,
    try_claim,
)
from verify.theorems.samworth import conjectures as samworth
from verify.theorems.samworth.laws import ellipsoid, ellipsoids


def by_spheres(dim, radius, slope, squash, tilt):
    """The boundary is the sphere |A x| = radius, on which every derivative is known."""
    z = stats.norm.ppf(stats.qmc.Sobol(dim, rng=0).random(2**16))
    axes = np.array([squash, *[1] * (dim - 1)])
    x = radius * z / np.linalg.norm(z, axis=1, keepdims=True) / axes
    f = 0.5**dim * np.exp(-tilt * x[:, 0]) * (tilt / math.sinh(tilt) if tilt else 1)
    ball = math.pi ** (dim / 2) / special.gamma(dim / 2 + 1)
    weight = f * dim * ball * radius ** (dim - 1) / squash / (slope * radius / 2)
    top = slope / 2 * tilt * squash**2 * x[:, 0] - slope / 4 * (axes**2).sum()
    return weight.mean() / 4, np.mean(weight * (top / (dim + 2) / (ball * f) ** (2 / dim)) ** 2)


def assert_constants(law, truths, seed):
    found = regret_constants(law, seed)
    assert not found.obstacle
    for b, truth in zip((found.b1, found.b2), truths, strict=True):
        assert abs(b.value - truth) <= b.error + 1e-4 * truth < 0.01 * truth


def test_the_constants_of_the_reference_laws(seed):
    assert_constants(SKEWED, (0.107417, 0.042062), seed)
    assert_constants(DISC, (math.pi / 16, 1 / math.pi), seed)


@settings(max_examples=3 * MORE**2)
@given(law=ellipsoids())
def test_the_constants_of_generated_laws(law, seed):
    assert_constants(law, by_spheres(*map(eval, law.name[10:-1].split(","))), seed)


def _by_posterior(posterior):
    return Distribution.from_posterior(stats.uniform(-1, 2), lambda x: posterior(x[:, 0]))


@pytest.mark.parametrize(
    ("law", "b2", "words"),
    [
        (catalogue["two-gaussians"], 0, "B2 is 0"),
        (catalogue["two-gaussians"].with_noise_coordinates(2), 0, "B2 is 0"),
        (SKEWED.with_noise_coordinates(1), math.inf, "B2 is infinite"),
        (SKEWED.with_noise_coordinates(3), math.inf, "B2 is infinite"),
        (SKEWED.with_noise_coordinates(5), None, "runs into the tails"),
        (catalogue["lecture"], None, "edge of X's support"),
        (LAPLACE, None, "kink"),
        (catalogue["pure-noise"], 0, "No point was found"),
        (Distribution.from_classes([stats.cauchy(), stats.cauchy(2)]), 0, "tie in the tails"),
        (_by_posterior(lambda x: 0.3 + 0.4 * (x > 0)), math.nan, "jumps"),
        (_by_posterior(lambda x: 0.5 + x**3 / 2), math.nan, "flat"),
        (_by_posterior(lambda x: 0.5 + x**2 * (x + 0.7) / 5), None, "touch a tie"),
        (_by_posterior(lambda x: 0.5 + 0.004 * x), 0, "B1 = 31."),
    ],
)
def test_what_keeps_the_expansion_from_holding_is_named(law, b2, words):
    found = regret_constants(law, precision=1)
    assert words in str(found)
    assert 0 < found.b2.value < math.inf if b2 is None else str(found.b2.value) == str(float(b2))


@pytest.mark.parametrize("s", [40, 300, 10**4])
def test_a_narrow_class_is_not_stepped_over(s):
    law = Distribution.from_classes([stats.norm(), stats.norm(0, s)])
    r = math.sqrt(2 * math.log(s) / (1 - s**-2))
    truth, found = 2 * stats.norm.pdf(r) / (r * (1 - s**-2)), regret_constants(law, precision=0.05)
    assert not found.obstacle
    for b1 in (found.b1, 10**6 * excess_risk(law, 10**18, 10**6, precision=0.1)):
        assert abs(b1.value - truth) <= b1.error < 0.1 * truth


def test_three_classes_are_refused():
    with pytest.raises(InputError, match="has 3 classes"):
        regret_constants(catalogue["three-gaussians"])
    assert not samworth.expansion(catalogue["three-gaussians"]).applies


def test_the_expansion_and_constants_off_by_a_fifth(seed):
    assert samworth.expansion(DISC, seed)
    b1, b2 = samworth.constants(DISC, seed)
    for wrong in ((1.2 * b1, b2), (0.8 * b1, b2), (b1, 1.2 * b2), (b1, 0.8 * b2)):
        assert samworth.follows(DISC, seed, *wrong).outcome == "contradicted"


def test_the_rate_and_the_exponent_of_lipschitz_laws(seed):
    assert samworth.best_rate(DISC, seed)
    assert samworth.falls_like(DISC, seed, 2 / (2 + 2)).outcome == "contradicted"


def test_optimal_weights_and_weights_that_rise(seed):
    n, optimal = 10**5, rules.optimal_weights(2098)
    rising = rules.weighted(optimal.weights(n, 2)[::-1])
    table = {"optimal": optimal, "rising": rising, "plain": rules.knn(1455)}
    found = simulate(DISC, table, n, seed)
    ratio, wrong = (
        found.excess("disc", r, n) / found.excess("disc", "plain", n) for r in [*table][:2]
    )
    assert abs(ratio.value - 0.923) <= ratio.error + 0.004
    assert ratio.within(0.90, 0.95)
    assert ratio.above(1).outcome == "contradicted"
    assert samworth.near(ratio, samworth.optimal_ratio(2))
    assert samworth.near(wrong, samworth.optimal_ratio(2)).outcome == "contradicted"


def test_bagging_and_a_ratio_off_by_a_fifth(seed):
    ratio = samworth.against_plain(DISC, seed, samworth.bagged_rule(2))
    assert samworth.near(ratio, samworth.bagged_ratio(2)).outcome != "contradicted"
    assert ratio.within(0.93, 1.07)
    for share in (0.8, 1.2):
        assert samworth.near(ratio, share * samworth.bagged_ratio(2)).outcome == "contradicted"


def test_the_limits_of_the_ratios():
    optimal, bagged = (
        [ratio(d) for d in range(1, 5)] for ratio in (samworth.optimal_ratio, samworth.bagged_ratio)
    )
    assert optimal == pytest.approx([0.9432, 0.9245, 0.9189, 0.9186], abs=1e-4)
    assert bagged == pytest.approx([1.1761, 1, 0.9551, 0.9400], abs=1e-4)


def test_the_expansion_on_a_line(seed):
    assert samworth.expansion(ellipsoid(1, 0.5, 8, 1.5, 0.5), seed)


@pytest.mark.nightly
@pytest.mark.parametrize("name", ["expansion", "best_rate", "optimal_weights", "bagging"])
def test_generated_laws(name, seed):
    found = try_claim(getattr(samworth, name), generated=8, seed=seed)
    print(found)
    assert found.outcome != "contradicted", found
    assert sum(one.verdict.outcome == "supported" for one in found.tried) >= 4, found
