import numpy as np
import pytest
from scipy import stats

from verify import Estimate
from verify.statistics.bounds import chernoff_p, clustered_share_at_most, rejections, share_bounds
from verify.statistics.estimate import power_law
from verify.statistics.verdicts import TierVerdict, Verdict, overall


def test_nan_never_rejects():
    assert rejections(np.array([0.001, np.nan]), 0.05).tolist() == [True, False]
    assert not any(
        bound < 1 for bound in Estimate.mean_of(np.array([0, np.nan]), "far").bounds(0.01)
    )


def test_nothing_checked_is_no_pass():
    verdict = Verdict.of_tiers({})
    assert (verdict.outcome, verdict.reason) == ("inconclusive", "Nothing checked.")
    assert overall([]) == "inconclusive"
    assert rejections(np.array([]), 0.05).size == 0


def test_no_events_in_30():
    assert share_bounds(0, 30, 0.025) == pytest.approx((0, 0.1157), abs=5e-5)


def test_mean_bounds_are_one_sided_t_bounds():
    values = np.random.default_rng(0).random(8)
    upper = stats.ttest_1samp(values, 0, alternative="less").confidence_interval(0.99).high
    assert Estimate.mean_of(values, "direct").bounds(0.01)[1] == pytest.approx(upper)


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
        ("supported", "inconclusive", "supported"),
        ("inconclusive", "inconclusive", "inconclusive"),
        ("contradicted", "supported", "contradicted"),
    ],
)
def test_either_tier_may_observe_a_claim_unless_one_contradicts(direct, far, outcome):
    tiers = {"direct": TierVerdict(direct, ""), "far": TierVerdict(far, "")}
    assert Verdict.of_tiers(tiers).outcome == outcome


def test_a_fitted_rate_covers_the_true_slope_when_sets_are_correlated():
    rng, n = np.random.default_rng(0), np.array([100, 1000, 10_000, 100_000])

    def rate():
        by_set = n[:, None] ** -0.5 * rng.lognormal(0, 0.2, 8) * rng.lognormal(0, 0.05, (4, 8))
        return power_law(
            {
                m: Estimate.mean_of(row, "direct", source="a")
                for m, row in zip(n, by_set, strict=True)
            }
        )

    rates = [rate() for _ in range(200)]
    misses = sum(abs(rate.value + 0.5) > rate.error for rate in rates)
    assert stats.binomtest(misses, 200, 0.01, alternative="greater").pvalue > 0.01
    assert np.median([rate.error for rate in rates]) < 0.1
    assert power_law(dict.fromkeys(n, Estimate(0, 0, "direct"))) is None


def test_events_that_crowd_into_one_row_count_for_less():
    spread, crowded = np.zeros((2, 8, 64), bool)
    spread[:, :4] = crowded[0, :32] = True
    assert clustered_share_at_most(crowded, 0.01) > 2 * clustered_share_at_most(spread, 0.01)
    # With no event, 512 trials count as 512 / (1 + 0.1 * 63).
    assert clustered_share_at_most(spread & False, 0.01) == pytest.approx(1 - 0.01 ** (7.3 / 512))


def test_bounds_allow_for_bias():
    assert Estimate(1, 0.25, "exact").bounds(0.01) == (0.75, 1.25)
