"""Exact nearest neighbours, handed over in blocks."""

import math
from collections.abc import Iterator

import numpy as np

from verify.base import Floats, InputError, Ints, Rng, one_of, whole_number
from verify.compiled import read_only
from verify.neighbours import copies, leafwise, query, tree
from verify.neighbours.lanes import LANES
from verify.neighbours.line import Line
from verify.neighbours.screen import Screen

DISTANCES = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}
MOST_POINTS = 10**8
MOST_COORDINATES = 10**9  # n * d
MOST_NEIGHBOURS = 10**11  # n * k in one pass

_SCREEN_FROM = 13  # dimensions
_FIXED_SEED = np.random.default_rng(0).integers(2**64, dtype=np.uint64)
_NO_FLOORS, _NO_RADII, _NO_LEAVES = np.empty((0, 0)), np.empty(0), np.empty((0, 0), np.int32)


def require_size(n: int, d: int) -> None:
    if n > MOST_POINTS or n * d > MOST_COORDINATES:
        raise InputError(
            f"X has shape ({n:,}, {d:,}). Use at most {MOST_POINTS:.0e} rows and "
            f"{MOST_COORDINATES:.0e} numbers."
        )


def require_work(n: int, k: int) -> None:
    if n * k > MOST_NEIGHBOURS:
        raise InputError(
            f"k goes up to {k:,} on {n:,} points, and their product may be at most "
            f"{MOST_NEIGHBOURS:.0e}. Use a smaller cap."
        )


class Index:
    """The neighbours among finite (n, d) `points`.

    Ties in distance are broken afresh for each query, from `rng` or else from a fixed seed. The
    order does not depend on k, or on the other queries.
    """

    def __init__(self, points: Floats, distance: str = "euclidean", rng: Rng | None = None) -> None:
        self._p = float(DISTANCES[one_of("distance", distance, DISTANCES)])
        if points.shape[1] == 1:  # the distances agree, and this one takes no squares
            self._p = 1.0
        self._seed = rng.integers(2**64, dtype=np.uint64) if rng else _FIXED_SEED
        # A power of two changes no digit, and leaves squares room on both sides.
        shift = 400 - math.frexp(max(points.max(), -points.min()))[1]
        self._scales = 2.0 ** (shift // 2), 2.0 ** (shift - shift // 2)
        points = read_only(points)
        distinct, self._starts, self._rows = copies.merge(points)
        self._tree, count = tree.build(points, distinct, self._scales), len(distinct)
        screened = self._p == 2 and points.shape[1] >= _SCREEN_FROM
        self._screen = Screen(self._tree.points(0, count)) if screened else None
        lined = points.shape[1] == 1 and count == len(points)
        self._line = Line(self._tree.points(0, count), self._rows) if lined else None

    def blocks(self, k: int, queries: Floats | None = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield (rows, neighbours), nearest first. Without queries, leave each point out."""
        own = queries is None
        k = whole_number("k", k, 1, len(self._rows) - own)
        rows = self._rows
        if queries is not None:
            rows = tree.arrange(queries := read_only(queries))
            with np.errstate(over="ignore"):
                queries = queries.take(rows, axis=0) * self._scales[0] * self._scales[1]
            # Beyond this a query is equally far from every point, to the last digit.
            queries = queries.clip(-(2.0**490), 2.0**490)
        size = max(16, min(256 if self._screen else 2048, 2**16 // k // LANES * LANES))
        offsets = np.zeros(len(self._rows), np.intp)
        for start in range(0, len(rows), size):
            asked = rows[start : start + size].astype(np.intp)
            found = np.empty((len(asked), k), np.intp)
            self._search(queries, start, offsets, found)
            yield asked, found

    def neighbours(self, k: int, queries: Floats | None = None) -> Ints:
        """All the neighbours as one array, in row order."""
        result = np.empty((len(self._rows if queries is None else queries), k), np.intp)
        for rows, found in self.blocks(k, queries):
            result[rows] = found
        return result

    def _search(self, queries: Floats | None, start: int, offsets: Ints, out: Ints) -> None:
        """Fill `out` for the queries from `start` on, or without any, for the rows from there."""
        own, (_, dim, _) = queries is None, self._tree.leaves.shape
        first, stop, first_own = start, start + len(out), start if own else -1
        if own and len(self._starts) <= len(self._rows):  # from places to the points that hold them
            first, stop = self._starts.searchsorted([start, stop - 1], "right") - [1, 0]
        by_leaves = own and out.shape[1] <= leafwise.LONGEST and dim < _SCREEN_FROM
        lead = first % LANES * by_leaves
        block = self._tree.points(first - lead, stop) if queries is None else queries[first:stop]
        if self._line and self._line.search(block[lead:], first_own, out):
            return
        known = self._tree, self._starts, self._rows, self._p, first_own
        radii, nearby, first = _NO_RADII, _NO_LEAVES, first - lead
        if by_leaves:
            radii = np.empty(stop - first + -stop % LANES)
            nearby = np.empty((len(radii), LANES), np.int32)
            leafwise.search(*known, first, radii, nearby, out)
        floors = self._screen.floors(block) if self._screen else _NO_FLOORS
        room = 3 * out.shape[1] + 1024  # room for every point would cost page faults in each block
        while not query.search(
            *known, first, block, radii, nearby, floors, self._seed, offsets, out, room
        ):
            room *= 8
