"""A law on the line that is known by its density alone, and is sampled by inverting that.

SciPy's own inversions are no use here: they call the density point by point, and hang at a pole.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special
from scipy.interpolate import Akima1DInterpolator

from verify.base import Floats, InputError, Rng
from verify.distributions.densities import LOG_POLE, Density

LogDensity = Callable[[Floats], Floats]

_LOG_ZERO = -2000.0  # stands for log 0 in a table, which must be finite
_MOST_KNOTS = 2**20
_MOST_MISPLACED = 1e-3


class Univariate(Density):
    """Between the knots of a fine table log f is linear, so the quantile has a closed form."""

    dim = cube_dim = 1

    def __init__(self, name: str, log_density: LogDensity, knots: Floats) -> None:
        """`knots` are where the table starts: see `first_knots`."""
        self._log_density = log_density
        self._x, logs = _table(log_density, knots, tolerance=1e-11, tail=1e-20)
        self._rise, width = np.diff(logs), np.diff(self._x)
        mass = np.exp(np.maximum(logs[:-1], logs[1:]) + np.log(width))
        mass *= special.exprel(-abs(self._rise))
        # Beside a pole, mass lies between one float and the next.
        spread = np.ptp(self._x[np.searchsorted(mass.cumsum(), mass.sum() * np.array([0.1, 0.9]))])
        at_pole = mass * (width <= 2 * np.spacing(abs(self._x[1:]) + spread))
        hidden = float(np.clip(1 - mass.sum(), 0, 300 * at_pole.sum()))
        if hidden > _MOST_MISPLACED:
            raise InputError(
                f"The law {name} has {hidden:.2g} of its mass within one rounding error of "
                f"x = {self._x[at_pole.argmax()]:.6g}, so floating point makes X discrete. "
                "Move the pole to 0, or soften it."
            )
        mass += at_pole * (hidden / (at_pole.sum() or 1))
        total = float(mass.sum())
        if not abs(total - 1) <= _MOST_MISPLACED:
            raise InputError(
                f"The density of {name} integrates to about {total:.4g}, not 1. If it is your own, "
                "include its normalising constant and the ends of its support, and use loc and "
                "scale for a narrow peak far from 0. If it is SciPy's, SciPy computes it wrongly "
                "at these parameters."
            )
        self.misplaced = hidden + max(0, abs(total - 1) - 1e-6)  # less is the table's own error
        self._log_total, self._below = math.log(total), np.append(0, np.cumsum(mass / total))
        self._below /= self._below[-1]

    def sample(self, n: int, rng: Rng) -> Floats:
        return self.from_cube(rng.random((n, 1)) + 2.0**-55, rng)

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        cell = np.searchsorted(self._below, u) - 1
        below, rise = self._below[cell], self._rise[cell].clip(-30, 30) + 1e-100
        share = (u - below) / (self._below[cell + 1] - below)
        across = np.log1p(share * np.expm1(rise)) / rise
        left, right = self._x[cell], self._x[cell + 1]
        x: Floats = np.minimum(left + across * (right - left), right)
        return x

    def log_density(self, x: Floats) -> Floats:
        return self._log_density(x[:, 0]) - self._log_total


class Interpolated:
    """A quick likeness of a log density that takes milliseconds at each point."""

    def __init__(
        self, log_density: LogDensity, support: tuple[float, float], centre: float, spread: float
    ) -> None:
        self.support, self.centre, self.spread = support, centre, spread
        knots = first_knots(support, centre, spread, count=49, reach=6)
        x, logs = _table(log_density, knots, tolerance=1e-6, tail=1e-6)
        # Such densities are numerical integrals, and far out their values are rounding errors.
        sound = np.flatnonzero(logs + np.log(np.hypot(x - centre, spread)) > math.log(1e-11))
        t, first = np.unique(self._stretched(x[sound]), return_index=True)
        self._curve = Akima1DInterpolator(t, logs[sound[first]], method="makima")

    def __call__(self, x: Floats) -> Floats:
        """Beyond the table, the tails go on as powers of x."""
        t = self._stretched(x)
        inner = t.clip(self._curve.x[0], self._curve.x[-1])
        logs = self._curve(inner) - abs(self._curve(inner, 1) * (t - inner))
        return np.where((self.support[0] <= x) & (x <= self.support[1]), logs, -np.inf)

    def _stretched(self, x: Floats) -> Floats:
        return np.arcsinh((x - self.centre) / self.spread)


def first_knots(
    support: tuple[float, float], centre: float, spread: float, count: int = 4097, reach: int = 16
) -> Floats:
    """Points of the support, dense near the centre and out to sinh(reach) spreads from it."""
    low, high = np.nextafter(support, support[::-1])
    x = centre + spread * np.sinh(np.linspace(-reach, reach, count))
    if np.isfinite(support).all():
        x = np.append(x, np.linspace(low, high, count))
    ends = [end for end, edge in zip((low, high), support, strict=True) if math.isfinite(edge)]
    return np.unique(np.append(x.clip(low, high), ends))


def _table(
    log_density: LogDensity, x: Floats, tolerance: float, tail: float
) -> tuple[Floats, Floats]:
    """Knots and log f there. A line between two knots misplaces a mass of at most `tolerance`.

    The table goes outward, and stays right to 0.1%, down to masses of `tail`.
    """

    def finite_logs(points: Floats) -> Floats:
        logs = log_density(points)
        return np.where(logs > LOG_POLE - 1, _LOG_ZERO, logs.clip(_LOG_ZERO))

    middle = x[len(x) // 2]
    for end in (x[0], x[-1]):
        while 0 < abs(end - middle) < 1e300:
            end += end - middle
            if finite_logs(np.array([end]))[0] + math.log(abs(end - middle)) < math.log(tail):
                break
            x = np.append(x, end)
    x = np.sort(x)
    knots = np.array([x, finite_logs(x)])
    found, left, right = [knots], knots[:, :-1], knots[:, 1:]
    while left.size and sum(part.shape[1] for part in found) < _MOST_KNOTS:
        x, line = left / 2 + right / 2
        knots = np.array([x, finite_logs(x)])
        log_mass = np.max([left[1], knots[1], right[1]], axis=0) + np.log(right[0] - left[0])
        mass, error = np.exp(log_mass.clip(max=0)), abs(knots[1] - line).clip(max=1)
        split = (error * mass > tolerance) | ((error > 1e-3) & (mass > tail))
        split &= (left[0] < x) & (x < right[0])
        found.append(knots)
        left = np.hstack([left[:, split], knots[:, split]])
        right = np.hstack([knots[:, split], right[:, split]])
    x, logs = np.hstack(found)
    x, first = np.unique(x, return_index=True)
    return x, logs[first]
