"""Densities that were fitted to data: SciPy's kernel estimate, and scikit-learn's two."""

import math
from typing import Any

import numpy as np
from scipy import integrate, special, stats
from scipy.spatial.distance import cdist

from verify.base import Floats, InputError, Rng
from verify.distributions.densities import Affine, Density, Mixture, Spherical, elliptical
from verify.distributions.univariate import Univariate, first_knots

_PAIRS = 2**16  # of a point and a centre at a time, so that they stay in the cache
# The log of each kernel as a function of the squared distance, and how far the kernel reaches.
_KERNELS = {
    "gaussian": (lambda square: -0.5 * square, math.inf),
    "exponential": (lambda square: -np.sqrt(square), math.inf),
    "tophat": (lambda square: np.log(1.0 * (square < 1)), 1.0),
    "epanechnikov": (lambda square: np.log1p(-square.clip(max=1)), 1.0),
    "linear": (lambda square: np.log1p(-np.sqrt(square.clip(max=1))), 1.0),
    "cosine": (lambda square: np.log(np.cos(np.pi / 2 * np.sqrt(square)) * (square < 1)), 1.0),
}


class Kernels(Density):
    """A round kernel of unit width at each of many weighted centres."""

    def __init__(self, centres: Floats, weights: Floats, kernel: str) -> None:
        order = np.argsort(centres[:, centres.std(axis=0).argmax()])  # keeps `from_cube` even
        order = order[weights[order] > 0]
        self.centres, self.weights = centres[order], weights[order] / weights.sum()
        self.dim, self.kernel = centres.shape[1], kernel
        self.cube_dim = self.dim + 2
        self._log_scale, reach = 0.0, _KERNELS[kernel][1]
        self._log_scale = -float(integrate.tanhsinh(self._log_radial, 0, reach, log=True).integral)
        self._radius = Univariate(kernel, self._log_radial, first_knots((0, reach), 0, 1))

    def sample(self, n: int, rng: Rng) -> Floats:
        return self.from_cube(rng.random((n, self.cube_dim)) + 2.0**-55, rng)

    def from_cube(self, u: Floats, rng: Rng) -> Floats:
        rows = np.searchsorted(np.cumsum(self.weights)[:-1], u[:, 0])
        z = special.ndtri(u[:, 2:])
        z *= self._radius.from_cube(u[:, 1:2], rng) / np.linalg.norm(z, axis=1, keepdims=True)
        x: Floats = self.centres[rows] + z
        return x

    def log_density(self, x: Floats) -> Floats:
        found = []
        with np.errstate(divide="ignore"):
            for block in np.array_split(x, 1 + len(x) * len(self.centres) // _PAIRS):
                logs = _KERNELS[self.kernel][0](cdist(block, self.centres, "sqeuclidean"))
                top = np.nan_to_num(logs.max(axis=1), neginf=0.0)
                logs -= top[:, None]
                found.append(np.log(np.exp(logs, out=logs) @ self.weights) + top)
        log_sphere = math.log(2) + self.dim / 2 * math.log(math.pi) - math.lgamma(self.dim / 2)
        return np.asarray(np.concatenate(found) + (self._log_scale - log_sphere))

    def _log_radial(self, r: Floats) -> Floats:
        """The log density of the distance from the centre."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = _KERNELS[self.kernel][0](r**2) + (self.dim - 1) * np.log(r) + self._log_scale
        return np.where(np.isnan(logs), -np.inf, logs)


def is_fitted_density(model: Any) -> bool:
    return isinstance(model, stats.gaussian_kde) or bool(
        {"KernelDensity", "BaseMixture"} & {kind.__name__ for kind in type(model).__mro__}
    )


def fitted_density(model: Any) -> Density:
    if isinstance(model, stats.gaussian_kde):
        root = np.asarray(np.linalg.cholesky(model.covariance), float)
        return _kernel_estimate(model.dataset.T, model.weights, root, "gaussian")
    if not hasattr(model, "n_features_in_"):
        raise InputError(f"The law {model!r} is not fitted. Call its fit(X) first.")
    if hasattr(model, "means_"):
        return _gaussian_mixture(model)
    if model.metric not in ("euclidean", "l2"):
        raise InputError(
            f"The KernelDensity has metric={model.metric!r}, and scikit-learn's estimate is a "
            "density only for 'euclidean'. Use that."
        )
    x, weights = np.asarray(model.tree_.data, float), model.tree_.sample_weight
    weights = np.ones(len(x)) if weights is None else np.asarray(weights, float)
    return _kernel_estimate(x, weights, model.bandwidth_ * np.eye(x.shape[1]), model.kernel)


def _kernel_estimate(x: Floats, weights: Floats, root: Floats, kernel: str) -> Density:
    frame = Affine(Spherical(len(root)), root, x.mean(axis=0, dtype=np.float64))
    return Affine(Kernels(frame.backward(x), weights, kernel), root, frame.shift)


def _gaussian_mixture(model: Any) -> Density:
    def covariance(part: int) -> Floats:
        own = model.covariances_ if model.covariance_type == "tied" else model.covariances_[part]
        return np.asarray(own if np.ndim(own) == 2 else own * np.eye(model.n_features_in_), float)

    weights = np.asarray(model.weights_, float)
    used = np.flatnonzero(weights).tolist()
    parts = [elliptical(model.means_[part], covariance(part)) for part in used]
    return Mixture(parts, weights[used] / weights.sum())
