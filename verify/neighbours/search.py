"""Exact nearest neighbours, handed over in blocks."""

import math
from collections.abc import Iterator

import numpy as np

from verify.base import Floats, InputError, Ints, Rng, one_of, whole_number
from verify.neighbours import query, tree
from verify.neighbours.chance import row_keys
from verify.neighbours.copies import Copies
from verify.neighbours.line import Line
from verify.neighbours.screen import Screen

DISTANCES = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}
MOST_POINTS = 10**8
MOST_COORDINATES = 10**9  # n * d
MOST_NEIGHBOURS = 10**11  # n * k in one pass

_SCREEN_FROM = 13  # dimensions
_NO_FLOORS = np.empty((0, 0))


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
        rng = rng or np.random.default_rng(0)
        self._seed = rng.integers(2**64, dtype=np.uint64)
        # A power of two changes no digit, and leaves squares room on both sides.
        self._shift = 400 - math.frexp(max(points.max(), -points.min()))[1]
        self._points, self._rows = tree.arrange(self._scaled(points))
        self._tree, repeats = tree.build(self._points)
        distinct = self._points
        self._starts: Ints = np.empty(0, np.intp)
        if repeats:
            distinct, self._starts = self._merge_copies(rng)
            self._tree, _ = tree.build(distinct)
        screened = self._p == 2 and points.shape[1] >= _SCREEN_FROM
        self._screen = Screen(distinct) if screened else None
        self._line = Line(distinct) if points.shape[1] == 1 and not repeats else None

    def blocks(self, k: int, queries: Floats | None = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield (rows, neighbours), nearest first. Without queries, leave each point out."""
        own = queries is None
        k = whole_number("k", k, 1, len(self._rows) - own)
        if queries is None:
            points, rows = self._points, self._rows
        else:  # beyond this a query is equally far from every point, to the last digit
            points, rows = tree.arrange(self._scaled(queries).clip(-(2.0**490), 2.0**490))
        size = max(16, min(256 if self._screen else 2048, 2**16 // k))
        copies = Copies(self._starts, np.zeros(len(self._starts) and len(self._rows), np.intp))
        for start in range(0, len(rows), size):
            block, first_own = points[start : start + size], start if own else -1
            # Copies that are left out in turn must not share their tosses, so they go by number.
            keys = row_keys(rows[start : start + size, None] if own else block, self._seed)
            places = np.empty((len(block), k), np.intp)
            if not (self._line and self._line.search(block, first_own, places)):
                floors = self._screen.floors(block) if self._screen else _NO_FLOORS
                query.search(self._tree, copies, self._p, block, first_own, floors, keys, places)
            yield rows[start : start + size], self._rows.take(places)

    def neighbours(self, k: int, queries: Floats | None = None) -> Ints:
        """All the neighbours as one array, in row order."""
        result = np.empty((len(self._rows if queries is None else queries), k), np.intp)
        for rows, found in self.blocks(k, queries):
            result[rows] = found
        return result

    def _scaled(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.ldexp(points, self._shift, order="C", dtype=np.float64)

    def _merge_copies(self, rng: Rng) -> tuple[Floats, Ints]:
        """Put each point's copies side by side, shuffled, so that the tree holds it once."""
        shuffled = rng.permutation(len(self._rows))
        order = shuffled[np.lexsort(self._points[shuffled].T)]
        points = self._points[order]
        is_first = np.append(True, (points[1:] != points[:-1]).any(axis=1))
        distinct, groups = tree.arrange(points[is_first])
        place = np.argsort(groups)[is_first.cumsum() - 1]
        order = order[np.argsort(place, kind="stable")]
        self._points, self._rows = self._points[order], self._rows[order]
        return distinct, np.append(0, np.bincount(place).cumsum())
