"""Small random numbers inside kernels, where a NumPy generator for each query would be too slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel, read_only


def row_keys(rows: NDArray[Any], seed: np.uint64) -> Ints:
    """A seed for each row that depends on its values alone, and so not on its batch."""
    return _row_keys(read_only(rows), seed)


@kernel
def _row_keys(rows: Floats, seed: np.uint64) -> Ints:
    keys = np.empty(len(rows), np.uint64)
    for i in range(len(rows)):
        keys[i] = point_key(rows[i], seed)
    return keys


@inlined
def point_key(point: Floats, seed: np.uint64) -> np.uint64:
    for axis in range(len(point)):
        seed = _mix(seed ^ np.float64(point[axis] + 0.0).view(np.uint64))  # -0.0 becomes 0.0
    return seed


@inlined
def number_key(number: int, seed: np.uint64) -> np.uint64:
    return _mix(seed ^ _mix(np.uint64(number)))


@inlined
def draw_below(bound: int, key: np.uint64, number: int) -> int:
    """A uniform integer below 2^27, the same whenever the key and the number are."""
    word = _mix(key + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15))
    return int(np.intp((word >> np.uint64(27)) * np.uint64(bound) >> np.uint64(37)))


@inlined
def _mix(word: np.uint64) -> np.uint64:
    """Scramble the bits, as in SplitMix64."""
    word = (word ^ (word >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (word ^ (word >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)
