"""The four claims, and what can be said of each."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from verify.base import FrozenMap
from verify.knn.caps import Cap
from verify.simulation.plans import show_size

Outcome = Literal["supported", "contradicted", "inconclusive"]

CLAIMS = {
    "fixed_k_gap": "No fixed k reaches the Bayes risk, (48) and (21)",
    "k_diverges": "k* goes to infinity, (49)",
    "risk_converges": "The adaptive risk goes to the Bayes risk, (15)",
    "loo_converges": "The leave-one-out error at k* goes to the Bayes risk, (16)",
}
ADAPTIVE_CLAIMS = tuple(CLAIMS)[1:]

RARE = 0.1  # the chance below which a finite form calls an event rare
NEAR = 0.25  # how far R_n(k) - R* may be from g(k), as a share of g(k)

_REACHES = {
    "fixed_k_gap": "every k <= {k} stays above R*",
    "k_diverges": "k* > {k}",
    "risk_converges": "the risk beats every fixed k <= {k}",
    "loo_converges": "L_n(k*) is within g({k}) of R*",
}
_PAPERS_CAP = Cap.log_power()


@dataclass(frozen=True)
class Reach:
    """The largest fixed k for which a claim was shown, and the n at which it was."""

    k: int
    log10_n: float
    text: str

    @classmethod
    def of(cls, claim: str, k: int, n: int, how: str) -> "Reach":
        """`how` names the evidence, with {n} where the sample size goes."""
        return cls(k, math.log10(n), f"{_REACHES[claim].format(k=k)} {how.format(n=show_size(n))}")


@dataclass(frozen=True)
class TierVerdict:
    """What one tier says of one claim."""

    outcome: Outcome
    reason: str
    reach: Reach | None = None


@dataclass(frozen=True)
class Verdict:
    """What all the tiers that ran say of one claim."""

    statement: str
    outcome: Outcome
    reason: str
    reach: str
    tiers: Mapping[str, TierVerdict]

    def __str__(self) -> str:
        reach = f" Reach: {self.reach}." if self.reach else ""
        return f"{self.statement}: {self.outcome}. {self.reason}{reach}"


def combine(claim: str, tiers: Mapping[str, TierVerdict]) -> Verdict:
    """Contradicted if any tier is; otherwise the last tier, which is the highest, decides."""
    found = [TierVerdict("inconclusive", "Nothing checked."), *tiers.values()]
    decisive = next((tier for tier in found if tier.outcome == "contradicted"), found[-1])
    reach = "; ".join(tier.reach.text for tier in found if tier.reach)
    return Verdict(CLAIMS[claim], decisive.outcome, decisive.reason, reach, FrozenMap(tiers))


def overall(outcomes: Iterable[str]) -> Outcome:
    """Supported only if something was judged, and all of it was supported."""
    seen = set(outcomes)
    if "contradicted" in seen:
        return "contradicted"
    return "supported" if seen == {"supported"} else "inconclusive"


def rival(n: int, cap: int) -> int:
    """K(n): the fixed k that the adaptive rule must leave behind at n."""
    return min(cap, _PAPERS_CAP(n)) // 2


def stalled(sizes: tuple[int, ...], cap: Cap) -> TierVerdict | None:
    """Why a ladder cannot show anything growing, if it cannot."""
    below, top = sizes[-2:]
    if cap(top) < 3:
        cause = f"The cap is only {cap(top)} at n = {show_size(top)}"
    elif rival(top, cap(top)) <= rival(below, cap(below)):
        cause = f"K(n), half the cap, does not grow from n = {show_size(below)} to {show_size(top)}"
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
