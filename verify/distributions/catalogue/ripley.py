"""Ripley's synthetic problem: each class is a pair of round clusters."""

from scipy.stats import multivariate_normal

from verify.distributions.blocks import mixture
from verify.distributions.distribution import Distribution

ripley = Distribution.from_classes(
    mixture(multivariate_normal(centre, 0.03) for centre in centres)
    for centres in ([(-0.7, 0.3), (0.3, 0.3)], [(-0.3, 0.7), (0.4, 0.7)])
).named("ripley", "Ripley (1996), Pattern Recognition and Neural Networks")
