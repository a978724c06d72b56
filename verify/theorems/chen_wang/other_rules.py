"""What whole samples can say of any other rule. No limit is stated: they cannot show one."""

import math
from dataclasses import dataclass, replace

from verify.base import InputError, positive_number
from verify.exact.limits import ExactTier
from verify.rules import Learner
from verify.simulation.grid import excess_of
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.simulation.whole_samples import Draws, score
from verify.statistics.bounds import LEVEL, share_bounds
from verify.statistics.estimate import Estimate
from verify.statistics.verdicts import TierVerdict, Verdict, outcome_of
from verify.theorems.chen_wang.ladder import Rung, mean_k
from verify.theorems.claim import Experiment

_LOOKS = (16, 64)  # point sets. The second is taken if the first settles nothing
_LEVEL = LEVEL / len(_LOOKS)
_FALSE_ALARMS = 1e-3 / len(_LOOKS)
_STALLED = 0.9  # of the excess risk at a tenth of the size, or less


@dataclass(frozen=True)
class Measured:
    bayes_risk: Estimate
    tolerance: float
    ladder: list[Cell]

    def rows(self) -> tuple[Rung, ...]:
        def row(cell: Cell) -> Rung:
            at = Rung(show_size(cell.n), math.log10(cell.n), "direct", "simulated")
            if cell.not_fitted:
                return replace(at, status="not fitted", reason=cell.not_fitted)
            k = mean_k(cell) if cell["k"].any() else None
            return replace(at, excess=self._excess(cell), k_star=k)

        return tuple(map(row, self.ladder))

    def verdicts(self) -> dict[str, Verdict]:
        near = f"The risk is within {100 * self.tolerance:g}% of R*"
        tests = {"risk_converges": (f"{near} at the largest n", self._risk_is_near)}
        if any(not cell.not_fitted and cell["k"].any() for cell in self.ladder):
            tests = {"k_diverges": ("Its k still grows at the largest n", self._k_grows)} | tests
        found = {}
        for name, (statement, test) in tests.items():
            refused = [show_size(cell.n) for cell in self.ladder[-2:] if cell.not_fitted]
            reason = (
                f"It was not fitted at n = {' and '.join(refused)}, and the top two are needed."
            )
            tier = TierVerdict("inconclusive", reason) if refused else test(*self.ladder[-2:])
            found[name] = replace(Verdict.of_tiers({"direct": tier}), statement=statement)
        return found

    def _risk_is_near(self, below: Cell, top: Cell) -> TierVerdict:
        excess, share = self._excess(top), f"{100 * self.tolerance:g}% of R*"
        over, n = excess - self.tolerance * self.bayes_risk, show_size(top.n)
        found = f"At n = {n} the risk is {excess.value:.3g} above R*"
        if over.bounds(_LEVEL)[1] < 0:
            return TierVerdict("supported", f"{found}, and is shown to be within {share}.")
        if over.bounds(_FALSE_ALARMS)[0] <= 0:
            return TierVerdict("inconclusive", f"{found}, too near {share} to say on which side.")
        found, span = (
            f"{found}, which is more than {share}",
            f"from n = {show_size(below.n)} to {n}",
        )
        left = excess - _STALLED * self._excess(below)
        # Its k may rest for a while, as C_n does, and then rise again.
        resting = any(map(self._rises, self.ladder, self.ladder[1:]))
        if left.bounds(_FALSE_ALARMS)[0] > 0 and not resting:
            fall = f"{span} that excess fell by less than a tenth"
            return TierVerdict("contradicted", f"{found}, and it has stopped falling: {fall}.")
        return TierVerdict("inconclusive", f"{found}. It is not shown to have stopped {span}.")

    def _k_grows(self, below: Cell, top: Cell) -> TierVerdict:
        grows, span = self._rises(below, top), f"n = {show_size(below.n)} to {show_size(top.n)}"
        count = f"{(top['k'] > below['k']).sum()} of {top.point_sets} samples"
        seen = "is" if grows else "is not"
        reason = f"From {span} its k rose in {count}, so it {seen} shown to rise in most."
        return TierVerdict(outcome_of(grows), reason)

    def _rises(self, below: Cell, top: Cell) -> bool:
        if below.not_fitted or top.not_fitted:
            return False
        return share_bounds((top["k"] > below["k"]) & (below["k"] > 0), _LEVEL)[0] > 0.5

    def _excess(self, cell: Cell) -> Estimate:
        return excess_of(cell, 1, self.bayes_risk.value)


def measure(rule: Learner, tolerance: float, experiment: Experiment) -> Measured:
    """The rule's excess risk and its k, up the direct ladder, with one labelling of each set."""
    positive_number("tolerance", tolerance)
    plan, exact = experiment.plan, ExactTier(experiment.dist, experiment.seed)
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
