"""The far tier: R_n(k) - R(k) at any n, from neighbourhoods alone."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from verify.base import Floats, Rng
from verify.exact.limits import LARGEST_K
from verify.exact.nodes import Quadrature
from verify.simulation import neighbourhoods
from verify.simulation.blind_spots import untested_mass
from verify.simulation.pairing import paired_bias
from verify.statistics.estimate import half_width, log_or_minus_infinity

Status = Literal["simulated", "coincides", "too costly"]

_CLUSTERS = 32
_MOST_NEIGHBOURS = 2**16  # in all: a large k or d gets fewer test points
MOST_UNFINISHED = 0.02


@dataclass(frozen=True)
class FarRung:
    """Independent estimates of R_n(k) - R(k) for k = 1, 2, ..., one row for each."""

    n: int
    status: Status
    bias: Floats
    slack: float = 0.0  # a bound on what the estimates leave out

    @property
    def k(self) -> int:
        return int(self.bias.shape[1])

    def error(self, k: int) -> float:
        """Of the mean bias at k. The Poisson process stands in for the sample to within k / n."""
        return float(half_width(self.bias[:, k - 1])) + self.slack + k / self.n

    def log_largest_bias(self, level: float) -> float:
        """The log of a bound on |R_n(k) - R(k)| that holds for every k at once."""
        largest = (abs(self.bias.mean(axis=0)) + half_width(self.bias, level / self.k)).max()
        log_poisson = math.log(self.k) - math.log(self.n)
        return float(np.logaddexp(log_or_minus_infinity(largest + self.slack), log_poisson))


def measure(
    quadrature: Quadrature,
    n: int,
    k: int,
    distance: str,
    test_points: int,
    rng: Rng,
    sampler: neighbourhoods.Sampler | None = None,
    patience: float = 1.0,
) -> FarRung:
    """One rung. `patience` scales the work that is spent before it is called too costly."""
    dist, log_n = quadrature.dist, math.log(n)
    size = max(
        8 * _CLUSTERS,
        min(test_points, int(patience * _MOST_NEIGHBOURS) // (k * (1 + dist.dim // 6))),
    )
    tests, zeros = quadrature.draw(size, rng), np.zeros((_CLUSTERS, k))
    if neighbourhoods.coincide(dist.marginal, tests.x, log_n, k, distance):
        return FarRung(n, "coincides", zeros)
    if k > LARGEST_K:
        return FarRung(n, "too costly", zeros, slack=1.0)

    allowance = neighbourhoods.usual_proposals(k, dist.dim, patience)
    clusters, biases, slack = tests.split(_CLUSTERS, rng), [], 0.0
    # A few clusters go first, so that a hopeless rung is given up early.
    step = max(1, min(_CLUSTERS, 2**22 * _CLUSTERS // (len(tests.x) * k * dist.dim)))
    starts = [0, *range(min(4, step), _CLUSTERS, step), _CLUSTERS]
    for start, stop in pairwise(starts):
        batch = clusters[start:stop]
        x = np.vstack([cluster.x for cluster in batch])
        weight = np.exp(np.concatenate([cluster.log_weight for cluster in batch]))
        points, finished = (sampler or neighbourhoods.draw_neighbours)(
            dist.marginal, x, log_n, k, distance, rng, allowance * len(x)
        )
        if weight[~finished].sum() > MOST_UNFINISHED * weight.sum():
            return FarRung(n, "too costly", zeros, slack=1.0)
        slack += weight[~finished].sum()  # there the vote could be anything
        posteriors = dist.posterior(points.reshape(-1, dist.dim)).reshape(len(x), k, -1)
        edges = np.cumsum([len(cluster.x) for cluster in batch])[:-1]
        for cluster, own in zip(batch, np.split(posteriors, edges), strict=True):
            bias, left_out = paired_bias(cluster, own, rng)
            biases.append(bias)
            slack += left_out
    missed = untested_mass(n, k, dist.dim, len(tests.x))
    return FarRung(n, "simulated", np.array(biases), float(slack) / _CLUSTERS + missed)
