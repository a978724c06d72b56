"""What the finite forms of the claims share."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from verify.rules.caps import Cap
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.verdicts import Reach, TierVerdict, Verdict
from verify.theorems.chen_wang.evidence import Evidence
from verify.theorems.chen_wang.exact_checks import ABOUT_THE_RULE
from verify.theorems.chen_wang.implied import Bounds, k_to_beat

REMEDY = "If the claim holds, a larger n would show it."


@dataclass(frozen=True)
class ByTier:
    """A claim's test in each tier. All of it rests on the exact checks."""

    direct: Callable[[Evidence], TierVerdict]
    far: Callable[[Bounds], TierVerdict]
    about_the_rule: bool = True

    def __call__(self, evidence: Evidence) -> Verdict:
        plan, cap = evidence.plan, evidence.rule.cap
        tiers = {"direct": self._stall(plan.direct, cap) or self.direct(evidence)}
        if evidence.far:
            top = evidence.far[-1]
            stall = self._stall(plan.direct + plan.far, cap)
            tiers["far"] = stall or _too_costly(top) or self.far(top)
        for name, check in reversed(evidence.exact_checks.items()):
            if not check.passed:
                reason = f"An exact check failed. {check.statement}: {check.detail}."
                if self.about_the_rule or name not in ABOUT_THE_RULE:
                    tiers["direct"] = TierVerdict("contradicted", reason)
                if evidence.far:  # it describes the rule as defined, which this code is not
                    tiers["far"] = TierVerdict("inconclusive", reason)
        return Verdict.of_tiers(tiers)

    def _stall(self, sizes: tuple[int, ...], cap: Cap) -> TierVerdict | None:
        """Why a ladder cannot show anything growing, if it cannot."""
        below, top = sizes[-2:]
        if not self.about_the_rule:
            return None
        if cap(top) < 3:
            cause = f"The cap is only {cap(top)} at n = {show_size(top)}"
        elif k_to_beat(top, cap(top)) <= k_to_beat(below, cap(below)):
            span = f"{show_size(below)} to {show_size(top)}"
            cause = f"K(n), half the cap, does not grow from n = {span}"
        else:
            return None
        remedy = "A larger n, or a cap that grows faster, would settle it."
        return TierVerdict("inconclusive", f"{cause}. {remedy}")


def no_floor(k: int) -> TierVerdict:
    return TierVerdict(
        "inconclusive",
        f"g({k}) is not shown to be above 0, so k = {k} may already reach R*. "
        "That is so when (iii) fails, and then no n would settle it.",
    )


def direct_reach(
    words: str, ladder: Sequence[Cell], ks: Iterable[int], holds: Callable[[Cell, int], bool]
) -> Reach | None:
    """Go up through k, then down the ladder, until a test fails. A fixed order keeps the level."""
    shown = list(takewhile(lambda k: holds(ladder[-1], k), ks))
    if not shown:
        return None
    *_, lowest = takewhile(lambda cell: holds(cell, shown[-1]), reversed(ladder))
    text = f"{words.format(k=shown[-1])} from n = {show_size(lowest.n)}, simulated in full"
    return Reach(shown[-1], math.log10(lowest.n), text)


def far_verdict(words: str, top: Bounds, holds: bool, found: str, shown: list[int]) -> TierVerdict:
    n = show_size(top.rung.n)
    if holds:
        coincides = top.rung.status == "coincides"
        how = "where the neighbours equal x in floating point" * coincides
        text = f"{words.format(k=max(shown))} at n = {n}, {how or 'neighbourhoods simulated'}"
        reach = Reach(max(shown), math.log10(top.rung.n), text)
        return TierVerdict("supported", f"At n = {n}, {found}.", reach)
    if top.limits.floors[top.K].log_lower == -math.inf:
        return no_floor(top.K)
    return TierVerdict(
        "inconclusive",
        f"At n = {n} the bounds on bias and noise are too wide to show that {found}. "
        "A larger n would settle it, if the cap is well below sqrt(n).",
    )


def _too_costly(top: Bounds) -> TierVerdict | None:
    if top.rung.status != "too costly":
        return None
    return TierVerdict(
        "inconclusive",
        f"At n = {show_size(top.rung.n)} the density varies too much across a neighbourhood "
        "to simulate it. A larger n would settle it.",
    )
