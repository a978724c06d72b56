"""Accept whatever a user calls a law: SciPy's three kinds, lists, and their own objects."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from verify.base import Floats, InputError, Rng
from verify.distributions.laws import (
    Affine,
    Independent,
    Laplace,
    Law,
    Mixture,
    Spherical,
    is_singular,
)
from verify.distributions.user_code import blame, defined_at

_NORMAL, _STUDENT = type(stats.multivariate_normal()), type(stats.multivariate_t())
_CLASSIC = type(stats.norm).__module__
_ON_A_SURFACE = (type(stats.dirichlet([1, 1])), type(stats.vonmises_fisher([0, 1])))
# Ours are quicker, and SciPy's Laplace log density underflows. Each comes with its variance.
_OURS = {type(stats.norm): (Spherical(1), 1), type(stats.laplace): (Laplace(1), 2)}


class Foreign(Law):
    """A law given by someone else's functions, whose every answer is checked."""

    def __init__(
        self,
        name: str,
        sample: Callable[[int, Rng], Any],
        log_density: Callable[[Floats], Any],
        quantile: Callable[[Floats], Any] | None = None,
        trusted: bool = False,
    ) -> None:
        """A `trusted` sampler is known to agree with its density."""
        self.trusted, self.where = trusted, defined_at(sample)
        self.name, self._sample, self._log_density = name, sample, log_density
        self._quantile, self.cube_dim = quantile, int(quantile is not None)
        with blame(f"The sampler of {name}"):
            self.dim = np.size(sample(11, np.random.default_rng(0))) // 11
        self.log_density(self.sample(self.dim + 2, np.random.default_rng(0)))

    def sample(self, n: int, rng: Rng) -> Floats:
        with blame(f"The sampler of {self.name}"):
            x = np.asarray(self._sample(n, rng), dtype=float)
        # SciPy drops axes of length one.
        if not x.size or np.squeeze(x).shape != tuple(s for s in (n, self.dim) if s != 1):
            raise InputError(
                f"The sampler of {self.name} gave shape {x.shape} when asked for {n} points. "
                f"Return shape (n, d), with one row for each point.{self.where}"
            )
        if not np.isfinite(x).all():
            raise InputError(
                f"The sampler of {self.name} gave {x[~np.isfinite(x)][0]}. "
                f"Check its parameters: every point must be finite.{self.where}"
            )
        return x.reshape(n, self.dim)

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        return np.asarray(self._quantile(u), float) if self._quantile else self.sample(len(u), rng)

    def log_density(self, x: Floats) -> Floats:
        with blame(f"The log density of {self.name}"), np.errstate(all="ignore"):
            logs = np.asarray(self._log_density(x.copy()), dtype=float)  # it may write to x
        if logs.size != len(x):
            raise InputError(
                f"The log density of {self.name} gave shape {logs.shape} for x of shape {x.shape}. "
                f"Return one value for each row of x.{defined_at(self._log_density)}"
            )
        # A formula such as log(x) gives NaN outside its support.
        return np.where(np.isnan(logs), -np.inf, logs).reshape(len(x))


def as_law(law: Any) -> Law:
    """A `Law` for a SciPy distribution, a list of laws, or an object with the two methods."""
    if isinstance(law, Law):
        return law
    if isinstance(law, type):
        raise InputError(f"The law is the class {law.__name__}. Call it: {law.__name__}().")
    if isinstance(law, list | tuple) and law:
        return Independent([as_law(part) for part in law])
    if isinstance(law, stats.Mixture):
        return Mixture([as_law(part) for part in law.components], np.asarray(law.weights))
    if isinstance(law, _NORMAL):
        return _elliptical(law.mean, law.cov, np.inf)
    if isinstance(law, _STUDENT):
        return _elliptical(law.loc, law.shape, law.df)
    name = getattr(getattr(law, "dist", law), "name", None) or type(law).__name__
    if hasattr(law, "sample") and hasattr(law, "log_density"):
        return Foreign(name, law.sample, law.log_density)
    with blame(f"The law {name}"):
        return _from_scipy(law, name.removesuffix("_frozen"))


def _from_scipy(law: Any, name: str) -> Law:
    family = type(getattr(law, "dist", law))
    if isinstance(law, _ON_A_SURFACE):
        raise InputError(
            f"The law {name} lies on a surface, so X has no density in R^d. Use coordinates "
            "within the surface, in an object with the methods sample(n, rng) and log_density(x)."
        )
    if hasattr(law, "support") and np.ndim(law.support()[0]):
        raise InputError(
            f"The law {name} has array parameters. For independent coordinates, give a list of "
            "laws with one number for each parameter."
        )
    if hasattr(law, "pmf") and (not hasattr(law, "pdf") or law.pmf(law.median()) > 0):
        raise InputError(
            f"The law {name} is discrete. The theorem needs X to have a density, since tied "
            "distances have no nearest neighbour. Use a continuous law."
        )
    if family in _OURS and 0 < law.var() < np.inf:
        standard, variance = _OURS[family]
        return Affine(standard, np.sqrt([[law.var() / variance]]), np.array([law.mean()]))
    if hasattr(law, "icdf"):
        return Foreign(name, lambda n, rng: law.sample(n, rng=rng), law.logpdf, law.icdf)
    if hasattr(law, "rvs") and hasattr(law, "logpdf"):
        # SciPy's fallback quantile solves an equation for each point, which is far too slow.
        quick = getattr(family, "_ppf", None)
        quantile = None if quick in (None, stats.rv_continuous._ppf) else law.ppf
        # SciPy's von Mises density repeats along the whole line, while its samples do not.
        trusted = family.__module__ == _CLASSIC and name != "vonmises"
        return Foreign(
            name, lambda n, rng: law.rvs(size=n, random_state=rng), law.logpdf, quantile, trusted
        )
    raise InputError(
        f"The law is {law!r}. Use a continuous scipy.stats distribution, a list of them, or an "
        "object with the methods sample(n, rng) and log_density(x)."
    )


def _elliptical(centre: Floats, shape: Floats, df: float) -> Law:
    if is_singular(shape):
        raise InputError(
            f"The covariance {shape.tolist()} is singular, so X has no density. "
            "Use a positive definite one."
        )
    root = np.asarray(np.linalg.cholesky(shape), float)
    return Affine(Spherical(len(centre), df), root, np.asarray(centre, float))
