"""(15). Finite form: the rule's risk is below R(K(n)), which no fixed k <= K(n) ever gets under."""

from verify.distributions.distribution import CONDITIONS
from verify.simulation.measurements import Cell
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.finite_forms import FiniteForm
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.paired_risk import excess_at
from verify.theorems.chen_wang.polling import DIRECT_LEVEL, POLL_LEVEL, Polled
from verify.theorems.claim import Claim


def in_whole_samples(evidence: Evidence, cell: Cell, k: int) -> bool:
    at_most = excess_at(cell, cell["k"], evidence.limits).bounds(DIRECT_LEVEL)[1]
    return max(at_most, 0) < evidence.limits.floor_at_least(k)


def in_a_poll(found: Polled) -> int:
    """The largest risk of any k that k* can still be."""
    log_risks = found.poll.excess.log_upper(POLL_LEVEL)[found.k_star_above :]
    return found.largest_floor_above(log_risks.max())


def is_implied(bounds: Bounds, k: int) -> bool:
    """By Rogers and Wagner's inequality."""
    return bounds.log_risk_above_floor() < bounds.log_drop(k)


FORM = FiniteForm("the risk beats every fixed k <= {k}", in_whole_samples, in_a_poll, is_implied)
CLAIM = Claim(
    "risk_converges",
    "The adaptive risk goes to the Bayes risk, (15)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=FORM,
    twins=twins.BOUNDED_K,
    heading="risk → R*",
)
