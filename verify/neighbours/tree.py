"""A kd-tree in which every node has LANES children, so that one vector step tests them all."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.chance import draw_below
from verify.neighbours.lanes import LANES, bits, first_bit, keep_rolled, load

ROWS = 2**27  # more than a search may have, so that a row fits in the low bits of a key
_AT_ONCE = 1024  # leaves


class Tree(NamedTuple):
    """Boxes are numbered with the root first. The numbers after the last box are the leaves."""

    leaves: Floats  # (leaves, d, LANES): the points in tree order, padded with infinity
    lows: Floats  # (boxes, d, LANES): the lower corner of each child
    highs: Floats
    first_child: Ints

    def points(self, start: int, stop: int) -> Floats:
        """These points, one to a row."""
        leaves = self.leaves[start // LANES : -(-stop // LANES)].transpose(0, 2, 1)
        rows = np.ascontiguousarray(leaves).reshape(-1, leaves.shape[2])
        return rows[start % LANES :][: stop - start]


def arrange(points: Floats) -> Ints:
    """The rows in an order that keeps near points together."""
    if points.shape[1] == 1:
        return np.argsort(points[:, 0])
    rows = np.arange(len(points) + LANES)[:-LANES]  # a vector may be read past the end
    _arrange(points, rows, np.empty(len(points) // LANES + 2, np.intp))
    rows &= ROWS - 1
    return rows


def build(points: Floats, arranged: Ints, scale: Callable[[Floats], Floats]) -> Tree:
    """The tree of these rows, once scaled. It holds the only whole copy of them that is made."""
    n, d = len(arranged), points.shape[1]
    sizes = [-(-n // LANES)]  # of each level, from the leaves up
    while len(sizes) < 2 or sizes[-1] > 1:
        sizes.append(-(-sizes[-1] // LANES))
    leaves, boxes = _aligned(sizes[0], d, LANES), _aligned(2, sum(sizes[1:]), d, LANES)
    low, high = np.empty((2, sizes[0], d))
    for first in range(0, sizes[0], _AT_ONCE):
        part, rows = slice(first, first + _AT_ONCE), arranged[first * LANES :][: _AT_ONCE * LANES]
        low[part], high[part] = _group(scale(points.take(rows, axis=0)), leaves[part])
    first_child, stop = np.empty(boxes.shape[1], np.intp), boxes.shape[1]
    for size in sizes[1:]:
        level = slice(stop - size, stop)
        low, high = _group(low, boxes[0, level])[0], _group(high, boxes[1, level])[1]
        first_child[level], stop = stop + LANES * np.arange(size), stop - size
    return Tree(leaves, boxes[0], boxes[1], first_child)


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
def _arrange(points: Floats, keys: Ints, stops: Ints) -> None:
    """Cut the points in two, again and again, until each stretch is one leaf.

    Only keys move. Each has a rounded coordinate in its high bits and a row in its low ones, so no
    two tie. Rounding can only make a cut less clean, since the boxes are measured afterwards.
    """
    start, top, stops[0] = 0, 0, len(keys)
    while top >= 0:
        stretch = keys[start : stops[top]]
        if len(stretch) <= LANES:
            start, top = stops[top], top - 1
            continue
        axis, second, half = _cut(points, stretch)
        origin = _typical(points, stretch, axis), _typical(points, stretch, second)
        for i in range(len(stretch)):
            keep_rolled()
            # The slight tilt parts points that tie on the axis by where they lie, and not by row.
            height = _at(points, stretch[i], axis) - origin[0]
            height += (_at(points, stretch[i], second) - origin[1]) * 2.0**-12
            word = np.float64(height).view(np.int64)
            stretch[i] = ((word ^ (word >> 63 & 2**63 - 1)) & -ROWS) | (stretch[i] & ROWS - 1)
        _select(stretch, half)
        top += 1
        stops[top] = start + half


@inlined
def _at(points: Floats, key: int, axis: int) -> float:
    return float(points[np.uintp(key & ROWS - 1), np.uintp(axis)])


@inlined
def _typical(points: Floats, keys: Ints, axis: int) -> float:
    a, b = _at(points, keys[0], axis), _at(points, keys[-1], axis)
    return max(min(a, b), min(max(a, b), _at(points, keys[len(keys) // 2], axis)))


@inlined
def _cut(points: Floats, keys: Ints) -> tuple[int, int, int]:
    """The two widest axes, and how many points go below the cut across the first.

    The cut is near the middle of the range, which peels off heavy tails where the median would
    leave them in every box. It falls where every node stays full. A sample decides both.
    """
    size, unit = len(keys), LANES
    best, second, widest, next_widest, middle, step = 0, 0, 0.0, 0.0, 0.0, size // 32
    for axis in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for i in range(0, size, step):
            keep_rolled()
            x = _at(points, keys[np.uintp(i)], axis)
            low, high = min(low, x), max(high, x)
        if high - low > widest:
            second, next_widest = best, widest
            best, widest, middle = axis, high - low, (low + high) / 2
        elif high - low > next_widest:
            second, next_widest = axis, high - low
    below = 0
    for i in range(0, size, step):
        keep_rolled()
        below += step * (_at(points, keys[np.uintp(i)], best) < middle)
    below = min(max(below, size // 16), size - size // 16) if widest else size // 2
    while unit * LANES < size:
        unit *= LANES
    return best, second, unit * min(max((below + unit // 2) // unit, 1), (size - 1) // unit)


@inlined
def _select(keys: Ints, rank: int) -> None:
    """Quickselect: move this many of the lowest keys to the front."""
    low, high = 0, len(keys)
    while low < rank < high:
        # Pivots come from scattered places, so that no order of the input is slow.
        third = (high - low) // 3
        at = low + draw_below(third, np.uint64(low), high)
        a, b, c = keys[np.uintp(at)], keys[np.uintp(at + third)], keys[np.uintp(at + 2 * third)]
        pivot = max(min(a, b), min(max(a, b), c))
        if 4 * (rank - low) < high - low or not third:
            pivot = min(a, b, c, keys[high - 1]) + 1
        elif 4 * (high - rank) < high - low:
            pivot = max(a, b, c)
        edge = low
        for start in range(low, high, LANES):
            lower = bits(load(keys, start) < pivot) & (1 << min(high - start, LANES)) - 1
            while lower:
                keep_rolled()
                i, j = np.uintp(start + first_bit(lower)), np.uintp(edge)
                keys[i], keys[j] = keys[j], keys[i]
                lower, edge = lower & lower - 1, edge + 1
        low, high = (edge, high) if edge <= rank else (low, edge)
