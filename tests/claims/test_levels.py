"""A finite form that is just false is supported at most 1 time in 100; a true one mostly is."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from verify import Cap, Rule, catalogue
from verify.claims import direct
from verify.simulation.direct import climb
from verify.simulation.plans import Plan
from verify.study.evidence import exact_limits
from verify.theory.estimates import Estimate, LogEstimate
from verify.theory.limits import Limits

N, CAP = 10**5, Cap.log_power()  # so C_n = 9 and K(n) = 4


def exactly(value):
    return LogEstimate(np.log(value), -np.inf, True)


LIMITS = Limits(Estimate(0.25, 0, "exact"), {k: exactly(0.25 / (k + 2)) for k in range(1, 10)}, {})
G = {k: g.value for k, g in LIMITS.floors.items()}


# Each takes how far the truth is toward the edge of the finite form: 1 is just false.
def k_diverges(rng, edge):
    chosen = np.where(rng.random((8, 64)) < 0.1 * edge, 4, 9)
    return direct.k_diverges([SimpleNamespace(n=N, chosen=chosen)], CAP)


def loo_converges(rng, edge):
    errors = np.where(rng.random((8, 64, 1)) < 0.1 * edge, 0.25 + 1.001 * G[4], 0.26) * N
    rung = SimpleNamespace(n=N, errors=errors, chosen=np.ones((8, 64), int))
    return direct.loo_converges([rung], CAP, LIMITS)


def risk_converges(rng, edge):
    by_set = rng.normal(edge * (G[4] + G[9]) / 2, 0.002, 8)
    return direct.risk_converges([direct.Excess(N, by_set, 16_384)], CAP, LIMITS)


def fixed_k_gap(rng, edge):
    bias = rng.normal(0, 0.001, (8, 9))
    bias[:, 4] += 0.25 * edge * G[5]
    rung = SimpleNamespace(n=N, expected=bias, limit=0 * bias, test_points=16_384)
    return direct.fixed_k_gap([rung], LIMITS)


def within_level(verdicts):
    supported = sum(verdict.outcome == "supported" for verdict in verdicts)
    print(f"{supported} of {len(verdicts)} supported")
    return stats.binomtest(supported, len(verdicts), 0.01, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("claim", [fixed_k_gap, k_diverges, risk_converges, loo_converges])
def test_on_measurements_with_a_known_law(claim):
    rng = np.random.default_rng(0)
    assert within_level([claim(rng, 1.0) for _ in range(1000)])
    assert all(claim(rng, 0.2).outcome == "supported" for _ in range(20))


def test_ignoring_the_noise_would_break_the_level(monkeypatch):
    monkeypatch.setattr(direct, "mean_bounds", lambda values, draws: (values.mean(),) * 2)
    rng = np.random.default_rng(0)
    assert not within_level([risk_converges(rng, 1.0) for _ in range(100)])


@pytest.mark.nightly
def test_on_real_samples_with_the_target_moved_to_the_true_risk():
    plan = Plan((1000,), far=(), test_points=512)
    exact, limits = exact_limits(catalogue["lecture"], CAP, plan, 0)

    @cache
    def excess(seed):
        (rung,) = climb(exact.quadrature, Rule(), plan, seed).rungs
        return direct.excess_at(rung, rung.chosen, limits)

    truth = np.mean([excess(seed).by_set for seed in range(500)])
    moved = replace(limits, floors=dict.fromkeys(limits.floors, exactly(truth)))
    assert within_level([direct.risk_converges([excess(seed)], CAP, moved) for seed in range(500)])
