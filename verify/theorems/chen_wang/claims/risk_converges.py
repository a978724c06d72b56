"""(15). Finite form: the risk is below (R(K(n)) + R(C_n)) / 2."""

import math

import numpy as np

from verify.distributions.distribution import CONDITIONS
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import LEVEL
from verify.statistics.estimate import log_minus
from verify.statistics.verdicts import TierVerdict
from verify.theorems.chen_wang import finite_forms as forms
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.implied import Bounds, k_to_beat
from verify.theorems.chen_wang.paired_risk import excess_at
from verify.theorems.claim import Claim

_REACH = "the risk beats every fixed k <= {k}"


def direct(evidence: Evidence) -> TierVerdict:
    top, limits = evidence.ladder[-1], evidence.limits
    C, floor = evidence.rule.cap(top.n), limits.floor_at_least
    K = k_to_beat(top.n, C)

    def at_most(cell: Cell) -> float:
        return excess_at(cell, cell["k"], limits).bounds(LEVEL)[1]

    if not floor(K):
        return forms.no_floor(K)
    target = (floor(K) + floor(C)) / 2
    found = f"At n = {show_size(top.n)} the risk is at most {at_most(top):.3g} above R*"
    goal = f"{target:.3g}, which is halfway between g({K}) and g({C})"
    if not at_most(top) < target:
        return TierVerdict("inconclusive", f"{found}, not below {goal}. {forms.REMEDY}")
    ladder, ks = evidence.ladder, limits.floors
    reach = forms.direct_reach(_REACH, ladder, ks, lambda cell, k: at_most(cell) < floor(k))
    return TierVerdict("supported", f"{found}, below {goal}.", reach)


def far(top: Bounds) -> TierVerdict:
    """By Rogers and Wagner's inequality."""
    log_room = top.log_drop(top.K)
    if top.cap > top.k:  # g(C_n) is unknown, and may be as low as 0
        g = top.limits.floors[top.k]
        log_room = log_minus(log_room, float(np.logaddexp(g.log_value, g.log_error)))
    log_above = top.log_risk_above_floor()
    shown = [k for k in top.fixed_ks if log_above < top.log_drop(k)]
    found = f"the risk is below halfway between R({top.K}) and R(C_n)"
    return forms.far_verdict(_REACH, top, log_above < log_room - math.log(2), found, shown)


CLAIM = Claim(
    "risk_converges",
    "The adaptive risk goes to the Bayes risk, (15)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=forms.ByTier(direct, far),
    twins=twins.BOUNDED_K,
    heading="risk → R*",
)
