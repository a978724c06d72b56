"""Draw a point's nearest neighbours among n points that are never drawn.

Near x the sample is a Poisson process of intensity n f. We walk outward in shells, propose points
at the rate of an upper bound of f, and keep each with probability f / bound. Volumes are counted
in the points that they would hold at the density f(x), so n enters only through its log.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Rng
from verify.distributions.densities import Density
from verify.neighbours.ball import Ball

Sampler = Callable[..., tuple[Floats, NDArray[np.bool_]]]  # as `draw_neighbours`

_ROUND = 2**19  # the most proposals in hand at once, unless k itself needs more
_OVERHEAD = 1000  # what a round costs, in proposals
_STEEPEST = 600.0  # the largest log(f / f(x)) that is followed
_STEPS = np.array([0, 1, 0.5, 0.2, 0.05, 0.01, 1e-3, 1e-4])[:, None]


def coincide(density: Density, x: Floats, log_n: float, k: int, distance: str) -> bool:
    """Whether every point's k neighbours equal the point itself in floating point."""
    radius = Ball(density.dim, distance).radius(
        math.log(4 * k + 100) - log_n - density.log_density(x)
    )
    return bool((radius[:, None] < np.spacing(np.abs(x)) / 4).all())


def usual_proposals(k: int, dim: int, patience: float = 1.0) -> float:
    """What one point's neighbours may cost."""
    return 4 * k + patience * (400 + 40 * dim)


