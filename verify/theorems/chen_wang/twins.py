"""Rules and laws that are wrong on purpose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Rng
from verify.distributions.distribution import Distribution
from verify.neighbours.search import Index
from verify.rules.paper import Rule
from verify.theorems.claim import Experiment, Twin


@dataclass(frozen=True)
class WrongChoice(Rule):
    """Takes k* from the errors by some other means than equation (10)."""

    pick: Callable[[Ints], Any] = np.argmin

    def choose(self, errors: NDArray[Any]) -> Any:
        return np.broadcast_to(np.clip(self.pick(errors), 1, errors.shape[-1]), errors.shape[:-1])


@dataclass(frozen=True)
class StuckCap(Rule):
    most: int = 3

    def largest_k(self, n: int) -> int:
        return min(self.most, self.cap(n))


class Resubstitution(Rule):
    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        with_self = np.column_stack([rows.astype(neighbours.dtype), neighbours[:, :-1]])
        return super().count_errors(rows, with_self, labels, classes, coins)


class LowestLabelWins(Rule):
    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        voters = labels[neighbours]
        votes = np.array([(voters == j).cumsum(axis=1, dtype=np.int16) for j in range(classes)])
        errors: Ints = (votes.argmax(axis=0) != labels[rows, None]).sum(axis=0).T
        return errors


class Mislabelled(Distribution):
    def draw_labels(self, posterior: Floats, labellings: int, rng: Rng) -> NDArray[np.uint8]:
        least_likely = np.eye(self.n_classes)[posterior.argmin(axis=1)]
        return super().draw_labels(0.95 * posterior + 0.05 * least_likely, labellings, rng)


class BlindIndex(Index):
    """Gives the same first rows as everyone's neighbours."""

    def neighbours(self, k: int, queries: Floats | None = None) -> Ints:
        return np.broadcast_to(np.arange(k), super().neighbours(k, queries).shape)


def with_rule(description: str, rule: Rule) -> Twin:
    return Twin(description, lambda experiment: replace(experiment, rule=rule))


def constant_posterior(description: str, p: float) -> Twin:
    def alter(experiment: Experiment) -> Experiment:
        dist = Distribution.from_posterior(experiment.dist.marginal, lambda x: np.full(len(x), p))
        return replace(experiment, dist=dist)

    return Twin(description, alter)


def always(k: int) -> Twin:
    return with_rule(f"k is always {k}, or the cap if that is less", WrongChoice(pick=lambda _: k))


def cap_stuck_at(k: int) -> Twin:
    return with_rule(f"The cap stops at {k}", StuckCap(most=k))


BOUNDED_K = (always(9), cap_stuck_at(50))
RESUBSTITUTION = with_rule("Each point votes for itself", Resubstitution())
NOT_NEAREST = Twin("The neighbours are not the nearest", lambda e: replace(e, search=BlindIndex))
ALL_TIED = constant_posterior("Both classes are equally likely", 0.5)
NO_OVERLAP = constant_posterior("One class is certain", 1.0)
