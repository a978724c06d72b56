"""The harness can fail, and does not fail for nothing."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, Rule, catalogue, check, strategies
from verify.neighbours import votes
from verify.simulation import close_votes, curves, neighbourhoods
from verify.simulation.plans import Plan
from verify.theorems.chen_wang import lemmas, other_rules, twins
from verify.theorems.chen_wang.claims import CLAIMS, k_diverges, loo_converges, risk_converges
from verify.theorems.chen_wang.evidence import Evidence, climb, exact_limits
from verify.theorems.chen_wang.exact_checks import CHECKS
from verify.theorems.chen_wang.faults import FAULTS, plant_faults
from verify.theorems.claim import Experiment, verdicts_on

LECTURE = catalogue["lecture"]
SMALL = Plan((100, 1000), far=(), point_sets=2, test_points=256)
HARD = {
    "near separable": Distribution.from_classes([stats.norm(), stats.norm(8)]),
    "rare class": Distribution.from_classes([stats.norm(), stats.norm(2)], [0.999, 0.001]),
}


def evidence_of(experiment):
    exact, limits = exact_limits(experiment.dist, Rule().cap, experiment.plan, 0)
    return Evidence(experiment.rule, limits, climb(experiment, exact.quadrature))


def failed(result):
    return {name for name, exact in result.exact_checks.items() if not exact.passed}


def test_every_fault_is_caught():
    found = plant_faults(catalogue["three-gaussians"], plan=Plan((100, 3000), far=(), point_sets=4))
    assert [name for name, fault in found.items() if not (fault.changed and fault.caught)] == []
    assert {name for fault in found.values() for name in fault.by.split(", ")} == set(CHECKS)


@pytest.mark.nightly
def test_every_fault_is_caught_on_95_in_100_of_the_laws_that_it_changes(seed):
    runs = [plant_faults(law, seed) for law in strategies.sample_laws(40, seed)]
    caught = {name: [run[name].caught for run in runs if run[name].changed] for name in runs[0]}
    print({name: f"{sum(found)} of {len(found)}" for name, found in caught.items()})
    assert all(len(found) >= 20 and np.mean(found) >= 0.95 for found in caught.values())


@pytest.mark.parametrize("runs", [15, pytest.param(1000, marks=pytest.mark.nightly)])
@pytest.mark.parametrize("name", HARD)
def test_no_false_alarm(name, runs):
    exact, limits = exact_limits(HARD[name], Rule().cap, SMALL, 0)
    for seed in range(runs):
        ladder = climb(Experiment(HARD[name], SMALL, seed), exact.quadrature)
        checks = Evidence(Rule(), limits, ladder).exact_checks
        assert [exact for exact in checks.values() if not exact.passed] == []


@pytest.mark.parametrize("most", [9, 50, 100, 5000])
def test_a_k_that_is_cut_off_is_contradicted_however_good_the_poll_looks(most):
    rule = twins.first_errors(most).alter(Experiment(LECTURE, SMALL)).rule
    result = check(LECTURE, rule, effort="quick")
    assert failed(result) == {"k_star"}
    assert [v.outcome for v in result.verdicts.values()] == ["inconclusive"] + ["contradicted"] * 3
    assert not any(v.observed or v.implied for v in result.verdicts.values())
    assert result.to_dict()["settings"]["rule"].startswith("WrongChoice")


@pytest.mark.parametrize("name", ["lecture", "two-gaussians", "twonorm"])
def test_random_points_in_place_of_neighbours_are_caught(name, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "draw_neighbours", twins._anywhere)
    result = check(catalogue[name], effort="quick")
    assert "sampler" in failed(result)
    assert {v.outcome for v in result.verdicts.values()} == {"contradicted"}


def test_a_sampler_that_thinks_n_twice_as_large_is_caught(monkeypatch):
    real = neighbourhoods.draw_neighbours
    monkeypatch.setattr(
        neighbourhoods, "draw_neighbours", lambda f, x, log_n, *r: real(f, x, log_n + 0.7, *r)
    )
    assert failed(check(LECTURE, effort="quick")) == {"sampler"}


def test_labels_that_are_not_weighted_back_are_caught(monkeypatch):
    real = close_votes.draw_labels

    def unweighted(*given):
        labels, log_weight = real(*given)
        return labels, 0 * log_weight

    monkeypatch.setattr(close_votes, "draw_labels", unweighted)
    assert "labels" in failed(check(LECTURE, effort="quick"))


def test_a_change_that_a_poll_would_not_see_gets_no_poll():
    class CutOff(Rule):
        def choose_k(self, sample):
            return np.minimum(super().choose_k(sample), 9)

    result = check(LECTURE, CutOff(), effort="quick")
    assert {rung.tier for rung in result.ladder} == {"direct"}
    assert result.verdicts["risk_converges"].outcome != "supported"


def test_a_cap_far_above_the_stated_one_is_caught():
    class Wide(Rule):
        def largest_k(self, n):
            return math.isqrt(n)

    assert failed(check(LECTURE, Wide(), effort="quick")) == {"cap"}


def test_a_cap_that_sticks_beyond_the_direct_ladder_is_caught():
    assert failed(check(LECTURE, twins.StuckCap(most=50), effort="quick")) == {"cap"}


def test_a_wrong_limit_is_caught():
    right = evidence_of(Experiment(LECTURE, SMALL))
    floors = right.limits.floors | {3: 2 * right.limits.floors[3]}
    wrong = replace(right, limits=replace(right.limits, floors=floors))
    assert "g(3) is" in wrong.exact_checks["limits"].detail


def test_a_wrong_vote_at_the_test_points_is_caught(monkeypatch):
    monkeypatch.setattr(curves, "vote_losses", lambda *given: 0.8 * votes.vote_losses(*given))
    assert failed(check(LECTURE, up_to=1000)) == {"risk_mean"}


@pytest.mark.parametrize("name", ["k-always-1", "k-always-3", "random-k", "maximiser"])
def test_the_finite_forms_alone_refuse_a_rule_that_does_not_adapt(name):
    plan = Plan((1000, 10_000), far=(), point_sets=4)
    evidence = evidence_of(FAULTS[name].alter(Experiment(LECTURE, plan)))
    for claim in (k_diverges, risk_converges, loo_converges):
        assert claim.FORM.direct(evidence).outcome == "inconclusive"


def lemma(number, law):
    claims = [claim for claim in lemmas.LEMMAS if claim.name == number]
    return verdicts_on(claims, Experiment(law, lemmas.PLAN))[number].outcome


@pytest.mark.parametrize(
    ("claim", "twin"),
    [
        pytest.param(claim, twin, id=f"{claim.name}: {twin.description}")
        for claim in (*CLAIMS.values(), *lemmas.LEMMAS, *other_rules.claims_at(0.01))
        for twin in claim.twins
    ],
)
def test_no_claim_supports_its_false_twin(claim, twin):
    experiment = twin.alter(Experiment(LECTURE, lemmas.PLAN))
    assert claim.verdict(claim.measure(experiment)).outcome != "supported"


def test_every_claim_has_a_twin():
    assert all(
        claim.twins for claim in (*CLAIMS.values(), *lemmas.LEMMAS, *other_rules.claims_at(0.01))
    )


def test_lemma_4_is_no_pass_where_its_bound_exceeds_n():
    assert lemma("4", LECTURE.with_noise_coordinates(5)) == "inconclusive"


def test_lemma_2_waits_for_a_cauchy_tail():
    law = strategies.valid_law("sinusoid", marginal="t", df=1, variant=44640)
    assert lemma("2", law) == "supported"


def test_the_groups_of_lemma_4_are_disjoint():
    x = np.random.default_rng(0).random((300, 2))
    sets = np.linalg.norm(x[:, None] - x, axis=2).argsort(axis=1)[:, :4]
    groups = lemmas.disjoint_groups(sets[:, 1:])
    assert all(np.bincount(sets[groups == group].ravel()).max() == 1 for group in set(groups))
