"""Draw a point's nearest neighbours among n points that are never drawn.

Near x the sample is a Poisson process of intensity n f. We walk outward in shells, propose points
at the rate of an upper bound of f, and keep each with probability f / bound. Volumes are counted
in the points that they would hold at the density f(x), so n enters only through its log.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Rng
from verify.distributions.laws import Law
from verify.knn.search import DISTANCES

_ROUND = 2**19  # the most proposals in hand at once, unless k itself needs more
_MOST_ROUNDS = 60
_STEPS = np.array([1, 1 / 2, 1 / 4, 1 / 16])[:, None]


@dataclass(frozen=True)
class Ball:
    """The unit ball of one of the distances."""

    dim: int
    distance: str

    def radius(self, log_volume: Floats) -> Floats:
        """The radius of a ball of this volume."""
        d, p = self.dim, DISTANCES[self.distance]
        log_unit = d * (math.log(2) + math.lgamma(1 + 1 / p)) - math.lgamma(1 + d / p)
        return np.exp((log_volume - log_unit) / d)

    def norm(self, v: Floats) -> Floats:
        norms: Floats = np.linalg.norm(v, DISTANCES[self.distance], axis=-1, keepdims=True)
        return norms

    def directions(self, shape: tuple[int, ...], rng: Rng) -> Floats:
        """Where uniform points of the ball lie, pushed out to its surface."""
        size = (*shape, self.dim)
        if self.distance == "euclidean":
            v = rng.standard_normal(size)
        else:
            v = rng.laplace(size=size) if self.distance == "manhattan" else rng.uniform(-1, 1, size)
        return v / self.norm(v)

    def furthest_along(self, slope: Floats) -> Floats:
        """The point of the ball at which a linear function is largest."""
        if self.distance == "chebyshev":
            return np.sign(slope)
        if self.distance == "manhattan":
            slope = slope * (np.abs(slope) == np.abs(slope).max(axis=-1, keepdims=True))
        return slope / np.maximum(self.norm(slope), 1e-300)


def coincide(law: Law, x: Floats, log_n: float, k: int, distance: str) -> bool:
    """Whether every point's k neighbours equal the point itself in floating point."""
    radius = Ball(law.dim, distance).radius(math.log(4 * k + 100) - log_n - law.log_density(x))
    return bool((radius[:, None] < np.spacing(np.abs(x)) / 4).all())


def draw_neighbours(
    law: Law, x: Floats, log_n: float, k: int, distance: str, rng: Rng, budget: float = math.inf
) -> tuple[Floats, NDArray[np.bool_]]:
    """The k nearest neighbours of each row of x, as (m, k, d), and which rows were finished.

    The walk stops after `budget` proposals. An unfinished row is padded with x itself.
    """
    m, ball, log_f = len(x), Ball(law.dim, distance), law.log_density(x)
    neighbours, found = np.repeat(x[:, None], k, axis=1), np.zeros(m, np.int64)
    count = int(1.2 * (k + 2 * math.sqrt(k))) + 2  # proposals for each point in this round
    walked, width, peak = np.zeros(m), np.full(m, float(count)), np.zeros_like(x)
    for _ in range(_MOST_ROUNDS):
        rows = np.flatnonzero(found < k)
        if not len(rows) or budget < 0:
            break
        budget -= len(rows) * count
        centre, log_unit = x[rows], -log_n - log_f[rows]
        end = walked[rows] + width[rows]
        peak[rows], log_peak = _climb(law, ball, centre, peak[rows], np.log(end) + log_unit)
        # The true peak may be a little higher than the one found.
        log_bound = np.minimum(1.05 * np.maximum(log_peak - log_f[rows], 0) + 0.1, 600)

        gaps = rng.standard_exponential((len(rows), count)) * np.exp(-log_bound)[:, None]
        volume = walked[rows, None] + gaps.cumsum(axis=1)
        radius = ball.radius(np.log(np.minimum(volume, end[:, None])) + log_unit[:, None])
        offsets = radius[..., None] * ball.directions(radius.shape, rng)
        log_ratio = _log_density(law, centre, offsets) - (log_f[rows] + log_bound)[:, None]

        # A proposal above the bound becomes the new peak, and its whole shell is drawn again.
        redo = log_ratio.max(axis=1) > 0
        peak[rows[redo]] = offsets[redo, log_ratio[redo].argmax(axis=1)]
        kept = _thin(log_ratio, rng) & (volume <= end[:, None]) & ~redo[:, None]
        place = found[rows, None] + kept.cumsum(axis=1) - 1
        i, j = np.nonzero(kept & (place < k))
        neighbours[rows[i], place[i, j]] = centre[i] + offsets[i, j]
        found[rows] += kept.sum(axis=1)
        walked[rows] = np.where(redo, walked[rows], np.minimum(volume[:, -1], end))

        left = found[rows] < k
        if left.mean() > 0.25:
            count = max(count, min(2 * count, _ROUND // left.sum()))
        # A wider shell has a higher bound: go halfway to the width that this bound would suit.
        suited = np.sqrt(width[rows] * count * np.exp(-log_bound))
        width[rows] = np.where(redo, width[rows], suited)
    return neighbours, found >= k


def _thin(log_ratio: Floats, rng: Rng) -> NDArray[np.bool_]:
    return rng.standard_exponential(log_ratio.shape) > -log_ratio


def _log_density(law: Law, centre: Floats, offsets: Floats) -> Floats:
    """log f at (m, count, d) offsets from m centres."""
    points = (centre[:, None] + offsets).reshape(-1, law.dim)
    return law.log_density(points).reshape(offsets.shape[:2])


def _climb(
    law: Law, ball: Ball, centre: Floats, peak: Floats, log_volume: Floats
) -> tuple[Floats, Floats]:
    """Move each peak uphill within its ball (Frank and Wolfe); return it and its log density."""
    radius, every = ball.radius(log_volume)[:, None], np.arange(len(centre))
    peak = peak * np.minimum(1, radius / np.maximum(ball.norm(peak), 1e-300))
    nudges = 1e-4 * radius[:, None] * np.vstack([np.zeros(law.dim), np.eye(law.dim)])
    for _ in range(2):
        near = np.maximum(_log_density(law, centre, peak[:, None] + nudges), -1e100)
        aim = radius * ball.furthest_along(np.minimum(near[:, 1:] - near[:, :1], 1e100))
        tries = peak[:, None] + np.vstack([[0], _STEPS]) * (aim - peak)[:, None]
        heights = _log_density(law, centre, tries)
        peak = tries[every, heights.argmax(axis=1)]
    return peak, heights.max(axis=1)
