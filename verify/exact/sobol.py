"""Scrambled Sobol points. SciPy scrambles all 52 directions, which costs more than a small draw."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import stats

from verify.base import Floats, Ints, Rng

_BITS = 52


def sobol(dim: int, power: int, rng: Rng) -> Iterator[Floats]:
    """Sets of 2^power points of the open unit cube, under one random linear scramble.

    Each has a digital shift of its own, so the errors of any two are uncorrelated.
    """
    own = rng.spawn(1)[0]
    noise = own.integers(2**_BITS, size=(power, dim))
    # Each binary digit is kept, and flips a random set of those after it.
    flips = (noise | 2 ** (_BITS - 1)) >> np.arange(power)[:, None]
    points = np.zeros((dim, 2**power), np.int64)
    for j, direction in enumerate(np.bitwise_xor.reduce(_digits(dim, power) * flips, axis=1)):
        np.bitwise_xor(points[:, : 2**j], direction[:, None], out=points[:, 2**j : 2 ** (j + 1)])
    while True:
        shifted = points ^ own.integers(2**_BITS, size=(dim, 1))
        # The middle of each cell: its edge can be exactly 0, where quantiles are infinite.
        yield np.ascontiguousarray(((shifted + 0.5) / 2**_BITS).T)


@lru_cache(maxsize=256)
def _digits(dim: int, power: int) -> Ints:
    """Of the points from which the others follow by exclusive or, as (points, digits, dim)."""
    plain = stats.qmc.Sobol(dim, scramble=False).random_base2(power)[2 ** np.arange(power)]
    return np.asarray((plain[:, None] * 2.0 ** np.arange(1, power + 1)[:, None]).astype(int) % 2)
