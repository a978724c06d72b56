"""Hypothesis's targeted search for the laws on which the rule converges most slowly.

Far out, the adaptive risk is R(C_n), so a law is slow when g(C_n) is a large share of R*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import hypothesis
from hypothesis import strategies as st

from verify.base import stream
from verify.distributions.distribution import Distribution
from verify.distributions.families.parts import MARGINALS
from verify.distributions.families.valid import BY_CLASS, FAMILIES, twists_of, valid_law
from verify.knn.caps import Cap
from verify.strategies import from_recipe
from verify.study.judging import judge
from verify.theory.estimates import Estimate
from verify.theory.limits import ExactTier

T = TypeVar("T")

POWER = 100  # the search looks at n = 10^POWER
_KEPT = 3


@dataclass(frozen=True)
class Slow:
    share: Estimate  # g(C_n) / R*
    check: dict[str, Any]


@dataclass(frozen=True)
class Search:
    tried: int
    log10_n: int
    k: int
    slowest: list[Slow]


def slowest_laws(tries: int, seed: int = 0, effort: str = "standard") -> Search:
    """Try up to `tries` laws, and judge in full the slowest of each of the slowest families."""
    k = Cap.log_power()(10**POWER)
    shares: dict[str, Estimate] = {}
    families: dict[str, str] = {}

    @hypothesis.seed(int(stream(seed, "search").integers(2**63)))
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=tries,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(_laws())
    def climb(drawn: tuple[str, Distribution]) -> None:
        family, law = drawn
        if law.recipe not in shares and len(shares) < tries:
            shares[law.recipe], families[law.recipe] = slowness(law, k, seed), family
        if share := shares.get(law.recipe):
            hypothesis.target(_least(share))

    climb()
    # A climb ends among near-copies of one law, and one of those is enough.
    best: dict[str, str] = {}
    for recipe in sorted(shares, key=lambda recipe: -_least(shares[recipe])):
        best.setdefault(families[recipe], recipe)
    slowest = [
        Slow(shares[recipe], judge(from_recipe(recipe), seed=seed, effort=effort).to_dict())
        for recipe in list(best.values())[:_KEPT]
    ]
    return Search(len(shares), POWER, k, slowest)


def slowness(dist: Distribution, k: int, seed: int) -> Estimate:
    """g(k) / R*."""
    exact = ExactTier(dist, seed)
    gap, risk = exact.floors([k])[k], exact.risk()
    if risk.error >= risk.value:
        return Estimate(0.0, 1.0, "exact", resolved=False)
    share = gap.value / risk.value
    error = (gap.error + share * risk.error) / (risk.value - risk.error)
    return Estimate(share, error, "exact", gap.resolved and risk.resolved)


def _least(share: Estimate) -> float:
    """The lower end of the error bar, so that the search cannot climb on noise."""
    return share.value - share.error


@st.composite
def _laws(draw: st.DrawFn) -> tuple[str, Distribution]:
    # Hypothesis cannot climb along the text behind `strategies.distributions`, and its integers
    # depend on the literals in whichever modules are loaded. Booleans have neither fault.
    def pick(options: Sequence[T], bits: int = 3) -> T:
        number = sum(draw(st.booleans()) << bit for bit in range(bits))
        return options[number * len(options) >> bits]

    family, marginal = pick(list(FAMILIES), 4), pick(MARGINALS)
    return family, valid_law(
        family,
        variant=pick(range(64), 6),
        twist=pick([None, *twists_of(family)]),
        marginal=MARGINALS[0] if family in BY_CLASS else marginal,
        dim=pick(range(1, 9)),
        n_classes=pick(range(2, 7)),
        signal=pick((0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5)),
    )
