"""Breiman's benchmarks in 20 and 21 dimensions."""

import itertools

import numpy as np
from scipy import linalg, special
from scipy.stats import multivariate_normal as normal

from verify.base import Floats, Rng
from verify.distributions.blocks import affine, mixture
from verify.distributions.densities import Density
from verify.distributions.distribution import Distribution

SOURCE = "Breiman (1996), Bias, variance, and arcing classifiers"
a = np.full(20, 2 / np.sqrt(20))
signs = (-1) ** np.arange(20)

twonorm = Distribution.from_classes([normal(a), normal(-a)]).named("twonorm", SOURCE)
threenorm = Distribution.from_classes([mixture([normal(a), normal(-a)]), normal(a * signs)]).named(
    "threenorm", SOURCE
)
ringnorm = Distribution.from_classes([normal(0 * a, 4), normal(a / 2)]).named("ringnorm", SOURCE)


class BlurredSegment:
    """A uniform point of [-half, half], plus standard normal noise."""

    def __init__(self, half: float) -> None:
        self.half = half

    def sample(self, n: int, rng: Rng) -> Floats:
        return rng.uniform(-self.half, self.half, n) + rng.standard_normal(n)

    def log_density(self, x: Floats) -> Floats:
        near, far = special.log_ndtr(self.half - abs(x)), special.log_ndtr(-self.half - abs(x))
        logs: Floats = near + np.log(-np.expm1(far - near) / (2 * self.half))
        return logs


def between(start: Floats, end: Floats) -> Density:
    """u start + (1 - u) end + N(0, I): a blurred segment along one axis, and noise across it."""
    length = float(np.linalg.norm(end - start))
    along = (end - start) / length
    axes = np.column_stack([along, linalg.null_space([along])])
    return affine([BlurredSegment(length / 2), normal(np.zeros(20))], axes, (start + end) / 2)


waves = [np.maximum(6.0 - abs(np.arange(1, 22) - peak), 0) for peak in (7, 11, 15)]
waveform = Distribution.from_classes(
    between(start, end) for start, end in itertools.combinations(waves, 2)
).named("waveform", "Breiman et al. (1984), Classification and Regression Trees")
