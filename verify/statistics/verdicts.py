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
    observed: Reach | None = None  # what supports it: labels were drawn, and the rule's code voted
    implied: Reach | None = None  # by the exact tier and an inequality; this supports nothing

    @classmethod
    def of_tiers(cls, tiers: Mapping[str, TierVerdict]) -> "Verdict":
        """Contradicted if any tier is, else supported if any is. The highest gives the reason."""
        found = [*reversed(list(tiers.values())), TierVerdict("inconclusive", "Nothing checked.")]
        best = min(found, key=lambda t: (t.outcome != "contradicted", t.outcome != "supported"))
        reach = "; ".join(tier.reach.text for tier in tiers.values() if tier.reach)
        return cls(best.outcome, best.reason, "", reach, FrozenMap(tiers), best.reach)

    @property
    def was_observed(self) -> bool:
        """The first release's results have no `observed`, and their far tier was only implied."""
        direct = self.tiers.get("direct")
        return bool(self.observed or (direct and direct.outcome == "supported"))

    def __str__(self) -> str:
        return f"{self.statement}: {self.outcome}. {self.reason}"


def outcome_of(shown: bool, broken: bool = False) -> Outcome:
    return "contradicted" if broken else "supported" if shown else "inconclusive"


def overall(outcomes: Iterable[str]) -> Outcome:
    """Supported only if something was judged, and all of it was supported."""
    seen = set(outcomes)
    return outcome_of(seen == {"supported"}, "contradicted" in seen)
