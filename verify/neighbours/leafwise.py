"""Leave-one-out neighbours for a short vote, for all the points of a leaf at once, one to a lane.

Each lane keeps its nearest points in a sorted list of 32-bit keys, so a new point enters all the
lists by minima and maxima, with no branch. A key is a float32 distance, with a ticket that names
the point in its low bits. A list whose distances differ by more than their rounding is exact. Any
other still gives a radius and the leaves to look in, and `query.search` finishes it in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.copies import copies_of
from verify.neighbours.distances import EVERYWHERE, AnyFloats, to_boxes, to_points
from verify.neighbours.lanes import (
    LANES,
    bits,
    count_bits,
    first_bit,
    greater,
    keep_rolled,
    lanes,
    lesser,
    load,
    numbered,
    store,
    view,
)
from verify.neighbours.tree import Tree

LONGEST = 60  # neighbours; with more, sorting once is quicker than keeping lists

_TICKET = 2**10 - 1
_FURTHEST = np.float32(2.0**127)
_EMPTY = _FURTHEST.view(np.int32)


class _Frame(NamedTuple):
    """Coordinates about the home leaf, in which float32 loses little."""

    low: Floats
    high: Floats
    centre: Floats
    scale: float  # on coordinates
    unit: float  # on stored distances


class _Stack(NamedTuple):
    """The boxes still to visit, each as parent * LANES + child, or as ~node to go untested."""

    boxes: Ints
    gaps: Floats  # from the home leaf
    row: Floats  # scratch space, like `keys`
    keys: Ints


@kernel
def search(
    tree: Tree,
    starts: Ints,
    rows: Ints,
    p: float,
    first_own: int,
    first_point: int,
    radii: Floats,
    nearby: Ints,
    out: Ints,
) -> None:
    """Fill `out` for the places from `first_own` on, or else leave a radius and the nearby leaves.

    `radii` and `nearby` have a row for each point from `first_point` on. A negative radius means
    done. A row of `nearby` starts with the number of leaves, which may be more than it holds.
    """
    leaves, lows, highs, first_child = tree
    d, k = leaves.shape[1], out.shape[1]
    # A list holds the point itself, its k neighbours, and one more to show a tie for k-th.
    lists, holders = np.empty((k + 2) * LANES, np.int32), np.empty(_TICKET + 1, np.intp)
    ours, theirs = np.empty((1, d, LANES), np.float32), np.empty((1, d, LANES), np.float32)
    limits, slack = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    box, corners = np.empty((3, d)), np.empty((2, d), np.float32)
    boxes, gaps = np.empty(8 * LANES, np.intp), np.empty(8 * LANES)
    stack = _Stack(boxes, gaps, np.empty(LANES), np.empty(LANES, np.int32))
    for first in range(0, len(radii), LANES):
        home, near = (first_point + first) // LANES, nearby[first : first + LANES]
        size = min(LANES, len(starts) - 1 - home * LANES)
        scale = 1 / _measure(leaves, home, size, box)
        frame = _Frame(box[0], box[1], box[2], scale, scale * scale if p == 2 else scale)
        _localise(leaves, home, frame, ours)
        corners[0, :], near[:, 0] = 0, 0
        from_centre = to_points(ours, 0, corners[0], p)
        store(slack, 0, from_centre * (2.0**-28 if p == 2 else 2.0**-21) + 2.0**-100)
        store(limits, 0, _FURTHEST)
        lists[:] = _EMPTY
        # The home leaf goes first, and then the root.
        boxes[0], boxes[1], gaps[0], gaps[1], top, tickets = ~0, ~(len(lows) + home), 0, 0, 2, 0
        while top:
            top -= 1
            askers = bits(load(limits, 0) > gaps[top] * frame.unit) & (1 << size) - 1
            node = ~boxes[top]
            if askers and node < 0:
                parent, child = np.uintp(boxes[top] // LANES), np.uintp(boxes[top] % LANES)
                for axis in range(d):
                    keep_rolled()
                    centre = frame.centre[axis]
                    corners[0, axis] = (lows[parent, axis, child] - centre) * frame.scale
                    corners[1, axis] = (highs[parent, axis, child] - centre) * frame.scale
                total = to_boxes(ours, ours, 0, corners[0], corners[1], p)
                askers &= bits(total <= load(limits, 0))
                node = first_child[parent] + np.intp(child)
            leaf = node - len(lows)
            if askers and leaf < 0:
                top = _push_children(tree, node, frame, _greatest(limits, askers), p, stack, top)
            elif askers and (leaf != home or not tickets):
                _localise(leaves, leaf, frame, theirs)
                wanted = _within_limits(ours, theirs, askers, limits, p, leaf, near)
                while wanted:
                    lane, wanted = np.uintp(first_bit(wanted)), wanted & wanted - 1
                    point, ticket = leaf * LANES + np.intp(lane), tickets & _TICKET
                    key = view(to_points(ours, 0, theirs[0, :, lane], p), np.int32) & ~_TICKET
                    _insert(lists, key | ticket, copies_of(starts, point))
                    holders[np.uintp(ticket)] = rows[np.uintp(starts[np.uintp(point)])]
                    tickets += 1
                store(limits, 0, lesser(_beyond(lists, k, slack), _FURTHEST))
        exact = _in_true_order(lists, slack) if tickets <= _TICKET else 0
        for i in range(size):
            q = starts[home * LANES + i] - first_own
            radii[first + i] = min(limits[i] / frame.unit, EVERYWHERE)
            if limits[i] == _FURTHEST:  # out of a float32's range
                radii[first + i], near[i, 0] = EVERYWHERE, near.shape[1]
            elif exact >> i & 1 and 0 <= q < len(out):
                radii[first + i] = -1.0
                for j in range(k):
                    keep_rolled()
                    ticket = lists[np.uintp((j + 1) * LANES + i)] & _TICKET
                    out[np.uintp(q), j] = holders[np.uintp(ticket)]


@inlined
def _measure(leaves: Floats, leaf: int, size: int, box: Floats) -> float:
    """Write the leaf's corners and centre in `box`, and return its width."""
    width = 2.0**-400
    for axis in range(leaves.shape[1]):
        low, high = np.inf, -np.inf
        for lane in range(size):
            keep_rolled()
            low, high = min(low, leaves[leaf, axis, lane]), max(high, leaves[leaf, axis, lane])
        box[0, axis], box[1, axis], box[2, axis] = low, high, (low + high) / 2
        width = max(width, high - low)
    return width


