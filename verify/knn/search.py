"""Exact nearest neighbours, handed over in blocks."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from verify.base import Floats, Ints, Rng, one_of, whole_number

DISTANCES = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}


class Index:
    """The neighbours among finite (n, d) `points`. `rng` breaks ties in distance."""

    def __init__(self, points: Floats, distance: str = "euclidean", rng: Rng | None = None) -> None:
        self._p = DISTANCES[one_of("distance", distance, DISTANCES)]
        self._order = (rng or np.random.default_rng(0)).permutation(len(points))
        self._shift = -math.frexp(np.abs(points).max())[1]
        self._tree = KDTree(np.ldexp(points[self._order], self._shift), balanced_tree=False)

    def blocks(self, k: int, queries: Floats | None = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield (rows, neighbours), nearest first. Without queries, leave each point out."""
        own = queries is None
        k = whole_number("k", k, 1, len(self._order) - own)
        size = max(1, min(4096, 2**17 // k))
        for start in range(0, len(self._order if queries is None else queries), size):
            if queries is None:
                at = self._tree.indices[start : start + size]
                found = self._tree.query(self._tree.data[at], k + 1, p=self._p)[1]
                drop = found == at[:, None]
                drop[:, -1] |= ~drop.any(axis=1)
                yield self._order[at], self._order[found[~drop].reshape(-1, k)]
            else:
                part = np.ldexp(queries[start : start + size], self._shift)
                found = self._tree.query(part, k, p=self._p)[1].reshape(-1, k)
                yield np.arange(start, start + len(part)), self._order[found]

    def neighbours(self, k: int, queries: Floats | None = None) -> Ints:
        """All the neighbours as one array, in row order."""
        result = np.empty((len(self._order if queries is None else queries), k), np.intp)
        for rows, found in self.blocks(k, queries):
            result[rows] = found
        return result
