"""Weighted points that integrate against the law of X, placed where the risk lies."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import cluster

from verify.base import Floats, Ints, Rng
from verify.compiled import kernel
from verify.distributions.densities import Affine, Density, Mixture, Spherical, log_sum
from verify.distributions.distribution import Distribution
from verify.distributions.stretching import stretched
from verify.exact.mixed_vote import regret
from verify.exact.sobol import sobol

LogIntegrand = Callable[[Floats], Floats]  # of the log posterior

_TIED = 1e-10
_PILOT = 2**14
_SCOUTS = 2**13
_MOST_HIDDEN = 4  # parts of one integral
_ENOUGH = 300  # effective nodes in a pilot; an integral then gets at least four times as many


@dataclass(frozen=True)
class Nodes:
    """sum(exp(log_weight) * h(x)) is an unbiased estimate of E h(X)."""

    x: Floats
    log_weight: Floats
    log_posterior: Floats

    @classmethod
    def joined(cls, parts: list[Nodes]) -> Nodes:
        columns = zip(*((p.x, p.log_weight, p.log_posterior) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def bayes_risk(self) -> float:
        """Roughly."""
        return float(np.exp(self.log_weight) @ -np.expm1(self.log_posterior.max(axis=1)))

    @property
    def losses(self) -> Floats:
        """Of each answer at each node. Their sum at a rule's answers estimates its excess risk."""
        return regret(np.exp(self.log_posterior)) * np.exp(self.log_weight)[:, None]

    def at(self, rows: Ints, log_factor: Floats | float = 0.0) -> Nodes:
        return Nodes(self.x[rows], self.log_weight[rows] + log_factor, self.log_posterior[rows])

    def log_terms(self, integrand: LogIntegrand) -> Floats:
        return self.log_weight + integrand(self.log_posterior)

    def split(self, parts: int, rng: Rng) -> list[Nodes]:
        """Random parts, each of which is unbiased alone."""
        count = len(self.x)
        groups = np.array_split(rng.permutation(count), parts)
        return [self.at(rows, math.log(count / len(rows))) for rows in groups]


@dataclass(frozen=True)
class Quadrature:
    """Scrambled Sobol points through each stratum of X's law, and through any extra laws.

    The extra laws g reach the places that X itself seldom visits. Every node is weighted by
    f / (f + sum g), so the total stays unbiased and no weight grows, however poor a g is.
    """

    dist: Distribution
    extras: tuple[Density, ...] = ()

    def draw(self, size: int, rng: Rng) -> Nodes:
        """About `size` nodes from X's law, and as many from each extra law."""
        densities = (self.dist.marginal, *self.extras)
        points, weights = [], []
        for density in densities:
            strata = density.strata()
            power = _power(size, len(strata))
            dim = max(1, *(part.cube_dim for _, part in strata))
            # With the same points, like strata would all reach their tails together, or none would.
            for (share, part), u in zip(strata, sobol(dim, power, rng), strict=False):
                points.append(part.from_cube(u[:, : part.cube_dim], rng))
                weights.append(np.full(len(u), np.log(share / len(u))))
        x, log_weight = np.vstack(points), np.concatenate(weights)
        if self.extras:
            log_f, log_share = self._log_density_and_share(x)
            inside = np.isfinite(log_f)
            x, log_weight = x[inside], (log_weight + log_share)[inside]
        log_posterior = self.dist.log_posterior(x, strict=not self.extras)
        # Far beyond any sample, a user's exp(z) / (1 + exp(z)) may overflow.
        known = ~np.isnan(log_posterior[:, 0])
        if not known.all():
            x, log_weight, log_posterior = x[known], log_weight[known], log_posterior[known]
        return Nodes(x, log_weight, settled(log_posterior))

    def replicates(self, count: int, size: int, rng: Rng) -> tuple[Nodes, Ints]:
        """Independent draws side by side, and the number of each node's own."""
        parts = [self.draw(size, rng) for _ in range(count)]
        return Nodes.joined(parts), np.repeat(np.arange(count), [len(p.x) for p in parts])

    def refined(self, integrands: list[LogIntegrand], rng: Rng) -> Quadrature:
        """Add extra laws where too few nodes carry an integrand, and where a part of it hides."""
        if not integrands:
            return self
        quadrature, pilot = self, self.draw(_PILOT, rng)
        scouts = _scouts(pilot.x)
        for integrand in integrands:
            if effective_count(pilot.log_terms(integrand)) < _ENOUGH:
                quadrature, pilot = quadrature._chase(integrand, pilot, rng)
            for _ in range(_MOST_HIDDEN):
                extra = quadrature._hidden(integrand, pilot, scouts, rng)
                if extra is None:
                    break
                quadrature = replace(quadrature, extras=(*quadrature.extras, extra))
                pilot = quadrature.draw(_PILOT, rng)
        return quadrature

    def with_fringe(self, log_mass: float, rng: Rng) -> Quadrature:
        """Add stretched copies of X's law, out to where a ball of this mass is as wide as X."""
        extra = stretched(self.dist.marginal, -log_mass, rng)
        return replace(self, extras=(*self.extras, extra)) if extra else self

    def _chase(self, integrand: LogIntegrand, pilot: Nodes, rng: Rng) -> tuple[Quadrature, Nodes]:
        """Fit a law to f h^beta, draw from it, and raise beta, until it fits f h."""
        quadrature = self
        for _ in range(30):
            fit = _tempered_fit(pilot.x, pilot.log_weight, integrand(pilot.log_posterior), rng)
            if fit is None:
                break
            quadrature = replace(self, extras=(*self.extras, fit.density))
            pilot = quadrature.draw(_PILOT, rng)
            if fit.beta == 1:
                break
        return quadrature, pilot

    def _hidden(
        self, integrand: LogIntegrand, pilot: Nodes, scouts: Density, rng: Rng
    ) -> Density | None:
        """A law for the part of the integral whose terms would dwarf all those of the pilot.

        No spread among the nodes can show such a part, however many of them carry the rest.
        """
        log_largest, density = pilot.log_terms(integrand).max(), scouts
        for _ in range(30):
            x = density.sample(_SCOUTS, rng)
            with np.errstate(all="ignore"):  # scouts go where formulas overflow
                log_h = integrand(settled(self.dist.log_posterior(x, strict=False)))
                log_f, log_share = self._log_density_and_share(x)
                dwarfs = log_h + log_share + self._log_heaviest > log_largest + math.log(8)
                log_mass = (log_f + log_h - density.log_density(x) - math.log(len(x)))[dwarfs]
            fit = _tempered_fit(x[dwarfs], np.zeros_like(log_mass), log_mass, rng)
            if fit is None:
                return None
            density = fit.density
            if fit.beta == 1:
                break
        return density if log_sum(log_mass) > log_largest - math.log(8) else None

    @property
    def _log_heaviest(self) -> float:
        """The largest weight in a pilot."""
        strata = self.dist.marginal.strata()
        return math.log(max(share for share, _ in strata) / 2 ** _power(_PILOT, len(strata)))

    def _log_density_and_share(self, x: Floats) -> tuple[Floats, Floats]:
        """log f, and log(f / (f + sum g))."""
        logs = np.array([density.log_density(x) for density in (self.dist.marginal, *self.extras)])
        with np.errstate(invalid="ignore"):
            return logs[0], logs[0] - log_sum(logs)


