"""The risk of k-NN on n points, for every k and n: by integrals over balls, or whole samples."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.base import Floats, InputError, Rng, one_of, positive_number, stream, whole_number
from verify.distributions.distribution import Distribution
from verify.exact.any_k import Allowed, BallIntegral, shortfall, within
from verify.exact.limits import LARGEST_K, ExactTier
from verify.neighbours.search import DISTANCES
from verify.neighbours.votes import LONGEST_VOTE
from verify.simulation.blind_spots import log_unpolled_mass
from verify.simulation.fixed_k import LONGEST_PAIRED, SMALL, on_whole_samples
from verify.simulation.neighbourhoods import coincide
from verify.simulation.plans import LARGEST_DIRECT, sample_size, show_size
from verify.simulation.whole_samples import own_threads
from verify.statistics.estimate import Estimate

MOST_KS = 1000
BRIEFLY = 0.03  # the patience of a figure that is shown beside other work


@dataclass(frozen=True)
class Risks:
    """Measures R_n(k) - R* on one law. `patience` scales the work that it may spend."""

    exact: ExactTier
    distance: str = "euclidean"
    patience: float = 1.0

    def excess(
        self, n: int, ks: Sequence[int], allowed: Allowed, tier: str | None = None
    ) -> list[Estimate]:
        """For rising ks. If one tier falls short the other is tried, and the better one is kept."""
        whole = n <= LARGEST_DIRECT * min(1, self.patience) ** 2 and ks[-1] <= LONGEST_VOTE
        usual = ["direct", "far"] if n <= SMALL else ["far", "direct"] if whole else ["far"]
        tiers = [tier] if tier else usual
        best: list[Estimate] = []
        for name in tiers:
            to_beat = max((e.error for e in best), default=math.inf)
            with own_threads(1):
                found = self._by(name, n, ks, allowed, len(tiers) > 1, to_beat)
            best = min(filter(None, (best, found)), key=lambda one: shortfall(one, allowed))
            if shortfall(best, allowed) <= 1:
                break
        return best

    def _coincide(self, n: int, k: int, rng: Rng) -> bool:
        x = self.exact.quadrature.draw(256, rng).x
        return coincide(self.exact.dist.marginal, x, math.log(n), k, self.distance)

    def _by(
        self, tier: str, n: int, ks: Sequence[int], allowed: Allowed, either: bool, to_beat: float
    ) -> list[Estimate]:
        """One short vote is measured against its limit, which the exact tier knows far better."""
        paired = len(ks) == 1 and ks[0] <= (LARGEST_K if tier == "far" else LONGEST_PAIRED)
        limit = self.exact.floors(ks)[ks[0]] if paired else Estimate(0.0, 0.0, "exact")
        if self.patience > BRIEFLY and limit.error > allowed([limit] * len(ks)).min() / 2:
            paired, limit = False, Estimate(0.0, 0.0, "exact")

        def room(found: list[Estimate]) -> Floats:
            return np.maximum(allowed([limit + e for e in found]) - limit.error, limit.error)

        rng, quadrature = stream(self.exact.seed, tier, hash((n, *ks))), self.exact.quadrature
        dim = quadrature.dist.dim
        if tier == "far" and paired and self._coincide(n, ks[0], rng):
            found = [Estimate(0.0, math.exp(log_unpolled_mass(n, ks[0], dim, True)), "far")]
        elif tier == "far":
            integral = BallIntegral(quadrature, n, ks, rng, self.distance, paired)
            # In many dimensions finer balls are dear, and whole samples may be cheap.
            share = 1 if not either or dim <= 2 else 0.1 if n <= 10**5 else 0.5
            found = integral.refined(room, self.patience * share)
        else:
            found = on_whole_samples(
                quadrature, n, ks, rng, self.distance, paired, room, self.patience, to_beat
            )
        return [limit + e for e in found]


def excess_risk(
    dist: Distribution,
    n: int | str,
    k: Any,
    seed: int = 0,
    *,
    distance: str = "euclidean",
    precision: float = 0.05,
    tier: str | None = None,
) -> Any:
    """R_n(k) - R*: how far the risk of k-NN on n points is above the Bayes risk.

    Args:
        dist: The law.
        n: The sample size, as a number or a text such as "1e100".
        k: The number of neighbours, up to n, or a list of them.
        seed: The same seed gives the same result.
        distance: "euclidean", "manhattan" or "chebyshev".
        precision: Work is added until the 99% error is this share of the excess risk, or for some
            seconds.
        tier: "direct" insists on whole samples, and "far" on integrals over balls.

    Returns:
        An `Estimate`, or for a list of k a list of them, whose differences are paired.

    >>> from verify import catalogue, excess_risk
    >>> round(excess_risk(catalogue["triangle"], 10**6, 3).value, 3)
    0.05
    """
    several = isinstance(k, Iterable) and not isinstance(k, str) and getattr(k, "ndim", True)
    found = _excess(ExactTier(dist, seed), n, [*k] if several else [k], distance, precision, tier)
    return found if several else found[0]


def finite_risk(
    dist: Distribution,
    n: int | str,
    k: int | str,
    seed: int = 0,
    *,
    distance: str = "euclidean",
    precision: float = 0.02,
    tier: str | None = None,
) -> Estimate:
    """R_n(k), equation (7): the risk of k-NN on n points.

    Args:
        dist: The law.
        n: The sample size, as a number or a text such as "1e100".
        k: The number of neighbours, up to n.
        seed: The same seed gives the same result.
        distance: "euclidean", "manhattan" or "chebyshev".
        precision: Work is added until the 99% error is this share of the excess risk, or for some
            seconds.
        tier: "direct" insists on whole samples, and "far" on integrals over balls.

    Returns:
        An `Estimate`.

    >>> from verify import catalogue, finite_risk
    >>> round(finite_risk(catalogue["triangle"], "1e100", 3).value, 3)
    0.3
    """
    exact = ExactTier(dist, seed)
    return _excess(exact, n, [k], distance, precision, tier)[0] + exact.risk()


def _excess(
    exact: ExactTier, n: Any, given: list[Any], distance: str, precision: float, tier: str | None
) -> list[Estimate]:
    whole_number("The number of ks", len(given), 1, MOST_KS)
    n, given = sample_size(n), [sample_size(k, name="k") for k in given]
    ks, risks = sorted(set(given)), Risks(exact, one_of("distance", distance, DISTANCES))
    if ks[-1] > n:
        raise InputError(f"k is {show_size(ks[-1])}, but n is only {show_size(n)}. Use k <= n.")
    if tier is not None and one_of("tier", tier, ("direct", "far")) == "direct":
        whole_number("n, in the direct tier,", n, 1, LARGEST_DIRECT)
        whole_number("k, in the direct tier,", ks[-1], 1, LONGEST_VOTE)
    found = risks.excess(n, ks, within(positive_number("precision", precision, 1)), tier)
    return [found[ks.index(k)] for k in given]
