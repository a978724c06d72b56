"""Put a query's candidates in order of distance, with equal distances in tree order.

The order in which the search meets them would not do, as it changes with k and the other queries.
"""

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined
from verify.neighbours.lanes import keep_rolled, lanes, load, store
from verify.neighbours.tree import ROWS

_CROWDED = 24  # a bucket with more than this is split again


@inlined
def rank_few(
    distances: Floats, places: Ints, count: int, ranked: Floats, order: Ints, keys: Ints
) -> None:
    """Sort up to LANES candidates into (ranked, order) by counting. `keys` is 32-bit scratch."""
    row, nearer = load(distances, 0), lanes(0, np.int64)
    for i in range(count):
        keep_rolled()
        nearer = nearer + (row > distances[i])
    # Signed, as that is what most CPUs compare.
    key = lanes(nearer, np.int32) * ROWS + lanes(load(places, 0), np.int32) - 2**31
    store(keys, 0, key)
    ranks = lanes(0, np.int32)
    for i in range(count):
        keep_rolled()
        ranks = ranks + (key > keys[i])
    store(keys, 0, ranks)
    for i in range(count):
        keep_rolled()
        ranked[np.uintp(keys[i])], order[np.uintp(keys[i])] = distances[i], places[i]


@inlined
def rank_many(
    distances: Floats, places: Ints, count: int, ranked: Floats, order: Ints, work: Ints
) -> None:
    """Sort the candidates into (ranked, order): into buckets, then by insertion.

    `work` has room for 4 * count numbers. The candidates' own arrays are overwritten.
    """
    pending = 2 * count  # beyond the buckets' edges, `work` stacks the stretches left to split
    work[pending], work[pending + 1], bucket_of = 0, count, work[3 * count :]
    while pending >= 2 * count:
        start, stop = np.uintp(work[pending]), np.uintp(work[pending + 1])
        pending -= 2
        low, high, buckets = np.inf, 0.0, 2 * np.intp(stop - start)
        for i in range(start, stop):
            low, high = min(low, distances[i]), max(high, distances[i])
        if low < high:
            scale = min((buckets - 1) / (high - low), 1e308)
            for i in range(start, stop):
                keep_rolled()
                bucket_of[i] = np.intp((distances[i] - low) * scale)
        else:  # a run of ties
            first, last = ROWS, 0
            for i in range(start, stop):
                keep_rolled()
                first, last = min(first, places[i]), max(last, places[i])
            for i in range(start, stop):
                keep_rolled()
                bucket_of[i] = (places[i] - first) * buckets // (last - first + 1)
        for b in range(buckets):
            work[b] = 0
        for i in range(start, stop):
            keep_rolled()
            work[np.uintp(bucket_of[i])] += 1
        edge = np.intp(start)
        first_new = pending
        for b in range(buckets):
            size, work[b] = work[b], edge
            if size > _CROWDED and 2 * size < buckets:
                pending += 2
                work[pending], work[pending + 1] = edge, edge + size
            edge += size
        for i in range(start, stop):
            keep_rolled()
            bucket = np.uintp(bucket_of[i])
            bucket_of[i], work[bucket] = work[bucket], work[bucket] + 1
        for i in range(start, stop):
            keep_rolled()
            at = np.uintp(bucket_of[i])
            ranked[at], order[at] = distances[i], places[i]
        if pending > first_new:
            for i in range(start, stop):
                keep_rolled()
                distances[i], places[i] = ranked[i], order[i]
    _insertion_sort(ranked, order, count)


@inlined
def _insertion_sort(ranked: Floats, order: Ints, count: int) -> None:
    for i in range(1, count):
        distance, place, at = ranked[np.uintp(i)], order[np.uintp(i)], i
        while at and distance <= ranked[np.uintp(at - 1)]:
            if distance == ranked[np.uintp(at - 1)] and place > order[np.uintp(at - 1)]:
                break
            ranked[np.uintp(at)] = ranked[np.uintp(at - 1)]
            order[np.uintp(at)] = order[np.uintp(at - 1)]
            at -= 1
        ranked[np.uintp(at)], order[np.uintp(at)] = distance, place
