"""Gather the three kinds of evidence on one law."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from verify.base import InputError, stream
from verify.distributions.distribution import Distribution
from verify.exact.limits import LARGEST_K, ExactTier, Limits
from verify.exact.nodes import Quadrature
from verify.rules.caps import Cap
from verify.rules.paper import Rule
from verify.simulation import far
from verify.simulation.curves import FIXED_KS, paired_ks
from verify.simulation.far import FarRung
from verify.simulation.measurements import Cell
from verify.simulation.plans import Plan
from verify.simulation.probes import probed_curves
from verify.simulation.whole_samples import Draws, threads_for
from verify.theorems.chen_wang.exact_checks import ExactCheck, exact_checks
from verify.theorems.chen_wang.implied import Bounds, compared_ks, followed_k, k_to_beat
from verify.theorems.claim import Experiment

_MOST_VOTES = 10**10  # n * C_n on one rung


@dataclass(frozen=True)
class Evidence:
    """Everything that was measured on one law."""

    rule: Rule
    plan: Plan
    limits: Limits
    ladder: list[Cell]
    far: tuple[Bounds, ...] = ()

    @cached_property
    def exact_checks(self) -> dict[str, ExactCheck]:
        return exact_checks(self.rule, self.plan.direct + self.plan.far, self.ladder, self.limits)


def gather(
    experiment: Experiment,
    unsettled: Callable[[Evidence], bool] = lambda evidence: evidence.far[-1].needs_larger_n(),
) -> Evidence:
    """Run the exact tier and both ladders side by side, and further rungs while `unsettled`."""
    dist, rule, plan, seed = experiment.dist, experiment.rule, experiment.plan, experiment.seed
    if plan.further:  # no top was asked for, so the ladder ends where the cap's function does
        sizes, further = (tuple(filter(rule.cap.takes, ns)) for ns in (plan.far, plan.further))
        plan = replace(plan, far=sizes, further=further if sizes else ())
    exact = _exact_tier(dist, rule.cap, plan, seed)

    def far_rung(n: int) -> FarRung:
        k, rng = max(followed_k(n, rule.cap(n)), *FIXED_KS), stream(seed, "far", n.bit_length())
        rung = far.measure(exact.quadrature, n, k, rule.distance, plan.test_points, rng)
        experiment.progress(0.2 / len(plan.far))
        return rung

    def evidence() -> Evidence:
        bounds = tuple(Bounds(rung, rule.cap(rung.n), dist.dim, limits) for rung in rungs)
        return Evidence(rule, plan, limits, ladder, bounds)

    with threads_for(plan.direct[-1], experiment.threads) as pool:
        coming_limits = pool.submit(_limits, exact, rule.cap, plan)
        coming_rungs = pool.map(far_rung, plan.far)
        ladder = climb(experiment, exact.quadrature, pool.map)
        limits, rungs = coming_limits.result(), list(coming_rungs)
    for n in plan.further:
        if not unsettled(evidence()):
            break
        plan = replace(plan, far=(*plan.far, n))
        limits = _with_far_floors(limits, exact, n, rule.cap(n))
        rungs.append(far_rung(n))
    return evidence()


def climb(
    experiment: Experiment, quadrature: Quadrature, mapper: Callable[..., Iterator[Any]] = map
) -> list[Cell]:
    """The rule's curves on whole samples, with all that the exact checks compare."""
    rule, plan, top = experiment.rule, experiment.plan, experiment.plan.direct[-1]
    if top * rule.largest_k(top) > _MOST_VOTES:
        raise InputError(
            f"The cap {rule.cap.name} is {rule.largest_k(top):,} at n = {top:,}, and n * C_n may "
            f"be at most {_MOST_VOTES:.0e}. Use a smaller cap or a lower effort."
        )
    draws = Draws(quadrature, plan.direct, plan.labellings, plan.test_points, experiment.seed)
    return draws.measure(
        {"adaptive": rule},
        partial(probed_curves, top=top),
        range(plan.point_sets),
        mapper,
        lambda share: experiment.progress(0.8 * share),
    )["adaptive"]


def exact_limits(dist: Distribution, cap: Cap, plan: Plan, seed: int) -> tuple[ExactTier, Limits]:
    """The exact tier's part alone."""
    exact = _exact_tier(dist, cap, plan, seed)
    return exact, _limits(exact, cap, plan)


def _exact_tier(dist: Distribution, cap: Cap, plan: Plan, seed: int) -> ExactTier:
    ks_to_beat = [k_to_beat(n, cap(n)) for n in plan.far]  # a bad cap fails here, before any work
    return ExactTier(dist, seed, max(ks_to_beat, default=None))


def _limits(exact: ExactTier, cap: Cap, plan: Plan) -> Limits:
    """R*, and every floor that the ladders will be held against."""
    caps = {n: cap(n) for n in plan.direct}
    paired = paired_ks(max(caps.values()), exact.dist.n_classes)
    floors = exact.floors(range(1, paired + 1))
    for k in {*FIXED_KS, *caps.values(), *(k_to_beat(n, c) for n, c in caps.items())}:
        if paired < k <= LARGEST_K:
            floors |= exact.floors([k])
    limits = Limits(exact.risk(), dict(sorted(floors.items())), {})
    for n in plan.far:
        limits = _with_far_floors(limits, exact, n, cap(n))
    return limits


def _with_far_floors(limits: Limits, exact: ExactTier, n: int, cap: int) -> Limits:
    ks = compared_ks(n, cap)
    floors = dict(sorted((exact.floors(ks) | limits.floors).items()))
    return Limits(limits.bayes_risk, floors, limits.drops | exact.drops(ks))