def _power(size: int, strata: int) -> int:
    return max(size // strata - 1, 1).bit_length()


@kernel
def settled(log_posterior: Floats) -> Floats:
    """Tie, in place, the posteriors that differ by rounding. Or pure noise would have a floor."""
    for i in range(len(log_posterior)):
        best = -np.inf
        for j in range(log_posterior.shape[1]):
            best = max(best, log_posterior[i, j])
        for j in range(log_posterior.shape[1]):
            if log_posterior[i, j] > best - _TIED:
                log_posterior[i, j] = best
    return log_posterior


def middle_and_spread(x: Floats) -> tuple[Floats, Floats]:
    """The median, and a root of the covariance that heavy tails do not sway."""
    low, middle, high = np.quantile(x, [0.1, 0.5, 0.9], axis=0)
    z = ((x - middle) / (high - low)).clip(-3, 3)
    spread = np.atleast_2d(np.cov(z.T)) + 1e-12 * np.eye(len(middle))
    return middle, (high - low)[:, None] * np.linalg.cholesky(spread)


def _scouts(x: Floats) -> Density:
    """Normal laws around the points, out to 16 times their spread."""
    middle, root = middle_and_spread(x)
    parts = [Affine(Spherical(len(middle)), size * root, middle) for size in (1, 2, 4, 8, 16)]
    return Mixture(parts)


class _Fit(NamedTuple):
    density: Density
    beta: float


def _tempered_fit(x: Floats, log_weight: Floats, log_h: Floats, rng: Rng) -> _Fit | None:
    """A law for the masses weight * h^beta, at the largest beta <= 1 that enough points carry."""
    dim = x.shape[1]
    for beta in 0.5 ** np.arange(0, 30, 0.5):
        log_mass = log_weight + beta * log_h
        if (count := effective_count(log_mass)) >= 200 + 20 * dim:
            break
    return _Fit(_fit(x, log_mass, count, rng), beta) if count >= 2 * dim + 2 else None


def systematic_sample(
    log_mass: Floats, likeness: Floats, count: int, rng: Rng
) -> tuple[Ints, Floats]:
    """`count` rows in proportion to their mass, and the log factors that keep a sum unbiased.

    Rows of similar `likeness` stand side by side, so the sample is stratified by it.
    """
    order, log_share = np.argsort(likeness), log_mass - log_sum(log_mass)
    edges = np.cumsum(np.exp(log_share[order]))
    rows = order[np.searchsorted(edges, (np.arange(count) + rng.random()) / count * edges[-1])]
    return rows, -math.log(count) - log_share[rows]


def effective_count(log_terms: Floats) -> float:
    """Kish's number of terms that carry a sum."""
    top = log_terms.max(initial=-np.inf)
    if top == -np.inf:
        return 0.0
    terms = np.exp(log_terms - top)
    return float(terms.sum() ** 2 / (terms**2).sum())


def _fit(x: Floats, log_mass: Floats, count: float, rng: Rng) -> Density:
    """Student laws on the clusters of a weighted sample, with equal shares so that none is lost."""
    mass = np.exp(log_mass - log_mass.max())
    x = x[rng.choice(len(x), 2000, p=mass / mass.sum())]
    d, scale = x.shape[1], x.std(axis=0)
    clusters = int(np.clip(count / (10 * d), 1, 8))
    with warnings.catch_warnings(action="ignore"):  # an empty cluster is harmless
        _, member = cluster.vq.kmeans2((x - x.mean(axis=0)) / scale, clusters, minit="++", rng=rng)
    parts = []
    for rows in (x[member == c] for c in np.unique(member)):
        spread = np.atleast_2d(np.cov(rows.T, bias=True)) + np.diag((1e-3 * scale) ** 2)
        root = np.asarray(np.linalg.cholesky(spread), dtype=np.float64)
        parts.append(Affine(Spherical(d, 4.0 + d), root, rows.mean(axis=0)))
    return Mixture(parts)
