"""Coordinates in which a sample has its centre at 0 and about unit spread in every direction."""

import numpy as np
from scipy import special

from verify.base import Floats
from verify.distributions.densities import Affine, Spherical

_KEPT = 0.9


def fitted_normal(x: Floats) -> Affine:
    """A normal law fitted to the bulk of x. Its `backward` whitens, even under Cauchy tails."""
    n, d = x.shape
    centre = np.median(x, axis=0)
    spread = np.quantile(abs(x - centre), _KEPT, axis=0)
    fit = Affine(Spherical(d), np.diag(spread), centre)
    shrinkage = special.chdtr(d + 2, special.chdtri(d, 1 - _KEPT)) / _KEPT  # due to the trimming
    for _ in range(3):
        z = fit.backward(x)
        bulk = z[np.argsort(np.einsum("ij,ij->i", z, z))[: int(_KEPT * n)]]
        middle = bulk.mean(axis=0)
        # QR, since a covariance would square the condition number.
        root = np.linalg.qr(bulk - middle).R.T / np.sqrt(len(bulk) * shrinkage)
        fit = Affine(fit.base, fit.matrix @ root, fit.forward(middle))
    return fit
