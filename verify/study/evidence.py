"""Gather the three kinds of evidence on one law."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from verify.base import stream
from verify.claims.far import Bounds, compared_ks
from verify.claims.verdicts import rival
from verify.distributions.distribution import Distribution
from verify.knn.caps import Cap
from verify.knn.rule import Rule
from verify.simulation import direct, far
from verify.simulation.direct import DirectLadder, Progress
from verify.simulation.far import FarRung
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
    """Run the exact tier and both ladders, side by side."""
    exact = _exact_tier(dist, rule.cap, plan, seed)

    def far_rung(n: int) -> FarRung:
        k, rng = max(_far_k(rule.cap(n)), *FIXED_KS), stream(seed, "far", n.bit_length())
        rung = far.measure(exact.quadrature, n, k, rule.distance, plan.test_points, rng)
        progress(0.2 / len(plan.far))
        return rung

    with threads_for(plan, threads) as pool:
        limits = pool.submit(_limits, exact, rule.cap, plan)
        rungs = pool.map(far_rung, plan.far)
        ladder = direct.climb(
            exact.quadrature, rule, plan, seed, pool.map, lambda share: progress(0.8 * share)
        )
        bounds = tuple(Bounds(r, rule.cap(r.n), dist.dim, limits.result()) for r in rungs)
    return Evidence(rule, plan, limits.result(), ladder, bounds)


@contextmanager
def threads_for(plan: Plan, threads: int) -> Iterator[ThreadPoolExecutor]:
    """Our own threads in place of BLAS's, which would only spin against them."""
    # A point set takes about 150 bytes a point, so the largest go one at a time.
    pool = ThreadPoolExecutor(max(1, min(threads, 4_000_000 // plan.direct[-1])))
    with threadpool_limits(1, "blas"):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def exact_limits(
    dist: Distribution, cap: Cap, plan: Plan, seed: int, more_ks: tuple[int, ...] = ()
) -> tuple[ExactTier, Limits]:
    """The exact tier's part alone."""
    exact = _exact_tier(dist, cap, plan, seed)
    return exact, _limits(exact, cap, plan, more_ks)


def _exact_tier(dist: Distribution, cap: Cap, plan: Plan, seed: int) -> ExactTier:
    rivals = [rival(n, _far_k(cap(n))) for n in plan.far]  # a bad cap fails here, before any work
    return ExactTier(dist, seed, max(rivals, default=None))


def _limits(exact: ExactTier, cap: Cap, plan: Plan, more_ks: tuple[int, ...] = ()) -> Limits:
    """R*, and every floor that the ladders will be held against."""
    caps, dist = {n: cap(n) for n in plan.direct}, exact.dist
    groups = [compared_ks(n, cap(n), _far_k(cap(n))) for n in plan.far]
    floors = exact.floors(range(1, direct.paired_ks(max(caps.values()), dist.n_classes) + 1))
    drops: dict[tuple[int, int], LogEstimate] = {}
    for ks in groups:
        floors = exact.floors(ks) | floors
        drops |= exact.drops(ks)
    for k in {*FIXED_KS, *more_ks, *caps.values(), *(rival(n, c) for n, c in caps.items())}:
        if 1 <= k <= LARGEST_K and k not in floors:
            floors |= exact.floors([k])
    return Limits(exact.risk(), dict(sorted(floors.items())), drops)


def _far_k(cap: int) -> int:
    return min(cap, LARGEST_K)
