"""(48), (21). Finite form: for k = 1, 3, 5, g(k) > 0, and R_n(k) - R* is within 25% of it."""

import math

from verify.distributions.distribution import CONDITIONS
from verify.simulation.curves import FIXED_KS
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import LEVEL
from verify.statistics.verdicts import TierVerdict
from verify.theorems.chen_wang import finite_forms as forms
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.paired_risk import fixed_excess
from verify.theorems.claim import Claim

_NEAR = 0.25
_REACH = "every k <= {k} stays above R*"
_FOUND = "k = 1, 3 and 5 are each within 25% of a floor above R*"


def direct(evidence: Evidence) -> TierVerdict:
    """By two one-sided tests."""
    ladder, limits = evidence.ladder, evidence.limits

    def near_floor(cell: Cell, k: int) -> bool:
        g, (low, high) = limits.floors[k].value, fixed_excess(cell, k, limits).bounds(LEVEL)
        return max(g - low, high - g) < _NEAR * limits.floor_at_least(k)

    where = f"At n = {show_size(ladder[-1].n)}"
    for k in FIXED_KS:
        if not limits.floor_at_least(k):
            return forms.no_floor(k)
        if not near_floor(ladder[-1], k):
            excess, g = fixed_excess(ladder[-1], k, limits).value, limits.floors[k].value
            return TierVerdict(
                "inconclusive",
                f"{where}, R_n({k}) - R* = {excess:.3g} is not shown to be within 25% of "
                f"g({k}) = {g:.3g}. {forms.REMEDY}",
            )
    reach = forms.direct_reach(
        _REACH, ladder, FIXED_KS[-1:], lambda cell, _: all(near_floor(cell, k) for k in FIXED_KS)
    )
    return TierVerdict("supported", f"{where}, {_FOUND}.", reach)


def far(top: Bounds) -> TierVerdict:
    floors = top.limits.floors
    for k in FIXED_KS:
        if floors[k].log_value <= floors[k].log_error:
            return forms.no_floor(k)
    ks = (*FIXED_KS, *top.fixed_ks)
    shown = [k for k in ks if top.log_bias < math.log(_NEAR) + floors[k].log_lower]
    return forms.far_verdict(_REACH, top, set(FIXED_KS) <= set(shown), _FOUND, shown)


CLAIM = Claim(
    "fixed_k_gap",
    "No fixed k reaches the Bayes risk, (48) and (21)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=forms.ByTier(direct, far, about_the_rule=False),
    twins=(twins.ALL_TIED, twins.NO_OVERLAP),
    heading="fixed k stays above R*",
)
