"""Gather the three kinds of evidence on one law."""

from dataclasses import dataclass

from verify.base import stream
from verify.claims.far import Bounds, compared_ks
from verify.claims.verdicts import rival
from verify.distributions.distribution import Distribution
from verify.knn.caps import Cap
from verify.knn.rule import Rule
from verify.simulation import direct, far
from verify.simulation.direct import DirectLadder, Progress
from verify.simulation.plans import Plan
from verify.simulation.probes import FIXED_KS
from verify.theory.estimates import LogEstimate
from verify.theory.limits import LARGEST_K, ExactTier, Limits


@dataclass(frozen=True)
class Evidence:
    """Everything that was measured on one law, and nothing that was concluded."""

    rule: Rule
    plan: Plan
    limits: Limits
    direct: DirectLadder
    far: tuple[Bounds, ...]


def gather(
    dist: Distribution,
    rule: Rule,
    plan: Plan,
    seed: int,
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> Evidence:
    """Run the exact tier, then both ladders."""
    exact, limits = exact_limits(dist, rule.cap, plan, seed)
    progress(0.15)
    ladder = direct.climb(
        exact.quadrature, rule, plan, seed, threads, lambda share: progress(0.7 * share)
    )
    rungs = []
    for n in plan.far:
        k, rng = _far_k(rule.cap(n)), stream(seed, "far", n.bit_length())
        rung = far.measure(exact.quadrature, n, k, rule.distance, plan.test_points, rng)
        rungs.append(Bounds(rung, rule.cap(n), dist.dim, limits))
        progress(0.15 / len(plan.far))
    return Evidence(rule, plan, limits, ladder, tuple(rungs))


def exact_limits(
    dist: Distribution, cap: Cap, plan: Plan, seed: int, more_ks: tuple[int, ...] = ()
) -> tuple[ExactTier, Limits]:
    """R*, and every floor that the ladders will be held against."""
    caps = {n: cap(n) for n in plan.direct}
    groups = [compared_ks(n, cap(n), _far_k(cap(n))) for n in plan.far]
    exact = ExactTier(dist, seed, groups[-1][0] if groups else None)
    floors = exact.floors(range(1, direct.paired_ks(max(caps.values()), dist.n_classes) + 1))
    drops: dict[tuple[int, int], LogEstimate] = {}
    for ks in groups:
        floors = exact.floors(ks) | floors
        drops |= exact.drops(ks)
    for k in {*FIXED_KS, *more_ks, *caps.values(), *(rival(n, c) for n, c in caps.items())}:
        if 1 <= k <= LARGEST_K and k not in floors:
            floors |= exact.floors([k])
    return exact, Limits(exact.risk(), dict(sorted(floors.items())), drops)


def _far_k(cap: int) -> int:
    return min(cap, LARGEST_K)
