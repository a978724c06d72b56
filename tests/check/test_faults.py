"""The harness can fail, and does not fail for nothing."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, Rule, catalogue, check, strategies
from verify.claims.exact_checks import CHECKS
from verify.claims.verdicts import ADAPTIVE_CLAIMS
from verify.knn import votes
from verify.simulation import direct, neighbourhoods
from verify.simulation.plans import Plan
from verify.study import lemmas
from verify.study.evidence import Evidence, exact_limits
from verify.study.faults import FAULTS, StuckCap, plant_faults
from verify.study.judging import verdicts_of
from verify.theory import limit_vote

LECTURE = catalogue["lecture"]
SMALL = Plan((100, 1000), far=(), point_sets=2, test_points=256)
HARD = {
    "near separable": Distribution.from_classes([stats.norm(), stats.norm(8)]),
    "rare class": Distribution.from_classes([stats.norm(), stats.norm(2)], [0.999, 0.001]),
}


def failed(result):
    return {name for name, exact in result.exact_checks.items() if not exact.passed}


def test_every_fault_is_caught():
    found = plant_faults(catalogue["three-gaussians"], plan=Plan((100, 3000), far=(), point_sets=4))
    assert [name for name, fault in found.items() if not (fault.changed and fault.caught)] == []
    assert {name for fault in found.values() for name in fault.by.split(", ")} == set(CHECKS)


@pytest.mark.nightly
def test_every_fault_is_caught_on_95_in_100_of_the_laws_that_it_changes(seed):
    runs = [plant_faults(law, seed) for law in strategies.sample_laws(40, seed)]
    caught = {name: [run[name].caught for run in runs if run[name].changed] for name in FAULTS}
    print({name: f"{sum(found)} of {len(found)}" for name, found in caught.items()})
    assert all(len(found) >= 20 and np.mean(found) >= 0.95 for found in caught.values())


@pytest.mark.parametrize("runs", [15, pytest.param(1000, marks=pytest.mark.nightly)])
@pytest.mark.parametrize("name", HARD)
def test_no_false_alarm(name, runs):
    exact, limits = exact_limits(HARD[name], Rule().cap, SMALL, 0)
    for seed in range(runs):
        ladder = direct.climb(exact.quadrature, Rule(), SMALL, seed)
        checks, _ = verdicts_of(Evidence(Rule(), SMALL, limits, ladder, ()))
        assert [exact for exact in checks.values() if not exact.passed] == []


def test_a_contradiction_stands_however_good_the_far_tier_looks():
    result = check(LECTURE, FAULTS["k-always-9"].rule, effort="quick")
    assert result.outcome == "contradicted"
    assert {result.verdicts[claim].outcome for claim in ADAPTIVE_CLAIMS} == {"contradicted"}
    assert {verdict.tiers["far"].outcome for verdict in result.verdicts.values()} == {
        "inconclusive"
    }


def test_a_cap_that_sticks_beyond_the_direct_ladder_is_caught():
    assert failed(check(LECTURE, StuckCap(most=50), effort="quick")) == {"cap"}


def test_a_wrong_limit_is_caught(monkeypatch):
    exact, limits = exact_limits(LECTURE, Rule().cap, SMALL, 0)
    doubled = replace(limits.floors[3], log_value=limits.floors[3].log_value + np.log(2))
    wrong = replace(limits, floors=limits.floors | {3: doubled})
    ladder = direct.climb(exact.quadrature, Rule(), SMALL, 0)
    assert "g(3) is" in verdicts_of(Evidence(Rule(), SMALL, wrong, ladder, ()))[0]["limits"].detail


def test_a_wrong_vote_at_the_test_points_is_caught(monkeypatch):
    monkeypatch.setattr(direct, "vote_losses", lambda *given: 0.8 * votes.vote_losses(*given))
    assert failed(check(LECTURE, up_to=1000)) == {"risk_mean"}


@pytest.mark.parametrize("name", ["k-always-1", "k-always-3", "random-k", "maximiser"])
def test_the_finite_forms_alone_refuse_a_rule_that_does_not_adapt(name):
    from verify.claims.direct import judge

    plan = Plan((1000, 10_000), far=(), point_sets=4)
    exact, limits = exact_limits(LECTURE, Rule().cap, plan, 0)
    rungs = direct.climb(exact.quadrature, FAULTS[name].rule, plan, 0).rungs
    found = judge(rungs, Rule().cap, limits)
    assert found["k_diverges"].outcome == found["loo_converges"].outcome == "inconclusive"
    assert found["risk_converges"].outcome == "inconclusive"


@dataclass
class BlindIndex:
    """Gives the same first rows as everyone's neighbours."""

    points: np.ndarray
    rng: object

    def neighbours(self, k, queries=None):
        return np.tile(np.arange(k), (len(self.points if queries is None else queries), 1))


class TestEachLemmaCanFail:
    def test_1_with_a_floor_that_does_not_fall(self, monkeypatch):
        right = limit_vote.log_gaps
        monkeypatch.setattr(limit_vote, "log_gaps", lambda p, ks: right(p, [min(ks[0], 9)]))
        assert lemmas.lemma_1(LECTURE).outcome == "contradicted"

    def test_2_with_neighbours_that_do_not_close_in(self, monkeypatch):
        def anywhere(law, x, log_n, k, distance, rng, budget):
            return law.sample(len(x) * k, rng).reshape(len(x), k, -1), np.ones(len(x), bool)

        monkeypatch.setattr(neighbourhoods, "draw_neighbours", anywhere)
        assert lemmas.lemma_2(catalogue["two-gaussians"]).outcome == "inconclusive"

    def test_3_and_4_with_neighbours_that_are_not_near(self, monkeypatch):
        monkeypatch.setattr(lemmas, "Index", BlindIndex)
        assert lemmas.lemma_3(LECTURE).outcome == "inconclusive"
        assert lemmas.lemma_4(LECTURE).outcome == "contradicted"

    def test_4_is_no_pass_where_its_bound_exceeds_n(self):
        assert lemmas.lemma_4(LECTURE.with_noise_coordinates(5)).outcome == "inconclusive"

    def test_5_with_resubstitution(self):
        assert lemmas.lemma_5(LECTURE, rule=FAULTS["resubstitution"].rule).outcome == "inconclusive"

    def test_6_without_overlap_or_with_a_fixed_k(self):
        assert lemmas.lemma_6(catalogue["pure-noise"]).outcome == "inconclusive"
        assert lemmas.lemma_6(LECTURE, rule=FAULTS["k-always-3"].rule).outcome == "contradicted"


def test_lemma_2_waits_for_a_cauchy_tail():
    law = strategies.valid_law("sinusoid", marginal="t", df=1, variant=44640)
    assert lemmas.lemma_2(law).outcome == "supported"


def test_the_groups_of_lemma_4_are_disjoint():
    x = np.random.default_rng(0).random((300, 2))
    sets = np.linalg.norm(x[:, None] - x, axis=2).argsort(axis=1)[:, :4]
    groups = lemmas.disjoint_groups(sets[:, 1:])
    assert all(np.bincount(sets[groups == group].ravel()).max() == 1 for group in set(groups))
