"""Faults planted on purpose, to show that the verdicts could have come out otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify.base import Ints
from verify.distributions.distribution import Distribution
from verify.rules.paper import Rule, largest_minimiser
from verify.simulation.plans import Plan, plan_for
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.claims import CLAIMS
from verify.theorems.chen_wang.evidence import Evidence, climb, exact_limits, probe
from verify.theorems.chen_wang.polling import FEW_MEMBERS, polled
from verify.theorems.claim import Experiment, Twin


def _any_k(errors: Ints) -> Ints:
    rng = np.random.default_rng(int(errors.sum()))
    return rng.integers(1, errors.shape[-1] + 1, errors.shape[:-1])


def _choice(description: str, pick: Callable[[Ints], Any]) -> Twin:
    return twins.with_rule(description, twins.WrongChoice(pick=pick))


FAULTS = {
    **{f"k-always-{k}": twins.always(k) for k in (1, 3, 9)},
    **{f"cap-stuck-at-{k}": twins.cap_stuck_at(k) for k in (3, 5)},
    "random-k": _choice("k is uniformly random", _any_k),
    "maximiser": _choice("k has the most errors", lambda e: largest_minimiser(-e)),
    "smallest-minimiser": _choice(
        "Ties in L_n(k) go to the smallest k", lambda e: e.argmin(axis=-1) + 1
    ),
    "k-off-by-two": _choice("k is two less than k*", lambda e: largest_minimiser(e) - 2),
    "first-9-errors": twins.first_errors(9),
    "first-20-voters": twins.with_rule(
        "Only the first 20 neighbours vote", twins.FirstVotersOnly()
    ),
    "random-neighbours": twins.RANDOM_NEIGHBOURS,
    "resubstitution": twins.RESUBSTITUTION,
    "lowest-label": twins.with_rule(
        "Vote ties always go to the lowest label", twins.LowestLabelWins()
    ),
    "wrong-labels": Twin(
        "5% of the labels are the least likely class",
        lambda e: replace(e, dist=twins.Mislabelled(**vars(e.dist))),
    ),
}


@dataclass(frozen=True)
class Planted:
    description: str
    changed: bool  # whether the fault altered any result on this law
    caught: bool  # whether a claim was then contradicted
    by: str  # the exact checks that failed

    @property
    def outcome(self) -> str:
        return "caught" if self.caught else "missed" if self.changed else "no effect"


def plant_faults(dist: Distribution, seed: int = 0, plan: Plan | None = None) -> dict[str, Planted]:
    """Run the direct ladder and a poll with each fault, on the random numbers of a sound run."""
    plan = replace(plan or plan_for("quick", dist.dim), far=(10**10, 10**20, 10**50))
    experiment = Experiment(dist, plan, seed)
    exact, limits = exact_limits(dist, Rule().cap, plan, seed)

    def run(altered: Experiment) -> Evidence:
        ladder = climb(altered, replace(exact.quadrature, dist=altered.dist))
        sizes = plan.direct[-1], plan.far[-1]
        whole, far = (polled(altered, exact, n, FEW_MEMBERS, limits, jumps=False) for n in sizes)
        others = (whole,) if whole else ()
        return Evidence(altered.rule, limits, ladder, (), far, others, probe(altered))

    def planted(description: str, evidence: Evidence) -> Planted:
        return Planted(
            description,
            changed=_differ(evidence, sound),
            caught=any(c.verdict(evidence).outcome == "contradicted" for c in CLAIMS.values()),
            by=", ".join(name for name, check in evidence.exact_checks.items() if not check.passed),
        )

    sound = run(experiment)
    found = {name: planted(f.description, run(f.alter(experiment))) for name, f in FAULTS.items()}
    too_high = replace(sound, limits=replace(limits, bayes_risk=limits.bayes_risk + 0.01))
    return found | {"wrong-bayes-risk": planted("R* is too high by 0.01", too_high)}


def _differ(one: Evidence, other: Evidence) -> bool:
    def results(e: Evidence) -> list[Any]:
        whole = [cell[quantity] for cell in e.ladder for quantity in ("errors", "k")]
        far = [chosen for _, chosen in e.probes.choices.values()]
        polls = [found.poll.above_cap.batches for found in e.polls]
        return [e.limits.bayes_risk, e.probes.events, *whole, *far, *polls]

    return not all(map(np.array_equal, results(one), results(other), strict=False))
