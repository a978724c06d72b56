import numpy as np
import pytest
from scipy import stats

from verify.claims.rates import fitted_rate
from verify.claims.statistics import chernoff_p, mean_bounds, rejections, share_bounds
from verify.claims.verdicts import TierVerdict, combine, overall


def test_nan_never_rejects():
    assert rejections(np.array([0.001, np.nan]), 0.05).tolist() == [True, False]
    assert not any(bound < 1 for bound in mean_bounds(np.array([0.1, np.nan, 0.2]), 1000))


def test_nothing_checked_is_no_pass():
    verdict = combine("k_diverges", {})
    assert (verdict.outcome, verdict.reason) == ("inconclusive", "Nothing checked.")
    assert overall([]) == "inconclusive"
    assert rejections(np.array([]), 0.05).size == 0


def test_no_events_in_30():
    assert share_bounds(np.zeros(30, bool), 0.025) == pytest.approx((0, 0.1157), abs=5e-5)


def test_values_with_no_variance_get_an_exact_bound():
    missed = 1 - 0.01 ** (1 / 1000)
    assert mean_bounds(np.full(8, 0.25), 1000) == pytest.approx((0.25 - missed, 0.25 + missed))


def test_mean_bounds_are_one_sided_t_bounds():
    values = np.random.default_rng(0).random(8)
    upper = stats.ttest_1samp(values, 0, alternative="less").confidence_interval(0.99).high
    assert mean_bounds(values, 1000)[1] == pytest.approx(upper)


@pytest.mark.parametrize("p", [1e-6, 0.01, 0.5])
def test_chernoff_is_never_below_the_exact_tail(p):
    counts = np.arange(201)
    tail = np.minimum(stats.binom.cdf(counts, 200, p), stats.binom.sf(counts - 1, 200, p))
    found = chernoff_p(counts / 200, np.float64(p), 200)
    assert (found >= tail).all()
    assert found[-1] < 1e-50


@pytest.mark.parametrize(
    ("direct", "far", "outcome"),
    [
        ("inconclusive", "supported", "supported"),
        ("supported", "inconclusive", "inconclusive"),
        ("contradicted", "supported", "contradicted"),
    ],
)
def test_the_highest_tier_decides_unless_one_contradicts(direct, far, outcome):
    tiers = {"direct": TierVerdict(direct, ""), "far": TierVerdict(far, "")}
    assert combine("k_diverges", tiers).outcome == outcome


def test_a_fitted_rate_covers_the_true_slope_when_sets_are_correlated():
    rng, n = np.random.default_rng(0), np.array([100, 1000, 10_000, 100_000])
    rates = [
        fitted_rate(n, n[:, None] ** rng.normal(-0.5, 0.05, 8) * rng.lognormal(0, 0.02, (4, 8)))
        for _ in range(200)
    ]
    misses = sum(abs(rate.value + 0.5) > rate.error for rate in rates)
    assert stats.binomtest(misses, 200, 0.01, alternative="greater").pvalue > 0.01
    assert np.median([rate.error for rate in rates]) < 0.1
    assert fitted_rate(n, np.zeros((4, 8))) is None
