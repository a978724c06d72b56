"""In many dimensions boxes exclude nothing, so a float32 matrix product screens the leaves.

It only ever says that a leaf is too far, with its rounding allowed for. Distances that decide
anything are still computed in float64, from differences.
"""

import numpy as np

from verify.base import Floats
from verify.neighbours.lanes import LANES

_TILE = 32 * LANES  # points whose products with a block of queries stay in the cache


class Screen:
    """Lower bounds on the squared Euclidean distance from queries to each leaf's points."""

    def __init__(self, arranged: Floats) -> None:
        n, d = arranged.shape
        self._centre = np.median(arranged[:: 1 + n // 256], axis=0)
        self._unit = float(np.abs(arranged - self._centre).max()) or 1.0
        self._trusted = 1 - (d + 8) * 2.0**-22  # of |x|^2 + |q|^2, after float32 rounding
        x = self._scaled(np.pad(arranged, ((0, -n % LANES), (0, 0)), "edge"))
        self._points = np.column_stack([-2 * x, self._squares(x)]).astype(np.float32)

    def floors(self, queries: Floats) -> Floats:
        """One row for each query, and one column for each leaf."""
        q = self._scaled(queries)
        columns = np.vstack([q.T, np.ones(len(q))]).astype(np.float32)
        least = [
            (self._points[start : start + _TILE] @ columns).reshape(-1, LANES, len(q)).min(axis=1)
            for start in range(0, len(self._points), _TILE)
        ]
        floors: Floats = np.add(np.vstack(least).T, self._squares(q)[:, None] - 1e-30, order="C")
        floors *= self._unit**2
        return floors

    def _scaled(self, points: Floats) -> Floats:
        # Clipping moves a remote query toward the points, so its bounds stay bounds.
        return np.clip(points - self._centre, -1e3 * self._unit, 1e3 * self._unit) / self._unit

    def _squares(self, x: Floats) -> Floats:
        squares: Floats = self._trusted * np.einsum("ij,ij->i", x, x)
        return squares
