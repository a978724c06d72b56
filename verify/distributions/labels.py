"""Draw many labellings of the same points from their posteriors."""

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Rng
from verify.compiled import kernel

_BLOCK = 2048  # rows whose random numbers stay in the cache


def draw(posterior: Floats, labellings: int, rng: Rng) -> NDArray[np.uint8]:
    """Independent labels, of shape (points, labellings)."""
    labels = np.empty((len(posterior), labellings), np.uint8)
    for start in range(0, len(labels), _BLOCK):
        rows = slice(start, start + _BLOCK)
        labels[rows] = invert(posterior[rows], uniform_bits(rng, *labels[rows].shape))
    return labels


def uniform_bits(rng: Rng, rows: int, columns: int) -> NDArray[np.uint32]:
    """Uniform 32-bit integers, two from each draw."""
    raw = rng.integers(0, 2**64, (rows * columns + 1) // 2, np.uint64)
    return raw.view(np.uint32)[: rows * columns].reshape(rows, columns)


@kernel
def invert(posterior: Floats, bits: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The class in whose share of [0, 2^32) each number falls."""
    labels = np.zeros(bits.shape, np.uint8)
    for i in range(len(posterior)):
        below = 0.0
        for j in range(posterior.shape[1] - 1):
            below += posterior[i, j]
            edge = np.int64(below * 2.0**32 + 0.5)
            if edge < 2**32:
                for b in range(bits.shape[1]):
                    labels[i, b] += np.uint8(bits[i, b] >= np.uint32(edge))
    return labels
