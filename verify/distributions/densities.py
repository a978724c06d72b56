"""Laws of X, and the ways to combine them."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import special

from verify.base import Floats, InputError, Rng

LOG_POLE = 710.0  # log f at a point that rounding put on a pole: above the log of any float

_MOST_STRATA = 100  # so that each class can be one
_BLOCK = 8192  # rows at a time, so that a mixture of many parts stays in the cache


def log_sum(logs: Floats) -> Floats:
    """log(sum(exp(logs))) down the first axis; several times faster than SciPy's general one."""
    top = logs.max(axis=0)
    total: Floats = _log_sum_near_1(logs - np.clip(top, -1e308, 1e308)) + top
    return total


def log_shares(logs: Floats) -> Floats:
    """The logs of exp(logs) divided by its sum down the first axis, transposed."""
    with np.errstate(invalid="ignore"):
        # Shifting first keeps the digits that a log density of -1e9 would absorb.
        shifted: Floats = logs - logs.max(axis=0)
    shifted -= _log_sum_near_1(shifted)
    return shifted.T


def _log_sum_near_1(logs: Floats) -> Floats:
    """The largest is 0, so those far below it change nothing. Left there, they would slow exp."""
    terms = np.maximum(logs, -100.0)
    total: Floats = np.log(np.exp(terms, out=terms).sum(axis=0))
    return total


def is_singular(matrix: Floats) -> bool:
    """Whether a square matrix is singular up to rounding, in whatever units its axes have."""
    for axis in (0, 1):
        sizes = abs(matrix).max(axis=axis, keepdims=True)
        matrix = matrix / np.where(sizes > 0, sizes, 1)
    return bool(np.linalg.matrix_rank(matrix) < len(matrix))


class Density(ABC):
    """A continuous law on R^dim."""

    dim: int
    cube_dim: int = 0  # the uniform coordinates that `from_cube` takes
    misplaced: float = 0.0  # the mass that its sampler may put in the wrong place

    @abstractmethod
    def sample(self, n: int, rng: Rng) -> Floats:
        """n independent points, of shape (n, dim)."""

    @abstractmethod
    def log_density(self, x: Floats) -> Floats:
        """log f at each row of x."""

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        """Points of this law that keep, where the law allows it, the even spread of u."""
        return self.sample(len(u), rng)

    def strata(self) -> Sequence[tuple[float, Density]]:
        """Weighted parts that can be integrated one by one, so that rare ones are not missed."""
        return [(1.0, self)]


class Spherical(Density):
    """The standard normal law, or with a finite `df` the standard multivariate t."""

    def __init__(self, dim: int, df: float = math.inf) -> None:
        self.dim, self.df = dim, df
        self.cube_dim = dim if math.isinf(df) else dim + dim % 2

    def sample(self, n: int, rng: Rng) -> Floats:
        z = rng.standard_normal((n, self.dim))
        return z if math.isinf(self.df) else z / np.sqrt(rng.chisquare(self.df, (n, 1)) / self.df)

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        if math.isinf(self.df):
            z: Floats = special.ndtri(u)
            return z
        # Two coordinates at a time, since their radius has a quantile in closed form. Given the
        # earlier ones, the rest are again a t, with a wider scale and more degrees of freedom.
        z, square = np.empty(u.shape), np.full(len(u), float(self.df))
        for i in range(0, self.dim, 2):
            step = square * np.expm1(-2 / (self.df + i) * np.log(u[:, i]))
            radius, angle = np.sqrt(step), 2 * np.pi * u[:, i + 1]
            z[:, i], z[:, i + 1] = radius * np.cos(angle), radius * np.sin(angle)
            square += step
        return z[:, : self.dim]

    def log_density(self, x: Floats) -> Floats:
        d, df = self.dim, self.df
        square: Floats = np.einsum("ij,ij->i", x, x)
        if math.isinf(df):
            return -0.5 * (square + d * math.log(2 * math.pi))
        peak = math.lgamma((df + d) / 2) - math.lgamma(df / 2) - d / 2 * math.log(df * math.pi)
        return peak - (df + d) / 2 * np.log1p(square / df)


class Laplace(Density):
    """Independent standard Laplace coordinates."""

    def __init__(self, dim: int) -> None:
        self.dim = self.cube_dim = dim

    def sample(self, n: int, rng: Rng) -> Floats:
        return rng.laplace(size=(n, self.dim))

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        x: Floats = np.copysign(np.log(2 * np.minimum(u, 1 - u)), u - 0.5)
        return x

    def log_density(self, x: Floats) -> Floats:
        logs: Floats = -np.einsum("ij->i", abs(x)) - self.dim * math.log(2)
        return logs


class Logistic(Density):
    """Independent standard logistic coordinates."""

    def __init__(self, dim: int) -> None:
        self.dim = self.cube_dim = dim

    def sample(self, n: int, rng: Rng) -> Floats:
        return rng.logistic(size=(n, self.dim))

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        x: Floats = special.logit(u)
        return x

    def log_density(self, x: Floats) -> Floats:
        size = abs(x)
        logs: Floats = -np.einsum("ij->i", size + 2 * np.log1p(np.exp(-size)))
        return logs


