"""Leave-one-out errors from other libraries' searches, with a tuned NumPy vote."""

from collections.abc import Callable

import napf
import numpy as np
import pykdtree.kdtree
import pynanoflann
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from benchmarks.timing import seconds
from verify.base import Floats, Ints

Query = Callable[[Floats, int], Ints]
Peer = Callable[[Floats, float], Query]  # builds an index of points, for a Minkowski p


def with_napf(x: Floats, p: float) -> Query:
    tree = napf.KDT(x, metric=int(p), leaf_size=16)
    return lambda q, k: tree.knn_search(q, k)[1]


def with_pynanoflann(x: Floats, p: float) -> Query:
    tree = pynanoflann.KDTree(leaf_size=16, metric=f"l{p}")
    tree.fit(x)
    return lambda q, k: tree.kneighbors(q, k)[1]


def with_pykdtree(x: Floats, p: float) -> Query:
    tree = pykdtree.kdtree.KDTree(x)
    return lambda q, k: tree.query(q, k, sqr_dists=True)[1]


def with_scipy(x: Floats, p: float) -> Query:
    tree = KDTree(x, balanced_tree=False, compact_nodes=False)
    return lambda q, k: tree.query(q, k, p=p)[1]


def with_brute_force(x: Floats, p: float) -> Query:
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


def peer_seconds(peer: Peer, x: Floats, y: Ints, k: int, p: float) -> float:
    """Building, plus searching and voting. A long search is timed on some rows and scaled up."""
    query, labels, classes = peer(x, p), y.astype(np.uint8), int(y.max()) + 1
    rows = min(len(x), 1500 if k > 100 or x.shape[1] > 5 else 20_000)

    def search() -> Floats:
        return vote(labels[query(x[:rows], k + 1)[:, 1:]], labels[:rows], classes)

    return seconds(lambda: peer(x, p)) + seconds(search) * len(x) / rows
