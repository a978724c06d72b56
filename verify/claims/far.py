"""The finite form of each claim at sizes where k* cannot be drawn, but can be bounded.

E L_n(k) = R_{n-1}(k), which is within the measured bias of R(k), and L_n(k) is concentrated about
it. So a drop from g(K) to g(C_n) that is larger than bias and noise decides every claim.
"""

import math
from dataclasses import dataclass

import numpy as np

from verify.claims.statistics import LEVEL
from verify.claims.verdicts import CLAIMS, NEAR, RARE, Reach, TierVerdict, no_floor, rival
from verify.simulation.far import FarRung
from verify.simulation.plans import show_size
from verify.simulation.probes import FIXED_KS
from verify.theory import bounds
from verify.theory.estimates import log_minus
from verify.theory.limits import LARGEST_K, Limits

_HOW = {
    "simulated": "at n = {n}, neighbourhoods simulated",
    "coincides": "at n = {n}, where the neighbours equal x in floating point",
}


def followed_k(n: int, cap: int) -> int:
    """The largest k that a rung looks at: the cap, unless that is far above the paper's."""
    return min(cap, max(LARGEST_K, 2 * rival(n, cap) + 1))


def compared_ks(n: int, cap: int) -> list[int]:
    """The k whose floors a rung needs: K(n), the last that k* could leave behind, and its own."""
    k = followed_k(n, cap)
    return sorted({fixed for fixed in (rival(n, cap), k - 2, k) if fixed >= 1})


@dataclass(frozen=True)
class Bounds:
    """What one far rung proves about the rule, all in logs."""

    rung: FarRung
    cap: int
    dim: int
    limits: Limits

    @property
    def k(self) -> int:
        """The best k that was measured and that the rule may choose."""
        return followed_k(self.rung.n, self.cap)

    @property
    def log_n(self) -> float:
        return math.log(self.rung.n)

    @property
    def log_bias(self) -> float:
        return self.rung.log_largest_bias(LEVEL / 2)  # the floors' error bars take the rest

    def log_drop(self, k: int) -> float:
        """At least g(k) - g(self.k)."""
        drop = self.limits.drops.get((k, self.k))
        return drop.log_lower if drop else -math.inf

    def log_chance_of_small_k(self, k: int) -> float:
        """At least P(k* <= k): some L_n must stray by half the gap between the risks."""
        log_eps = log_minus(self.log_drop(k) - math.log(2), self.log_bias)
        return math.log(k + 1) + bounds.log_mcdiarmid(self.log_n, log_eps, self.k, self.dim)

    def log_chance_of_stray_loo(self, k: int) -> float:
        """At least P(|L_n(k*) - R*| >= g(k)). L_n(k*) is the least L_n, and no risk is below R*."""
        log_eps = log_minus(self.log_drop(k), self.log_bias)
        return math.log(self.cap) + bounds.log_mcdiarmid(self.log_n, log_eps, self.cap, self.dim)

    def log_risk_above_floor(self) -> float:
        """At least the adaptive risk minus R(self.k)."""
        return float(np.logaddexp(self.log_bias, bounds.log_rogers_wagner(self.log_n, self.cap)))

    def escapes(self, k: int) -> bool:
        return self.log_chance_of_small_k(k) < math.log(RARE)

    def largest_escaped(self) -> int:
        """The largest k that k* is shown to exceed, or 0."""
        return max(filter(self.escapes, self.fixed_ks), default=0)

    @property
    def fixed_ks(self) -> list[int]:
        return compared_ks(self.rung.n, self.cap)


def judge(top: Bounds) -> dict[str, TierVerdict]:
    """All four claims, at the top of the far ladder."""
    if top.rung.status == "too costly":
        reason = (
            f"At n = {show_size(top.rung.n)} the density varies too much across a neighbourhood "
            "to simulate it. A larger n would settle it."
        )
        return dict.fromkeys(CLAIMS, TierVerdict("inconclusive", reason))
    K = max(1, rival(top.rung.n, top.cap))
    return {
        "fixed_k_gap": fixed_k_gap(top),
        "k_diverges": k_diverges(top, K),
        "risk_converges": risk_converges(top, K),
        "loo_converges": loo_converges(top, K),
    }