def draw_neighbours(
    density: Density, x: Floats, log_n: float, k: int, distance: str, rng: Rng, budget: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """The k nearest neighbours of each row of x, as (m, k, d), and which rows were finished.

    The walk stops after `budget` proposals. An unfinished row is padded with x itself.
    """
    walk = _Walk(density, Ball(density.dim, distance), x, log_n, rng, budget)
    count = k + 2 * math.sqrt(k) + 1  # proposals for each point in this round
    walked, width, peak = np.zeros(len(x)), np.full(len(x), 1.2 * count), np.zeros_like(x)
    rows = np.arange(len(x))
    while len(rows) and walk.budget > 0:
        start, log_f = walked[rows], walk.log_f[rows]
        log_volume = np.log(start + width[rows]) - log_n - log_f
        peak[rows], log_peak = _climb(density, walk.ball, x[rows], peak[rows], log_volume)
        bound = _above(log_peak - log_f)
        step = np.minimum(width[rows], 1.2 * count / bound)
        walk.cover(rows, start, step, bound, peak)
        walked[rows] += step
        left = (walk.found[rows] < k) & ~walk.abandoned[rows]
        if left.mean() > 0.25:
            count = max(count, min(2 * count, _ROUND / left.sum()))
        # A wider shell has a higher bound: go halfway to the width that this bound would suit.
        width[rows] = np.sqrt(width[rows] * np.minimum(1.2 * count / bound, 4 * width[rows]))
        rows = rows[left]
    return walk.nearest(k)


class _Walk:
    """The points of the process that have been revealed around each x."""

    def __init__(
        self, density: Density, ball: Ball, x: Floats, log_n: float, rng: Rng, budget: float
    ) -> None:
        self.density, self.ball, self.x, self.log_n = density, ball, x, log_n
        self.rng, self.budget, self.log_f = rng, budget, density.log_density(x)
        self.found, self.abandoned = np.zeros(len(x), np.int64), np.zeros(len(x), bool)
        self._kept: list[tuple[Ints, Floats, Floats]] = [(self.found[:0], np.zeros(0), x[:0])]

    def cover(self, rows: Ints, start: Floats, step: Floats, bound: Floats, peak: Floats) -> None:
        """Reveal every point in one shell of each row.

        The points are those of a unit Poisson process that lie under the graph of f / f(x). A
        proposal above the bound enlarges it, and the shell is drawn again between the old bound
        and the new. Dropping the first draw would favour draws that missed the peak.
        """
        floor = np.zeros(len(rows))
        while len(rows):
            expected = (bound - floor) * step
            hopeless = expected > min(self.budget, _ROUND) + _OVERHEAD
            self.abandoned[rows[hopeless]] = True
            i = np.repeat(np.arange(len(rows)), self.rng.poisson(np.where(hopeless, 0, expected)))
            self.budget -= len(i) + _OVERHEAD
            if not len(i):
                return
            own, volume = rows[i], start[i] + step[i] * (1 - self.rng.random(len(i)))
            radius = self.ball.radius(np.log(volume) - self.log_n - self.log_f[own])
            offsets = radius[:, None] * self.ball.directions(radius.shape, self.rng)
            points = self.x.take(own, axis=0) + offsets
            log_ratio = np.minimum(self.density.log_density(points) - self.log_f[own], _STEEPEST)
            ratio = np.exp(log_ratio)
            kept = _thin(ratio, floor[i], bound[i], self.rng)
            self._kept.append((own[kept], volume[kept], points.compress(kept, axis=0)))
            self.found += np.bincount(own[kept], minlength=len(self.x))

            above = np.flatnonzero(ratio > bound[i])
            above = above[np.argsort(-ratio[above])]
            again, first = np.unique(i[above], return_index=True)
            rows, start, step, floor = rows[again], start[again], step[again], bound[again]
            peak[rows], bound = offsets[above[first]], _above(log_ratio[above[first]])

    def nearest(self, k: int) -> tuple[Floats, NDArray[np.bool_]]:
        rows, volume, points = map(np.concatenate, zip(*self._kept, strict=True))
        order, finished = volume.argsort(), (self.found >= k) & ~self.abandoned
        # Small integers get a radix sort, which is far quicker than `lexsort`.
        order = order[rows[order].astype(np.min_scalar_type(len(self.x))).argsort(kind="stable")]
        first = np.cumsum(self.found) - self.found
        neighbours = np.repeat(self.x[:, None], k, axis=1)
        neighbours[finished] = points.take(order[first[finished, None] + np.arange(k)], axis=0)
        return neighbours, finished


def _above(log_ratio: Floats) -> Floats:
    """A bound on f / f(x), given the highest value found. The true peak may be a little higher."""
    return np.exp(1.05 * np.clip(log_ratio, 0, _STEEPEST) + 0.1)


def _thin(ratio: Floats, floor: Floats, bound: Floats, rng: Rng) -> NDArray[np.bool_]:
    return floor + (bound - floor) * rng.random(len(ratio)) < ratio


def _log_density(density: Density, centre: Floats, offsets: Floats) -> Floats:
    """log f at (m, count, d) offsets from m centres."""
    points = (centre[:, None] + offsets).reshape(-1, density.dim)
    return density.log_density(points).reshape(offsets.shape[:2])


def _climb(
    density: Density, ball: Ball, centre: Floats, peak: Floats, log_volume: Floats
) -> tuple[Floats, Floats]:
    """Move each peak uphill within its ball (Frank and Wolfe); return it and its log density."""
    radius, rows = ball.radius(log_volume)[:, None], np.arange(len(centre))
    peak = peak * (radius / np.maximum(ball.norm(peak), radius + 1e-300))
    height, nudges = np.empty(len(centre)), 1e-5 * np.eye(density.dim + 1, density.dim, -1)
    for _ in range(10):
        x, r, here = centre[rows], radius[rows], peak[rows, None]
        near = np.clip(_log_density(density, x, here + r[:, None] * nudges), -1e100, 1e100)
        aim = r * ball.furthest_along(near[:, 1:] - near[:, :1])
        tries = here + _STEPS * (aim[:, None] - here)
        heights = _log_density(density, x, tries)
        peak[rows], height[rows] = tries[np.arange(len(x)), heights.argmax(1)], heights.max(1)
        rows = rows[height[rows] > near[:, 0] + 0.02]
        if not len(rows):
            break
    return peak, height
