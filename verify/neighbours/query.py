"""The search kernel: one for every k, dimension and distance.

Queries come in tree order, so the last few predict the next one's radius. Everything inside a
slightly larger radius is collected without any bookkeeping, and sorted once. When the guess finds
too few points or too many, the search turns careful: nearest box first, with a shrinking radius.
"""

from typing import Any

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.copies import Copies, draw_rows, holder_of, rows_in, sort_ties
from verify.neighbours.lanes import LANES, bits, first_bit, lanes, load, store, where
from verify.neighbours.ranking import break_ties, rank_few, rank_many
from verify.neighbours.tree import Tree

_EVERYWHERE = 1e308  # short of the padding's infinite distance


@kernel
def search(
    tree: Tree,
    copies: Copies,
    p: float,
    queries: Floats,
    first_own: int,
    floors: Floats,
    keys: Ints,
    out: Ints,
) -> None:
    """Fill `out` with the places, in tree order, of each query's nearest rows.

    Query i is the row at place first_own + i, and is left out, unless first_own is negative.
    `floors`, if it has rows, bounds each query's distance to each leaf and replaces the boxes.
    """
    leaves, lows, highs, first_child = tree
    merged = len(copies.starts) > 0
    # Among copies a query finds its own point too, and is left out only when rows are drawn.
    k, room = out.shape[1] + (merged and first_own >= 0), (len(leaves) + 1) * LANES
    distances, places = np.empty(room), np.empty(room, np.intp)
    ranked, order, work = np.empty(room), np.empty(room, np.intp), np.empty(4 * room, np.intp)
    gaps, nodes = np.empty(len(leaves) + 8 * LANES), np.empty(len(leaves) + 8 * LANES, np.intp)
    row, moved = np.empty(LANES), np.empty(k, np.intp)
    # About 2.3 standard deviations more points than k, as a factor on the stored distance.
    power = (2 if p == 2 else 1) / min(queries.shape[1], 10)
    margin = (1.03 + 2.3 / np.sqrt(k)) ** power
    typical, count = _EVERYWHERE, 0
    for q in range(len(queries)):
        own = first_own + q if first_own >= 0 else -1
        if merged and q and _same(queries, q - 1, q):  # copies share one search
            draw_rows(copies, ranked, order, count, own, keys[q], work, moved, out[q])
            continue
        skipped = -1 if merged else own
        radius, found = min(typical * margin, _EVERYWHERE), 0
        while found < k:
            careful, top, count = radius == _EVERYWHERE, 0, 0
            crowd = k if careful else 3 * k + LANES
            if len(floors):
                for leaf in range(len(leaves)):
                    gaps[top], nodes[top] = floors[q, leaf], len(lows) + leaf
                    top += floors[q, leaf] <= radius
            else:
                gaps[0], nodes[0], top = 0.0, 0, 1
            while top:
                top -= 1
                node = nodes[np.uintp(top)]
                if gaps[np.uintp(top)] > radius:
                    continue
                if node < len(lows):
                    total = _to_boxes(lows, highs, node, queries, q, p)
                    below, first = top, first_child[np.uintp(node)]
                    top = _append(total, bits(total <= radius), first, row, gaps, nodes, top)
                    if careful:
                        _nearest_last(gaps, nodes, below, top)
                    continue
                leaf = node - len(lows)
                total = _to_points(leaves, leaf, queries, q, p)
                inside = bits(total <= radius) & ~((skipped // LANES == leaf) << (skipped % LANES))
                count = _append(total, inside, leaf * LANES, row, distances, places, count)
                if count >= crowd:
                    _rank(distances, places, count, ranked, order, work)
                    radius, careful, kept = ranked[holder_of(copies, order, k)], True, 0
                    while kept < count and ranked[kept] <= radius:  # all that tie for k-th stay
                        distances[kept], places[kept] = ranked[kept], order[kept]
                        kept += 1
                    count, crowd = kept, max(k, kept + max(kept // 2, 8))
            found = rows_in(copies, places, count)
            # A near miss says how much further to look.
            near_miss = found < k <= 8 * found and radius > 1e-300
            radius = radius * margin * (k / found) ** power if near_miss else _EVERYWHERE
        tied = _rank(distances, places, count, ranked, order, work)
        last = ranked[holder_of(copies, order, k)]
        if merged:
            sort_ties(ranked, order, count, last)
            draw_rows(copies, ranked, order, count, own, keys[q], work, moved, out[q])
        else:
            if tied:
                break_ties(ranked, order, count, k, keys[q])
            for j in range(k):
                out[q, j] = order[j]
        typical = last if careful and not last / 4 < typical < last * 4 else (typical + last) / 2


@inlined
def _same(queries: Floats, one: int, other: int) -> bool:
    differing = 0
    for axis in range(queries.shape[1]):
        differing += queries[one, axis] != queries[other, axis]
    return not differing


@inlined
def _rank(
    distances: Floats, places: Ints, count: int, ranked: Floats, order: Ints, work: Ints
) -> bool:
    """Sort, and say whether there may be ties."""
    if count <= LANES and rank_few(distances, places, count, ranked, order):
        return False
    rank_many(distances, places, count, ranked, order, work)
    return True


@inlined
def _add_axis(total: Any, step: Any, p: float) -> Any:
    """Euclidean distances stay squared."""
    if p == 2:
        return total + step * step
    step = where(step < 0.0, step * -1.0, step)
    return total + step if p == 1 else where(step > total, step, total)


@inlined
def _to_points(leaves: Floats, leaf: int, queries: Floats, q: int, p: float) -> Any:
    d, total = queries.shape[1], lanes(0.0, np.float64)
    for axis in range(d):
        step = load(leaves, (leaf * d + axis) * LANES) - queries[np.uintp(q), axis]
        total = _add_axis(total, step, p)
    return total


@inlined
def _to_boxes(lows: Floats, highs: Floats, node: int, queries: Floats, q: int, p: float) -> Any:
    d, total = queries.shape[1], lanes(0.0, np.float64)
    for axis in range(d):
        x = lanes(queries[np.uintp(q), axis], np.float64)
        at = (node * d + axis) * LANES
        low, high = load(lows, at), load(highs, at)
        nearest = where(low > x, low, x)
        total = _add_axis(total, where(high < nearest, high, nearest) - x, p)
    return total


@inlined
def _append(
    values: Any, chosen: int, first: int, row: Floats, kept: Floats, numbers: Ints, count: int
) -> int:
    """Add the chosen lanes' values to `kept`, and their numbers, from `first`, to `numbers`."""
    if chosen:
        store(row, 0, values)
    while chosen:
        lane = first_bit(chosen)
        kept[np.uintp(count)], numbers[np.uintp(count)] = row[np.uintp(lane)], first + lane
        count += 1
        chosen &= chosen - 1
    return count


@inlined
def _nearest_last(gaps: Floats, nodes: Ints, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        gap, node, at = gaps[i], nodes[i], i
        while at > start and gaps[at - 1] < gap:
            gaps[at], nodes[at] = gaps[at - 1], nodes[at - 1]
            at -= 1
        gaps[at], nodes[at] = gap, node
