"""The paper's open problem by experiment: several caps on the same samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from verify.base import InputError, one_of
from verify.claims import ladder
from verify.claims.direct import excess_at
from verify.claims.ladder import Rung
from verify.claims.rates import fitted_rate
from verify.distributions.distribution import Distribution, require_distribution
from verify.knn.caps import Cap, CapLike
from verify.knn.rule import Rule
from verify.simulation import direct
from verify.simulation.direct import DirectRung, Progress
from verify.simulation.plans import Plan
from verify.study.evidence import exact_limits, threads_for
from verify.theory.estimates import Estimate
from verify.theory.limits import Limits

_TOP_POWER = {"quick": 3.5, "standard": 4, "thorough": 5}
_MOST_VOTES = {"quick": 5e6, "standard": 2e7, "thorough": 2e9}  # n * C_n: a cap stops there


@dataclass(frozen=True)
class CapResult:
    name: str
    ladder: tuple[Rung, ...]
    rate: Estimate | None  # the slope of log excess risk against log n
    known_rate: str


@dataclass(frozen=True, repr=False)
class CapComparison:
    name: str
    dim: int
    seed: int
    effort: str
    distance: str
    bayes_risk: Estimate
    caps: tuple[CapResult, ...]


def usual_caps(dim: int) -> list[Cap]:
    """The paper's caps, those just beyond them, and the classical powers of n."""
    logs = [Cap.log_power(0.5), Cap.log_power(), Cap.closing(), Cap.log_power(1), Cap.log_power(2)]
    return [*logs, Cap.power(0.5), Cap.power(4 / (dim + 4)), Cap.all()]


def compare(
    dist: Distribution,
    caps: Iterable[CapLike] | None = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    distance: str = "euclidean",
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> CapComparison:
    """One search at the widest cap serves them all: each cap takes its first C_n errors."""
    dim = require_distribution(dist).dim
    if isinstance(caps, str) or callable(caps):
        caps = [caps]
    chosen = list(dict.fromkeys(usual_caps(dim) if caps is None else map(Cap.of, caps)))
    if not chosen:
        raise InputError("caps is empty. Give at least one cap, or None for the usual ones.")
    top = _TOP_POWER[one_of("effort", effort, _TOP_POWER)]
    plan = Plan(tuple(round(10**power) for power in np.arange(2, top + 0.1, 0.5)), far=())

    def fits(cap: Cap, n: int) -> bool:
        return n * cap(n) <= _MOST_VOTES[effort]

    rule = Rule(lambda n: max((cap(n) for cap in chosen if fits(cap, n)), default=1), distance)
    exact, limits = exact_limits(dist, rule.cap, plan, seed)
    with threads_for(plan, threads) as pool:
        rungs = direct.climb(exact.quadrature, rule, plan, seed, pool.map, progress).rungs
    results = (
        _result(cap, [_capped(r, cap(r.n)) for r in rungs if fits(cap, r.n)], dim, limits)
        for cap in chosen
    )
    return CapComparison(dist.name, dim, seed, effort, distance, limits.bayes_risk, tuple(results))


def _capped(rung: DirectRung, cap: int) -> DirectRung:
    errors = rung.errors[..., :cap]
    return replace(rung, cap=cap, errors=errors, chosen=Rule().choose(errors))


def _result(cap: Cap, rungs: list[DirectRung], dim: int, limits: Limits) -> CapResult:
    sizes = [rung.n for rung in rungs]
    excess = np.array([excess_at(rung, rung.chosen, limits).by_set for rung in rungs])
    # The floor 1 / C_n and the best k's rate both bound the excess, so the slower one rules.
    floor_rate = -np.polyfit(np.log(sizes), [math.log(cap(n)) for n in sizes], 1)[0]
    best_rate = -4 / (dim + 4)
    if floor_rate > best_rate + 0.01:
        known = f"{floor_rate:.2f}, of 1/C_n"
    else:
        known = f"{best_rate:.2f}, of n^(-4/(d+4))"
    rows = tuple(ladder.direct_row(rung, cap, limits) for rung in rungs)
    return CapResult(cap.name, rows, fitted_rate(sizes, excess), known)
