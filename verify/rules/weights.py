"""Rules whose weights depend on n and d alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from verify.base import Floats, InputError, one_of, positive_number, whole_number
from verify.neighbours.search import DISTANCES
from verify.rules.caps import Cap
from verify.rules.learner import NotFitted, Weighting

Count = int | str | Callable[[int], float]

_NEGLIGIBLE = 1e-10  # of the total weight


@dataclass(frozen=True)
class _Weighted(Weighting):
    formula: Callable[[int, int], ArrayLike]
    distance: str
    name: str = "weighted"

    def __repr__(self) -> str:
        return self.name

    def weights(self, n: int, dim: int) -> ArrayLike:
        return self.formula(n, dim)


def weighted(
    weights: Callable[[int, int], ArrayLike] | ArrayLike, distance: str = "euclidean"
) -> Weighting:
    """A vote with weights of your own.

    Args:
        weights: A list, nearest first, or a function of n and d that gives one.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> len(rules.weighted(lambda n, d: [3, 2, 1]).weights(100, 2))
    3
    """
    formula = weights if callable(weights) else lambda n, dim: weights
    return _Weighted(formula, one_of("distance", distance, DISTANCES))


def knn(k: Count, distance: str = "euclidean") -> Weighting:
    """Plain k-NN. Tied votes are tossed for.

    Args:
        k: A number, a function of n, or the text of a cap such as "sqrt".
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> len(rules.knn("sqrt").weights(100, 2))
    10
    """
    count = _count(k)
    return _named("knn", k, lambda n, dim: np.ones(count(n)), distance)


def optimal_weights(k: Count, distance: str = "euclidean") -> Weighting:
    """Samworth's (2012) weights.

    w_i = (1 + d/2 - d alpha_i / (2 k^(2/d))) / k, where alpha_i = i^(1+2/d) - (i-1)^(1+2/d).

    Args:
        k: How many are positive: a number, a function of n or the text of a cap.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> rules.optimal_weights(2).weights(100, 2).round(6).tolist()
    [0.75, 0.25]
    """
    count = _count(k)

    def weights(n: int, d: int) -> Floats:
        K = count(n)
        alpha = np.diff(np.arange(K + 1) ** (1 + 2 / d))
        return np.asarray((1 + d / 2 - d * alpha / (2 * K ** (2 / d))) / K)

    return _named("optimal_weights", k, weights, distance)


def bagged(q: float | Callable[[int], float], distance: str = "euclidean") -> Weighting:
    """1-NN bagged without end: w_i is proportional to (1 - q)^(i - 1).

    Args:
        q: The size of a resample as a share of n, or a function of n that gives it.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> w = rules.bagged(0.5).weights(100, 2)
    >>> round(float(w[1] / w[0]), 6)
    0.5
    """

    def weights(n: int, dim: int) -> Floats:
        share = positive_number("q", q(n) if callable(q) else q, 1)
        needed = 1 if share == 1 else math.ceil(math.log(_NEGLIGIBLE) / math.log1p(-share))
        return np.asarray((1 - share) ** np.arange(min(n, needed)), np.float64)

    positive_number("q", 1 if callable(q) else q, 1)
    return _named("bagged", q, weights, distance)


def _named(
    maker: str, size: object, formula: Callable[[int, int], ArrayLike], distance: str
) -> Weighting:
    name = f"{maker}({getattr(size, '__name__', size)})"
    return _Weighted(formula, one_of("distance", distance, DISTANCES), name)


def _count(k: Count) -> Callable[[int], int]:
    """k as a function of n. What a function gives is rounded down."""
    if not (isinstance(k, str) or callable(k)):
        whole_number("k", k, 1)

    formula = Cap.parse(k) if isinstance(k, str) else k

    def count(n: int) -> int:
        found = formula(n) if callable(formula) else formula
        if not (isinstance(found, Real) and not math.isnan(found)):
            raise InputError(f"k is {found!r} at n = {n:,}. Return a number.")
        if not 1 <= float(found) < n + 1:
            raise NotFitted(f"k is {found:g}, and it must be from 1 to n = {n:,}.")
        return int(float(found))

    return count
