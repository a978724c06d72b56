"""The three things that a rule can offer: weights, a choice of k, or only its answers."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from verify.base import Floats, InputError, Ints
from verify.rules.sample import Sample


class NotFitted(InputError):
    """Raise it when a rule cannot learn from a sample. The other sizes and rules go on.

    >>> from verify import rules, simulate
    >>> "not fitted" in simulate("triangle", rules.knn(9), [5, 20], precision=0.5).table()
    True
    """


class Answers(NamedTuple):
    """What a `Learner` returns for one sample.

    Args:
        classes: The class for each query (a row) under each labelling (a column).
        k: The k that it chose under each labelling, if it chose one.

    >>> import numpy as np
    >>> from verify import rules
    >>> rules.Answers(np.zeros((100, 32), int)).classes.shape
    (100, 32)
    """

    classes: Ints
    k: Ints | None = None


class Learner(ABC):
    """Any rule. Write `answer(sample)`, which returns `Answers`.

    Subclass `Weighting` or `ChoiceOfK` where one fits, since they share the search.

    >>> from verify import rules, simulate
    >>> class Nearest(rules.Learner):
    ...     def answer(self, sample):
    ...         return rules.Answers(sample.labels[sample.nearest(1)[:, 0]])
    >>> found = simulate("triangle", {"a": Nearest(), "b": rules.knn(1)}, 20, precision=0.5)
    >>> a, b = (found.excess("triangle", name, 20) for name in "ab")
    >>> abs(a.value - b.value) < 1e-9
    True
    """

    distance: str = "euclidean"
    fits_each_labelling: ClassVar[bool] = False  # a run then draws one for each set of points
    thread_safe: ClassVar[bool] = False  # whether it may answer two samples at once

    def __str__(self) -> str:
        """Without an address in memory, which would make two equal results differ."""
        return type(self).__name__ if " at 0x" in repr(self) else repr(self)

    def neighbours_read(self, n: int, dim: int) -> int:
        """The rule that reads the most goes first, so that its search serves the others."""
        return 0

    @abstractmethod
    def answer(self, sample: Sample) -> Answers:
        """A class for each query, in each labelling."""


class Weighting(Learner):
    """A vote in which the i-th nearest neighbour has the i-th weight. Write `weights(n, dim)`.

    >>> from verify import rules, simulate
    >>> class Falling(rules.Weighting):
    ...     def weights(self, n, dim):
    ...         return [3, 2, 2]
    >>> simulate("triangle", {"a": Falling()}, 20, precision=0.5).excess("triangle", "a", 20).tier
    'direct'
    """

    thread_safe = True

    @abstractmethod
    def weights(self, n: int, dim: int) -> ArrayLike:
        """Nearest first. They need not sum to 1, and those left out are 0."""

    def neighbours_read(self, n: int, dim: int) -> int:
        return min(n, len(self._checked_weights(n, dim)))

    def effective_k(self, n: int, dim: int) -> float:
        """The number of equal weights that would give as noisy a vote."""
        weights = self._checked_weights(n, dim)
        return float(weights.sum() ** 2 / (weights @ weights))

    def answer(self, sample: Sample) -> Answers:
        weights = self._checked_weights(*sample.x.shape)
        if len(weights) > sample.n:
            raise NotFitted(f"It needs {len(weights):,} neighbours, and n is {sample.n:,}.")
        voters = np.full(sample.labels.shape[1], len(weights))
        return Answers(sample.vote(weights, voters, self.distance))

    def _checked_weights(self, n: int, dim: int) -> Floats:
        weights = np.array(self.weights(n, dim), dtype=np.float64)
        if weights.ndim != 1 or not 0 < weights.sum() < np.inf:
            raise InputError(
                f"The weights at n = {n:,} are {np.array2string(weights, threshold=6)}. "
                "Give a list of finite numbers, nearest first, with a sum above 0."
            )
        return weights[: np.flatnonzero(weights)[-1] + 1]


class ChoiceOfK(Learner):
    """Plain k-NN, with a k that is chosen from the sample.

    Write `largest_k(n)`, and `choose_k(sample)` for one k or one for each labelling.

    >>> from verify import rules, simulate
    >>> class Tenth(rules.ChoiceOfK):
    ...     def largest_k(self, n):
    ...         return n // 10
    ...     def choose_k(self, sample):
    ...         return sample.n // 10
    >>> simulate("triangle", {"a": Tenth()}, 30, precision=0.5).chosen_k("triangle", "a", 30)
    {3: 1.0}
    """

    @abstractmethod
    def largest_k(self, n: int) -> int:
        """The most that it may choose."""

    @abstractmethod
    def choose_k(self, sample: Sample) -> ArrayLike:
        """One k, or one for each labelling."""

    def neighbours_read(self, n: int, dim: int) -> int:
        return self.largest_k(n)

    def answer(self, sample: Sample) -> Answers:
        chosen = np.broadcast_to(self.choose_k(sample), sample.labels.shape[1])
        k = chosen.astype(np.int64)
        if (k != chosen).any() or k.min() < 1 or k.max() > sample.n:
            raise InputError(f"It chose k = {chosen}. Choose whole numbers from 1 to {sample.n:,}.")
        return Answers(sample.vote(np.ones(k.max()), k, self.distance), k)
