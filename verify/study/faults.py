"""Faults planted on purpose, to show that the verdicts could have come out otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Rng
from verify.distributions.distribution import Distribution
from verify.knn.rule import Rule
from verify.simulation import direct
from verify.simulation.plans import Plan, plan_for
from verify.study.evidence import Evidence, exact_limits
from verify.study.judging import verdicts_of


@dataclass(frozen=True)
class WrongChoice(Rule):
    """Takes k* from the errors by some other means than equation (10)."""

    pick: Callable[[Ints], Any] = np.argmin

    def choose(self, errors: NDArray[Any]) -> Any:
        return np.broadcast_to(np.clip(self.pick(errors), 1, errors.shape[-1]), errors.shape[:-1])


@dataclass(frozen=True)
class StuckCap(Rule):
    most: int = 3

    def largest_k(self, n: int) -> int:
        return min(self.most, self.cap(n))


class Resubstitution(Rule):
    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        with_self = np.column_stack([rows.astype(neighbours.dtype), neighbours[:, :-1]])
        return super().count_errors(rows, with_self, labels, classes, coins)


class LowestLabelWins(Rule):
    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        voters = labels[neighbours]
        votes = np.array([(voters == j).cumsum(axis=1, dtype=np.int16) for j in range(classes)])
        errors: Ints = (votes.argmax(axis=0) != labels[rows, None]).sum(axis=0).T
        return errors


class Mislabelled(Distribution):
    def draw_labels(self, posterior: Floats, labellings: int, rng: Rng) -> NDArray[np.uint8]:
        least_likely = np.eye(self.n_classes)[posterior.argmin(axis=1)]
        return super().draw_labels(0.95 * posterior + 0.05 * least_likely, labellings, rng)


@dataclass(frozen=True)
class Fault:
    description: str
    rule: Rule = Rule()  # noqa: RUF009 (a Rule is frozen)
    law: type[Distribution] = Distribution
    bayes_risk_shift: float = 0.0


def _any_k(errors: Ints) -> Ints:
    rng = np.random.default_rng(int(errors.sum()))
    return rng.integers(1, errors.shape[-1] + 1, errors.shape[:-1])


def _always(k: int) -> Fault:
    return Fault(f"k is always {k}, or the cap if that is less", WrongChoice(pick=lambda _: k))


FAULTS = {
    **{f"k-always-{k}": _always(k) for k in (1, 3, 9)},
    **{f"cap-stuck-at-{k}": Fault(f"The cap stops at {k}", StuckCap(most=k)) for k in (3, 5)},
    "random-k": Fault("k is uniformly random", WrongChoice(pick=_any_k)),
    "maximiser": Fault("k has the most errors", WrongChoice(pick=lambda e: Rule().choose(-e))),
    "smallest-minimiser": Fault(
        "Ties in L_n(k) go to the smallest k", WrongChoice(pick=lambda e: e.argmin(axis=-1) + 1)
    ),
    "k-off-by-two": Fault(
        "k is two less than k*", WrongChoice(pick=lambda e: Rule().choose(e) - 2)
    ),
    "resubstitution": Fault("Each point votes for itself", Resubstitution()),
    "lowest-label": Fault("Vote ties always go to the lowest label", LowestLabelWins()),
    "wrong-labels": Fault("5% of the labels are the least likely class", law=Mislabelled),
    "wrong-bayes-risk": Fault("R* is too high by 0.01", bayes_risk_shift=0.01),
}


@dataclass(frozen=True)
class Planted:
    description: str
    changed: bool  # whether the fault altered any result on this law
    caught: bool  # whether a claim was then contradicted
    by: str  # the exact checks that failed


def plant_faults(dist: Distribution, seed: int = 0, plan: Plan | None = None) -> dict[str, Planted]:
    """Run the direct ladder once with each fault, on the same random numbers as a sound run."""
    plan = plan or replace(plan_for("quick", dist.dim), far=())
    exact, limits = exact_limits(dist, Rule().cap, plan, seed)

    def run(fault: Fault) -> Evidence:
        quadrature = replace(exact.quadrature, dist=fault.law(**vars(dist)))
        ladder = direct.climb(quadrature, fault.rule, plan, seed)
        bayes = replace(limits.bayes_risk, value=limits.bayes_risk.value + fault.bayes_risk_shift)
        return Evidence(fault.rule, plan, replace(limits, bayes_risk=bayes), ladder, ())

    sound, found = run(Fault("none")), {}
    for name, fault in FAULTS.items():
        evidence = run(fault)
        checks, verdicts = verdicts_of(evidence)
        found[name] = Planted(
            description=fault.description,
            changed=_differ(evidence, sound),
            caught=any(verdict.outcome == "contradicted" for verdict in verdicts.values()),
            by=", ".join(name for name, check in checks.items() if not check.passed),
        )
    return found


def _differ(one: Evidence, other: Evidence) -> bool:
    return one.limits.bayes_risk != other.limits.bayes_risk or not all(
        np.array_equal(a.errors, b.errors) and np.array_equal(a.chosen, b.chosen)
        for a, b in zip(one.direct.rungs, other.direct.rungs, strict=True)
    )
