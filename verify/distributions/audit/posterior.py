"""Conditions (ii) and (iii), on the posterior. It is judged only where f > 0."""

import numpy as np

from verify.base import Floats
from verify.distributions.audit.probe import Finding, Probe, keeps_growing, show

_LEAST_CHANGE = 1e-5  # a posterior computed in float32 moves in smaller steps than this
_TIE = 1e-6


def audit_lipschitz(probe: Probe) -> Finding:
    """Equation (13): the slope of each P_j is bounded, both close up and far out."""
    return (
        _break(probe)
        or _steepening(probe)
        or Finding("plausible", "No jump, cusp or ever steeper slope of the posterior was found.")
    )


def _break(probe: Probe) -> Finding | None:
    """A point at which the slope grows without end as the step shrinks."""
    pairs = zip(probe.chords(64), _contrasts(probe, probe.points, 16), strict=True)
    a, b = map(np.vstack, pairs)
    zoom = probe.zoom(probe.posterior, a, b, order=4)
    slope = zoom.change / zoom.step
    growth = slope[2:] / slope[:-2]
    large = zoom.change[2:] >= _LEAST_CHANGE
    # Rounding also steepens the finest levels. A real break steepens every level from the last
    # at which the change is still large.
    judged = np.greater_equal(large, np.cumsum(large[::-1], axis=0)[::-1])
    broken = large.any(axis=0) & ~(judged & (growth < 2)).any(axis=0)
    broken &= zoom.last() > zoom.last(back=1) / 6  # a smooth change falls eightfold
    if not broken.any():
        return None
    last = np.where(broken, zoom.last(), 0)
    worst = last.argmax()
    jumps = last[worst] > 0.9 * zoom.last(back=1)[worst]
    fault = f"jumps by {last[worst]:.2g}" if jumps else "has an infinite slope"
    return probe.violated(f"The posterior {fault} at {{}}.", zoom.where[worst])


def _steepening(probe: Probe) -> Finding | None:
    """A steepest slope that keeps growing with the distance from the centre."""
    top = min(4096, probe.reach / 2)
    if top < 8:
        return None
    radii = np.geomspace(max(2, top / 256), top, 4)
    shell = np.vstack([probe.directions * size for size in (0.6, 0.7, 0.8, 0.9, 1)])
    ends = [_contrasts(probe, radius * shell, 16) for radius in radii]
    a, b = map(np.vstack, zip(*ends, strict=True))
    zoom = probe.zoom(probe.posterior, a, b, order=1)
    slopes = np.where(zoom.change > 10 * _LEAST_CHANGE, zoom.change / zoom.step, 0).max(axis=0)
    steepest = slopes.reshape(len(radii), -1).max(axis=1)
    if not keeps_growing(steepest, radii, 0.4):
        return None
    detail = (
        f"The slope of the posterior keeps growing: at {{}} it is {steepest[-1] / steepest[0]:.3g} "
        f"times the steepest found {radii[-1] / radii[0]:.0f} times nearer the centre."
    )
    return probe.violated(detail, zoom.where[slopes.argmax()])


def _contrasts(probe: Probe, points: Floats, count: int) -> tuple[Floats, Floats]:
    """Pairs of the points with very different posteriors."""
    p = probe.posterior(points)
    starts = probe.rng.integers(len(points), size=count)
    gaps = np.nan_to_num(abs(p[starts, None] - p).max(axis=2))
    return points[starts], points[(gaps * probe.rng.uniform(0.5, 1, gaps.shape)).argmax(axis=1)]


def audit_overlap(probe: Probe) -> Finding:
    """Equation (14): somewhere, two classes are both possible and not equally likely."""
    found: list[Floats] = []

    def watch(z: Floats) -> Floats:
        logs = probe.log_posterior(z)
        possible = np.where(np.isfinite(logs), logs, np.nan)
        gap = np.fmax.reduce(possible, axis=-1) - np.fmin.reduce(possible, axis=-1)
        # A single point, such as the middle of a step, has no probability.
        overlaps = np.flatnonzero(gap > _TIE)
        points = np.unique(z.reshape(-1, probe.dim)[overlaps[:64]], axis=0)
        found.extend(points[:1] if len(points) > 3 else [])
        return np.exp(logs)

    for size in (1, 3, 10):
        if not found:
            watch(size * probe.points)
    if not found:  # the classes may meet only in a thin layer
        probe.zoom(watch, *_contrasts(probe, probe.points, 2), order=1)
    if found:
        where = show(probe.frame.forward(found[0]))
        return Finding("plausible", f"Two classes are possible and unequally likely at {where}.")
    detail = "At every point tried, such as {}, the possible classes are tied or there is only one."
    return probe.violated(detail, probe.points[0])
