"""What the exact checks compare: the code's results beside what they must be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from verify.base import Floats, Ints
from verify.knn.search import DISTANCES
from verify.knn.votes import COIN_SIDES
from verify.theory import limit_vote, mixed_vote

FIXED_KS = (1, 3, 5)
BRUTE_FORCE_UP_TO = 1000


@dataclass(frozen=True)
class Tally:
    """Sums of `terms` variables in [0, 1], one sum for each quantity, beside their known means.

    The variables are functions of independent draws, and no draw enters more than `reads`.
    """

    observed: Floats
    predicted: Floats
    terms: int
    reads: int

    def __add__(self, other: "Tally") -> "Tally":
        """Pool with a tally from other, independent draws."""
        return Tally(
            self.observed + other.observed,
            self.predicted + other.predicted,
            self.terms + other.terms,
            max(self.reads, other.reads),
        )


def largest_in_degree(neighbours: Ints) -> int:
    """The most votes that any one point takes part in."""
    return int(np.bincount(neighbours.ravel()).max())


def label_tally(posterior: Floats, labels: NDArray[np.uint8]) -> Tally:
    """How often each class is drawn, and how often the likeliest is."""
    posterior, labels = posterior[:10_000], labels[:10_000]
    likeliest = posterior.argmax(axis=1).astype(np.uint8)[:, None]
    observed = [np.count_nonzero(labels == j) for j in (*range(posterior.shape[1]), likeliest)]
    predicted = np.append(posterior.sum(axis=0), posterior.max(axis=1).sum())
    return Tally(np.array(observed, float), predicted * labels.shape[1], labels.size, 1)


def plain_averages(posterior: Floats) -> dict[int, tuple[float, int]]:
    """The mean over the points, and their number, of 1 - max P (key 0) and of each g(k | x)."""
    averages = {0: (float(1 - posterior.max(axis=1).mean()), len(posterior))}
    cost = limit_vote.nanoseconds(FIXED_KS, posterior.shape[1])
    with np.errstate(divide="ignore"):
        logs = np.log(posterior[: int(5e6 / cost) + 1])
    gaps = np.exp(limit_vote.log_gaps(logs, FIXED_KS)).mean(axis=0)
    return averages | {k: (float(gap), len(logs)) for k, gap in zip(FIXED_KS, gaps, strict=True)}


def predicted_errors(posterior: Floats, rows: Ints, neighbours: Ints) -> Floats:
    """The mean number of leave-one-out errors among `rows`, given the points, for each k."""
    errors: Floats = mixed_vote.expected_loss(posterior[neighbours], 1 - posterior[rows]).sum(0)
    return errors


def brute_force_mismatches(
    x: Floats, labels: NDArray[np.uint8], coins: Ints, errors: Ints, distance: str
) -> int:
    """How many of the error counts differ from equation (8), worked out from every distance."""
    n, k = len(x), errors.shape[1]
    distances = cdist(
        *[(x - x[0]) / np.abs(x - x[0]).max()] * 2, "minkowski", p=DISTANCES[distance]
    )
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, k, axis=1)[:, : k + 1]
    nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(1), 1)
    ranked = np.take_along_axis(distances, nearest, axis=1)
    # Where two distances agree to rounding, either point may rightly come k-th.
    ambiguous = (np.diff(ranked, axis=1) <= 1e-14).sum(axis=0)
    mismatches = 0
    for b in range(min(len(errors), 1 + 200_000 // (n * k))):
        votes = (labels[nearest[:, :k], b] == np.unique(labels[:, b])[:, None, None]).cumsum(axis=2)
        own = (labels[nearest[:, :k], b] == labels[:, b, None]).cumsum(axis=1)
        best = votes.max(axis=0)
        right = (own == best) & (coins[:, b, None] * (votes == best).sum(axis=0) < COIN_SIDES)
        mismatches += int((abs(n - right.sum(axis=0) - errors[b]) > ambiguous).sum())
    return mismatches
