"""(48), (21). Finite form: for k = 1, 3, 5, g(k) > 0, and R_n(k) - R* is within 25% of it."""

import math

from verify.distributions.distribution import CONDITIONS
from verify.exact.limits import Limits
from verify.simulation.curves import FIXED_KS
from verify.simulation.measurements import Cell
from verify.statistics.estimate import Estimate
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.finite_forms import FiniteForm
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.paired_risk import fixed_excess
from verify.theorems.chen_wang.polling import DIRECT_LEVEL, POLL_LEVEL, Polled, leading
from verify.theorems.claim import Claim

_NEAR = 0.25


def in_whole_samples(evidence: Evidence, cell: Cell, reach: int) -> bool:
    limits = evidence.limits
    return all(_near(fixed_excess(cell, k, limits), k, limits, DIRECT_LEVEL) for k in FIXED_KS)


def in_a_poll(found: Polled) -> int:
    """Beyond k = 5, the reach is how far the polled risk stays above R*."""
    excess, missed = found.poll.excess, Estimate(0, math.exp(found.log_missed), "far")
    ks = [k for k in FIXED_KS if k <= found.poll.cap]
    if not all(_near(excess.at(k) + missed, k, found.limits, POLL_LEVEL) for k in ks):
        return 0
    return leading(excess.log_lower(POLL_LEVEL) > found.log_missed)


def is_implied(bounds: Bounds, k: int) -> bool:
    return bounds.log_bias < math.log(_NEAR) + bounds.limits.floors[k].log_lower


def _near(excess: Estimate, k: int, limits: Limits, level: float) -> bool:
    """By two one-sided tests."""
    g, (low, high) = limits.floors[k], excess.bounds(level)
    return max(g.value - low, high - g.value) < _NEAR * limits.floor_at_least(k)


FORM = FiniteForm(
    "every k <= {k} stays above R*", in_whole_samples, in_a_poll, is_implied, max(FIXED_KS)
)
CLAIM = Claim(
    "fixed_k_gap",
    "No fixed k reaches the Bayes risk, (48) and (21)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=FORM,
    twins=(twins.ALL_TIED, twins.NO_OVERLAP),
    heading="fixed k stays above R*",
)
