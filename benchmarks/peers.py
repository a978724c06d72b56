"""Other libraries' searches at their best settings, and a tuned NumPy vote."""

from collections.abc import Callable
from functools import partial

import napf
import numpy as np
import pykdtree.kdtree
import pynanoflann
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from benchmarks.timing import seconds
from verify.base import Floats, Ints

Query = Callable[[Floats, int], Ints]
Peer = Callable[[Floats, float, int], Query]  # indexes points, for a Minkowski p and a leaf size

LEAF_SIZES = (8, 16, 32, 64, 128)
RUN = 100  # queries that are timed side by side in tree order


def with_napf(x: Floats, p: float, leaf: int) -> Query:
    tree = napf.KDT(x, metric=int(p), leaf_size=leaf)
    return lambda q, k: tree.knn_search(q, k)[1]


def with_pynanoflann(x: Floats, p: float, leaf: int) -> Query:
    tree = pynanoflann.KDTree(leaf_size=leaf, metric=f"l{p}")
    tree.fit(x)
    return lambda q, k: tree.index.kneighbors(q, k)[1]  # spares the checks and the square roots


def with_pykdtree(x: Floats, p: float, leaf: int) -> Query:
    tree = pykdtree.kdtree.KDTree(x, leafsize=leaf)
    return lambda q, k: tree.query(q, k, sqr_dists=True)[1]


def with_scipy(x: Floats, p: float, leaf: int = 10) -> Query:
    tree = KDTree(x, leaf, balanced_tree=False, compact_nodes=False)
    return lambda q, k: tree.query(q, k, p=p)[1]


def with_brute_force(x: Floats, p: float, leaf: int) -> Query:
    model = NearestNeighbors(algorithm="brute", p=p).fit(x)
    return lambda q, k: model.kneighbors(q, k, return_distance=False)


def peers_for(d: int, p: float) -> dict[str, Peer]:
    if d >= 20:
        return {"scikit-learn": with_brute_force}
    euclidean = {"pykdtree": with_pykdtree} if p == 2 else {}
    finite = {"napf": with_napf, "pynanoflann": with_pynanoflann} if p < np.inf else {}
    return {"SciPy": with_scipy, **euclidean, **finite}


def vote(voters: Ints, own: Ints, classes: int) -> Floats:
    """The errors for every k, with ties averaged."""
    voters = np.ascontiguousarray(voters.T)  # running sums are quickest down the first axis
    mine = np.cumsum(voters == own, axis=0, dtype=np.int16)
    if classes == 2:
        k = np.arange(1, len(voters) + 1, dtype=np.int16)[:, None]
        return (np.count_nonzero(2 * mine < k, 1) + np.count_nonzero(2 * mine <= k, 1)) / 2
    counts = np.array([np.cumsum(voters == c, axis=0, dtype=np.int16) for c in range(classes)])
    leaders = (counts == mine).sum(axis=0, dtype=np.int8)
    return len(own) - ((counts.max(axis=0) == mine) / leaders).sum(axis=1)


def fastest_search(x: Floats, k: int, p: float) -> tuple[str, Callable[[], float]]:
    """The peer and leaf size that find every point's neighbours soonest, and a timer for them.

    The points are put in tree order beforehand, at no cost to the peer. Building is timed, and
    there is no vote. A long search is timed on runs of rows from all over the tree, and scaled up.
    """
    x = x[KDTree(x, balanced_tree=False).indices]
    rows = 2000 if k > 100 or x.shape[1] > 5 else 20_000
    asked = x[np.arange(len(x)) // RUN % max(len(x) // rows, 1) == 0]

    def timed(peer: Peer, leaf: int, budget: float = 0.5) -> float:
        query = peer(x, p, leaf)
        search = seconds(lambda: query(asked, k + 1), budget=budget) * len(x) / len(asked)
        return seconds(lambda: peer(x, p, leaf), budget=budget) + search

    timers = {
        name + f", {leaf}" * (peer is not with_brute_force): partial(timed, peer, leaf)
        for name, peer in peers_for(x.shape[1], p).items()
        for leaf in LEAF_SIZES
    }
    best = min(timers, key=lambda name: timers[name](0.05))
    return best, timers[best]
