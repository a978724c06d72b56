"""The exact tier against closed forms, and against values found by independent quadrature."""

import math
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, InputError, bayes_risk, catalogue, limit_gap, limit_risk
from verify.exact import limit_vote
from verify.exact.limits import ExactTier

Phi = stats.norm.cdf

# R*, R(1), R(3). A text is a rounded value, good to half of its last digit.
RISKS = {
    "lecture": (2 / 3 - math.pi / 8, 16 / 45, "0.32507937"),
    "triangle": (1 / 4, 1 / 3, 3 / 10),
    "two-gaussians": (Phi(-1), "0.22479975", "0.19153871"),
    "three-gaussians": (4 / 3 * Phi(-1), "0.29537356", "0.25820364"),
    "ripley": ("0.089327", "0.130124", "0.107523"),
    "twonorm": (Phi(-2), "0.034299", "0.027191"),
    "threenorm": ("0.1046", "0.1521", "0.1260"),
    "ringnorm": ("0.014965",),
    "waveform": ("0.1329", "0.1790"),
    "fukunaga-i-i": ("0.100273", "0.145898", "0.120747"),
    "fukunaga-i-4i": ("0.090013",),
    "fukunaga-i-lambda": ("0.0180", "0.0268"),
    "pure-noise": (1 / 2, 1 / 2, 1 / 2),
}


def assert_within_error(estimate, reference, largest_error=1e-5):
    rounding = 0.5 * 10.0 ** -(len(reference) - 2) if isinstance(reference, str) else 0
    assert estimate.resolved
    assert abs(estimate.value - float(reference)) <= estimate.error + rounding
    assert estimate.error <= largest_error


def constant(*p):
    return Distribution.from_posterior(stats.norm(), lambda x: np.tile(p, (len(x), 1)))


@cache
def exact(name):
    return ExactTier(catalogue[name], 0)


@pytest.mark.parametrize(
    ("name", "k", "reference"),
    [(name, *pair) for name in RISKS for pair in zip((None, 1, 3), RISKS[name], strict=False)],
)
def test_catalogue(name, k, reference):
    assert_within_error(exact(name).risk(k), reference, 1e-5 if catalogue[name].dim <= 2 else 5e-4)


@pytest.mark.parametrize(
    ("k", "gap"), [(9, "0.024835279"), (101, "0.0030910846"), (1001, "0.00034839589")]
)
def test_lecture_floors(k, gap):
    assert_within_error(limit_gap(catalogue["lecture"], k), gap, 2e-5)
    assert_within_error(limit_risk(catalogue["lecture"], k), RISKS["lecture"][0] + float(gap))


@pytest.mark.parametrize(("k", "odd"), [(5, 5), (6, 5), (101, 101), (2000, 1999)])
def test_triangle(k, odd):
    assert_within_error(limit_risk(catalogue["triangle"], k), 1 / 4 + 1 / (4 * (odd + 2)))


@pytest.mark.parametrize(
    ("k", "risk"),
    [(1, 0.62), (2, 0.62), (3, 0.6044), (4, 0.596), (5, 0.590492), (9, "0.568605314")],
)
def test_constant_posterior_with_three_classes(k, risk):
    assert_within_error(limit_risk(constant(0.5, 0.3, 0.2), k), risk)


@pytest.mark.parametrize("third", [(), (0.0,)], ids=["two classes", "and an empty third"])
@pytest.mark.parametrize("k", [45, 1999])
def test_a_floor_far_below_rounding_survives(k, third):
    terms = stats.binom.logpmf(np.arange(k // 2 + 1, k + 1), k, 0.05)
    expected = math.log(0.9) + np.logaddexp.reduce(terms)
    assert limit_gap(constant(0.95, 0.05, *third), k).log_value == pytest.approx(expected, abs=1e-6)


def test_the_floors_of_the_furthest_rungs():
    k = 67_001
    terms = stats.binom.logpmf(np.arange(k // 2 + 1, k + 1), k, 0.001)
    expected = math.log(0.998) + np.logaddexp.reduce(terms)
    for p in ([0.999, 0.001], [0.999, 0.001, 1e-300]):
        assert limit_vote.log_gaps(np.log([p]), [k])[0, 0] == pytest.approx(expected, abs=1e-7)


def test_many_classes_at_the_largest_k_match_a_simulated_vote():
    p = np.array([0.21, 0.2, 0.19, 0.18, 0.12, 0.1])
    rng = np.random.default_rng(0)
    counts = rng.multinomial(2000, p, 200_000)
    losses = 1 - p[(counts + rng.random(counts.shape)).argmax(axis=1)]
    assert limit_risk(constant(*p), 2000).value == pytest.approx(
        losses.mean(), abs=4 * stats.sem(losses)
    )


def test_ringnorm_in_its_second_definition():
    normal, a = stats.multivariate_normal, np.full(20, 2 / math.sqrt(20))
    law = Distribution.from_classes([normal(0 * a, 4), normal(a)])
    assert_within_error(bayes_risk(law), "0.012397", 5e-4)


@pytest.mark.parametrize(("dim", "df"), [(1, 1), (2, 3), (5, 2)])
def test_student_classes(dim, df):
    apart = np.full(dim, 2 / math.sqrt(dim))
    law = Distribution.from_classes(stats.multivariate_t(loc, df=df) for loc in (0 * apart, apart))
    assert_within_error(bayes_risk(law), stats.t.cdf(-1, df), 1e-5 if dim <= 2 else 5e-4)


def test_a_law_far_from_the_origin():
    law = Distribution.from_classes([stats.norm(799), stats.norm(801)])
    assert_within_error(bayes_risk(law), Phi(-1))


@pytest.mark.parametrize("apart", [10, 20])
def test_well_separated_classes_are_resolved(apart):
    law = Distribution.from_classes([stats.norm(), stats.norm(apart)])
    assert_within_error(bayes_risk(law), Phi(-apart / 2), 0.02 * Phi(-apart / 2))


def test_both_of_two_remote_boundaries_are_found():
    law = Distribution.from_classes([stats.norm(mean) for mean in (0, 12, 24)])
    assert_within_error(bayes_risk(law), 4 / 3 * Phi(-6), 0.02 * Phi(-6))


def test_an_integral_that_no_node_carries_is_unresolved():
    risk = bayes_risk(Distribution.from_classes([stats.uniform(0), stats.uniform(2)]))
    assert (risk.value, risk.resolved) == (0, False)
    assert 0 < risk.error <= 1e-5


def test_a_sobol_point_at_zero_stays_finite():
    no_scramble = SimpleNamespace(integers=lambda high, size: np.zeros(size, np.int64))
    nodes = exact("pure-noise").quadrature.draw(64, SimpleNamespace(spawn=lambda n: [no_scramble]))
    assert nodes.x.min() < -8
    assert np.isfinite(nodes.x).all()


@pytest.mark.parametrize("k", [0, 1.5, "3", None, True])
def test_a_bad_k_is_named(k):
    with pytest.raises(InputError, match=f"k is {k!r}.*at least 1"):
        limit_risk(catalogue["triangle"], k)


def test_a_name_in_place_of_a_law_is_explained():
    with pytest.raises(InputError, match=r"dist is 'lecture'.*catalogue\[name\]"):
        bayes_risk("lecture")
