"""A kd-tree in which every node has LANES children, so that one vector step tests them all."""

import math
from typing import NamedTuple

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.chance import random_below
from verify.neighbours.lanes import LANES

Rows = tuple[Floats, Ints]  # points, and the row that each came from


class Tree(NamedTuple):
    """Boxes are numbered with the root first. The numbers after the last box are the leaves."""

    leaves: Floats  # (leaves, d, LANES): the points in tree order, padded with infinity
    lows: Floats  # (boxes, d, LANES): the lower corner of each child
    highs: Floats
    first_child: Ints


def arrange(points: Floats) -> Rows:
    """The points in an order that keeps near ones together, and the row that each came from."""
    if points.shape[1] == 1:
        rows = np.argsort(points[:, 0])
        return points[rows], rows
    return _arrange(points)


def build(arranged: Floats) -> tuple[Tree, bool]:
    """The tree of arranged points, and whether a whole leaf holds copies of one point."""
    n, d = arranged.shape
    sizes = [-(-n // LANES)]  # of each level, from the leaves up
    while len(sizes) < 2 or sizes[-1] > 1:
        sizes.append(-(-sizes[-1] // LANES))
    leaves, boxes = _aligned(sizes[0], d, LANES), _aligned(2, sum(sizes[1:]), d, LANES)
    low, high = _group(arranged, leaves)
    repeats = bool((low == high)[: n // LANES].all(axis=1).any())
    first_child, stop = np.empty(boxes.shape[1], np.intp), boxes.shape[1]
    for size in sizes[1:]:
        level = slice(stop - size, stop)
        low, high = _group(low, boxes[0, level])[0], _group(high, boxes[1, level])[1]
        first_child[level], stop = stop + LANES * np.arange(size), stop - size
    return Tree(leaves, boxes[0], boxes[1], first_child), repeats


def _aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    raw = np.empty(math.prod(shape) + 8)
    return raw[-raw.ctypes.data % 64 // 8 :][: len(raw) - 8].reshape(shape)


@kernel
def _group(rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Write each LANES rows as columns, and return their least and greatest coordinates."""
    (n, d), groups = rows.shape, len(columns)
    low, high = np.empty((groups, d)), np.empty((groups, d))
    for group in range(groups):
        for axis in range(d):
            least, greatest = np.inf, -np.inf
            for lane in range(LANES):
                value = np.inf
                if group * LANES + lane < n:
                    value = rows[group * LANES + lane, axis]
                    least, greatest = min(least, value), max(greatest, value)
                columns[group, axis, lane] = value
            low[group, axis], high[group, axis] = least, greatest
    return low, high


@kernel
def _arrange(points: Floats) -> Rows:
    """Cut the points in two, again and again, until each stretch is one leaf."""
    n, d = points.shape
    # Each split streams a stretch from one copy into the other, which is kind to the cache.
    copies = (points.copy(), np.arange(n)), (np.empty((n, d)), np.empty(n, np.intp))
    keys, state, pending = np.empty(n), np.zeros(1, np.uint64), [(0, n, 0)]
    while pending:
        start, stop, side = pending.pop()
        axis, half = _cut(copies[side][0][start:stop])
        if half or side:  # a leaf that ended in the second copy is moved back
            _split(copies[side], copies[1 - side], start, stop, axis, half, keys, state)
        if half:
            pending.append((start + half, stop, 1 - side))
            pending.append((start, start + half, 1 - side))
    return copies[0]


@inlined
def _split(
    source: Rows,
    target: Rows,
    start: int,
    stop: int,
    axis: int,
    half: int,
    keys: Floats,
    state: Ints,
) -> None:
    """Copy a stretch of points and their rows, with the `half` lowest on the axis first."""
    (x, rows), (to, rows_to) = source, target
    pivot, ties = -np.inf, half
    if half:
        for i in range(stop - start):
            keys[i] = x[np.uintp(start + i), axis]
        pivot = _select(keys, stop - start, half, state)
        for i in range(half):
            ties -= keys[i] < pivot
    left, right = start, start + half
    for i in range(start, stop):
        key = x[np.uintp(i), axis]
        tied = (key == pivot) & (ties > 0)
        goes_left = (key < pivot) | tied
        at = np.uintp(right + (left - right) * goes_left)
        left, right, ties = left + goes_left, right + 1 - goes_left, ties - tied
        for column in range(x.shape[1]):
            to[at, column] = x[np.uintp(i), column]
        rows_to[at] = rows[np.uintp(i)]


@inlined
def _cut(points: Floats) -> tuple[int, int]:
    """The widest axis, and how many points go below the cut; none for a leaf.

    The cut is near the middle of the range, which peels off heavy tails where the median would
    leave them in every box. It falls where every node stays full. A sample decides both.
    """
    size, unit = len(points), LANES
    if size <= LANES:
        return 0, 0
    best, widest, middle, step = 0, 0.0, 0.0, size // 32
    for axis in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for i in range(0, size, step):
            low, high = min(low, points[i, axis]), max(high, points[i, axis])
        if high - low > widest:
            best, widest, middle = axis, high - low, (low + high) / 2
    below = 0
    for i in range(0, size, step):
        below += step * (points[i, best] < middle)
    below = min(max(below, size // 16), size - size // 16) if widest else size // 2
    while unit * LANES < size:
        unit *= LANES
    return best, unit * min(max((below + unit // 2) // unit, 1), (size - 1) // unit)


@inlined
def _select(keys: Floats, size: int, rank: int, state: Ints) -> float:
    """Quickselect: the key of this rank, counting from 0, with the lower ones moved before it."""
    low, high = 0, size
    while True:
        # Pivots come from scattered places, so that no order of the input is slow.
        third = (high - low) // 3
        at = low + random_below(third, state)
        a, b, c = keys[at], keys[at + third], keys[at + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        middle = _partition(keys, low, high, pivot)
        if middle == low:  # the pivot is the least key: split off all its copies
            middle = _partition(keys, low, high, np.nextafter(pivot, np.inf))
            if rank < middle:
                return float(pivot)
        low, high = (middle, high) if middle <= rank else (low, middle)


@inlined
def _partition(keys: Floats, low: int, high: int, pivot: float) -> int:
    """Lomuto's partition, without a branch to mispredict."""
    edge = np.uintp(low)
    for i in range(np.uintp(low), np.uintp(high)):
        key = keys[i]
        keys[i] = keys[edge]
        keys[edge] = key
        edge += np.uintp(key < pivot)
    return int(np.intp(edge))
