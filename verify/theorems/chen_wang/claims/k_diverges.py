"""(49). Finite form: P(k* <= K(n)) < 0.1."""

import numpy as np

from verify.distributions.distribution import CONDITIONS
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import share_bounds
from verify.statistics.verdicts import TierVerdict
from verify.theorems.chen_wang import finite_forms as forms
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.implied import RARE, Bounds, k_to_beat, show_chance
from verify.theorems.claim import Claim

_REACH = "k* > {k}"


def direct(evidence: Evidence) -> TierVerdict:
    def chance(cell: Cell, k: int) -> float:
        return share_bounds(cell["k"] <= k)[1]

    top = evidence.ladder[-1]
    K = k_to_beat(top.n, evidence.rule.cap(top.n))
    found = f"At n = {show_size(top.n)}, P(k* <= {K}) is at most {chance(top, K):.2g}"
    if not chance(top, K) < RARE:
        return TierVerdict("inconclusive", f"{found}, and it must be below {RARE}. {forms.REMEDY}")
    steps = np.unique(top["k"] - 1).tolist()  # the bound changes only at these
    ks = [K, *(k for k in steps if k > K)]
    reach = forms.direct_reach(_REACH, evidence.ladder, ks, lambda cell, k: chance(cell, k) < RARE)
    return TierVerdict("supported", f"{found}.", reach)


def far(top: Bounds) -> TierVerdict:
    """By McDiarmid's inequality."""
    found = f"P(k* <= {top.K}) is below {show_chance(top.log_chance_of_small_k(top.K))}"
    return forms.far_verdict(_REACH, top, top.escapes(top.K), found, [top.largest_escaped()])


CLAIM = Claim(
    "k_diverges",
    "k* goes to infinity, (49)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=forms.ByTier(direct, far),
    twins=(*twins.BOUNDED_K, twins.ALL_TIED),
    heading="k* → ∞",
)
