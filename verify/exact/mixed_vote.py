"""The law of a vote among neighbours who each have their own posterior, equation (23)."""

import math
from functools import lru_cache

import numpy as np

from verify.base import Floats, Ints
from verify.compiled import inlined, kernel
from verify.neighbours.lanes import LANES, lanes, load, store

_MOST_WORK = 200_000


def work(k: int, classes: int) -> int:
    """A bound on the multiplications that `expected_loss` spends on one point."""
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
    return _recurse(np.ascontiguousarray(neighbours), losses, k, *_tallies(k, classes))


def limit_loss(posterior: Floats, losses: Floats, k: int) -> Floats:
    """`expected_loss` when all k voters sit at the point itself, equation (24)."""
    return _recurse(posterior[:, None].copy(), losses, k, *_tallies(k, posterior.shape[1]))


def regret(posterior: Floats) -> Floats:
    """What each answer loses against the Bayes classifier's: max P - P_j."""
    losses: Floats = best_share(posterior)[:, None] - posterior
    return losses


@kernel
def best_share(posterior: Floats) -> Floats:
    """max P at each point. NumPy is slow along short rows."""
    best = np.zeros(len(posterior))
    for i in range(len(posterior)):
        for j in range(posterior.shape[1]):
            best[i] = max(best[i], posterior[i, j])
    return best


@lru_cache(maxsize=32)
def _tallies(k: int, classes: int) -> tuple[Ints, Ints, Ints, Floats]:
    """Every way to reach a tally of 1 to k votes, which is a smaller tally and one more vote.

    It gives the first tally of each size, the first way to each tally, and for each way the smaller
    tally and the class of the vote, and that class's share of the win.
    """
    tallies, sizes, counts, ways, shares = np.zeros((1, classes), np.uint16), [0], [[0]], [], []
    for _ in range(k):
        grown = (tallies[:, None] + np.eye(classes, dtype=np.uint16)).reshape(-1, classes)
        keys = grown.view(f"V{grown[0].nbytes}").ravel()
        _, first, count = np.unique(keys, return_index=True, return_counts=True)
        order, tallies = keys.argsort(kind="stable"), grown[first]
        leads = tallies == tallies.max(axis=1, keepdims=True)
        sizes.append(len(tallies))
        counts.append(count.tolist())
        ways.append(np.column_stack(np.divmod(order, classes)))
        reached = np.arange(len(tallies)).repeat(count)
        shares.append(leads[reached, order % classes] / leads.sum(axis=1)[reached])
    return np.cumsum(sizes), np.concatenate(counts).cumsum(), np.vstack(ways), np.hstack(shares)


@kernel
def _recurse(
    neighbours: Floats,
    losses: Floats,
    k: int,
    sizes: Ints,
    starts: Ints,
    ways: Ints,
    shares: Floats,
) -> Floats:
    """Points go side by side, one to a lane. Voters beyond those given are like the last."""
    m, given, classes = neighbours.shape
    out, total = np.empty((m, k)), np.empty(LANES)
    old = np.empty((sizes[-1] - sizes[-2], LANES))
    new, p, loss = np.empty_like(old), np.zeros((classes, LANES)), np.zeros((classes, LANES))
    for first in range(0, m, LANES):
        _transpose(losses[first : first + LANES], loss)
        old[0] = 1.0
        for voter in range(k):
            if voter < given:
                _transpose(neighbours[first : first + LANES, voter], p)
            total[:] = 0.0
            for tally in range(sizes[voter], sizes[voter + 1]):
                chance = lanes(0, np.float64)
                for way in range(starts[tally], starts[tally + 1]):
                    chance = chance + load(old, ways[way, 0] * LANES) * load(
                        p, ways[way, 1] * LANES
                    )
                store(new, (tally - sizes[voter]) * LANES, chance)
                for way in range(starts[tally], starts[tally + 1]):
                    if shares[way] > 0:
                        lost = chance * load(loss, ways[way, 1] * LANES) * shares[way]
                        store(total, 0, load(total, 0) + lost)
            for i in range(min(LANES, m - first)):
                out[first + i, voter] = total[i]
            old, new = new, old
    return out


@inlined
def _transpose(rows: Floats, out: Floats) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[j, i] = rows[i, j]
