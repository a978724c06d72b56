"""Condition (i): f is positive and continuous, and its tails are alike in every direction (12)."""

import numpy as np

from verify.base import Floats
from verify.distributions.audit.probe import RADII, Finding, Probe, bisect, keeps_growing, unit

_UNDERFLOW = -400  # exp underflows at -745; a little way back, log f is still below this
_LEAST_JUMP = 1e-3


def audit_density(probe: Probe) -> Finding:
    return (
        _edge(probe)
        or _jump(probe)
        or _uneven_tails(probe)
        or _cliff(probe)
        or Finding(
            "plausible",
            "No zero, jump or uneven tail of f was found within "
            f"{round(probe.reach, -5) or probe.reach:,.0f} times the spread of X.",
        )
    )


def _edge(probe: Probe) -> Finding | None:
    """A place where f is 0, and not just too small for floating point."""
    starts = probe.points[: len(probe.directions)]
    rays = starts + RADII[:, None, None] * probe.directions[: len(starts)]
    chords = np.linspace(starts, probe.points[-len(starts) :], len(RADII))
    paths, starts = np.hstack([rays, chords]), np.vstack([starts, starts])
    empty = np.isneginf(probe.log_density(paths))
    hit = np.flatnonzero(empty.any(axis=0))
    if not len(hit):
        return None
    starts, outside = starts[hit], paths[empty.argmax(axis=0)[hit], hit]
    edges = bisect(lambda z: probe.log_density(z) > -np.inf, starts, outside)
    before = probe.log_density(starts + 0.95 * (edges - starts))
    best = before.argmax()
    if before[best] < _UNDERFLOW:
        return None
    return probe.violated("The density is 0 at {}.", outside[best])


def _jump(probe: Probe) -> Finding | None:
    """A change in log f that does not shrink with the step: a jump, or a zero or pole of f."""

    def log_density(z: Floats) -> Floats:
        logs = probe.log_density(z)
        return np.where(logs > _UNDERFLOW, logs, np.nan)

    zoom = probe.zoom(log_density, *probe.chords(96), order=4)
    jumps = (zoom.last() > _LEAST_JUMP) & (zoom.last() > zoom.last(back=3) / 4)
    if not jumps.any():
        return None
    detail = "The density jumps, vanishes or is unbounded at {}."
    return probe.violated(detail, zoom.where[jumps.argmax()])


def _uneven_tails(probe: Probe) -> Finding | None:
    """r must exceed min log f / log P(|X| > b) on the sphere of radius b, for every large b.

    Up to a bounded factor, that log tail mass is the largest log f on the same sphere.
    """
    if probe.reach < 16:
        return None
    radii = np.geomspace(max(4, probe.reach / 256), probe.reach, 3)
    directions = np.vstack([probe.directions, _heaviest(probe, radii[-1])])
    logs = probe.log_density(radii[:, None, None] * directions)
    logs[~np.isfinite(logs)] = np.nan
    light, heavy = np.fmin.reduce(logs, axis=1), np.fmax.reduce(logs, axis=1)
    if not keeps_growing(light / (np.minimum(heavy, 0) - 1), radii, 0.25):
        return None
    detail = (
        "One tail is so much lighter than another that no exponent r will do: log f is "
        f"{light[-1] + probe.typical:.3g} at {{}}, and {heavy[-1] + probe.typical:.3g} as far out "
        "in another direction."
    )
    return probe.violated(detail, radii[-1] * directions[np.nanargmin(logs[-1])])


def _cliff(probe: Probe) -> Finding | None:
    """f underflows almost at once in one direction, and falls like a power in another."""
    near, far = (probe.log_density(radius * probe.directions) for radius in (16, RADII[-1]))
    if near.min() > -np.inf or far.max() < _UNDERFLOW:
        return None
    detail = "The density is 0 or underflows at {}, although another tail falls only like a power."
    return probe.violated(detail, 16 * probe.directions[near.argmin()])


def _heaviest(probe: Probe, radius: float) -> Floats:
    """The direction of the largest f at this radius. A heavy tail can be a very narrow ridge."""
    best = probe.directions[probe.log_density(radius * probe.directions).argmax()]
    spread, sizes = 0.3, np.append(0, np.geomspace(0.3, 3, 63))[:, None]
    for _ in range(12 * min(probe.dim - 1, 15)):
        tries = unit(best + spread * sizes * probe.rng.standard_normal((len(sizes), probe.dim)))
        winner = probe.log_density(radius * tries).argmax()
        best, spread = tries[winner], min(1, spread * (sizes[winner, 0] or 0.2))
    found: Floats = best
    return found
