"""The search of one query at a time, in float64, for every k, dimension and distance.

Queries come in tree order, so the last few predict the next one's radius. Everything inside a
slightly larger radius is collected without any bookkeeping, and sorted once. When the guess finds
too few points or too many, the search turns careful: nearest box first, with a shrinking radius.
"""

from typing import Any

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.chance import number_key, point_key
from verify.neighbours.copies import draw_rows, keep_nearest, list_rows, same
from verify.neighbours.distances import EVERYWHERE, to_boxes, to_points
from verify.neighbours.lanes import LANES, bits, first_bit, keep_rolled, store
from verify.neighbours.ranking import rank_few, rank_many
from verify.neighbours.tree import Tree


@kernel
def search(
    tree: Tree,
    starts: Ints,
    rows: Ints,
    p: float,
    first_own: int,
    first_point: int,
    queries: Floats,
    radii: Floats,
    nearby: Ints,
    floors: Floats,
    seed: np.uint64,
    offsets: Ints,
    out: Ints,
    room: int,
) -> bool:
    """Fill `out` with each query's nearest rows. `rows` has the row at each place.

    If `first_own` is not negative, out[i] is for the row at place first_own + i, which is left
    out, and `queries` are the tree's points from `first_point` on. `radii` and `nearby`, if they
    have rows, are what `leafwise.search` left. `floors`, if it has rows, bounds each query's
    distance to each leaf and replaces the boxes. `offsets` is scratch space: a zero for each row.
    Returns False if ties need `room` for more candidates.
    """
    leaves, lows, highs, first_child = tree
    # A query finds its own row too, which is dropped last of all.
    k, stack = out.shape[1] + (first_own >= 0), floors.shape[1] + 8 * LANES
    distances, places = np.empty(room), np.empty(room, np.intp)
    ranked, order, work = np.empty(room), np.empty(room, np.intp), np.empty(4 * room, np.intp)
    gaps, nodes = np.empty(stack), np.empty(stack, np.intp)
    row, drawn, ends = np.empty(LANES), np.empty(k, np.intp), np.empty(room, np.int32)
    words, stops = np.empty(LANES, np.int32), np.empty(k, np.intp)
    listed = np.empty(k + 16 * LANES, np.int32)
    # About 2.3 standard deviations more points than k, as a factor on the stored distance.
    power = (2 if p == 2 else 1) / min(queries.shape[1], 10)
    margin = (1.03 + 2.3 / np.sqrt(k)) ** power
    typical, count, tied, q, searched = EVERYWHERE, 0, False, 0, -1
    for answer in range(len(out)):
        own = first_own + answer if first_own >= 0 else -1
        q = answer if own < 0 else q
        while own >= 0 and starts[np.uintp(first_point + q + 1)] <= own:
            q += 1
        radius = radii[q] if len(radii) else min(typical * margin, EVERYWHERE)
        if radius < 0:
            continue
        found = k * (searched >= 0 and same(queries, searched, q))  # copies share one search
        query, searched = queries[q], q
        while found < k:
            careful, top, count, found = radius == EVERYWHERE, 0, 0, 0
            crowd = k if careful else 3 * k + LANES
            if len(floors):
                for leaf in range(len(leaves)):
                    gaps[top], nodes[top] = floors[q, leaf], len(lows) + leaf
                    top += floors[q, leaf] <= radius
            elif len(radii) and nearby[q, 0] < nearby.shape[1] - 1:
                top = nearby[q, 0]
                for i in range(top):
                    keep_rolled()
                    gaps[i], nodes[i] = 0.0, len(lows) + nearby[q, i + 1]
            else:
                gaps[0], nodes[0], top = 0.0, 0, 1
            while top:
                top -= 1
                node = nodes[np.uintp(top)]
                if gaps[np.uintp(top)] > radius:
                    pass
                elif node < len(lows):
                    total = to_boxes(lows, highs, node, query, query, p)
                    below, first = top, first_child[np.uintp(node)]
                    top = _append(total, bits(total <= radius), first, row, gaps, nodes, top)
                    if careful:
                        _nearest_last(gaps, nodes, below, top)
                elif count + LANES > room:
                    return False
                else:
                    leaf = node - len(lows)
                    total = to_points(leaves, leaf, query, p)
                    inside = bits(total <= radius)
                    count = _append(total, inside, leaf * LANES, row, distances, places, count)
                if count >= crowd or (count and not top):
                    if count <= LANES:
                        rank_few(distances, places, count, ranked, order, words)
                    else:
                        rank_many(distances, places, count, ranked, order, work)
                    count, tied = keep_nearest(starts, ranked, order, count, k, ends)
                    found = ends[count - 1]
                    if top:
                        radius, careful = ranked[count - 1], True
                        crowd = max(k, count + max(count // 2, 8))
                        for i in range(count):
                            keep_rolled()
                            distances[i], places[i] = ranked[i], order[i]
            if found >= k:
                if tied:
                    list_rows(starts, ranked, order, ends, count, stops, listed)
                last = ranked[count - 1]
                jumped = careful and not last / 4 < typical < last * 4
                typical = last if jumped else (typical + last) / 2
            elif k <= 8 * found and radius > 1e-300:  # a near miss says how much further to look
                radius *= margin * (k / found) ** power
            else:
                radius = EVERYWHERE
        if tied:
            # Copies that are left out in turn must not share their lots, so they go by number.
            key = number_key(own, seed) if own >= 0 else point_key(query, seed)
            draw_rows(starts, order[:count], ends, stops, listed, key, offsets, work, drawn)
        else:
            for j in range(k):
                keep_rolled()
                drawn[j] = starts[np.uintp(order[j])]
        passed = 0
        for j in range(out.shape[1]):
            keep_rolled()
            passed |= drawn[j] == own
            out[answer, j] = rows[np.uintp(drawn[np.uintp(j + passed)])]
    return True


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
