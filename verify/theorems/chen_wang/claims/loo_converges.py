"""(16). Finite form: |L_n(k*) - R*| < g(K(n)), in the polled sample, or in nine out of ten."""

import math

from verify.distributions.distribution import CONDITIONS
from verify.simulation.curves import loo_at_chosen
from verify.simulation.measurements import Cell
from verify.statistics.bounds import clustered_share_at_most
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.finite_forms import FiniteForm
from verify.theorems.chen_wang.implied import RARE, Bounds
from verify.theorems.chen_wang.polling import DIRECT_LEVEL, POLL_LEVEL, Polled
from verify.theorems.claim import Claim


def in_whole_samples(evidence: Evidence, cell: Cell, k: int) -> bool:
    bayes = evidence.limits.bayes_risk
    near = abs(loo_at_chosen(cell) - bayes.value) + bayes.error < evidence.limits.floor_at_least(k)
    return clustered_share_at_most(~near, DIRECT_LEVEL) < RARE


def in_a_poll(found: Polled) -> int:
    """L_n(k*) is the least L_n(k): at most that of the cap, and at least the least of them all.

    The Bayes classifier's errors are n independent terms with mean R*, and what is missed covers
    their noise.
    """
    curve = found.poll.above_bayes
    above, below = curve.log_upper(POLL_LEVEL)[-1], (-curve).log_upper(POLL_LEVEL).max()
    return found.largest_floor_above(max(above, below))


def is_implied(bounds: Bounds, k: int) -> bool:
    """By McDiarmid's inequality."""
    return bounds.log_chance_of_stray_loo(k) < math.log(RARE)


FORM = FiniteForm("L_n(k*) is within g({k}) of R*", in_whole_samples, in_a_poll, is_implied)
CLAIM = Claim(
    "loo_converges",
    "The leave-one-out error at k* goes to the Bayes risk, (16)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=FORM,
    twins=twins.BOUNDED_K,
    heading="L_n(k*) → R*",
)
