"""The lecture's pictures and the search's score, against closed forms."""

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import integrate, special, stats

from verify import Distribution, Estimate, catalogue
from verify.strategies import valid_law
from verify.theorems.chen_wang import slow_laws
from verify.theorems.chen_wang.pictures import pictures
from verify.theorems.chen_wang.slow_laws import slowest_laws, slowness


def constant(p):
    return Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), p))


def test_the_errors_on_a_constant_posterior_are_binomial():
    drawn = pictures(constant(0.2))
    for place, k in enumerate(drawn.ks[:4]):
        wrong, own_vote = stats.binom.sf(k // 2, k, 0.2), stats.binom(k - 1, 0.2)
        risk = 0.2 + 0.6 * wrong
        training = 0.8 * own_vote.sf(k // 2) + 0.2 * own_vote.cdf(k // 2 - 1)
        for name, truth in (("true", risk), ("loo", risk), ("training", training)):
            estimate = drawn.errors[name][place]
            assert abs(estimate.value - truth) <= estimate.error < 0.03, (name, k)


def test_the_regions_are_those_of_brute_force():
    drawn = pictures(catalogue["lecture"]).boundaries
    grids = {
        name: np.array([np.repeat(*np.transpose(row)) for row in rows])
        for name, rows in drawn.grids.items()
    }
    for row, column in np.random.default_rng(0).integers(20, 180, (200, 2)):
        shares = (np.array([column, row]) + 0.5) / 200
        point = np.array(drawn.box)[:, 0] + shares * np.ptp(drawn.box, axis=1)
        votes = np.array(drawn.y)[np.argsort(np.hypot(*(drawn.x - point).T))][: drawn.k_star]
        assert grids["nearest"][row, column] == votes[0]
        assert grids["adaptive"][row, column] == (-1 if votes.mean() == 0.5 else votes.mean() > 0.5)
        assert grids["bayes"][row, column] == (np.hypot(*point) > 1)


def test_slowness_is_the_floor_as_a_share_of_the_bayes_risk():
    def gap(x):
        p = special.expit(-2 * x)
        return (
            (stats.norm.pdf(x, -1) + stats.norm.pdf(x, 1)) * (1 - 2 * p) * stats.binom.sf(5, 11, p)
        )

    truth = integrate.quad(gap, 0, 12)[0] / stats.norm.cdf(-1)
    share = slowness(catalogue["two-gaussians"], 11, seed=0)
    assert abs(share.value - truth) <= share.error < truth / 100


@pytest.mark.nightly
def test_the_search_finds_a_law_far_slower_than_the_lectures():
    found = slowest_laws(80, seed=0, effort="quick")
    assert found.tried <= 80
    assert found.slowest[0].share.value > 2 * slowness(catalogue["lecture"], found.k, 0).value
    assert found.slowest[0].check.outcome != "contradicted"


def test_the_search_keeps_the_slowest_whatever_their_families(monkeypatch):
    tried = {}

    def by_family(law, k, seed):
        tried[law.name] = len(tried) / 1000 + law.name.startswith("gaussian")
        return Estimate(tried[law.name], 0.0, "exact")

    monkeypatch.setattr(slow_laws, "slowness", by_family)
    monkeypatch.setattr(slow_laws, "judge", lambda *_, **__: None)
    found = [slow.share.value for slow in slowest_laws(30).slowest]
    by_kind = {name.rpartition("-")[0]: tried[name] for name in sorted(tried, key=tried.get)}
    assert found == sorted(by_kind.values(), reverse=True)[:3]


def test_the_search_keeps_one_variant_of_a_law(monkeypatch):
    laws = [valid_law("linear", dim=d, variant=v) for d in (1, 2, 3, 4) for v in (1, 2)]

    def by_place(law, k, seed):
        return Estimate(1 + [one.name for one in laws].index(law.name), 0.0, "exact")

    monkeypatch.setattr(slow_laws, "_laws", lambda: st.sampled_from(laws))
    monkeypatch.setattr(slow_laws, "slowness", by_place)
    monkeypatch.setattr(slow_laws, "judge", lambda *_, **__: None)
    assert [slow.name for slow in slowest_laws(30).slowest] == [law.name for law in laws[:1:-2]]
