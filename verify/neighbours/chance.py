"""Small random numbers inside kernels, where a NumPy generator for each query would be too slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Ints
from verify.compiled import inlined, kernel


def row_keys(rows: NDArray[Any], seed: np.uint64) -> Ints:
    """A seed for each row that depends on its values alone, and so not on its batch."""
    values = np.add(rows, 0.0, order="C", dtype=np.float64)  # -0.0 becomes 0.0
    return _hash_rows(values.view(np.uint64), seed)


@kernel
def _hash_rows(words: Ints, seed: np.uint64) -> Ints:
    keys = np.empty(len(words), np.uint64)
    for i in range(len(words)):
        key = seed
        for j in range(words.shape[1]):
            key = _mix(key ^ words[i, j])
        keys[i] = key
    return keys


@inlined
def draw_lot(key: np.uint64, number: int) -> float:
    """A uniform number below 2^53, the same whenever the key and the number are."""
    return float(np.intp(_mix(key ^ _mix(np.uint64(number))) >> np.uint64(11)))


@inlined
def draw_below(bound: int, key: np.uint64, number: int) -> int:
    """A uniform integer, the same whenever the key and the number are."""
    return int(draw_lot(key, number) * 2.0**-53 * bound)


@inlined
def _mix(word: np.uint64) -> np.uint64:
    """Scramble the bits, as in SplitMix64."""
    word = (word ^ (word >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (word ^ (word >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)


@inlined
def random_below(bound: int, state: Ints) -> int:
    """A uniform integer from the top bits of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.intp((state[0] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))
