"""The paper's rule: k* is the largest k up to C_n with the fewest leave-one-out errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Ints, one_of
from verify.neighbours import votes
from verify.neighbours.search import DISTANCES
from verify.rules.caps import Cap, CapLike
from verify.rules.learner import ChoiceOfK
from verify.rules.sample import Sample


@dataclass(frozen=True, init=False)
class Rule(ChoiceOfK):
    """The paper's rule: k-NN with the largest k, up to a cap, of least leave-one-out error.

    A subclass may change any of its steps: `largest_k`, `count_errors` and `choose`. `check` then
    tests it against the definition.

    Args:
        cap: A `Cap`, its text or a function of n. The default is (log n)^0.9.
        distance: "euclidean", "manhattan" or "chebyshev".

    >>> from verify import Rule, catalogue, check
    >>> class OneTooFew(Rule):
    ...     def choose(self, errors):
    ...         return (super().choose(errors) - 1).clip(1)
    >>> check(catalogue["triangle"], OneTooFew(), up_to=1000).outcome
    'contradicted'
    """

    cap: Cap = Cap.log_power()  # noqa: RUF009 (a Cap is frozen)
    distance: str = "euclidean"
    thread_safe = True

    def __init__(self, cap: CapLike = None, distance: str = "euclidean") -> None:
        object.__setattr__(self, "cap", cap)
        object.__setattr__(self, "distance", distance)
        self.__post_init__()

    def __post_init__(self) -> None:
        # Apart from __init__, because a subclass that is a dataclass writes its own __init__.
        object.__setattr__(self, "cap", Cap.of(self.cap))
        one_of("distance", self.distance, DISTANCES)

    def __str__(self) -> str:
        """As the command names it."""
        if type(self) is not Rule:
            return super().__str__()
        given = [self.cap.name] * (self.cap != Cap.log_power())
        given += [f"distance={self.distance}"] * (self.distance != "euclidean")
        return f"adaptive({', '.join(given)})".removesuffix("()")

    def largest_k(self, n: int) -> int:
        """C_n, equation (11)."""
        return self.cap(n)

    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        """One block's share of n L_n(k), as (labellings, k)."""
        return votes.count_errors(rows, neighbours, labels, classes, coins)

    def choose(self, errors: NDArray[Any]) -> Any:
        """k*, equation (10), from errors whose last axis runs over k = 1, 2, ..."""
        return largest_minimiser(errors)

    def choose_k(self, sample: Sample) -> Any:
        return self.choose(self.errors(sample))

    def errors(self, sample: Sample) -> Ints:
        """n L_n(k), equation (8), as (labellings, k). Rules that differ in the cap share it."""
        k, labels = self.largest_k(sample.n), sample.labels

        def of_block(block: tuple[Ints, Ints]) -> Ints:
            return self.count_errors(*block, labels, sample.classes, sample.coins(block[0]))

        def count() -> Any:
            return sum(sample.mapper(of_block, sample.left_out(k, self.distance)))

        counter = None if type(self).count_errors is Rule.count_errors else id(self)
        errors: Ints = sample.shared(("errors", self.distance, counter), k, count)
        return errors[:, :k]


def adaptive(cap: CapLike = None, distance: str = "euclidean") -> Rule:
    """The paper's rule: k-NN with the largest k, up to a cap, of least leave-one-out error.

    Args:
        cap: A function of n, or a text such as "sqrt". The default is (log n)^0.9.
        distance: "euclidean", "manhattan" or "chebyshev".

    Returns:
        A rule, for `simulate` or `check`.

    >>> from verify import rules
    >>> rules.adaptive("sqrt").largest_k(400)
    20
    """
    return Rule(cap, distance)


def largest_minimiser(errors: NDArray[Any]) -> Any:
    """Along the last axis, counting from 1."""
    errors = np.asarray(errors)
    return errors.shape[-1] - np.argmin(errors[..., ::-1], axis=-1)
