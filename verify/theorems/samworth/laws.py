"""Laws that meet Samworth's conditions: one class holds an ellipsoid, well inside a box."""

import numpy as np
from hypothesis import strategies as st
from scipy import special, stats

from verify.distributions.distribution import Distribution


def ellipsoid(
    dim: int = 2, radius: float = 0.6, slope: float = 4, squash: float = 1, tilt: float = 0
) -> Distribution:
    """eta = logistic(slope (radius^2 - |A x|^2)) on [-1, 1]^dim, where A stretches x1 by `squash`.

    The density is proportional to exp(-tilt x1). The defaults give the disc.
    """
    first = stats.truncexpon(2 * tilt, -1, 1 / tilt) if tilt else stats.uniform(-1, 2)
    axes = np.array([squash, *[1] * (dim - 1)])
    return Distribution.from_posterior(
        [first, *[stats.uniform(-1, 2)] * (dim - 1)],
        lambda x: special.expit(slope * (radius**2 - (x * x) @ axes**2)),
        f"ellipsoid({dim}, {radius}, {slope}, {squash}, {tilt})",
    )


def ellipsoids() -> st.SearchStrategy[Distribution]:
    """They shrink toward the disc."""
    choices = [(2, 1, 3), (0.6, 0.5, 0.7), (4, 6, 8), (1, 1.25, 1.5), (0, 0.25, 0.5)]
    return st.builds(ellipsoid, *map(st.sampled_from, choices))
