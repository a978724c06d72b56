"""Hypothesis's targeted search for the laws on which the rule converges most slowly.

Far out, the adaptive risk is R(C_n), so a law is slow when g(C_n) is a large share of R*.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import hypothesis
from hypothesis import strategies as st

from verify.base import stream
from verify.distributions.distribution import Distribution
from verify.exact.limits import ExactTier
from verify.rules.caps import Cap
from verify.statistics.estimate import Estimate
from verify.strategies import SIGNALS, build_law, from_recipe, searching
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.judging import judge

POWER = 100  # the search looks at n = 10^POWER
_KEPT = 3


@dataclass(frozen=True)
class Slow:
    share: Estimate  # g(C_n) / R*
    name: str
    check: Judgement | None = None  # a stored run keeps it among its other laws


@dataclass(frozen=True)
class Search:
    tried: int
    log10_n: int
    k: int
    slowest: list[Slow]


def slowest_laws(tries: int, seed: int = 0, effort: str = "standard") -> Search:
    """Try up to `tries` laws, and judge in full the slowest few."""
    k = Cap.log_power()(10**POWER)
    shares: dict[str, Estimate] = {}

    @hypothesis.seed(int(stream(seed, "search").integers(2**63)))
    @searching(tries, hypothesis.Phase.target)
    @hypothesis.given(_laws())
    def climb(law: Distribution) -> None:
        if law.recipe not in shares and len(shares) < tries:
            shares[law.recipe] = slowness(law, k, seed)
        if share := shares.get(law.recipe):
            hypothesis.target(_lower_end(share))

    climb()
    kinds: dict[str, Distribution] = {}  # variants of one law can be all but equal
    for law in map(from_recipe, sorted(shares, key=lambda r: -_lower_end(shares[r]))):
        kinds.setdefault(law.name.rpartition("-")[0], law)
    laws = list(kinds.values())[:_KEPT]
    slowest = [Slow(shares[d.recipe], d.name, judge(d, seed=seed, effort=effort)) for d in laws]
    return Search(len(shares), POWER, k, slowest)


def slowness(dist: Distribution, k: int, seed: int) -> Estimate:
    """g(k) / R*."""
    exact = ExactTier(dist, seed, k)
    gap, risk = exact.floors([k])[k], exact.risk()
    if risk.error >= risk.value:
        return Estimate(0.0, 1.0, "exact", resolved=False)
    return gap / risk


def _lower_end(share: Estimate) -> float:
    """The lower end of the error bar, so that the search cannot climb on noise."""
    return share.value - share.error


@st.composite
def _laws(draw: st.DrawFn) -> Distribution:
    # Hypothesis cannot climb along the text behind `strategies.distributions`, and its integers
    # depend on the literals in whichever modules are loaded. Booleans have neither fault.
    def pick[T](options: Sequence[T]) -> T:
        bits = (len(options) - 1).bit_length()
        number = sum(draw(st.booleans()) << bit for bit in range(bits))
        return options[number * len(options) >> bits]

    return build_law(pick, range(1, 9), range(2, 7), signals=(0.25, *sorted(SIGNALS)))
