"""(16). Finite form: P(|L_n(k*) - R*| >= g(K(n))) < 0.1."""

import math

from verify.distributions.distribution import CONDITIONS
from verify.simulation.curves import loo_at_chosen
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import share_bounds
from verify.statistics.verdicts import TierVerdict
from verify.theorems.chen_wang import finite_forms as forms
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.implied import RARE, Bounds, k_to_beat, show_chance
from verify.theorems.claim import Claim

_REACH = "L_n(k*) is within g({k}) of R*"


def direct(evidence: Evidence) -> TierVerdict:
    top, limits = evidence.ladder[-1], evidence.limits

    def chance(cell: Cell, k: int) -> float:
        bayes = limits.bayes_risk
        near = abs(loo_at_chosen(cell) - bayes.value) + bayes.error < limits.floor_at_least(k)
        return share_bounds(~near)[1]

    K = k_to_beat(top.n, evidence.rule.cap(top.n))
    if not limits.floor_at_least(K):
        return forms.no_floor(K)
    event = f"P(|L_n(k*) - R*| >= g({K}))"
    found = f"At n = {show_size(top.n)}, {event} is at most {chance(top, K):.2g}"
    if not chance(top, K) < RARE:
        return TierVerdict("inconclusive", f"{found}, and it must be below {RARE}. {forms.REMEDY}")
    ks = [k for k in limits.floors if k >= K]
    reach = forms.direct_reach(_REACH, evidence.ladder, ks, lambda cell, k: chance(cell, k) < RARE)
    return TierVerdict("supported", f"{found}.", reach)


def far(top: Bounds) -> TierVerdict:
    """By McDiarmid's inequality."""
    shown = [k for k in top.fixed_ks if top.log_chance_of_stray_loo(k) < math.log(RARE)]
    chance = show_chance(top.log_chance_of_stray_loo(top.K))
    found = f"P(|L_n(k*) - R*| >= g({top.K})) is below {chance}"
    return forms.far_verdict(_REACH, top, top.K in shown, found, shown)


CLAIM = Claim(
    "loo_converges",
    "The leave-one-out error at k* goes to the Bayes risk, (16)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=forms.ByTier(direct, far),
    twins=twins.BOUNDED_K,
    heading="L_n(k*) → R*",
)
