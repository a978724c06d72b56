"""The joint law of a point X and its class Y."""

import io
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, SupportsIndex

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.base import Floats, InputError, Ints, Rng, as_rng, log_of, one_of, whole_number
from verify.distributions import blocks, labels
from verify.distributions.adapters import FIT_A_DENSITY, as_density, is_data
from verify.distributions.checked_posterior import CheckedPosterior
from verify.distributions.densities import Density, Independent, Spherical, log_shares

CONDITIONS = {"density": "(i)", "lipschitz": "(ii)", "overlap": "(iii)"}
MOST_CLASSES = 100
MOST_DIMENSIONS = 200
UNNAMED = "unnamed"
_BLOCK = 2**16  # numbers whose temporaries stay in the cache


@dataclass(frozen=True)
class Certificate:
    """The constants that prove (i)-(iii) for a law that meets them by construction."""

    tail_exponent: float  # r in (12)
    lipschitz: float  # D in (13), for the Euclidean distance
    overlap_centre: tuple[float, ...]  # (14) holds throughout this ball
    overlap_radius: float


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """A law of a point X and its class Y. Build one with `from_classes` or `from_posterior`.

    Attributes:
        name: What reports call it.
        dim: The number of coordinates of X.
        n_classes: The classes are numbered from 0.

    >>> from verify import catalogue
    >>> X, y = catalogue["ripley"].sample(100, rng=0)
    >>> X.shape, y.shape
    ((100, 2), (100,))
    """

    marginal: Density
    _log_posterior: Callable[[Floats, bool], Floats]
    n_classes: int
    name: str = UNNAMED
    source: str = ""
    breaks: tuple[str, ...] = ()  # the conditions that it is known not to meet
    certificate: Certificate | None = None
    recipe: str = ""  # code that rebuilds it
    bases: tuple[Distribution, ...] = ()  # the laws that it was derived from, nearest last
    parameters: tuple[tuple[str, float | int | str], ...] = ()  # its place in a sweep

    def __post_init__(self) -> None:
        whole_number("The number of classes", self.n_classes, 2, MOST_CLASSES)
        whole_number("The dimension", self.dim, 1, MOST_DIMENSIONS)
        if not isinstance(self.name, str):
            raise InputError(f"name is {self.name!r}. Use a string.")

    @classmethod
    def from_classes(
        cls, classes: Iterable[Any], priors: Any = None, name: str | None = None
    ) -> Distribution:
        """Build a law from the law of X within each class.

        Args:
            classes: One law of X for each class, in a list or a dict.
            priors: The classes' probabilities. The default is equal ones.
            name: What reports call it.

        Returns:
            A `Distribution`.

        >>> from scipy import stats
        >>> from verify import Distribution
        >>> Distribution.from_classes([stats.norm(0), stats.norm(2)]).posterior([1.0]).tolist()
        [[0.5, 0.5]]
        """
        marginal = blocks.weighted(classes, priors, "classes", "priors")

        def log_posterior(x: Floats, strict: bool) -> Floats:
            logs = log_shares(marginal.log_joint(x))
            if strict and np.isnan(logs).any():
                point = x[np.isnan(logs).any(axis=1)][0].tolist()
                raise InputError(
                    f"{name or UNNAMED!r} has no posterior at x = {point}, where the density is 0 "
                    "or infinite. If x was sampled, make each sampler agree with its density."
                )
            return logs

        return cls(marginal, log_posterior, len(marginal.parts), name or UNNAMED)

    @classmethod
    def from_posterior(
        cls, marginal: Any, posterior: Callable[[Floats], Any], name: str | None = None
    ) -> Distribution:
        """Build a law from the law of X and the classes' probabilities at each x.

        Args:
            marginal: The law of X.
            posterior: A function from an (n, d) array to (n, classes), or to (n,) for P(class 1).
            name: What reports call it.

        Returns:
            A `Distribution`.

        >>> from scipy import stats
        >>> from verify import Distribution
        >>> Distribution.from_posterior(stats.uniform(), lambda x: x[:, 0]).n_classes
        2
        """
        law = as_density(marginal)
        probe = law.sample(MOST_CLASSES + MOST_DIMENSIONS, np.random.default_rng(0))
        checked = CheckedPosterior(posterior, name or UNNAMED, probe)
        return cls(law, checked, checked.classes, name or UNNAMED)

    @property
    def dim(self) -> int:
        return self.marginal.dim

    def log_density(self, x: ArrayLike) -> Floats:
        """log f, the log density of X, at each row of x."""
        return self.marginal.log_density(self._points(x))

    def log_posterior(self, x: ArrayLike, *, strict: bool = True) -> Floats:
        """log P_j(x), of shape (n, classes). Unless `strict`, an undefined row is NaN."""
        points = self._points(x)
        logs = np.empty((len(points), self.n_classes))
        step = _BLOCK // max(self.dim, min(self.n_classes, 16))
        for rows in (slice(start, start + step) for start in range(0, len(points), step)):
            logs[rows] = self._log_posterior(points[rows], strict)
        return logs

    def posterior(self, x: ArrayLike) -> Floats:
        """P_j(x), equation (1), of shape (n, classes)."""
        return np.exp(self.log_posterior(x))

    def joint(self, x: Floats) -> tuple[Floats, Floats]:
        """log f and the posterior, anywhere. Where X never falls they are -inf and 0."""
        with np.errstate(all="ignore"):
            log_f, p = self.marginal.log_density(x), np.zeros((len(x), self.n_classes))
            if len(inside := np.flatnonzero(np.isfinite(log_f))):
                found = np.exp(self.log_posterior(x.take(inside, axis=0), strict=False))
                p[slice(None) if len(inside) == len(x) else inside] = found
        p[np.isnan(p)] = 0
        return np.where(np.einsum("ij->i", p) > 0, log_f, -np.inf), p

    def bayes_classifier(self, x: ArrayLike) -> Ints:
        """The most probable class at each row of x, equation (2)."""
        best: Ints = self.log_posterior(x).argmax(axis=1)
        return best

    def sample(self, n: int, rng: Rng | int | None = None) -> tuple[Floats, Ints]:
        """n independent pairs: X of shape (n, d), and classes numbered from 0."""
        rng = np.random.default_rng(as_rng(rng))
        x = self.marginal.sample(whole_number("n", n, 1), rng)
        return x, self.draw_labels(self.posterior(x), 1, rng)[:, 0].astype(np.int64)

    def draw_labels(self, posterior: Floats, labellings: int, rng: Rng) -> NDArray[np.uint8]:
        """Independent labellings of the points with this posterior, of shape (n, labellings)."""
        return labels.draw(posterior, labellings, rng)

    def affine(self, matrix: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Distribution:
        """The same problem in the coordinates matrix @ X + shift."""
        moved = blocks.affine(self.marginal, matrix, shift)
        return self._derived(moved, lambda x, s: self._log_posterior(moved.backward(x), s))

    def with_noise_coordinates(self, count: int, law: Any = None) -> Distribution:
        """Append coordinates that say nothing of the class: standard normal, or each from `law`."""
        count = whole_number("count", count, 1, MOST_DIMENSIONS)
        noise = [Spherical(count)] if law is None else [as_density(law)] * count
        marginal = Independent([self.marginal, *noise])
        return self._derived(marginal, lambda x, s: self._log_posterior(x[:, : self.dim], s))

    def with_label_noise(self, rate: float) -> Distribution:
        """With probability `rate`, change the label to one of the others, chosen uniformly."""
        if not (isinstance(rate, Real) and 0 <= rate <= 1):
            raise InputError(f"rate is {rate!r}. Use a probability, from 0 to 1.")

        def log_posterior(x: Floats, strict: bool) -> Floats:
            p = np.exp(self._log_posterior(x, strict))
            return log_of((1 - rate) * p + rate * (1 - p) / (self.n_classes - 1))

        return self._derived(self.marginal, log_posterior)

    def named(self, name: str, source: str = "", breaks: Iterable[str] = ()) -> Distribution:
        """A copy with this name, its source, and the conditions that it is known to break."""
        given = [breaks] if isinstance(breaks, str) else breaks
        broken = tuple(one_of("breaks", condition, CONDITIONS) for condition in given)
        return replace(self, name=name, source=source, breaks=broken, bases=(*self.bases, self))

    def _derived(self, marginal: Density, logs: Callable[[Floats, bool], Floats]) -> Distribution:
        # Certificate, recipe and source describe the old law only.
        return Distribution(marginal, logs, self.n_classes, self.name, bases=(*self.bases, self))

    def _points(self, x: ArrayLike) -> Floats:
        points = np.asarray(x, dtype=float)
        if points.ndim < 2:
            points = points.reshape((-1, 1) if self.dim == 1 else (1, -1))
        if points.shape[1:] != (self.dim,) or not len(points):
            raise InputError(f"x has shape {np.shape(x)}. Use shape (n, {self.dim}), with n >= 1.")
        return points

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """A law is made of lambdas and of functions from files, which plain pickle refuses."""
        _Pickler(data := io.BytesIO()).dump(self)
        return pickle.loads, (data.getvalue(),)

    def __repr__(self) -> str:
        summary = f"<Distribution {self.name!r}: d = {self.dim}, {self.n_classes} classes>"
        return self.recipe or summary


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Distribution):
            return object.__reduce_ex__(value, pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(value)


def require_distribution(dist: Any) -> Distribution:
    """`dist` itself, or an error that says how to get one."""
    if isinstance(dist, Distribution):
        return dist
    if is_data(dist):
        raise InputError(f"dist is an array of data, but a law is needed. {FIT_A_DENSITY}")
    raise InputError(
        f"dist is {dist!r}. Use a Distribution: catalogue[name], Distribution.from_classes(...) "
        "or Distribution.from_posterior(...)."
    )
