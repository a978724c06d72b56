"""A kd-tree in which every node has LANES children, so that one vector step tests them all."""

from typing import NamedTuple

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.chance import draw_below
from verify.neighbours.lanes import LANES, bits, first_bit, keep_rolled, load

ROWS = 2**27  # more than a search may have, so that a row fits in the low bits of a key

Scales = tuple[float, float]  # two factors, since their product may overflow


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


def build(points: Floats, arranged: Ints, scales: Scales) -> Tree:
    """The tree of these rows, once scaled. It holds the only whole copy of them that is made."""
    d, sizes = points.shape[1], [-(-len(arranged) // LANES)]  # of each level, from the leaves up
    while len(sizes) < 2 or sizes[-1] > 1:
        sizes.append(-(-sizes[-1] // LANES))
    boxes = sum(sizes[1:])
    room = np.empty((sizes[0] + 2 * boxes) * d * LANES + 8)  # NumPy asks for large pages
    return Tree(*_fill(points, arranged, scales, boxes, room))


@kernel
def _fill(
    points: Floats, arranged: Ints, scales: Scales, boxes: int, room: Floats
) -> tuple[Floats, Floats, Floats, Ints]:
    n, d = len(arranged), points.shape[1]
    start = -np.intp(room.ctypes.data) % 64 // 8  # a cache line, so that no vector straddles two
    rows = room[start : start + len(room) - 8].reshape((-1, d, LANES))
    lows, highs, leaves = rows[:boxes], rows[boxes : 2 * boxes], rows[2 * boxes :]
    leaves[-1], rows[: 2 * boxes] = np.inf, np.inf
    for leaf in range(len(leaves)):
        held = arranged[leaf * LANES : (leaf + 1) * LANES]
        for axis in range(d):
            for lane in range(len(held)):
                keep_rolled()
                leaves[leaf, axis, lane] = (
                    points[np.uintp(held[lane]), axis] * scales[0] * scales[1]
                )
    # Level by level from the leaves up, each child gives its parent its corners.
    first_child, below, low, high = np.empty(boxes, np.intp), boxes, leaves, leaves
    while below:
        above = below + -len(low) // LANES
        for child in range(len(low)):
            parent, lane = above + child // LANES, child % LANES
            first_child[parent], filled = below + child - lane, min(LANES, n - child * LANES)
            for axis in range(d):
                least, greatest = np.inf, -np.inf
                for i in range(filled):
                    keep_rolled()
                    least = min(least, low[child, axis, i])
                    greatest = max(greatest, high[child, axis, i])
                lows[parent, axis, lane], highs[parent, axis, lane] = least, greatest
        n, below, low, high = len(low), above, lows[above:below], highs[above:below]
    return leaves, lows, highs, first_child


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
