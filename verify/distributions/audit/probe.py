"""A law seen in whitened coordinates z, and the searches that the three audits share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, stream
from verify.distributions.distribution import Distribution
from verify.distributions.frame import fitted_normal

RADII = 2.0 ** np.arange(-2, 21)
_PIECES, _WINDOW = 32, 4  # each level of a zoom keeps 4 pieces of 32


@dataclass(frozen=True)
class Finding:
    """What is known of one condition."""

    status: Literal["proved", "plausible", "violated"]
    detail: str
    witness: tuple[float, ...] | None = None  # a point at which it is violated


@dataclass(frozen=True)
class Zoom:
    """Ever closer looks at some segments. Levels finer than floating point allows are NaN."""

    change: Floats  # the largest change over one step, by level and segment
    step: Floats
    where: Floats  # the point that each segment closed in on

    def last(self, back: int = 0) -> Floats:
        """Each segment's change at its finest level, or `back` levels before that."""
        level = np.isfinite(self.change).sum(axis=0) - 1 - back
        return np.where(level >= 0, self.change[level.clip(0), np.arange(len(level))], np.nan)


def show(point: Iterable[float]) -> str:
    coordinates = [f"{value:.4g}" for value in point]
    return f"x = ({', '.join(coordinates[:4] + ['...'] * (len(coordinates) > 4))})"


def unit(z: Floats) -> Floats:
    scaled: Floats = z / np.linalg.norm(z, axis=-1, keepdims=True)
    return scaled


class Probe:
    """Evaluates a law at arrays of whitened points of any shape."""

    def __init__(self, dist: Distribution) -> None:
        self.dist, self.dim, self.rng = dist, dist.dim, stream(0, "audit")
        x = dist.marginal.sample(2048, self.rng)
        self.frame = fitted_normal(x)
        self._whiten = self.frame.inverse
        rare = [part.sample(32, self.rng) for _, part in dist.marginal.strata()]
        self.points = self.rng.permutation(self.frame.backward(np.vstack([x, *rare])))
        self.typical = float(np.median(dist.log_density(x)))
        axes = unit(self._whiten.T)
        random = unit(self.rng.standard_normal((128, self.dim)))
        self.directions = np.unique(np.vstack([axes, -axes, random]), axis=0)

    def log_density(self, z: Floats) -> Floats:
        """log f, less its median over the sample."""
        return self.dist.log_density(self._x(z)).reshape(z.shape[:-1]) - self.typical

    def log_posterior(self, z: Floats) -> Floats:
        """log P_j along the last axis. It is NaN where f = 0, since it means nothing there."""
        logs = self.dist.log_posterior(self._x(z), strict=False).reshape(*z.shape[:-1], -1)
        return np.where(np.isfinite(self.log_density(z))[..., None], logs, np.nan)

    def posterior(self, z: Floats) -> Floats:
        return np.exp(self.log_posterior(z))

    def violated(self, detail: str, z: Floats) -> Finding:
        """A finding whose detail has the witness in place of {}."""
        witness = tuple(self.frame.forward(z).tolist())
        return Finding("violated", detail.format(show(witness)), witness)

    @cached_property
    def reach(self) -> float:
        """The largest of RADII up to which the log density can be computed, edges aside."""
        rays = self.log_density(RADII[:, None, None] * self.directions)
        # A ray that was already far down when it reached -inf has underflowed.
        lost = (np.isneginf(rays[1:]) & np.isfinite(rays[:-1]) & (rays[:-1] < -100)).any(axis=1)
        return float(RADII[lost.argmax() if lost.any() else -1])

    def chords(self, count: int) -> tuple[Floats, Floats]:
        """Segments between sampled points. A quarter are blown up, to reach into the tails."""
        ends = self.points[self.rng.integers(len(self.points), size=(2, count))]
        ends[:, : count // 4] *= np.geomspace(1.5, 12, count // 4)[:, None]
        return ends[0], ends[1]

    def zoom(self, values: Callable[[Floats], Floats], a: Floats, b: Floats, order: int) -> Zoom:
        """Close in on each segment's largest difference of this order, as far as floats allow.

        Order 1 finds the steepest place. Order 4 is blind to a smooth trend, and finds a small
        jump or cusp on top of one.
        """
        a, b = a.copy(), b.copy()
        changes, steps = [], []
        live: NDArray[np.intp] = np.arange(len(a))
        while len(live):
            z = np.linspace(a[live], b[live], _PIECES + 1)
            v = values(z).reshape(_PIECES + 1, len(live), -1)
            first, rough = (
                np.nan_to_num(abs(np.diff(v, k, axis=0)), posinf=0).max(axis=2) for k in (1, order)
            )
            change, step = np.full((2, len(a)), np.nan)
            change[live], step[live] = first.max(axis=0), np.linalg.norm(z[1] - z[0], axis=1)
            changes.append(change)
            steps.append(step)
            start = (rough.argmax(axis=0) - (_WINDOW - order) // 2).clip(0, _PIECES - _WINDOW)
            a[live], b[live] = (z[start + k, np.arange(len(live))] for k in (0, _WINDOW))
            finer = step[live] * _WINDOW / _PIECES
            live = live[(finer > 3 * self._resolution(a[live])) & (change[live] > 0)]
        return Zoom(np.array(changes), np.array(steps), (a + b) / 2)

    def _resolution(self, z: Floats) -> Floats:
        """How far rounding x can move z."""
        size = abs(self.frame.shift) + (1 + abs(z)) @ abs(self.frame.matrix).T
        moved: Floats = np.linalg.norm(size @ abs(self._whiten).T, axis=1) * np.finfo(float).eps
        return moved

    def _x(self, z: Floats) -> Floats:
        return self.frame.forward(z.reshape(-1, self.dim))


def bisect(inside: Callable[[Floats], NDArray[np.bool_]], a: Floats, b: Floats) -> Floats:
    """The first point past an edge, on each segment from a (inside) to b (outside)."""
    for _ in range(40):
        middle = (a + b) / 2
        within = inside(middle)[:, None]
        a, b = np.where(within, middle, a), np.where(within, b, middle)
    return b


def keeps_growing(values: Floats, radii: Floats, power: float) -> bool:
    """Whether each value is positive, and larger than the last by the radii's ratio to a power."""
    return bool(values[0] > 0 and (np.diff(np.log(values)) > power * np.diff(np.log(radii))).all())
