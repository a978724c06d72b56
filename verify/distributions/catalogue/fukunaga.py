"""Fukunaga's three standard pairs of Gaussians in eight dimensions."""

import numpy as np
from scipy.stats import multivariate_normal as normal

from verify.distributions.distribution import Distribution

SOURCE = "Fukunaga (1990), Introduction to Statistical Pattern Recognition"
MEAN = [3.86, 3.10, 0.84, 0.84, 1.64, 1.08, 0.26, 0.01]
VARIANCES = [8.41, 12.06, 0.12, 0.22, 1.49, 1.77, 0.35, 2.73]
standard = normal(np.zeros(8))

i_i = Distribution.from_classes([standard, normal(2.56 * np.eye(8)[0])]).named(
    "fukunaga-i-i", SOURCE
)
i_4i = Distribution.from_classes([standard, normal(np.zeros(8), 4)]).named("fukunaga-i-4i", SOURCE)
i_lambda = Distribution.from_classes([standard, normal(MEAN, VARIANCES)]).named(
    "fukunaga-i-lambda", SOURCE, breaks=["lipschitz"]
)
