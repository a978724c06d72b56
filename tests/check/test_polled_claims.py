"""Every term of a polled or an implied verdict matters: spoil one, and the claim is lost."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from verify import Cap, Estimate
from verify.exact.limits import Limits
from verify.simulation.far import FarRung
from verify.simulation.poll import Poll
from verify.statistics.weighted_sums import Curve
from verify.theorems.chen_wang import polling
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.polling import Polled, k_to_beat
from verify.theorems.claim import Experiment

N, C, K = 10**100, 133, 34
G = 1 / (4 * (np.arange(1, C + 1) + 2))
FLOORS = {k: Estimate(G[k - 1], 0, "exact") for k in range(1, C + 1)}
LIMITS = Limits(Estimate(0.25, 0, "exact"), FLOORS)
VAGUE = {k: replace(g, error=g.value) for k, g in FLOORS.items()}
NOISE = np.resize([1.0, -1.0], 16)[:, None]


def curve(mean, noise=1e-6, effective=1000):
    return Curve(mean + noise * NOISE, np.zeros(C), np.full(C, effective), abs(mean))


def at(k, value, values=G):
    return np.where(np.arange(1, C + 1) == k, value, values)


def lost(log_missed=-100.0, limits=LIMITS, **curves):
    sound = {"above_cap": curve(G - G[-1]), "above_bayes": curve(G), "excess": curve(G)}
    others = {"unfinished": 0, "mismatches": 0, "label_tally": None}
    found = Polled(Poll(N, C, 1, False, **sound | curves, **others), K, limits, log_missed)
    forms = {name: claim.test for name, claim in CLAIMS.items()}
    return {
        name.split("_")[0] for name, f in forms.items() if f.in_a_poll(found) < (f.fixed_k or K)
    }


@pytest.mark.parametrize(
    ("spoilt", "claims"),
    [
        ({}, set()),
        ({"log_missed": math.log(0.02)}, {"fixed", "k", "risk", "loo"}),
        ({"log_missed": math.log(0.0052)}, {"k", "risk", "loo"}),
        ({"limits": replace(LIMITS, floors=VAGUE)}, {"fixed", "risk", "loo"}),
        ({"excess": curve(G, effective=np.where(G[9] < G, 1000, 10))}, {"risk"}),
        ({"above_cap": curve(at(2, 0, G - G[-1]))}, {"k", "risk"}),
        ({"above_cap": curve(at(K, 0, G - G[-1]))}, {"k", "risk"}),
        ({"above_cap": curve(G - G[-1], noise=0.01)}, {"k", "risk"}),
        ({"above_cap": curve(G - G[-1], effective=40)}, {"k", "risk"}),
        ({"excess": curve(at(C, G[K - 1]))}, {"risk"}),
        ({"above_cap": curve(at(60, 0, G - G[-1]))}, set()),
        ({"above_cap": curve(at(60, 0, G - G[-1])), "excess": curve(at(90, G[K - 1]))}, {"risk"}),
        ({"excess": curve(G, noise=0.008)}, {"risk"}),
        ({"excess": curve(G, effective=4)}, {"fixed", "risk"}),
        ({"excess": curve(at(3, 1.26 * G[2]))}, {"fixed"}),
        ({"excess": curve(at(5, 0.74 * G[4]))}, {"fixed"}),
        ({"above_bayes": curve(at(C, G[K - 1]))}, {"loo"}),
        ({"above_bayes": curve(at(60, -G[K - 1]))}, {"loo"}),
        ({"above_bayes": curve(G, noise=0.008)}, {"loo"}),
    ],
)
def test_a_poll(spoilt, claims):
    assert lost(**spoilt) == claims


def test_a_fixed_k_stays_above_the_bayes_risk_only_by_more_than_is_missed():
    poll = Poll(N, C, 1, False, None, None, curve(G), 0, 0, None)
    found = Polled(poll, K, LIMITS, math.log(G[49] * 1.001))
    assert CLAIMS["fixed_k_gap"].test.in_a_poll(found) == 49


@pytest.mark.parametrize(
    ("unfinished", "jumps", "missed"),
    [(0, False, (C / N) ** 0.5), (0, True, (C / N) ** 0.125), (1e-3, False, 1e-3)],
)
def test_what_a_poll_misses(unfinished, jumps, missed, monkeypatch):
    monkeypatch.setattr(polling, "poll", lambda *_: SimpleNamespace(cap=C, unfinished=unfinished))
    exact = SimpleNamespace(finer=None, dist=SimpleNamespace(dim=8))
    found = polling.polled(Experiment(None, None), exact, N, 1, LIMITS, jumps)
    assert found.log_missed == pytest.approx(math.log(missed))


def implied(n=N, bias=0.0, slack=0.0, jumps=False, dim=2):
    drops = {(K, C): FLOORS[K] - FLOORS[C]}
    rung = FarRung(n, "simulated", np.full((32, C), bias), slack)
    bounds = Bounds(rung, C, dim, replace(LIMITS, drops=drops), jumps)
    return [claim.test.is_implied(bounds, K) for claim in CLAIMS.values()]


def test_what_is_implied():
    assert implied() == [True] * 4
    assert implied(bias=0.01) == implied(bias=-0.01) == implied(slack=0.01) == [False] * 4
    assert implied(bias=0.03 * np.resize([1, -1], (C, 32)).T) == [False] * 4
    assert implied(dim=60) == [True] * 4
    assert implied(dim=60, jumps=True) == [False] * 4
    assert implied(n=10**8) == [True, False, False, False]


@pytest.mark.parametrize(
    ("cap", "n", "k"), [("log^0.9", N, 34), ("log^0.9", 10**5, 3), ("log^0.5", N, 6)]
)
def test_the_reach_must_be_a_quarter_of_the_cap_and_beyond_a_lower_cap(cap, n, k):
    assert k_to_beat(n, Cap.parse(cap)) == k
