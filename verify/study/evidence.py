"""Gather the three kinds of evidence on one law."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from verify.base import stream
from verify.claims.far import Bounds, compared_ks, followed_k
from verify.claims.verdicts import rival
from verify.distributions.distribution import Distribution
from verify.knn.caps import Cap
from verify.knn.rule import Rule
from verify.simulation import direct, far
from verify.simulation.direct import DirectLadder, Progress
from verify.simulation.far import FarRung
from verify.simulation.plans import Plan
from verify.simulation.probes import FIXED_KS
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
    unsettled: Callable[[Evidence], bool] = lambda evidence: False,
) -> Evidence:
    """Run the exact tier and both ladders side by side, and further rungs while `unsettled`."""
    if plan.further:  # no top was asked for, so the ladder ends where the cap's function does
        sizes, further = (tuple(filter(rule.cap.takes, ns)) for ns in (plan.far, plan.further))
        plan = replace(plan, far=sizes, further=further if sizes else ())
    exact = _exact_tier(dist, rule.cap, plan, seed)

    def far_rung(n: int) -> FarRung:
        k, rng = max(followed_k(n, rule.cap(n)), *FIXED_KS), stream(seed, "far", n.bit_length())
        rung = far.measure(exact.quadrature, n, k, rule.distance, plan.test_points, rng)
        progress(0.2 / len(plan.far))
        return rung

    def evidence() -> Evidence:
        bounds = tuple(Bounds(rung, rule.cap(rung.n), dist.dim, limits) for rung in rungs)
        return Evidence(rule, plan, limits, ladder, bounds)

    with threads_for(plan, threads) as pool:
        coming_limits = pool.submit(_limits, exact, rule.cap, plan)
        coming_rungs = pool.map(far_rung, plan.far)
        ladder = direct.climb(
            exact.quadrature, rule, plan, seed, pool.map, lambda share: progress(0.8 * share)
        )
        limits, rungs = coming_limits.result(), list(coming_rungs)
    for n in plan.further:
        if not unsettled(evidence()):
            break
        plan = replace(plan, far=(*plan.far, n))
        limits = _with_far_floors(limits, exact, n, rule.cap(n))
        rungs.append(far_rung(n))
    return evidence()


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
    rivals = [rival(n, cap(n)) for n in plan.far]  # a bad cap fails here, before any work
    return ExactTier(dist, seed, max(rivals, default=None))


def _limits(exact: ExactTier, cap: Cap, plan: Plan, more_ks: tuple[int, ...] = ()) -> Limits:
    """R*, and every floor that the ladders will be held against."""
    caps = {n: cap(n) for n in plan.direct}
    paired = direct.paired_ks(max(caps.values()), exact.dist.n_classes)
    floors = exact.floors(range(1, paired + 1))
    for k in {*FIXED_KS, *more_ks, *caps.values(), *(rival(n, c) for n, c in caps.items())}:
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
