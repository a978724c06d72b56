"""A finite form that is just false is supported at most 1 time in 100; a true one mostly is."""

import numpy as np
import pytest
from scipy import stats

from verify import Estimate, Rule, catalogue
from verify.exact.limits import Limits
from verify.simulation.measurements import Cell
from verify.simulation.plans import Plan
from verify.statistics import estimate
from verify.theorems.chen_wang.claims import fixed_k_gap, k_diverges, loo_converges, risk_converges
from verify.theorems.chen_wang.evidence import Evidence, climb, exact_limits
from verify.theorems.chen_wang.paired_risk import excess_at
from verify.theorems.claim import Experiment

N = 10**5  # so C_n = 9 and K(n) = 4
G = {k: 0.25 / (k + 2) for k in range(1, 10)}
LIMITS = Limits(Estimate(0.25, 0, "exact"), {k: Estimate(g, 0, "exact") for k, g in G.items()}, {})


def evidence(**quantities):
    return Evidence(Rule(), Plan((N,)), LIMITS, [Cell("law", "rule", N, "", quantities)])


# Each takes how far the truth is toward the edge of the finite form: 1 is just false.
def of_k(rng, edge):
    return k_diverges.direct(evidence(k=np.where(rng.random((8, 64)) < 0.1 * edge, 4, 9)))


def of_loo(rng, edge):
    errors = np.where(rng.random((8, 64, 1)) < 0.1 * edge, 0.25 + 1.001 * G[4], 0.26) * N
    return loo_converges.direct(evidence(errors=errors, k=np.ones((8, 64), int)))


def of_risk(rng, edge):
    excess = rng.normal(edge * (G[4] + G[9]) / 2, 0.002, (8, 1, 9))
    others = {"limit": np.zeros((8, 0)), "test_points": np.full(8, 2048)}
    return risk_converges.direct(evidence(excess=excess, k=np.full((8, 1), 9), **others))


def of_gap(rng, edge):
    bias = rng.normal(0, 0.001, (8, 9))
    bias[:, 4] += 0.25 * edge * G[5]
    return fixed_k_gap.direct(evidence(expected=bias, limit=0 * bias))


def within_level(verdicts):
    supported = sum(verdict.outcome == "supported" for verdict in verdicts)
    print(f"{supported} of {len(verdicts)} supported")
    return stats.binomtest(supported, len(verdicts), 0.01, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("claim", [of_gap, of_k, of_risk, of_loo])
def test_on_measurements_with_a_known_law(claim):
    rng = np.random.default_rng(0)
    assert within_level([claim(rng, 1.0) for _ in range(1000)])
    assert all(claim(rng, 0.2).outcome == "supported" for _ in range(20))


def test_ignoring_the_noise_would_break_the_level(monkeypatch):
    monkeypatch.setattr(estimate, "student", lambda level, df: 0)
    rng = np.random.default_rng(0)
    assert not within_level([of_risk(rng, 1.0) for _ in range(100)])


@pytest.mark.nightly
def test_on_real_samples_with_the_target_moved_to_the_true_risk():
    plan = Plan((1000,), far=(), test_points=512)
    law = catalogue["lecture"]
    exact, limits = exact_limits(law, Rule().cap, plan, 0)
    ladders = [climb(Experiment(law, plan, seed), exact.quadrature) for seed in range(500)]
    excess = [excess_at(cell, cell["k"], limits) for (cell,) in ladders]
    truth = np.mean([found.value for found in excess])
    below = [found.bounds(0.01)[1] < truth for found in excess]
    assert stats.binomtest(sum(below), 500, 0.01, alternative="greater").pvalue > 0.01