@inlined
def _localise(leaves: Floats, leaf: int, frame: _Frame, local: AnyFloats) -> None:
    for axis in range(leaves.shape[1]):
        keep_rolled()
        x = load(leaves, (leaf * leaves.shape[1] + axis) * LANES)
        store(local, axis * LANES, (x - frame.centre[axis]) * frame.scale)


@inlined
def _greatest(limits: AnyFloats, chosen: int) -> float:
    greatest = 0.0
    while chosen:
        greatest, chosen = max(greatest, limits[np.uintp(first_bit(chosen))]), chosen & chosen - 1
    return greatest


@inlined
def _push_children(
    tree: Tree, node: int, frame: _Frame, reach: float, p: float, stack: _Stack, top: int
) -> int:
    """Stack the children within reach of the home leaf, with the nearest to its centre on top."""
    total = to_boxes(tree.lows, tree.highs, node, frame.low, frame.high, p)
    store(stack.row, 0, total)
    chosen = left = bits(total <= min(reach / frame.unit, EVERYWHERE))
    total = to_boxes(tree.lows, tree.highs, node, frame.centre, frame.centre, p)
    keys = (view(lanes(total * frame.unit, np.float32), np.int32) & -LANES) | numbered()
    store(stack.keys, 0, keys)
    while left:
        lane, left = first_bit(left), left & left - 1
        at = np.uintp(top + count_bits(bits(keys > stack.keys[np.uintp(lane)]) & chosen))
        stack.gaps[at], stack.boxes[at] = stack.row[np.uintp(lane)], node * LANES + lane
    return int(top + count_bits(chosen))


@inlined
def _within_limits(
    ours: AnyFloats,
    theirs: AnyFloats,
    askers: int,
    limits: AnyFloats,
    p: float,
    leaf: int,
    nearby: Ints,
) -> int:
    """Which of the leaf's points some asker wants. Each asker that wants one notes the leaf."""
    wanted = 0
    while askers:
        keep_rolled()
        lane, askers = np.uintp(first_bit(askers)), askers & askers - 1
        inside = bits(to_points(theirs, 0, ours[0, :, lane], p) <= limits[lane])
        nearby[lane, np.uintp(min(nearby[lane, 0] + 1, nearby.shape[1] - 1))] = leaf
        nearby[lane, 0] += inside != 0
        wanted |= inside
    return wanted


@inlined
def _beyond(lists: Ints, j: int, slack: AnyFloats) -> Any:
    """A point that seems further than this is truly further than the j-th of the list.

    Coordinates are off by 2^-24 of their size. So a distance from x is off by 2^-23 |x| and a few
    roundings of its own, and a square by 2^-30 |x|^2 and about 2^-16 of itself. This allows nearly
    twice what two such errors come to, with the part that depends on x in `slack`.
    """
    return view(load(lists, j * LANES) | _TICKET, np.float32) * (1 + 2.0**-14) + load(slack, 0)


@inlined
def _in_true_order(lists: Ints, slack: AnyFloats) -> int:
    exact = -1
    for j in range(len(lists) // LANES - 1):
        keep_rolled()
        following = view(load(lists, (j + 1) * LANES) & ~_TICKET, np.float32)
        exact &= bits(_beyond(lists, j, slack) < following)
    return exact


@inlined
def _insert(lists: Ints, key: Any, copies: int) -> None:
    """Put this many copies of each lane's key into its sorted list."""
    at, shift = len(lists) - LANES, copies * LANES
    while at >= shift:
        keep_rolled()
        store(lists, at, lesser(load(lists, at), greater(load(lists, at - shift), key)))
        at -= LANES
    while at >= 0:
        keep_rolled()
        store(lists, at, lesser(load(lists, at), key))
        at -= LANES
