"""Laws simple enough to work by hand."""

import numpy as np
from scipy import stats

from verify.distributions.distribution import Distribution

lecture = Distribution.from_posterior(
    [stats.uniform(), stats.uniform()], lambda x: (x[:, 0] ** 2 + x[:, 1] ** 2) / 2
).named("lecture", "Wells (2020), Math 243 lecture on k-NN", breaks=["density"])

triangle = Distribution.from_posterior(stats.uniform(), lambda x: x[:, 0]).named(
    "triangle", "Cover and Hart (1967)", breaks=["density"]
)

two_gaussians = Distribution.from_classes(
    stats.multivariate_normal(mean) for mean in (-1, 1)
).named("two-gaussians", "Textbook: N(-1, 1) against N(1, 1)")

three_gaussians = Distribution.from_classes(
    stats.multivariate_normal(mean) for mean in (-2, 0, 2)
).named("three-gaussians", "Textbook: N(-2, 1), N(0, 1) and N(2, 1)")

pure_noise = Distribution.from_posterior(stats.norm(), lambda x: np.full(len(x), 0.5)).named(
    "pure-noise", "Negative control: the label is a fair coin", breaks=["overlap"]
)
