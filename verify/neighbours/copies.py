"""Points with many copies. The tree holds each once, and equally near rows are drawn by lot."""

from typing import NamedTuple

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.chance import draw_below


class Copies(NamedTuple):
    """Both arrays are empty if the tree holds every row."""

    starts: Ints  # the place of each point's first copy, and then the number of rows
    offsets: Ints  # scratch space: a zero for each row


@inlined
def rows_in(copies: Copies, points: Ints, count: int) -> int:
    """How many rows the first `count` points stand for."""
    if not len(copies.starts):
        return count
    rows = 0
    for i in range(count):
        rows += _size(copies, points[i])
    return rows


@inlined
def holder_of(copies: Copies, points: Ints, k: int) -> int:
    """Which of the points, counting from 0, holds the k-th row."""
    if not len(copies.starts):
        return k - 1
    i = -1
    while k > 0:
        i += 1
        k -= _size(copies, points[i])
    return i


@kernel
def sort_ties(ranked: Floats, order: Ints, count: int, radius: float) -> None:
    """Put equally near points in tree order, since the order of finding them depends on k."""
    start = 0
    for stop in range(1, count + 1):
        if stop == count or ranked[stop] != ranked[start]:
            if stop > start + 1 and ranked[start] <= radius:
                order[start:stop].sort()
            start = stop


@inlined
def draw_rows(
    copies: Copies,
    ranked: Floats,
    order: Ints,
    count: int,
    own: int,
    key: np.uint64,
    ends: Ints,
    moved: Ints,
    out: Ints,
) -> None:
    """Fill `out` with the ranked points' rows but `own`, equally near ones in random order.

    That is Fisher and Yates's shuffle, stopped early, of a list that is never written out:
    its entry i is i + offsets[i]. `ends` and `moved` are scratch space.
    """
    start = filled = passed = 0
    while filled < len(out):
        stop, rows = start, 0
        while stop < count and ranked[stop] == ranked[start]:
            rows += _size(copies, order[stop])
            ends[stop] = rows
            stop += 1
        drawn = 0
        while drawn < rows and filled < len(out):
            at = moved[drawn] = drawn + draw_below(rows - drawn, key, passed + drawn)
            number = at + copies.offsets[at]
            copies.offsets[at] = drawn + copies.offsets[drawn] - at
            low, high = start, stop - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if ends[middle] <= number else (low, middle)
            out[filled] = copies.starts[order[low] + 1] - ends[low] + number
            filled += out[filled] != own
            drawn += 1
        for i in range(drawn):
            copies.offsets[moved[i]] = 0
        start, passed = stop, passed + rows


@inlined
def _size(copies: Copies, point: int) -> int:
    return int(np.intp(copies.starts[np.uintp(point + 1)] - copies.starts[np.uintp(point)]))
