"""Weighted points that integrate against the law of X, placed where the risk lies."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import cluster, stats

from verify.base import Floats, Rng
from verify.distributions.distribution import Distribution
from verify.distributions.laws import Affine, Law, Mixture, Spherical, log_sum

LogIntegrand = Callable[[Floats], Floats]  # of the log posterior

_BITS = 52
_TIED = 1e-10
_PILOT = 2**14
_ENOUGH = 100  # effective nodes in a pilot; an integral then gets at least four times as many


@dataclass(frozen=True)
class Nodes:
    """sum(exp(log_weight) * h(x)) is an unbiased estimate of E h(X)."""

    x: Floats
    log_weight: Floats
    log_posterior: Floats

    def split(self, parts: int, rng: Rng) -> list["Nodes"]:
        """Random parts, each of which is unbiased alone."""
        count = len(self.x)
        return [
            Nodes(
                self.x[rows],
                self.log_weight[rows] + np.log(count / len(rows)),
                self.log_posterior[rows],
            )
            for rows in np.array_split(rng.permutation(count), parts)
        ]


@dataclass(frozen=True)
class Quadrature:
    """Scrambled Sobol points through each stratum of X's law, and through any extra laws.

    The extra laws g reach the places that X itself seldom visits. Every node is weighted by
    f / (f + sum g), so the total stays unbiased and no weight grows, however poor a g is.
    """

    dist: Distribution
    extras: tuple[Law, ...] = ()

    def draw(self, size: int, rng: Rng) -> Nodes:
        """About `size` nodes from X's law, and as many from each extra law."""
        laws = (self.dist.marginal, *self.extras)
        points, weights = [], []
        for law in laws:
            strata = law.strata()
            power = max(size // len(strata) - 1, 1).bit_length()
            dim = max(1, *(part.cube_dim for _, part in strata))
            # The middle of each cell: its edge can be exactly 0, where quantiles are infinite.
            u = stats.qmc.Sobol(dim, bits=_BITS, rng=rng).random_base2(power) + 0.5 ** (_BITS + 1)
            for share, part in strata:
                points.append(part.from_cube(u[:, : part.cube_dim], rng))
                weights.append(np.full(len(u), np.log(share / len(u))))
        x, log_weight = np.vstack(points), np.concatenate(weights)
        if self.extras:
            densities = np.array([law.log_density(x) for law in laws])
            inside = np.isfinite(densities[0])
            x, densities = x[inside], densities[:, inside]
            log_weight = log_weight[inside] + densities[0] - log_sum(densities)
        log_posterior = self.dist.log_posterior(x, strict=not self.extras)
        # Far beyond any sample, a user's exp(z) / (1 + exp(z)) may overflow.
        known = ~np.isnan(log_posterior[:, 0])
        if not known.all():
            x, log_weight, log_posterior = x[known], log_weight[known], log_posterior[known]
        # Posteriors that differ by rounding are tied. Otherwise pure noise would have a floor.
        best = np.maximum.reduce(log_posterior.T.copy())[:, None]
        return Nodes(x, log_weight, np.where(log_posterior > best - _TIED, best, log_posterior))

    def refined(self, integrands: list[LogIntegrand], rng: Rng) -> "Quadrature":
        """Add an extra law for each integrand that too few nodes carry."""
        quadrature, pilot = self, self.draw(_PILOT, rng)
        for integrand in integrands:
            if effective_count(pilot.log_weight + integrand(pilot.log_posterior)) < _ENOUGH:
                quadrature, pilot = quadrature._chase(integrand, pilot, rng)
        return quadrature

    def _chase(self, integrand: LogIntegrand, pilot: Nodes, rng: Rng) -> tuple["Quadrature", Nodes]:
        """Fit a law to f h^beta, draw from it, and raise beta, until it fits f h."""
        quadrature, wanted = self, 200 + 20 * self.dist.dim
        for _ in range(30):
            log_h = integrand(pilot.log_posterior)
            for beta in 0.5 ** np.arange(0, 30, 0.5):
                log_mass = pilot.log_weight + beta * log_h
                if (count := effective_count(log_mass)) >= wanted:
                    break
            if count < 2 * self.dist.dim + 2:
                break
            quadrature = replace(self, extras=(*self.extras, _fit(pilot.x, log_mass, count, rng)))
            pilot = quadrature.draw(_PILOT, rng)
            if beta == 1:
                break
        return quadrature, pilot


def effective_count(log_terms: Floats) -> float:
    """Kish's number of terms that carry a sum."""
    top = log_terms.max()
    if top == -np.inf:
        return 0.0
    terms = np.exp(log_terms - top)
    return float(terms.sum() ** 2 / (terms**2).sum())


def _fit(x: Floats, log_mass: Floats, count: float, rng: Rng) -> Law:
    """Student laws on the clusters of a weighted sample, with equal shares so that none is lost."""
    mass = np.exp(log_mass - log_mass.max())
    x = x[rng.choice(len(x), 2000, p=mass / mass.sum())]
    d, scale = x.shape[1], x.std(axis=0)
    clusters = int(np.clip(count / (30 * d), 1, 8))
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is harmless
        _, member = cluster.vq.kmeans2((x - x.mean(axis=0)) / scale, clusters, minit="++", rng=rng)
    parts = []
    for rows in (x[member == c] for c in np.unique(member)):
        spread = np.atleast_2d(np.cov(rows.T, bias=True)) + np.diag((1e-3 * scale) ** 2)
        root = np.asarray(np.linalg.cholesky(spread), dtype=np.float64)
        parts.append(Affine(Spherical(d, 4.0 + d), root, rows.mean(axis=0)))
    return Mixture(parts, np.full(len(parts), 1 / len(parts)))
