"""k-NN with k chosen by cross-validation. One search of the whole sample serves every fold."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from verify.base import InputError, Ints, one_of, whole_number
from verify.compiled import kernel
from verify.neighbours.search import DISTANCES
from verify.neighbours.votes import count_errors
from verify.rules.caps import Cap
from verify.rules.learner import ChoiceOfK, NotFitted
from verify.rules.paper import largest_minimiser
from verify.rules.sample import Sample

Grid = Callable[[int], Iterable[int]]


def cross_validated(
    grid: Grid | Iterable[int] | str | None = None, folds: int = 5, distance: str = "euclidean"
) -> ChoiceOfK:
    """k-NN with the largest k that has the fewest errors over the folds, refitted on all n.

    Args:
        grid: The ks to try: a list, a function of n that gives one, or a cap's text for the odd k
            up to it. The default is the odd k up to n / 4. A k that is larger than a fold's
            training set is left out.
        folds: How many parts the sample is split into.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> rules.cross_validated([1, 5, 25]).largest_k(100)
    25
    """
    if grid is None or isinstance(grid, str):
        cap = Cap.of(grid or (lambda n: n / 4))
        grid = lambda n: range(1, cap(n) + 1, 2)  # noqa: E731
    listed = [] if callable(grid) else _listed(grid)
    return _CrossValidated(
        grid if callable(grid) else lambda n: listed,
        whole_number("folds", folds, 2),
        one_of("distance", distance, DISTANCES),
    )


@dataclass(frozen=True)
class _CrossValidated(ChoiceOfK):
    grid: Grid
    folds: int
    distance: str
    thread_safe = True

    def __repr__(self) -> str:
        return f"cross_validated(folds={self.folds})"

    def largest_k(self, n: int) -> int:
        return int(self._ks(n)[-1])

    def choose_k(self, sample: Sample) -> Ints:
        n, ks, folds = sample.n, self._ks(sample.n), min(self.folds, sample.n)
        k, sizes = int(ks[-1]), n // folds + (np.arange(folds) < n % folds)
        fold = np.repeat(np.arange(folds), sizes)
        # So many neighbours hold k from other folds for nearly every row, and so many for all.
        likely = math.ceil((k + 4 * math.sqrt(k / folds) + 4) * folds / (folds - 1))
        certain = k + int(sizes[0])
        errors = np.zeros((sample.labels.shape[1], k), np.int64)
        for rows, near in sample.left_out(min(likely, certain - 1), self.distance):
            voters, short = _outside_fold(rows, np.ascontiguousarray(near), fold, k)
            if short.any():
                near = sample.index(self.distance).neighbours(certain, sample.x[rows[short]])
                voters[short] = _outside_fold(rows[short], near, fold, k)[0]
            errors += count_errors(rows, voters, sample.labels, sample.classes, sample.coins(rows))
        chosen: Ints = ks[largest_minimiser(errors[:, ks - 1]) - 1]
        return chosen

    def _ks(self, n: int) -> Ints:
        ks, training = np.unique(_listed(self.grid(n))), n - math.ceil(n / self.folds)
        if not (ks <= training).any():
            raise NotFitted(f"The grid has no k up to {training:,}, a fold's training set.")
        return ks[ks <= training]


def _listed(grid: object) -> list[int]:
    if not isinstance(grid, Iterable):
        raise InputError(f"grid gives {grid!r}. Give a list of k, such as range(1, n // 4, 2).")
    return [k if type(k) is int and k > 0 else whole_number("A k in grid", k, 1) for k in grid]


@kernel
def _outside_fold(rows: Ints, near: Ints, fold: Ints, k: int) -> tuple[Ints, np.ndarray]:
    """Each row's k nearest in other folds, and which rows ran short of them."""
    voters, short = np.empty((len(rows), k), np.intp), np.ones(len(rows), np.bool_)
    for i in range(len(rows)):
        found, own = 0, fold[rows[i]]
        for other in near[i]:
            voters[i, found] = other
            found += fold[other] != own
            if found == k:
                short[i] = False
                break
    return voters, short
