"""What the finite forms of the claims share: each is a statement about a fixed k, its reach."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from verify.simulation.measurements import Cell
from verify.simulation.plans import LARGEST_POWER, plan_for, show_size
from verify.statistics.verdicts import Reach, TierVerdict, Verdict
from verify.theorems.chen_wang.evidence import Evidence
from verify.theorems.chen_wang.exact_checks import ABOUT_THE_RULE
from verify.theorems.chen_wang.implied import Bounds
from verify.theorems.chen_wang.polling import Polled, k_to_beat


@dataclass(frozen=True)
class FiniteForm:
    """A claim is supported if it is observed for a k that was out of reach at a smaller n."""

    words: str  # with {k} for the reach
    in_whole_samples: Callable[[Evidence, Cell, int], bool]
    in_a_poll: Callable[[Polled], int]  # the reach
    is_implied: Callable[[Bounds, int], bool]
    fixed_k: int | None = None  # the reach that is asked of a claim that is not about the rule

    def __call__(self, evidence: Evidence) -> Verdict:
        failed = {name: c for name, c in evidence.exact_checks.items() if not c.passed}
        for name, check in failed.items():
            if self.fixed_k is None or name not in ABOUT_THE_RULE:
                reason = f"An exact check failed. {check.statement}: {check.detail}."
                return Verdict.of_tiers({"direct": TierVerdict("contradicted", reason)})
        if failed or (self.fixed_k is None and _stops_growing(evidence)):
            reason = _stops_growing(evidence) or "An exact check of the rule's code failed."
            return Verdict.of_tiers({"direct": TierVerdict("inconclusive", reason)})
        tiers = {"direct": self.direct(evidence)}
        if evidence.far:
            tiers["far"] = self.polled(evidence)
        return replace(Verdict.of_tiers(tiers), implied=self.implied(evidence))

    def direct(self, evidence: Evidence) -> TierVerdict:
        """Up through k, then down the ladder, until a test fails. The order keeps the level."""
        *_, top = ladder = evidence.ladder
        K = self.fixed_k or k_to_beat(top.n, evidence.rule.cap)
        ks = [K, *(k for k in evidence.limits.floors if k > K and not self.fixed_k)]
        shown = list(takewhile(lambda k: self.in_whole_samples(evidence, top, k), ks))
        if not shown:
            remedy = _larger_samples(evidence)
            return self._short(evidence, K, f"in whole samples of {show_size(top.n)}", remedy)
        k = shown[-1]
        *_, lowest = takewhile(lambda c: self.in_whole_samples(evidence, c, k), reversed(ladder))
        return self._supported(k, lowest.n, f"in whole samples of {show_size(lowest.n)}")

    def polled(self, evidence: Evidence) -> TierVerdict:
        if not (found := evidence.deciding):
            reason = (
                "No far rung could be polled: its cap is too large, or its neighbours too costly."
            )
            return TierVerdict("inconclusive", reason)
        K, k, n = self.fixed_k or found.K, self.in_a_poll(found), found.poll.n
        where = f"in a sample of {show_size(n)}"
        if k >= K:
            return self._supported(k, n, f"{where}, by a poll")
        if found.log_missed > found.limits.floors[K].log_value - math.log(10):
            cause = "along the posterior's jump" if evidence.jumps else "in the sample's far fringe"
            limited = evidence.plan and evidence.plan.top_asked_for
            remedy = "A higher limit on n may help." if limited else "No effort would help."
            remedy = f"What a poll cannot meet, {cause}, outweighs g({K}). {remedy}"
        else:
            remedy = f"The poll reached k = {k}. {_larger_poll(evidence)}"
        return self._short(evidence, K, where, remedy)

    def implied(self, evidence: Evidence) -> Reach | None:
        """What the proof's inequalities give on the highest rung where they give anything."""
        for bounds in reversed(evidence.far):
            ks = bounds.fixed_ks if bounds.rung.status != "too costly" else []
            if k := max((k for k in ks if self.is_implied(bounds, k)), default=0):
                return self._reach(k, bounds.rung.n, f"at n = {show_size(bounds.rung.n)}")
        return None

    def _supported(self, k: int, n: int, where: str) -> TierVerdict:
        reach = self._reach(k, n, where)
        return TierVerdict("supported", f"Observed: {reach.text}.", reach)

    def _short(self, evidence: Evidence, K: int, where: str, remedy: str) -> TierVerdict:
        if evidence.limits.floors[1].log_value == -math.inf:
            remedy = "No n would help if k = 1 is already the best, as it is when (iii) fails."
        wanted = self.words.format(k=K)
        return TierVerdict("inconclusive", f"Not observed {where} that {wanted}. {remedy}")

    def _reach(self, k: int, n: int, where: str) -> Reach:
        return Reach(k, math.log10(n), f"{self.words.format(k=k)} {where}")


def _larger_samples(evidence: Evidence) -> str:
    if not (evidence.plan and evidence.exact):
        return ""
    most = plan_for("thorough", evidence.exact.dist.dim).direct[-1]
    if evidence.ladder[-1].n >= most:
        return "No larger whole sample is drawn in this dimension, so only a poll can show it."
    how = "With no limit on n, thorough" if evidence.plan.top_asked_for else "Thorough"
    return f"{how} effort draws whole samples of {show_size(most)}, which may show it."


def _larger_poll(evidence: Evidence) -> str:
    plan, most = evidence.plan, plan_for("thorough", 1)
    if plan and plan.members < most.members:
        return "Thorough effort polls more members, which may show it."
    if plan and plan.polled < most.polled:
        return "A higher limit on n may show it."
    return "No effort polls more members, so the harness cannot settle this claim on this law."


def _stops_growing(evidence: Evidence) -> str:
    """Why the cap leaves k bounded, as far as it can be followed, if it does."""
    cap = evidence.rule.cap
    top = next(p for p in (LARGEST_POWER, 1000, 300, 18, 9) if p == 9 or cap.takes(10**p))
    below = max(2, top // 3)
    if cap(10**top) > cap(10**below):
        return ""
    return f"The cap does not grow from n = 10^{below} to 10^{top}, so it supports nothing."
