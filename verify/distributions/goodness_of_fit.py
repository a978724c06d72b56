"""Does a sampler draw from its stated density?

Both tests average bounded terms whose mean is exactly 0 if it does, so their false alarms are
bounded in any dimension and for any tails.
"""

import math

import numpy as np
from scipy import optimize, special

from verify.base import Floats, Rng
from verify.distributions.densities import Affine, Density, Independent, Mixture, Spherical
from verify.distributions.frame import fitted_normal

PILOT = 4000  # the points that shape the tests, and take no part in them


class _Histogram(Density):
    """Bins of equal mass, fitted to one coordinate."""

    dim = 1

    def __init__(self, values: Floats) -> None:
        self.edges = np.unique(np.quantile(values, np.linspace(0, 1, 33)))
        heights = -np.log(np.diff(self.edges) * (len(self.edges) - 1))
        self.logs = np.concatenate([[-np.inf], heights, [-np.inf]])

    def sample(self, n: int, rng: Rng) -> Floats:
        return np.interp(rng.random((n, 1)), np.linspace(0, 1, len(self.edges)), self.edges)

    def log_density(self, x: Floats) -> Floats:
        return self.logs[np.searchsorted(self.edges, x[:, 0])]


def disagreement(density: Density, sample: Floats, level: float, rng: Rng) -> str | None:
    """How `sample` departs from the law's density, if it does. False alarms are at most `level`."""
    pilot, x = sample[:PILOT], sample[PILOT:]
    normal, log_f = fitted_normal(pilot), density.log_density(x)
    bridge = _Bridge(density, pilot, normal, x, log_f, rng)
    wrong_shape = _nonzero(_steps(density, normal, x, log_f, rng), level / 2)
    if not (wrong_shape or _nonzero(bridge.terms(0), level / 2)):
        return None
    log_mass = bridge.log_mass()
    if wrong_shape or _nonzero(bridge.terms(log_mass), level / 2):
        return "the points are spread differently. Check each location and scale in both"
    return (
        f"the density integrates to about {np.exp(log_mass):.3g}, not 1. Include its normalising "
        "constant, and check that both cover the same region"
    )


class _Bridge:
    """For any known density q and any set A, E_f[A q / (f + q)] = E_q[A f / (f + q)].

    This sees the normalising constant and the weights of distant modes, as long as q is like f.
    """

    def __init__(
        self, density: Density, pilot: Floats, normal: Affine, x: Floats, log_f: Floats, rng: Rng
    ) -> None:
        heavy = Affine(Spherical(density.dim, 2), normal.matrix, normal.shift)
        product = Independent([_Histogram(column) for column in pilot.T])
        known = Mixture([normal, heavy, product], np.array([0.4, 0.2, 0.4]))
        y = known.sample(len(x), rng)
        log_fy = density.log_density(y)
        self.odds = known.log_density(x) - log_f, log_fy - known.log_density(y)

        def features(points: Floats, logs: Floats) -> Floats:
            radius = np.linalg.norm(normal.backward(points), axis=1)
            return np.vstack([points.T, radius, logs])

        pilot_features = features(pilot, density.log_density(pilot))
        cuts = np.quantile(pilot_features, [0.1, 0.3, 0.5, 0.7, 0.9], axis=1, method="lower")
        self.sets = [
            np.vstack([*(f < cuts[:3, :, None]), *(f > cuts[2:, :, None]), np.ones(len(x), bool)])
            for f in (features(x, log_f), features(y, log_fy))
        ]

    def terms(self, log_mass: float) -> Floats:
        ours, theirs = (w.astype(np.float32) for w in self._weights(log_mass))
        terms: Floats = self.sets[0] * ours - self.sets[1] * theirs
        return terms

    def log_mass(self) -> float:
        """The log of the integral of f that balances the two sides."""

        def excess(log_mass: float) -> float:
            return float(np.subtract(*self._weights(log_mass)).mean())

        return optimize.brentq(excess, -700, 700) if excess(-700) < 0 < excess(700) else 0.0

    def _weights(self, log_mass: float) -> tuple[Floats, Floats]:
        return special.expit(self.odds[0] + log_mass), special.expit(self.odds[1] - log_mass)


def _steps(density: Density, normal: Affine, x: Floats, log_f: Floats, rng: Rng) -> Floats:
    """A random step from x to y, taken with probability f(y) / (f(x) + f(y)), is reversible.

    So it goes up as often as down, in every coordinate, in radius and in f. This needs no q.
    """
    z = normal.backward(x)
    move = rng.standard_normal(x.shape) * rng.uniform(0.1, 3, (len(x), 1)) / math.sqrt(density.dim)
    rise = np.nan_to_num(density.log_density(normal.forward(z + move)) - log_f)
    outward = np.einsum("ij,ij->i", move, 2 * z + move)
    terms: Floats = np.sign(np.vstack([move.T, outward, rise])) * special.expit(rise)
    return terms


def _nonzero(terms: Floats, level: float) -> bool:
    """Whether any row of terms in [-1, 1] has a mean other than 0, by empirical Bernstein."""
    rows, n = terms.shape
    log_odds = math.log(4 * rows / level)
    bound = np.sqrt(2 * terms.var(axis=1, ddof=1) * log_odds / n) + 14 * log_odds / (3 * (n - 1))
    return bool((abs(terms.mean(axis=1)) > bound).any())
