"""The two simulation tiers side by side, at a size where both can run."""

from dataclasses import dataclass

from verify.base import stream
from verify.distributions.distribution import Distribution
from verify.simulation.finite import direct_bias, far_bias
from verify.theory.estimates import Estimate
from verify.theory.limits import ExactTier


@dataclass(frozen=True)
class Agreement:
    """Two estimates of R_n(k) - R(k). R(k) is left out, since its error would hide theirs."""

    direct: Estimate
    far: Estimate

    @property
    def agree(self) -> bool:
        return abs(self.direct.value - self.far.value) <= self.direct.error + self.far.error


def compare_tiers(
    dist: Distribution, n: int, k: int, seed: int = 0, distance: str = "euclidean"
) -> Agreement:
    quadrature, rng = ExactTier(dist, seed).quadrature, stream(seed, "agreement")
    return Agreement(*(bias(quadrature, n, k, distance, rng) for bias in (direct_bias, far_bias)))
