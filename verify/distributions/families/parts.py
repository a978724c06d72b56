"""What the families are made of. Each part comes with the constant that its certificate needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from verify.base import Floats, Rng
from verify.distributions.blocks import affine, mixture
from verify.distributions.densities import Density, Laplace, Logistic, Spherical, log_shares

MARGINALS = ("normal", "mixture", "logistic", "laplace", "t")
COORDINATES = ("plain", "shifted", "stretched", "stretched-shifted")


@dataclass(frozen=True)
class Marginal:
    """A law of X that meets (i)."""

    law: Density
    exponent: float  # the limit of min log f on |x| = b, over log P(|X| > b); any larger r will do
    power: int  # log f falls like |x|^power; 0 stands for log |x|


@dataclass(frozen=True)
class Posterior:
    """A posterior that meets (ii)."""

    logs: Callable[[Floats], Floats]  # (n, d) -> (n, classes)
    lipschitz: float


def marginal_of(kind: str, dim: int, df: float, rng: Rng) -> Marginal:
    """One of MARGINALS, near the origin and of about unit scale."""
    if kind == "t":
        return Marginal(Spherical(dim, df), (df + dim) / df, 0)
    if kind in ("laplace", "logistic"):
        # log f is about -|x|_1, which on a sphere runs from -b to -b sqrt(d).
        return Marginal(Laplace(dim) if kind == "laplace" else Logistic(dim), math.sqrt(dim), 1)
    if kind == "normal":
        return Marginal(Spherical(dim), 1, 2)
    centres = scatter(int(rng.integers(2, 5)), dim, rng.uniform(1.5, 4), rng)
    parts = [affine(Spherical(dim), rng.uniform(0.5, 1), centre) for centre in centres]
    # The widest part rules the tail in every direction.
    return Marginal(mixture(parts, shares(len(parts), rng)), 1, 2)


def softmax(scores: Callable[[Floats], Floats], steepest: float) -> Posterior:
    """P_j in proportion to exp(score_j), where no difference of scores is steeper than given.

    The gradient of P_j, or of a sum of them, is P (1 - P) times an average of such differences.
    """
    return Posterior(lambda x: log_shares(scores(x)), steepest / 4)


def coordinates_of(kind: str, dim: int, rng: Rng) -> tuple[Floats, Floats]:
    """The matrix and the shift for one of COORDINATES."""
    matrix, shift, size = np.eye(dim), np.zeros(dim), 1.0
    if "stretched" in kind:
        size = 10 ** rng.uniform(-3, 3)
        matrix = rotation(dim, rng) * size * 10 ** rng.uniform(-1, 1, dim)
    if "shifted" in kind:
        shift = direction(dim, rng) * size * 10 ** rng.uniform(1, 4)
    return matrix, shift


def scatter(count: int, dim: int, distance: float, rng: Rng) -> Floats:
    """Points around the origin, at this root mean square distance from one another."""
    points = rng.standard_normal((count, dim))
    spread: Floats = (points - points.mean(axis=0)) / np.sqrt(np.mean(pdist(points) ** 2))
    return distance * spread


def diameter(points: Floats) -> float:
    return float(pdist(points).max())


def direction(dim: int, rng: Rng) -> Floats:
    z = rng.standard_normal(dim)
    return z / math.hypot(*z)


def rotation(dim: int, rng: Rng) -> Floats:
    return np.asarray(np.linalg.qr(rng.standard_normal((dim, dim)))[0], float)


def shares(count: int, rng: Rng) -> Floats:
    """Positive weights that sum to 1, none more than three times another."""
    weights = rng.uniform(1, 3, count)
    return weights / float(weights.sum())
