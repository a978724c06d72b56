"""What whole samples can say of any other rule. No limit is stated: they cannot show one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap

from verify.base import InputError
from verify.exact.limits import ExactTier
from verify.rules import knn
from verify.rules.paper import Rule
from verify.simulation.grid import excess_of
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.simulation.whole_samples import Draws, score
from verify.statistics.bounds import LEVEL, share_bounds
from verify.statistics.estimate import Estimate
from verify.statistics.verdicts import TierVerdict, Verdict, outcome_of
from verify.theorems.chen_wang.ladder import Rung, mean_k
from verify.theorems.chen_wang.twins import with_rule
from verify.theorems.claim import Claim, Experiment

_LOOKS = (16, 64)  # point sets. The second is taken if the first settles nothing
_LEVEL = LEVEL / len(_LOOKS)
_FALSE_ALARMS = 1e-3 / len(_LOOKS)
_STALLED = 0.9  # of the excess risk at a tenth of the size, or less


@dataclass(frozen=True)
class Measured:
    bayes_risk: Estimate
    tolerance: float
    ladder: list[Cell]

    def excess(self, cell: Cell) -> Estimate:
        return excess_of(cell, 1, self.bayes_risk.value)

    def row(self, cell: Cell) -> Rung:
        at = Rung(show_size(cell.n), math.log10(cell.n), "direct", "simulated")
        if cell.not_fitted:
            return replace(at, status="not fitted", reason=cell.not_fitted)
        return replace(at, excess=self.excess(cell), k_star=mean_k(cell) if _has_k(cell) else None)

    def verdicts(self) -> dict[str, Verdict]:
        """On the claims that apply: the first is only for a rule that chooses a k."""
        claims = claims_at(self.tolerance)[not any(map(_has_k, self.ladder)) :]
        return {claim.name: claim.verdict(self) for claim in claims}


def claims_at(tolerance: float) -> tuple[Claim[Measured], ...]:
    measured = partial(measure, tolerance=tolerance)
    return (
        Claim(
            "k_diverges",
            "Its k still grows at the largest n",
            (),
            measured,
            partial(_on_top_two, _k_grows),
            (with_rule("k stops at 3", Rule(lambda n: 3)),),
        ),
        Claim(
            "risk_converges",
            f"The risk is within {100 * tolerance:g}% of R* at the largest n",
            (),
            measured,
            partial(_on_top_two, _risk_is_near),
            (with_rule("k is always 15", knn(15)),),
        ),
    )


def measure(experiment: Experiment, tolerance: float) -> Measured:
    """The rule's excess risk and its k, up the direct ladder, with one labelling of each set."""
    rule, plan = experiment.rule, experiment.plan
    exact = ExactTier(experiment.dist, experiment.seed)
    draws = Draws(exact.quadrature, plan.direct, 1, 2 * plan.test_points, experiment.seed)

    def ladder(sets: range) -> list[Cell]:
        def progress(share: float) -> None:
            experiment.progress(share * len(sets) / _LOOKS[-1])

        return draws.measure({str(rule): rule}, score, sets, progress=progress)[str(rule)]

    found = Measured(exact.risk(), tolerance, ladder(range(_LOOKS[0])))
    if all(cell.not_fitted for cell in found.ladder):
        raise InputError(found.ladder[-1].not_fitted)
    if any(verdict.outcome == "inconclusive" for verdict in found.verdicts().values()):
        more = zip(found.ladder, ladder(range(*_LOOKS)), strict=True)
        found = replace(found, ladder=[first + second for first, second in more])
    return found


def _on_top_two(test: Callable[[Measured, Cell, Cell], TierVerdict], found: Measured) -> Verdict:
    refused = " and ".join(show_size(cell.n) for cell in found.ladder[-2:] if cell.not_fitted)
    reason = f"It was not fitted at n = {refused}, and the top two sizes are needed."
    tier = TierVerdict("inconclusive", reason) if refused else test(found, *found.ladder[-2:])
    return Verdict.of_tiers({"direct": tier})


def _risk_is_near(found: Measured, below: Cell, top: Cell) -> TierVerdict:
    excess, allowed = found.excess(top), found.tolerance * found.bayes_risk
    share = f"{100 * found.tolerance:g}% of R* ({allowed.value:.3g})"
    over, n = excess - allowed, show_size(top.n)
    said = f"At n = {n} the risk is {excess.value:.3g} above R*"
    if over.bounds(_LEVEL)[1] < 0:
        return TierVerdict("supported", f"{said}, and is shown to be within {share}.")
    if over.bounds(_FALSE_ALARMS)[0] <= 0:
        return TierVerdict("inconclusive", f"{said}, too near {share} to say on which side.")
    said, span = f"{said}, which is more than {share}", f"from n = {show_size(below.n)} to {n}"
    left = excess - _STALLED * found.excess(below)
    # Its k may rest for a while, as C_n does, and then rise again.
    resting = any(starmap(_rises, pairwise(found.ladder)))
    if left.bounds(_FALSE_ALARMS)[0] > 0 and not resting:
        fall = f"{span} that excess fell by less than a tenth"
        return TierVerdict("contradicted", f"{said}, and it has stopped falling: {fall}.")
    return TierVerdict("inconclusive", f"{said}. It is not shown to have stopped falling {span}.")


def _k_grows(found: Measured, below: Cell, top: Cell) -> TierVerdict:
    grows, span = _rises(below, top), f"n = {show_size(below.n)} to {show_size(top.n)}"
    count = f"{(top['k'] > below['k']).sum()} of {top.point_sets} samples"
    seen = "is" if grows else "is not"
    reason = f"From {span} its k rose in {count}, so it {seen} shown to rise in most."
    return TierVerdict(outcome_of(grows), reason)


def _rises(below: Cell, top: Cell) -> bool:
    if not (_has_k(below) and _has_k(top)):
        return False
    rose = (top["k"] > below["k"]) & (below["k"] > 0)
    return share_bounds(int(rose.sum()), rose.size, _LEVEL)[0] > 0.5


def _has_k(cell: Cell) -> bool:
    return not cell.not_fitted and bool(cell["k"].any())