def needs_larger_n(top: Bounds) -> bool:
    """Whether the floors are known to drop, but by less than the bias and the noise.

    The drop shrinks like exp(-c K(n)), and so more slowly than the noise only once (log n)^0.1
    exceeds c. For a class that is everywhere rarer than about 0.003, 10^1000 is too soon.
    """
    drops = top.cap == top.k and top.log_drop(rival(top.rung.n, top.cap)) > -math.inf
    return drops and any(verdict.outcome != "supported" for verdict in judge(top).values())


def fixed_k_gap(top: Bounds) -> TierVerdict:
    """(48), (21): for k = 1, 3, 5, g(k) > 0, and R_n(k) - R* is within 25% of it."""
    floors = top.limits.floors
    for k in FIXED_KS:
        if floors[k].log_value <= floors[k].log_error:
            return no_floor(k)

    def near_floor(k: int) -> bool:
        return top.log_bias < math.log(NEAR) + floors[k].log_lower

    shown = [k for k in (*FIXED_KS, *top.fixed_ks) if near_floor(k)]
    holds = set(FIXED_KS) <= set(shown)
    found = "k = 1, 3 and 5 are each within 25% of a floor above R*"
    return _verdict("fixed_k_gap", top, max(FIXED_KS), holds, found, shown)


def k_diverges(top: Bounds, K: int) -> TierVerdict:
    """(49): P(k* <= K(n)) < 0.1, by McDiarmid's inequality."""
    found = f"P(k* <= {K}) is below {_chance(top.log_chance_of_small_k(K))}"
    return _verdict("k_diverges", top, K, top.escapes(K), found, [top.largest_escaped()])


def risk_converges(top: Bounds, K: int) -> TierVerdict:
    """(15): the risk is below (R(K(n)) + R(C_n)) / 2, by Rogers and Wagner's inequality."""
    log_room = top.log_drop(K)
    if top.cap > top.k:  # g(C_n) is unknown, and may be as low as 0
        g = top.limits.floors[top.k]
        log_room = log_minus(log_room, float(np.logaddexp(g.log_value, g.log_error)))
    log_above = top.log_risk_above_floor()
    shown = [k for k in top.fixed_ks if log_above < top.log_drop(k)]
    found = f"the risk is below halfway between R({K}) and R(C_n)"
    return _verdict("risk_converges", top, K, log_above < log_room - math.log(2), found, shown)


def loo_converges(top: Bounds, K: int) -> TierVerdict:
    """(16): P(|L_n(k*) - R*| >= g(K(n))) < 0.1, by McDiarmid's inequality."""
    shown = [k for k in top.fixed_ks if top.log_chance_of_stray_loo(k) < math.log(RARE)]
    found = f"P(|L_n(k*) - R*| >= g({K})) is below {_chance(top.log_chance_of_stray_loo(K))}"
    return _verdict("loo_converges", top, K, K in shown, found, shown)


def _verdict(
    claim: str, top: Bounds, K: int, holds: bool, found: str, shown: list[int]
) -> TierVerdict:
    n = top.rung.n
    if holds:
        reach = Reach.of(claim, max(shown), n, _HOW[top.rung.status])
        return TierVerdict("supported", f"At n = {show_size(n)}, {found}.", reach)
    if top.limits.floors[K].log_lower == -math.inf:
        return no_floor(K)
    return TierVerdict(
        "inconclusive",
        f"At n = {show_size(n)} the bounds on bias and noise are too wide to show that {found}. "
        "A larger n would settle it, if the cap is well below sqrt(n).",
    )


def _chance(log_p: float) -> str:
    power = math.floor(-log_p / math.log(10))
    return f"10^-{min(power, 100)}" if power > 1 else str(RARE)