class Uniform(Density):
    """Independent coordinates, each uniform from 0 to 1."""

    def __init__(self, dim: int) -> None:
        self.dim = self.cube_dim = dim

    def sample(self, n: int, rng: Rng) -> Floats:
        return rng.random((n, self.dim))

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        return u

    def log_density(self, x: Floats) -> Floats:
        # Affine coordinates can round a point on the edge to just beyond it.
        return np.where((abs(x - 0.5) <= 0.5 + 1e-15).all(axis=1), 0.0, -np.inf)


class Affine(Density):
    """The law of matrix @ X + shift."""

    def __init__(self, base: Density, matrix: Floats, shift: Floats) -> None:
        self.base, self.matrix, self.shift = base, matrix, shift
        self.dim, self.cube_dim, self.misplaced = base.dim, base.cube_dim, base.misplaced
        self.inverse = np.asarray(np.linalg.inv(matrix), float)
        self._log_volume = float(np.linalg.slogdet(matrix)[1])

    def forward(self, z: Floats) -> Floats:
        x: Floats = np.dot(z, self.matrix.T) + self.shift
        return x

    def backward(self, x: Floats) -> Floats:
        # A coordinate at a time, since NumPy is slow along short rows.
        z: Floats = self.inverse @ np.subtract(x.T, self.shift[:, None], order="C")
        return z.T

    def sample(self, n: int, rng: Rng) -> Floats:
        return self.forward(self.base.sample(n, rng))

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        return self.forward(self.base.from_cube(u, rng))

    def log_density(self, x: Floats) -> Floats:
        return self.base.log_density(self.backward(x)) - self._log_volume

    def strata(self) -> Sequence[tuple[float, Density]]:
        return [(w, Affine(part, self.matrix, self.shift)) for w, part in self.base.strata()]


class Independent(Density):
    """Independent blocks of coordinates, side by side."""

    def __init__(self, parts: Sequence[Density]) -> None:
        self.parts = tuple(parts)
        self.dim = sum(part.dim for part in parts)
        self.cube_dim = sum(part.cube_dim for part in parts)
        self.misplaced = sum(part.misplaced for part in parts)

    def sample(self, n: int, rng: Rng) -> Floats:
        return np.hstack([part.sample(n, rng) for part in self.parts])

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        blocks = np.hsplit(u, np.cumsum([part.cube_dim for part in self.parts]))
        return np.hstack([p.from_cube(b, rng) for p, b in zip(self.parts, blocks, strict=False)])

    def log_density(self, x: Floats) -> Floats:
        blocks = np.hsplit(x, np.cumsum([part.dim for part in self.parts]))
        total = np.zeros(len(x))
        for part, block in zip(self.parts, blocks, strict=False):
            total += part.log_density(block)
        return total

    def strata(self) -> Sequence[tuple[float, Density]]:
        choices = [part.strata() for part in self.parts]
        if math.prod(map(len, choices)) > _MOST_STRATA:
            return super().strata()
        return [
            (math.prod(w for w, _ in choice), Independent([part for _, part in choice]))
            for choice in itertools.product(*choices)
        ]


class Mixture(Density):
    """Each point comes from one of the parts, chosen with these positive weights, or equal ones."""

    def __init__(self, parts: Sequence[Density], weights: Floats | None = None) -> None:
        self.parts = tuple(parts)
        self.weights = np.full(len(parts), 1 / len(parts)) if weights is None else weights
        self.dim = parts[0].dim
        self.misplaced = float(self.weights @ [part.misplaced for part in parts])

    def sample(self, n: int, rng: Rng) -> Floats:
        counts = rng.multinomial(n, self.weights)
        drawn = [p.sample(int(c), rng) for p, c in zip(self.parts, counts, strict=True) if c]
        return np.vstack(drawn).take(rng.permutation(n), axis=0)

    def log_joint(self, x: Floats) -> Floats:
        """log(weight * density), one row for each part."""
        logs, x = np.empty((len(self.parts), len(x))), np.asfortranarray(x)  # as `Affine` reads it
        for part, weight, row in zip(self.parts, self.weights, logs, strict=True):
            np.add(part.log_density(x), math.log(weight), out=row)
        return logs

    def log_density(self, x: Floats) -> Floats:
        blocks = range(0, len(x) or 1, _BLOCK)
        return np.concatenate([log_sum(self.log_joint(x[i : i + _BLOCK])) for i in blocks])

    def strata(self) -> Sequence[tuple[float, Density]]:
        pairs = list(zip(self.weights, self.parts, strict=True))
        pieces = [(weight * w, piece) for weight, part in pairs for w, piece in part.strata()]
        return next((s for s in (pieces, pairs) if len(s) <= _MOST_STRATA), super().strata())


def elliptical(centre: Floats, shape: Floats, df: float = math.inf) -> Affine:
    """The normal law with this mean and covariance, or with a finite `df` the multivariate t."""
    if is_singular(shape):
        raise InputError(
            f"The covariance {shape.tolist()} is singular, so X has no density. "
            "Use a positive definite one."
        )
    root = np.asarray(np.linalg.cholesky(shape), float)
    return Affine(Spherical(len(centre), df), root, np.asarray(centre, float))
