"""The law of a vote among neighbours who each have their own posterior, equation (23)."""

import math
from functools import lru_cache

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import kernel, reordering_kernel

_MOST_WORK = 200_000
_LANES = 32  # points that go through the recursion side by side


def work(k: int, classes: int) -> int:
    """Multiplications that `expected_loss` spends on one point."""
    return math.comb(k + classes, classes) * classes


def affordable(k: int, classes: int) -> int:
    """The most neighbours, up to k, whose vote can be enumerated."""
    most = 1
    while most < k and work(most + 1, classes) <= _MOST_WORK:
        most += 1
    return most


def expected_loss(neighbours: Floats, losses: Floats) -> Floats:
    """E losses[i, winner] for each point i and each number of voters, of shape (m, k).

    `neighbours` is (m, k, classes): the voters' posteriors, nearest first. Ties are shared.
    """
    _, k, classes = neighbours.shape
    return _recurse(np.ascontiguousarray(neighbours), losses, *_tallies(k, classes))


def limit_loss(posterior: Floats, losses: Floats, k: int) -> Floats:
    """`expected_loss` when all k voters sit at the point itself, equation (24)."""
    return expected_loss(np.repeat(posterior[:, None], k, axis=1), losses)


def regret(posterior: Floats) -> Floats:
    """What each answer loses against the Bayes classifier's: max P - P_j."""
    losses: Floats = posterior.max(axis=1, keepdims=True) - posterior
    return losses


@lru_cache(maxsize=32)
def _tallies(k: int, classes: int) -> tuple[Ints, Ints, Floats]:
    """Every tally of 0 to k votes: where each size starts, what follows it, and who wins it."""
    tallies, children = [np.zeros((1, classes), np.int64)], []
    for _ in range(k):
        grown = (tallies[-1][:, None] + np.eye(classes, dtype=np.int64)).reshape(-1, classes)
        distinct, child = np.unique(grown, axis=0, return_inverse=True)
        tallies.append(distinct)
        children.append(child.reshape(-1, classes))
    counts = np.vstack(tallies)
    leads = counts == counts.max(axis=1, keepdims=True)
    starts = np.cumsum([0, *map(len, tallies)])
    return starts, np.vstack(children), leads / leads.sum(axis=1, keepdims=True)


@reordering_kernel
def _recurse(
    neighbours: Floats, losses: Floats, starts: Ints, children: Ints, shares: Floats
) -> Floats:
    m, k, classes = neighbours.shape
    out = np.empty((m, k))
    old = np.empty((starts[-1] - starts[-2], _LANES))
    new = np.empty_like(old)
    p, loss, total = np.zeros((classes, _LANES)), np.zeros((classes, _LANES)), np.empty(_LANES)
    for first in range(0, m, _LANES):
        lanes = min(_LANES, m - first)
        _transpose(losses[first : first + lanes], loss)
        old[0] = 1.0
        for voter in range(k):
            _transpose(neighbours[first : first + lanes, voter], p)
            before, here, after = starts[voter], starts[voter + 1], starts[voter + 2]
            new[: after - here] = 0.0
            for s in range(here - before):
                for j in range(classes):
                    child = children[before + s, j]
                    for i in range(lanes):
                        new[child, i] += old[s, i] * p[j, i]
            total[:] = 0.0
            for s in range(after - here):
                for j in range(classes):
                    share = shares[here + s, j]
                    if share > 0:
                        for i in range(lanes):
                            total[i] += share * new[s, i] * loss[j, i]
            for i in range(lanes):
                out[first + i, voter] = total[i]
            old, new = new, old
    return out


@kernel
def _transpose(rows: Floats, out: Floats) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[j, i] = rows[i, j]
