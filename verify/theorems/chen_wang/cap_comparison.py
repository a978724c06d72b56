"""The paper's open problem by experiment: several caps on the same samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from verify.base import InputError, one_of
from verify.distributions.distribution import Distribution, require_distribution
from verify.exact.limits import Limits
from verify.rules import NotFitted
from verify.rules.caps import Cap, CapLike
from verify.rules.paper import Rule
from verify.simulation.curves import curves
from verify.simulation.measurements import Cell
from verify.simulation.plans import Plan
from verify.simulation.whole_samples import Draws, Progress, Quantities, Trial, threads_for
from verify.statistics.estimate import Estimate, power_law
from verify.theorems.chen_wang.evidence import exact_limits
from verify.theorems.chen_wang.ladder import Rung, direct_row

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


def compare_caps(
    dist: Distribution,
    caps: Iterable[CapLike] | None = None,
    seed: int = 0,
    *,
    effort: str = "standard",
    distance: str = "euclidean",
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> CapComparison:
    """Each cap is a rule of its own, and one search at the widest serves them all."""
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

    def read(rule: Rule, trial: Trial) -> Quantities:
        if not fits(rule.cap, trial.sample.n):
            raise NotFitted("It costs too much.")
        return curves(rule, trial)

    widest = Cap.of(lambda n: max((cap(n) for cap in chosen if fits(cap, n)), default=1))
    rules = {f"{cap.name} ({place})": Rule(cap, distance) for place, cap in enumerate(chosen, 1)}
    exact, limits = exact_limits(dist, widest, plan, seed)
    draws = Draws(exact.quadrature, plan.direct, plan.labellings, plan.test_points, seed)
    with threads_for(plan.direct[-1], threads) as pool:
        ladders = draws.measure(rules, read, range(plan.point_sets), pool.map, progress)
    results = (_result(rules[name].cap, cells, dim, limits) for name, cells in ladders.items())
    return CapComparison(dist.name, dim, seed, effort, distance, limits.bayes_risk, tuple(results))


def _result(cap: Cap, ladder: list[Cell], dim: int, limits: Limits) -> CapResult:
    rows = {c.n: direct_row(c, cap(c.n), limits) for c in ladder if not c.not_fitted}
    # The floor 1 / C_n and the best k's rate both bound the excess, so the slower one rules.
    floor_rate = -np.polyfit(np.log(list(rows)), [math.log(cap(n)) for n in rows], 1)[0]
    best_rate = -4 / (dim + 4)
    if floor_rate > best_rate + 0.01:
        known = f"{floor_rate:.2f}, of 1/C_n"
    else:
        known = f"{best_rate:.2f}, of n^(-4/(d+4))"
    rate = power_law({n: row.excess for n, row in rows.items() if row.excess})
    return CapResult(cap.name, tuple(rows.values()), rate, known)
