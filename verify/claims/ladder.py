"""One row of estimates for each rung, and how much data the rule needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verify.base import Floats, FrozenMap, Ints
from verify.claims.direct import Excess, excess_at, fixed_excess, loo_at_chosen
from verify.claims.far import Bounds
from verify.knn.caps import Cap
from verify.simulation.direct import DirectRung
from verify.simulation.estimators import EstimatorRung
from verify.simulation.plans import show_size
from verify.simulation.probes import FIXED_KS
from verify.theory import bounds
from verify.theory.estimates import Estimate, Tier, half_width, unseen
from verify.theory.limits import Limits


@dataclass(frozen=True)
class Rung:
    """What was found at one sample size. None marks what its tier cannot measure."""

    n: str
    log10_n: float
    tier: Tier
    status: str  # "simulated", or in the far tier "coincides" or "too costly"
    cap: int | None  # None once it is too large for JSON
    log10_cap: float
    floor: Estimate | None  # g(C_n)
    excess: Estimate | None = None  # the rule's risk above R*
    k_star: Estimate | None = None  # its mean
    k_star_above: int | None = None  # what the far tier shows k* to exceed
    loo: Estimate | None = None  # L_n(k*)
    fixed: Mapping[str, Estimate] = field(default_factory=lambda: FrozenMap({}))  # R_n(k) - R*


@dataclass(frozen=True)
class DataNeeded:
    """The n from which the rule's risk is within `tolerance` * R* of R*."""

    tolerance: float
    log10_n: float | None  # None if no rung gets there
    text: str

    def __str__(self) -> str:
        return f"Within {100 * self.tolerance:g}% of R*: {self.text}"


def mean_over_sets(values: Floats, slack: float = 0.0, if_equal: float = 0.0) -> Estimate:
    """The mean of an array whose first axis runs over independent point sets.

    Sets that all agree show no spread, and the error is then `if_equal`.
    """
    by_set = values.reshape(len(values), -1).mean(axis=1)
    return Estimate(float(by_set.mean()), (float(half_width(by_set)) or if_equal) + slack, "direct")


def mean_k(chosen: Ints) -> Estimate:
    return mean_over_sets(chosen.astype(float), if_equal=float(chosen.max()) * unseen(chosen.size))


def estimate(excess: Excess) -> Estimate:
    return mean_over_sets(excess.by_set, excess.slack)


def direct_row(rung: DirectRung, cap: Cap, limits: Limits) -> Rung:
    return _row(
        rung.n,
        cap(rung.n),
        limits,
        excess=estimate(excess_at(rung, rung.chosen, limits)),
        k_star=mean_k(rung.chosen),
        loo=mean_over_sets(loo_at_chosen(rung), if_equal=unseen(rung.n * rung.chosen.size)),
        fixed=FrozenMap({str(k): estimate(fixed_excess(rung, k, limits)) for k in FIXED_KS}),
    )


def estimator_row(rung: EstimatorRung, cap: Cap, limits: Limits) -> Rung:
    k_star = None if rung.chosen is None else mean_k(rung.chosen)
    excess = mean_over_sets(rung.excess, if_equal=unseen(rung.test_points))
    return _row(rung.n, cap(rung.n), limits, excess=excess, k_star=k_star)


def far_row(found: Bounds) -> Rung:
    """The adaptive risk is given as R_n(C_n), with Rogers and Wagner's bound in its error."""
    rung, limits = found.rung, found.limits
    if rung.status == "too costly":
        return _row(rung.n, found.cap, limits, "far", rung.status)

    def excess(k: int, extra_error: float = 0.0) -> Estimate:
        g, bias = limits.floors[k], float(rung.bias[:, k - 1].mean())
        return Estimate(g.value + bias, g.error + rung.error(k) + extra_error, "far", g.resolved)

    choice = math.exp(min(0, bounds.log_rogers_wagner(found.log_n, found.cap)))
    unmeasured = limits.floors[found.k].value if found.cap > found.k else 0.0
    return _row(
        rung.n,
        found.cap,
        limits,
        "far",
        rung.status,
        excess=excess(found.k, choice + unmeasured),
        k_star_above=found.largest_escaped() or None,
        fixed=FrozenMap({str(k): excess(k) for k in FIXED_KS}),
    )


def _row(
    n: int, cap: int, limits: Limits, tier: Tier = "direct", status: str = "simulated", **found: Any
) -> Rung:
    g = limits.floors.get(cap)
    floor = Estimate(g.value, g.error, "exact", g.resolved) if g else None
    small_cap = cap if cap < 2**53 else None
    return Rung(
        show_size(n), math.log10(n), tier, status, small_cap, math.log10(cap), floor, **found
    )


def data_needed(ladder: Sequence[Rung], bayes_risk: Estimate, tolerance: float) -> DataNeeded:
    """Where the excess risk crosses the tolerance for good.

    Between rungs it is taken to be a power of log n, as 1 / C_n is for the paper's cap.
    """
    target = tolerance * bayes_risk.value
    if not (bayes_risk.resolved and target > 0):
        return DataNeeded(tolerance, None, "unknown, since R* is not shown to be above 0")
    # A rung counts if it is measured well, or if even its upper bound is within the target.
    known = [
        (rung, e.value)
        for rung in ladder
        if (e := rung.excess) and (e.error < e.value or e.value + e.error <= target)
    ]
    above = [i for i, (_, excess) in enumerate(known) if excess > target]
    if not known:
        return DataNeeded(tolerance, None, "unknown, since no rung is measured well enough")
    if not above:
        return DataNeeded(tolerance, known[0][0].log10_n, f"n = {known[0][0].n} or less")
    if above[-1] == len(known) - 1:
        return DataNeeded(tolerance, None, f"more than n = {known[-1][0].n}")
    (before, high), (after, low) = known[above[-1] : above[-1] + 2]
    share = math.log(high / target) / math.log(high / max(low, 1e-3 * target))
    power = float(before.log10_n * np.power(after.log10_n / before.log10_n, share))
    return DataNeeded(tolerance, power, f"about n = 10^{power:.{int(power < 10)}f}")
