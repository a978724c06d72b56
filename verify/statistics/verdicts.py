"""What can be said of a claim."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from verify.base import FrozenMap

Outcome = Literal["supported", "inconclusive", "contradicted"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass(frozen=True)
class Reach:
    """The largest fixed k for which a claim was shown, and the n at which it was."""

    k: int
    log10_n: float
    text: str


@dataclass(frozen=True)
class TierVerdict:
    """What one tier says of one claim."""

    outcome: Outcome
    reason: str
    reach: Reach | None = None


@dataclass(frozen=True)
class Verdict:
    """What all the evidence says of one claim."""

    outcome: Outcome
    reason: str
    statement: str = ""
    reach: str = ""
    tiers: Mapping[str, TierVerdict] = field(default_factory=lambda: FrozenMap({}))

    @classmethod
    def of_tiers(cls, tiers: Mapping[str, TierVerdict]) -> "Verdict":
        """Contradicted if any tier is; otherwise the last tier, which is the highest, decides."""
        found = [TierVerdict("inconclusive", "Nothing checked."), *tiers.values()]
        decisive = next((tier for tier in found if tier.outcome == "contradicted"), found[-1])
        reach = "; ".join(tier.reach.text for tier in found if tier.reach)
        return cls(decisive.outcome, decisive.reason, reach=reach, tiers=FrozenMap(tiers))

    def __str__(self) -> str:
        reach = f" Reach: {self.reach}." if self.reach else ""
        return f"{self.statement}: {self.outcome}. {self.reason}{reach}"


def outcome_of(shown: bool, broken: bool = False) -> Outcome:
    return "contradicted" if broken else "supported" if shown else "inconclusive"


def overall(outcomes: Iterable[str]) -> Outcome:
    """Supported only if something was judged, and all of it was supported."""
    seen = set(outcomes)
    return outcome_of(seen == {"supported"}, "contradicted" in seen)
