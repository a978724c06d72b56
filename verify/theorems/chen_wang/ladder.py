"""One row of estimates for each rung."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from verify.exact import inequalities
from verify.exact.limits import Limits
from verify.simulation.blind_spots import log_strip_mass
from verify.simulation.curves import FIXED_KS, loo_at_chosen
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.estimate import Estimate, Tier, undrawn_chance
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.paired_risk import excess_at, fixed_excess


@dataclass(frozen=True)
class Rung:
    """What was found at one sample size. None marks what its tier cannot measure."""

    n: str
    log10_n: float
    tier: Tier
    status: str  # "simulated" or "not fitted", or in the far tier "coincides" or "too costly"
    cap: int | None = None  # None once it is too large for JSON
    log10_cap: float | None = None
    floor: Estimate | None = None  # g(C_n)
    excess: Estimate | None = None  # the rule's risk above R*
    k_star: Estimate | None = None  # its mean
    k_star_above: int | None = None  # what the inequalities imply that k* exceeds
    k_star_polled: int | None = None  # what a poll saw it exceed
    loo: Estimate | None = None  # L_n(k*)
    fixed: Mapping[str, Estimate] = frozendict()  # R_n(k) - R*
    reason: str = ""  # why a classifier was not fitted


def mean_k(cell: Cell) -> Estimate:
    return cell.mean(cell["k"], if_equal=float(cell["k"].max()) * undrawn_chance(cell["k"].size))


def direct_row(cell: Cell, cap: int, limits: Limits) -> Rung:
    return _row(
        cell.n,
        cap,
        limits,
        excess=excess_at(cell, cell["k"], limits),
        k_star=mean_k(cell),
        loo=cell.mean(loo_at_chosen(cell), if_equal=undrawn_chance(cell.n * cell["k"].size)),
        fixed=frozendict({str(k): fixed_excess(cell, k, limits) for k in FIXED_KS}),
    )


def far_row(found: Bounds, polled: int | None = None) -> Rung:
    """The adaptive risk is given as R_n(C_n), with Rogers and Wagner's bound in its error."""
    rung, limits = found.rung, found.limits
    if rung.status == "too costly":
        return _row(rung.n, found.cap, limits, "far", rung.status)

    strip = math.exp(log_strip_mass(rung.n, found.k, found.dim, found.jumps))

    def excess(k: int, extra_error: float = 0.0) -> Estimate:
        g, bias = limits.floors[k], float(rung.bias[:, k - 1].mean())
        return Estimate(
            g.value + bias, g.error + rung.error(k) + strip + extra_error, "far", g.resolved
        )

    choice = math.exp(min(0, inequalities.log_rogers_wagner(found.log_n, found.cap)))
    unmeasured = limits.floors[found.k].value if found.cap > found.k else 0.0
    return _row(
        rung.n,
        found.cap,
        limits,
        "far",
        rung.status,
        excess=excess(found.k, choice + unmeasured),
        k_star_above=found.largest_escaped() or None,
        k_star_polled=polled,
        fixed=frozendict({str(k): excess(k) for k in FIXED_KS}),
    )


def _row(
    n: int, cap: int, limits: Limits, tier: Tier = "direct", status: str = "simulated", **found: Any
) -> Rung:
    small_cap, floor = cap if cap < 2**53 else None, limits.floors.get(cap)
    return Rung(
        show_size(n), math.log10(n), tier, status, small_cap, math.log10(cap), floor, **found
    )
