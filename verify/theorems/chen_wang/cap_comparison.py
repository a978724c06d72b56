"""The paper's open problem by experiment: several caps on the same samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from verify.base import InputError, one_of
from verify.distributions.distribution import Distribution, require_distribution
from verify.exact.limits import ExactTier
from verify.rules import NotFitted
from verify.rules.caps import Cap, CapLike
from verify.rules.paper import Rule
from verify.simulation.curves import curves
from verify.simulation.plans import Plan
from verify.simulation.whole_samples import Draws, Progress, Quantities, Trial, own_threads
from verify.statistics.estimate import Estimate, power_law
from verify.theorems.chen_wang.evidence import exact_limits
from verify.theorems.chen_wang.ladder import Rung, direct_row
from verify.theorems.samworth.constants import VANISHES, regret_constants

_TOP_POWER = {"quick": 3.5, "standard": 4, "thorough": 5}
_MOST_VOTES = {"quick": 5e6, "standard": 2e7, "thorough": 2e9}  # n * C_n: a cap stops there


@dataclass(frozen=True)
class CapResult:
    name: str
    ladder: tuple[Rung, ...]
    rate: Estimate | None  # the slope of log excess risk against log n
    known_rate: str  # "none" where the conditions of neither known rate hold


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
    with own_threads(threads) as pool:
        ladders = draws.measure(rules, read, range(plan.point_sets), pool, progress)
    theory, results = _Theory.of(exact, distance), []
    for name, ladder in ladders.items():
        cap = rules[name].cap
        rows = {c.n: direct_row(c, cap(c.n), limits) for c in ladder if not c.not_fitted}
        rate = power_law({n: row.excess for n, row in rows.items() if row.excess})
        results.append(CapResult(cap.name, tuple(rows.values()), rate, theory.rate(cap, [*rows])))
    return CapComparison(dist.name, dim, seed, effort, distance, limits.bayes_risk, tuple(results))


@dataclass(frozen=True)
class _Theory:
    """Which of the known rates have their conditions met on one law."""

    dim: int
    floor_is_one_over_k: bool
    obstacle: str  # to Samworth's expansion

    @classmethod
    def of(cls, exact: ExactTier, distance: str) -> _Theory:
        law, floors = exact.dist, exact.floors([499, 1999])
        slope = power_law(floors)
        holds = slope is not None and abs(slope.value + 1) < 0.1 + slope.error < 0.3
        covered = law.n_classes == 2 and (distance == "euclidean" or law.dim == 1)
        obstacle = regret_constants(law, exact.seed, precision=1).obstacle if covered else "-"
        return cls(law.dim, holds, obstacle)

    def rate(self, cap: Cap, sizes: list[int]) -> str:
        """The floor 1 / C_n and the best k's rate both bound the excess, so the slower rules."""
        floor = -np.polyfit(np.log(sizes), [math.log(cap(n)) for n in sizes], 1)[0]
        best = -4 / (self.dim + 4)
        below_every_power = cap.takes(10**300) and cap(10**300) < 10**15
        if below_every_power or floor > best + 0.01:
            bias_is_less = below_every_power or self.obstacle in ("", VANISHES)
            return f"{floor:.2f}, of 1/C_n" if self.floor_is_one_over_k and bias_is_less else "none"
        return "none" if self.obstacle else f"{best:.2f}, of n^(-4/(d+4))"
