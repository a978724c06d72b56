"""One row of estimates for each rung."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
    status: str  # "simulated" or "not fitted", or in the far tier "coincides" or "too costly"
    cap: int | None  # None once it is too large for JSON
    log10_cap: float
    floor: Estimate | None  # g(C_n)
    excess: Estimate | None = None  # the rule's risk above R*
    k_star: Estimate | None = None  # its mean
    k_star_above: int | None = None  # what the far tier shows k* to exceed
    loo: Estimate | None = None  # L_n(k*)
    fixed: Mapping[str, Estimate] = field(default_factory=lambda: FrozenMap({}))  # R_n(k) - R*
    reason: str = ""  # why a classifier was not fitted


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
    if rung.not_fitted:
        return _row(rung.n, cap(rung.n), limits, status="not fitted", reason=rung.not_fitted)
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
