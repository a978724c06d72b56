"""The leave-one-out errors of one data set, and the k that they choose."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.base import Floats, InputError, Ints, Rng, as_rng, whole_number
from verify.neighbours import votes
from verify.neighbours.lanes import LANES
from verify.neighbours.search import Index, require_work
from verify.rules.arrays import as_labels, as_points
from verify.rules.caps import Cap, CapLike
from verify.rules.paper import largest_minimiser


@dataclass(frozen=True)
class ErrorCurve:
    """L_n(1..K) as exact fractions over one denominator, in Python ints if they are large."""

    numerators: NDArray[Any]
    denominator: int

    @property
    def errors(self) -> Floats:
        return np.asarray(self.numerators / self.denominator, np.float64)

    @property
    def best_k(self) -> int:
        return int(largest_minimiser(self.numerators))


def loo_errors(
    X: ArrayLike,
    y: ArrayLike,
    k_max: int | CapLike,
    rng: Rng | int | None = None,
    *,
    distance: str = "euclidean",
) -> Floats:
    """L_n(k), equation (8): the share of the points that their k neighbours misclassify.

    Args:
        X: The points, one to a row.
        y: Their labels, of any type.
        k_max: A number, a cap or a function of n.
        rng: A seed or a generator, to break ties at random. Without it, tied votes are averaged,
            and ties in distance follow one fixed random draw.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        An array of L_n(1), ..., L_n(k_max).

    >>> from verify import loo_errors
    >>> loo_errors([0, 0, 5, 6], [0, 1, 1, 1], k_max=1).tolist()
    [0.5]
    """
    return _curve_of_sample(X, y, k_max, rng, distance).errors


def adaptive_k(
    X: ArrayLike,
    y: ArrayLike,
    k_max: int | CapLike = None,
    rng: Rng | int | None = None,
    *,
    distance: str = "euclidean",
) -> int:
    """k*, equation (10): the largest k with the fewest leave-one-out errors.

    Args:
        X: The points, one to a row.
        y: Their labels, of any type.
        k_max: A number, a cap or a function of n. The default is (log n)^0.9.
        rng: A seed or a generator, to break ties at random. Without it, tied votes are averaged,
            and ties in distance follow one fixed random draw.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        k*, as an int.

    >>> from verify import adaptive_k
    >>> adaptive_k([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1], k_max=3)
    3
    """
    return _curve_of_sample(X, y, k_max, rng, distance).best_k


def leave_one_out(
    index: Index, labels: Ints, classes: int, k_max: int, rng: Rng | None
) -> ErrorCurve:
    """The curve of one labelling. Vote ties are tossed for with `rng`, or else averaged."""
    wins = np.zeros((min(k_max, classes), k_max), np.int64)
    scratch = np.zeros((classes, LANES), np.int32)
    for rows, neighbours in index.blocks(k_max):
        # A coin of 0 wins every toss; the win is shared among the leaders below.
        coins = votes.draw_coins(rng, len(rows)) if rng else np.zeros(len(rows), np.uint16)
        votes.count_wins(rows, neighbours, labels, coins, scratch, wins)
    sharers = [t if seen and not rng else 1 for t, seen in enumerate(wins.any(axis=1).tolist(), 1)]
    unit = math.lcm(*sharers)
    kind = np.int64 if len(labels) * unit < 2**53 else object
    right = np.array([unit // t for t in sharers], kind) @ wins.astype(kind, copy=False)
    return ErrorCurve(len(labels) * unit - right, len(labels) * unit)


def resolve_k_max(name: str, k_max: int | CapLike, n: int) -> int:
    """The largest k to try on n points, from a number or from anything that `Cap.of` accepts."""
    if k_max is None or isinstance(k_max, str) or callable(k_max):
        return Cap.of(k_max)(n)
    k = whole_number(name, k_max, 1)
    if k >= n:
        raise InputError(
            f"{name} is {k}, but with n = {n} points each has only {n - 1} others. "
            f"Use at most {n - 1}."
        )
    return k


def _curve_of_sample(
    X: ArrayLike, y: ArrayLike, k_max: int | CapLike, seed: Rng | int | None, distance: str
) -> ErrorCurve:
    points, rng = as_points(X), as_rng(seed)
    n = len(points)
    if n < 2:
        raise InputError(f"X has n = {n} rows. Leaving one out needs at least 2.")
    labels, classes = as_labels(y, n)
    k = resolve_k_max("k_max", k_max, n)
    require_work(n, k)
    return leave_one_out(Index(points, distance, rng), labels, classes, k, rng)
