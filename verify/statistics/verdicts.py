"""What can be said of a claim."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

from scipy import stats

from verify.base import InputError, one_of, printable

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
    tiers: Mapping[str, TierVerdict] = frozendict()
    observed: Reach | None = None  # what supports it: labels were drawn, and the rule's code voted
    implied: Reach | None = None  # by the exact tier and an inequality; this supports nothing

    @classmethod
    def of_tiers(cls, tiers: Mapping[str, TierVerdict]) -> Verdict:
        """Contradicted if any tier is, else supported if any is. The highest gives the reason."""
        found = [*reversed(list(tiers.values())), TierVerdict("inconclusive", "Nothing checked.")]
        best = min(found, key=lambda t: (t.outcome != "contradicted", t.outcome != "supported"))
        reach = "; ".join(tier.reach.text for tier in tiers.values() if tier.reach)
        return cls(best.outcome, best.reason, "", reach, frozendict(tiers), best.reach)

    @property
    def was_observed(self) -> bool:
        """The first release's verdicts have a reach that was only implied, and no `observed`."""
        return self.outcome == "supported" and bool(self.observed or not self.reach)

    @property
    def word(self) -> str:
        return "implied" if self.outcome == "supported" and not self.was_observed else self.outcome

    def __str__(self) -> str:
        return f"{self.statement}: {self.word}. {self.reason}"


@dataclass(frozen=True)
class Decision(Verdict):
    """A verdict on an estimate. `a & b`, `a | b` and `~a` are "and", "or" and "not".

    One that is made with only an outcome and a reason is taken as certain.

    Attributes:
        outcome: "supported", "inconclusive" or "contradicted".
        reason: A sentence.
        level: The chance of a wrong "supported", and of a wrong "contradicted".

    >>> from verify import Estimate
    >>> half = Estimate(0.5, 0.01, "exact")
    >>> (half.above(0.4) & half.below(0.45)).outcome
    'contradicted'
    """

    level: float = 0.01  # the chance of a wrong "supported", and of a wrong "contradicted"
    p_for: float = 1.0  # the least level at which it would be supported
    p_against: float = 1.0  # or contradicted
    replicates: int | None = None  # behind it
    applies: bool = True  # false on a law that does not meet a claim's conditions

    def __post_init__(self) -> None:
        if self.outcome != "inconclusive" and self.p_for == self.p_against == 1:
            supported = one_of("outcome", self.outcome, OUTCOMES) == "supported"
            object.__setattr__(self, "p_for" if supported else "p_against", 0.0)

    @classmethod
    def at(
        cls, level: float, p_for: float, p_against: float, replicates: int | None, reason: str
    ) -> Decision:
        outcome = outcome_of(p_for <= level, p_against <= level)
        return cls(
            outcome, reason, level=level, p_for=p_for, p_against=p_against, replicates=replicates
        )

    @property
    def replicates_needed(self) -> int | None:
        """To settle an inconclusive one nine times in ten, if the values hold and any would."""
        seen = stats.norm.isf(min(self.p_for, self.p_against))
        if self.outcome != "inconclusive" or not (self.replicates and seen > 1e-6):
            return None
        wanted = stats.norm.isf([self.level, 0.1]).sum()
        return math.ceil(self.replicates * float(wanted / seen) ** 2)

    @property
    def word(self) -> str:
        return self.outcome if self.applies else "not applicable"

    @property
    def why(self) -> str:
        """The reason, with what would settle it."""
        if needed := self.replicates_needed:
            return f"{self.reason} About {needed:,} replicates would settle it."
        stuck = self.word == "inconclusive"
        return self.reason + " No number of replicates would settle it." * stuck

    def __bool__(self) -> bool:
        if self.outcome == "inconclusive":
            raise InputError(
                f"This verdict is inconclusive, so it is neither true nor false. {self.why} "
                "Read its `outcome`, or combine verdicts with &, | and ~."
            )
        return self.outcome == "supported"

    def __invert__(self) -> Decision:
        return self.at(self.level, self.p_against, self.p_for, self.replicates, self.reason)

    def __and__(self, other: Decision) -> Decision:
        """Support needs both, so its level holds. A contradiction has had two chances."""
        if not isinstance(other, Decision):
            return NotImplemented
        return self.at(
            min(self.level, other.level),
            max(self.p_for, other.p_for),
            min(1, 2 * min(self.p_against, other.p_against)),
            max(self.replicates or 0, other.replicates or 0) or None,
            f"{self.reason} {other.reason}",
        )

    def __or__(self, other: Decision) -> Decision:
        return ~(~self & ~other) if isinstance(other, Decision) else NotImplemented

    def among(self, laws: int) -> Decision:
        """As one of so many tries, which together must keep the level."""
        if self.outcome != "contradicted" or self.p_against * laws <= self.level:
            return self
        reason = f"{self.reason} Among {laws:,} laws, chance alone could give that."
        return replace(self, outcome="inconclusive", reason=reason, level=self.level / laws)

    def __str__(self) -> str:
        return printable(f"{self.statement}{': ' * bool(self.statement)}{self.word}. {self.why}")


def outcome_of(shown: bool, broken: bool = False) -> Outcome:
    return "contradicted" if broken else "supported" if shown else "inconclusive"


def overall(outcomes: Iterable[str]) -> Outcome:
    """Supported only if something was judged, and all of it was supported."""
    seen = set(outcomes)
    return outcome_of(seen == {"supported"}, "contradicted" in seen)
