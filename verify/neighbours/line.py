"""On a line, the neighbours are a merge of the points to the left and those to the right."""

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import kernel


class Line:
    """A shortcut for d = 1. It gives up at a tie in distance, and leaves that block to the tree."""

    def __init__(self, arranged: Floats, rows: Ints) -> None:
        self._rows = rows
        self._line = np.concatenate([[-np.inf], arranged[:, 0], [np.inf]])

    def search(self, queries: Floats, first_own: int, out: Ints) -> bool:
        """Fill `out` as the tree's search would, or return False."""
        if first_own < 0:
            lefts = np.searchsorted(self._line, queries[:, 0]) - 1
        else:
            lefts = np.arange(first_own, first_own + len(queries))
        return _merge(self._line, self._rows, queries, lefts, 1 + (first_own >= 0), out)


@kernel
def _merge(line: Floats, rows: Ints, queries: Floats, lefts: Ints, step: int, out: Ints) -> bool:
    for q in range(len(queries)):
        x, left, right, last = queries[q, 0], lefts[q], lefts[q] + step, -1.0
        for j in range(out.shape[1]):
            to_left, to_right = x - line[np.uintp(left)], line[np.uintp(right)] - x
            goes_left, distance = np.intp(to_left < to_right), min(to_left, to_right)
            if distance == last:
                return False
            # Arithmetic, because a branch here would be mispredicted half the time.
            out[q, j] = rows[np.uintp(right + ((left - right) & -goes_left) - 1)]
            left, right, last = left - goes_left, right + 1 - goes_left, distance
        if min(x - line[left], line[right] - x) == last:
            return False
    return True
