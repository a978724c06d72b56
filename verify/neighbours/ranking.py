"""Put a query's candidates in order of distance, with equal distances in random order."""

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined
from verify.neighbours.chance import draw_lot
from verify.neighbours.lanes import bits, count_bits, load

_CROWDED = 24  # a bucket with more than this is split again


@inlined
def rank_few(distances: Floats, places: Ints, count: int, ranked: Floats, order: Ints) -> bool:
    """Sort up to LANES candidates into (ranked, order) by counting. False if any two tie."""
    row, used, seen = load(distances, 0), (1 << count) - 1, 0
    for i in range(count):
        rank = count_bits(bits(row < distances[i]) & used)
        ranked[np.uintp(rank)], order[np.uintp(rank)] = distances[i], places[i]
        seen |= 1 << rank
    return seen == used


@inlined
def rank_many(
    distances: Floats, places: Ints, count: int, ranked: Floats, order: Ints, work: Ints
) -> None:
    """Sort the candidates into (ranked, order): into buckets, then by insertion.

    `work` has room for 4 * count numbers. The candidates' own arrays are overwritten.
    """
    pending = 2 * count  # beyond the buckets' edges, `work` stacks the stretches left to split
    work[pending], work[pending + 1] = 0, count
    while pending >= 2 * count:
        start, stop = np.uintp(work[pending]), np.uintp(work[pending + 1])
        pending -= 2
        low, high = np.inf, 0.0
        for i in range(start, stop):
            low, high = min(low, distances[i]), max(high, distances[i])
        buckets = 2 * np.intp(stop - start)
        scale = min((buckets - 1) / max(high - low, 5e-324), 1e308)
        for b in range(buckets):
            work[b] = 0
        for i in range(start, stop):
            work[np.uintp(np.intp((distances[i] - low) * scale))] += 1
        edge = np.intp(start)
        first_new = pending
        for b in range(buckets):
            size, work[b] = work[b], edge
            if size > _CROWDED and 2 * size < buckets:
                pending += 2
                work[pending], work[pending + 1] = edge, edge + size
            edge += size
        for i in range(start, stop):
            bucket = np.uintp(np.intp((distances[i] - low) * scale))
            at = np.uintp(work[bucket])
            work[bucket] += 1
            ranked[at], order[at] = distances[i], places[i]
        if pending > first_new:
            for i in range(start, stop):
                distances[i], places[i] = ranked[i], order[i]
    _insertion_sort(ranked, order, count)


@inlined
def _insertion_sort(ranked: Floats, order: Ints, count: int) -> None:
    for i in range(1, count):
        distance, place, at = ranked[np.uintp(i)], order[np.uintp(i)], i
        if distance < ranked[np.uintp(i - 1)]:
            while at and distance < ranked[np.uintp(at - 1)]:
                ranked[np.uintp(at)] = ranked[np.uintp(at - 1)]
                order[np.uintp(at)] = order[np.uintp(at - 1)]
                at -= 1
            ranked[np.uintp(at)], order[np.uintp(at)] = distance, place


@inlined
def break_ties(ranked: Floats, order: Ints, count: int, k: int, key: np.uint64) -> None:
    """Order each run of equal distances by lot, as far as the k-th place. Overwrites `ranked`.

    A lot depends only on the query's key and the point, not on the order in which the search met
    the points, which changes with k and with the queries that came before.
    """
    start = 0
    while start < k:
        stop = start + 1
        while stop < count and ranked[np.uintp(stop)] == ranked[np.uintp(start)]:
            stop += 1
        if stop > start + 1:
            for i in range(start, stop):
                lot, place, at = draw_lot(key, order[np.uintp(i)]), order[np.uintp(i)], min(i, k)
                while at > start and lot < ranked[np.uintp(at - 1)]:
                    ranked[np.uintp(at)] = ranked[np.uintp(at - 1)]
                    order[np.uintp(at)] = order[np.uintp(at - 1)]
                    at -= 1
                ranked[np.uintp(at)], order[np.uintp(at)] = lot, place
        start = stop
