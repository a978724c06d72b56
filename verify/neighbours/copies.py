"""Ties. The tree holds a point with copies once, and equally near rows are drawn by lot.

The copies of point i are the places from starts[i] up to starts[i + 1].
"""

import math

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel, read_only
from verify.neighbours.chance import draw_below, point_key
from verify.neighbours.lanes import LANES, keep_rolled, numbered, store
from verify.neighbours.tree import arrange


def merge(points: Floats) -> tuple[Ints, Ints, Ints]:
    """A row for each point of the tree, in its order, with `starts` and the row at each place."""
    # That looks at about 8 sqrt(n) rows. If every row has one twin, about 32 of them repeat.
    firsts, numbers = _distinct(points, 1 + math.isqrt(len(points)) // 4)
    if len(numbers) - len(firsts) < 8:
        rows = arrange(points).astype(np.int32)
        return rows, np.arange(len(rows) + 1, dtype=np.int32), rows
    firsts, numbers = _distinct(points, 1)
    order = arrange(read_only(points.take(firsts, axis=0)))
    return firsts[order].astype(np.int32), *_side_by_side(numbers, order)


@kernel
def _distinct(points: Floats, longest_step: int) -> tuple[Ints, Ints]:
    """The first row of each distinct point, and which of those points each row is.

    It goes through the rows in random steps, and looks each up in a hash table.
    """
    room = min(len(points), 4 * len(points) // longest_step)
    firsts, numbers, table = (
        np.empty(room, np.intp),
        np.empty(room, np.intp),
        np.empty(2 * room, np.int32),
    )
    table[:] = -1
    row = seen = count = 0
    while row < len(points) and seen < room:
        slot = draw_below(len(table), point_key(points[row], np.uint64(1)), 0)
        while table[slot] >= 0 and not same(points, firsts[table[slot]], row):
            slot -= 1  # a negative slot wraps around
        if table[slot] < 0:
            firsts[count], table[slot] = row, count
            count += 1
        numbers[seen] = table[slot]
        row, seen = row + 1 + draw_below(longest_step, np.uint64(0), seen), seen + 1
    return firsts[:count], numbers[:seen]


@kernel
def _side_by_side(numbers: Ints, order: Ints) -> tuple[Ints, Ints]:
    """A counting sort of the rows, with their points in this order."""
    free, starts = np.zeros(len(order), np.intp), np.zeros(len(order) + 1, np.int32)
    rows = np.empty(len(numbers), np.int32)
    for number in numbers:
        free[number] += 1
    for i in range(len(order)):
        starts[i + 1], free[order[i]] = starts[i] + free[order[i]], starts[i]
    for row in range(len(numbers)):
        rows[free[numbers[row]]] = row
        free[numbers[row]] += 1
    return starts, rows


@inlined
def same(points: Floats, one: int, other: int) -> bool:
    differing = 0
    for axis in range(points.shape[1]):
        keep_rolled()
        differing += points[np.uintp(one), axis] != points[np.uintp(other), axis]
    return not differing


@inlined
def copies_of(starts: Ints, point: int) -> int:
    return int(np.intp(starts[np.uintp(point + 1)] - starts[np.uintp(point)]))


@inlined
def keep_nearest(
    starts: Ints, ranked: Floats, order: Ints, count: int, k: int, ends: Ints
) -> tuple[int, bool]:
    """How many ranked points hold the first k rows and their ties, and whether any rows tie.

    Their rows are numbered from 0, and those of the i-th point end before ends[i].
    """
    kept, rows, tied, last = 0, 0, False, -1.0
    while kept < count and (rows < k or ranked[np.uintp(kept)] == last):
        tied |= ranked[np.uintp(kept)] == last
        rows += copies_of(starts, order[np.uintp(kept)])
        ends[np.uintp(kept)], last = rows, ranked[np.uintp(kept)]
        kept += 1
    return kept, tied or rows > kept


@inlined
def list_rows(
    starts: Ints, ranked: Floats, order: Ints, ends: Ints, count: int, stops: Ints, listed: Ints
) -> None:
    """List the kept rows' places, as many as fit. Row j's run of ties ends before stops[j]."""
    start = 0
    for i in range(count):
        keep_rolled()
        offset = starts[np.uintp(order[i])] - start
        for at in range(start, min(ends[i], len(listed) - LANES), LANES):
            keep_rolled()
            store(listed, at, numbered() + (offset + at))
        start = ends[i]
    i, stop = count - 1, ends[count - 1]
    while i and ends[i - 1] >= len(stops):
        i -= 1
    for j in range(len(stops) - 1, -1, -1):
        keep_rolled()
        stops[np.uintp(j)], before = stop, np.uintp(max(i - 1, 0))
        steps = ends[before] == j
        stop += (j - stop) * (steps & (ranked[before] != ranked[np.uintp(i)]))
        i -= steps


@inlined
def draw_rows(
    starts: Ints,
    order: Ints,
    ends: Ints,
    stops: Ints,
    listed: Ints,
    key: np.uint64,
    offsets: Ints,
    moved: Ints,
    drawn: Ints,
) -> None:
    """Fill `drawn` with the places of the first kept rows, equally near ones in random order.

    That is Fisher and Yates's shuffle of each run of ties, in a list that is never written out:
    its entry i is i + offsets[i]. `moved` is scratch space.
    """
    for j in range(len(drawn)):
        keep_rolled()
        moved[j] = j + draw_below(stops[j] - j, key, j)
    for j in range(len(drawn)):
        keep_rolled()
        at = moved[j]
        drawn[j], offsets[np.uintp(at)] = at + offsets[np.uintp(at)], j + offsets[j] - at
    for j in range(len(drawn)):
        keep_rolled()
        offsets[np.uintp(moved[j])] = 0
        if drawn[j] < len(listed) - LANES:
            drawn[j] = listed[np.uintp(drawn[j])]
            continue
        low, high = 0, len(order) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if ends[middle] <= drawn[j] else (low, middle)
        drawn[j] += starts[order[low] + 1] - ends[low]
