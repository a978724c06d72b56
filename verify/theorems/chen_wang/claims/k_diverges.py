"""(49). Finite form: k* > K(n), in the polled sample, or in nine whole samples out of ten."""

from verify.distributions.distribution import CONDITIONS
from verify.simulation.measurements import Cell
from verify.statistics.bounds import clustered_share_at_most
from verify.theorems.chen_wang import twins
from verify.theorems.chen_wang.evidence import Evidence, gather
from verify.theorems.chen_wang.finite_forms import FiniteForm
from verify.theorems.chen_wang.implied import RARE, Bounds
from verify.theorems.chen_wang.polling import DIRECT_LEVEL
from verify.theorems.claim import Claim


def in_whole_samples(evidence: Evidence, cell: Cell, k: int) -> bool:
    return clustered_share_at_most(cell["k"] <= k, DIRECT_LEVEL) < RARE


FORM = FiniteForm("k* > {k}", in_whole_samples, lambda found: found.k_star_above, Bounds.escapes)
CLAIM = Claim(
    "k_diverges",
    "k* goes to infinity, (49)",
    needs=tuple(CONDITIONS),
    measure=gather,
    test=FORM,
    twins=(*twins.BOUNDED_K, twins.ALL_TIED),
    heading="k* → ∞",
)
