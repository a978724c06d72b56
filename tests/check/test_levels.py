"""A finite form that is just false is supported at most 1 time in 100; a true one mostly is."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from verify import Estimate, Rule, catalogue
from verify.exact.limits import Limits
from verify.simulation.curves import loo_at_chosen
from verify.simulation.measurements import Cell
from verify.simulation.plans import Plan
from verify.statistics import estimate
from verify.statistics.bounds import clustered_share_at_most, share_bounds
from verify.theorems.chen_wang.claims import fixed_k_gap, k_diverges, loo_converges, risk_converges
from verify.theorems.chen_wang.evidence import Evidence, climb, exact_limits
from verify.theorems.chen_wang.paired_risk import excess_at, fixed_excess
from verify.theorems.chen_wang.polling import DIRECT_LEVEL
from verify.theorems.claim import Experiment

N = 10**5  # so C_n = 9 and K(n) = 3
G = {k: 0.25 / (k + 2) for k in range(1, 10)}
LIMITS = Limits(Estimate(0.25, 0, "exact"), {k: Estimate(g, 0, "exact") for k, g in G.items()}, {})
VAGUE = {k: Estimate(g, 0.999 * g, "exact") for k, g in G.items()}


def evidence(**quantities):
    return Evidence(Rule(), LIMITS, [Cell("law", "rule", N, "", quantities)])


# Each takes how far the truth is toward the edge of the finite form: 1 is just false.
def of_k(rng, edge):
    return k_diverges.FORM.direct(evidence(k=np.where(rng.random((8, 64)) < 0.1 * edge, 3, 9)))


def of_loo(rng, edge):
    errors = np.where(rng.random((8, 64, 1)) < 0.1 * edge, 0.25 + 1.001 * G[3], 0.26) * N
    return loo_converges.FORM.direct(evidence(errors=errors, k=np.ones((8, 64), int)))


def of_risk(rng, edge):
    excess = rng.normal(edge * G[3], 0.002, (8, 1, 9))
    others = {"limit": np.zeros((8, 0)), "test_points": np.full(8, 2048)}
    return risk_converges.FORM.direct(evidence(excess=excess, k=np.full((8, 1), 9), **others))


def of_gap(rng, edge):
    bias = rng.normal(0, 0.001, (8, 9))
    bias[:, 4] += 0.25 * edge * G[5]
    return fixed_k_gap.FORM.direct(evidence(expected=bias, limit=0 * bias))


def within_level(verdicts):
    return hold_the_level([verdict.outcome == "supported" for verdict in verdicts])


@pytest.mark.parametrize("claim", [of_gap, of_k, of_risk, of_loo])
def test_on_measurements_with_a_known_law(claim):
    rng = np.random.default_rng(0)
    assert within_level([claim(rng, 1.0) for _ in range(1000)])
    # 512 labellings count as 70 trials at most, so an event must be far rarer than 0.1 to show it.
    edge = 0.01 if claim in (of_k, of_loo) else 0.2
    assert all(claim(rng, edge).outcome == "supported" for _ in range(20))


def test_ignoring_the_noise_would_break_the_level(monkeypatch):
    monkeypatch.setattr(estimate, "student", lambda level, df: 0)
    rng = np.random.default_rng(0)
    assert not within_level([of_risk(rng, 1.0) for _ in range(100)])


def hold_the_level(supported):
    print(f"{sum(supported)} of {len(supported)} supported")
    return stats.binomtest(sum(supported), len(supported), 0.01, "greater").pvalue > 0.01


@pytest.mark.nightly
@pytest.mark.parametrize("name", ["two-gaussians", "lecture"])
def test_on_real_samples_with_each_target_moved_to_the_truth(name, seed):
    plan, law = Plan((1000,), far=(), test_points=512), catalogue[name]
    exact, limits = exact_limits(law, Rule().cap, plan, 0)
    cells = [climb(Experiment(law, plan, seed + s), exact.quadrature)[0] for s in range(400)]

    def with_floors(floor):
        floors = {k: Estimate(floor(k), 0, "exact") for k in limits.floors}
        return SimpleNamespace(limits=replace(limits, floors=floors))

    strays = np.array([abs(loo_at_chosen(cell) - limits.bayes_risk.value) for cell in cells])
    moved = with_floors(lambda k: np.quantile(strays, 0.9))
    assert hold_the_level([loo_converges.in_whole_samples(moved, cell, 3) for cell in cells])

    risks = [excess_at(cell, cell["k"], limits) for cell in cells]
    truth = np.mean([risk.value for risk in risks])
    assert hold_the_level([risk.bounds(DIRECT_LEVEL)[1] < truth for risk in risks])

    gaps = [fixed_excess(cell, 5, limits) for cell in cells]
    truth = np.mean([gap.value for gap in gaps])
    assert hold_the_level([gap.bounds(DIRECT_LEVEL)[1] < truth for gap in gaps])
    assert hold_the_level([gap.bounds(DIRECT_LEVEL)[0] > truth for gap in gaps])

    # k* takes too few values to have a tenth below any one, so its ties are split at random.
    ks = np.array([cell["k"] for cell in cells])
    ks = ks + np.random.default_rng(seed).random(ks.shape)
    tenth = np.quantile(ks, 0.1)
    assert hold_the_level([k_diverges.in_whole_samples(None, {"k": k}, tenth) for k in ks])


def test_labellings_of_one_point_set_are_not_taken_as_independent():
    rng = np.random.default_rng(0)
    events = rng.random((2000, 8, 64)) < rng.beta(0.6, 5.4, (2000, 8, 1))  # a mean of 0.1
    assert hold_the_level([clustered_share_at_most(e, DIRECT_LEVEL) < 0.1 for e in events])
    assert not hold_the_level(
        [share_bounds(e.sum(), e.size, DIRECT_LEVEL)[1] < 0.1 for e in events]
    )


def test_a_leave_one_out_error_far_below_the_bayes_risk_is_no_support():
    low = evidence(errors=np.full((8, 64, 1), 0.1 * N), k=np.ones((8, 64), int))
    assert loo_converges.FORM.direct(low).outcome == "inconclusive"


def test_the_exact_tiers_errors_count_against_a_claim():
    rng = np.random.default_rng(0)
    for claim, vague in (
        (of_loo, replace(LIMITS, bayes_risk=Estimate(0.25, 0.045, "exact"))),
        *((c, replace(LIMITS, floors=VAGUE)) for c in (of_loo, of_risk, of_gap)),
    ):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(globals(), "LIMITS", vague)
            assert claim(rng, 0.01).outcome == "inconclusive"


def test_a_fixed_k_far_below_its_floor_is_no_support():
    assert of_gap(np.random.default_rng(0), -2).outcome == "inconclusive"
