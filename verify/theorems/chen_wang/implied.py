"""What the exact tier and the published inequalities imply, where k* cannot be drawn.

E L_n(k) = R_{n-1}(k), which is within the measured bias of R(k), and L_n(k) is concentrated about
it. So a drop from g(K) to g(C_n) that is larger than bias and noise implies every claim.
That is the proof in numbers: nothing is drawn, so it is shown beside a verdict and supports none.
"""

import math
from dataclasses import dataclass

import numpy as np

from verify.exact import inequalities
from verify.exact.limits import LARGEST_K, Limits
from verify.rules.caps import Cap
from verify.simulation.blind_spots import log_strip_mass
from verify.simulation.far import FarRung
from verify.statistics.bounds import LEVEL
from verify.statistics.estimate import log_minus

RARE = 0.1  # the chance below which a finite form calls an event rare

_PAPERS_CAP = Cap.log_power()


def followed_k(n: int, cap: int) -> int:
    """The largest k that a rung looks at: the cap, unless that is far above the paper's."""
    return min(cap, max(LARGEST_K, _PAPERS_CAP(n)))


def compared_ks(n: int, cap: int) -> list[int]:
    """The k whose floors a rung needs: a quarter of its own, nearly all, and its own."""
    k = followed_k(n, cap)
    return sorted({fixed for fixed in (-(-k // 4), k - 2, k) if fixed >= 1})


@dataclass(frozen=True)
class Bounds:
    """What one far rung proves about the rule, all in logs."""

    rung: FarRung
    cap: int
    dim: int
    limits: Limits
    jumps: bool = False

    @property
    def k(self) -> int:
        """The best k that was measured and that the rule may choose."""
        return followed_k(self.rung.n, self.cap)

    @property
    def log_n(self) -> float:
        return math.log(self.rung.n)

    @property
    def log_bias(self) -> float:
        measured = self.rung.log_largest_bias(LEVEL / 2)  # the floors' error bars take the rest
        log_strip = log_strip_mass(self.rung.n, self.k, self.dim, self.jumps)
        return float(np.logaddexp(measured, log_strip))

    def log_drop(self, k: int) -> float:
        """At least g(k) - g(self.k)."""
        drop = self.limits.drops.get((k, self.k))
        return drop.log_lower if drop else -math.inf

    def log_chance_of_small_k(self, k: int) -> float:
        """At least P(k* <= k): some L_n must stray by half the gap between the risks."""
        log_eps = log_minus(self.log_drop(k) - math.log(2), self.log_bias)
        return math.log(k + 1) + inequalities.log_mcdiarmid(self.log_n, log_eps, self.k, self.dim)

    def log_chance_of_stray_loo(self, k: int) -> float:
        """At least P(|L_n(k*) - R*| >= g(k)). L_n(k*) is the least L_n, and no risk is below R*."""
        log_eps = log_minus(self.log_drop(k), self.log_bias)
        return math.log(self.cap) + inequalities.log_mcdiarmid(
            self.log_n, log_eps, self.cap, self.dim
        )

    def log_risk_above_floor(self) -> float:
        """At least the adaptive risk minus R(self.k)."""
        return float(
            np.logaddexp(self.log_bias, inequalities.log_rogers_wagner(self.log_n, self.cap))
        )

    def escapes(self, k: int) -> bool:
        return self.log_chance_of_small_k(k) < math.log(RARE)

    def largest_escaped(self) -> int:
        """The largest k that k* is shown to exceed, or 0."""
        return max(filter(self.escapes, self.fixed_ks), default=0)

    @property
    def fixed_ks(self) -> list[int]:
        return compared_ks(self.rung.n, self.cap)
