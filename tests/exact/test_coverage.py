"""Error bars cover the truth as often as they claim: 99 times in 100."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from verify import Distribution, bayes_risk, catalogue, finite_risk, limit_risk
from verify.exact import limits
from verify.statistics import estimate as estimates

norm = stats.norm
STEP = Distribution.from_posterior(norm(), lambda x: 0.1 + 0.6 * (x[:, 0] > 0.7))


def gaussians(apart, rare=0.5, dim=1):
    """The law, and its Bayes risk in closed form."""
    normal = stats.multivariate_normal
    classes = [normal([0] * dim), normal([apart / math.sqrt(dim)] * dim)]
    boundary = apart / 2 + math.log((1 - rare) / rare) / apart
    risk = (1 - rare) * norm.sf(boundary) + rare * norm.cdf(boundary - apart)
    return Distribution.from_classes(classes, [1 - rare, rare]), risk


def bayes_case(*arguments):
    law, truth = gaussians(*arguments)
    return lambda seed: bayes_risk(law, seed), truth


def nearest_neighbour_case(apart, rare):
    """R(1) = E[2 P (1 - P)], by quadrature."""

    def gini(x):
        a, b = (1 - rare) * norm.pdf(x), rare * norm.pdf(x - apart)
        return 2 * a * b / (a + b)

    law = gaussians(apart, rare)[0]
    truth = integrate.quad(gini, -10, apart + 10, points=[apart / 2], epsabs=0, epsrel=1e-10)[0]
    return lambda seed: limit_risk(law, 1, seed), truth


def two_points_case(apart, rare):
    """R_2(1), in closed form but for one integral: both points agree, or the nearer is wrong."""
    law, p = gaussians(apart, rare)[0], 1 - rare
    # With U = A + B - 2 X and V = B - A, the wrong point is nearer when U V < 0.
    u, v = apart / math.sqrt(6), apart / math.sqrt(2)
    wrong = norm.cdf(u) * norm.sf(v) + norm.sf(u) * norm.cdf(v)
    return lambda seed: finite_risk(law, 2, 1, seed), p * rare + 2 * p * rare * wrong


def tail_case(dim, *tails):
    """P(class 1) is 1e-8, and more beyond each (cut, rise), where no plain node falls."""

    def posterior(x):
        t = x.sum(axis=1) / math.sqrt(dim)
        return 1e-8 + sum(rise * (np.sign(cut) * t > abs(cut)) for cut, rise in tails)

    law = Distribution.from_posterior(stats.multivariate_normal([0] * dim), posterior)
    truth = 1e-8 + sum(rise * norm.sf(abs(cut)) for cut, rise in tails)
    return lambda seed: bayes_risk(law, seed), truth


CASES = {
    "lecture": (lambda seed: bayes_risk(catalogue["lecture"], seed), 2 / 3 - math.pi / 8),
    "a step": (lambda seed: bayes_risk(STEP, seed), 0.1 + 0.2 * norm.sf(0.7)),
    "well separated": bayes_case(10),
    "well separated in d = 5": bayes_case(10, 0.5, 5),
    "rare class": bayes_case(2, 1e-3),
    "very rare class in d = 3": bayes_case(4, 1e-6, 3),
    "rare and far": bayes_case(8, 1e-6),
    "rare and far in d = 5": bayes_case(8, 1e-6, 5),
    "R(1), rare and far": nearest_neighbour_case(8, 1e-6),
    "two hidden tails": tail_case(2, (5, 0.3), (-5.2, 0.4)),
    "two hidden tails in d = 20": tail_case(20, (5, 0.3), (-5.2, 0.4)),
    "R(1), well separated": nearest_neighbour_case(10, 0.5),
    "R(1), rare class": nearest_neighbour_case(2, 1e-3),
    "R_100(1), triangle": (
        lambda seed: finite_risk(catalogue["triangle"], 100, 1, seed),
        1 / 3 + 305 / (2 * 101 * 102 * 103),
    ),
    "R_2(1), well separated": two_points_case(10, 0.5),
    "R_2(1), rare class": two_points_case(2, 0.01),
}


def covers(case, seeds):
    estimate, truth = CASES[case]
    misses = sum(abs(found.value - truth) > found.error for found in map(estimate, range(seeds)))
    print(f"{case}: {misses} of {seeds} missed")
    return stats.binomtest(misses, seeds, 0.01, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("case", ["lecture", "a step", "well separated", "rare class"])
def test_a_few_seeds(case):
    assert covers(case, 10)


@pytest.mark.parametrize("case", [c for c in CASES if "far" in c or "hidden" in c])
def test_a_tail_that_carries_the_integral_is_found(case):
    estimate, truth = CASES[case]
    for found in map(estimate, range(3)):
        assert abs(found.value - truth) <= found.error < 0.2 * truth


def test_error_bars_that_are_too_short_are_caught(monkeypatch):
    monkeypatch.setattr(estimates, "student", lambda level, df: 0.5)
    monkeypatch.setattr(limits, "undrawn_chance", lambda draws: 0)
    assert not covers("rare class", 10)


@pytest.mark.nightly
@pytest.mark.parametrize("case", CASES)
def test_200_seeds(case):
    assert covers(case, 200)
