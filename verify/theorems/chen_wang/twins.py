"""Rules and laws that are wrong on purpose."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Rng
from verify.distributions.densities import Density
from verify.distributions.distribution import Distribution
from verify.neighbours.search import Index
from verify.rules.paper import Rule, largest_minimiser
from verify.simulation.neighbourhoods import draw_neighbours
from verify.theorems.claim import Experiment, Twin


@dataclass(frozen=True)
class WrongChoice(Rule):
    """Takes k* from the errors by some other means than equation (10)."""

    pick: Callable[[Ints], Any] = field(default=np.argmin, repr=False)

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


class FirstVotersOnly(Rule):
    def count_errors(
        self, rows: Ints, neighbours: Ints, labels: Ints, classes: int, coins: Ints
    ) -> Ints:
        errors = super().count_errors(rows, neighbours, labels, classes, coins)
        return errors[:, np.arange(neighbours.shape[1]).clip(max=19)]


class Mislabelled(Distribution):
    def draw_labels(self, posterior: Floats, labellings: int, rng: Rng) -> NDArray[np.uint8]:
        least_likely = np.eye(self.n_classes)[posterior.argmin(axis=1)]
        return super().draw_labels(0.95 * posterior + 0.05 * least_likely, labellings, rng)


class BlindIndex(Index):
    """Gives each point the neighbours of another."""

    def neighbours(self, k: int, queries: Floats | None = None) -> Ints:
        return np.roll(super().neighbours(k, queries), 1, axis=0)


def with_rule(description: str, rule: Any) -> Twin:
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


def first_errors(k: int) -> Twin:
    rule = WrongChoice(pick=lambda errors: largest_minimiser(errors[..., :k]))
    return with_rule(f"k is chosen from the first {k} errors only", rule)


def _anywhere(density: Density, x: Floats, *given: Any) -> tuple[Floats, NDArray[np.bool_]]:
    _, k, _, rng, _ = given
    return density.sample(len(x) * k, rng).reshape(len(x), k, -1), np.ones(len(x), bool)


def _never_closer(density: Density, x: Floats, log_n: float, *given: Any) -> Any:
    return draw_neighbours(density, x, min(log_n, math.log(10**4)), *given)


BOUNDED_K = (
    first_errors(100),
    cap_stuck_at(2000),
    with_rule("The stated cap stops at 100", Rule(lambda n: min(100, math.log(n) ** 0.9))),
)
RANDOM_NEIGHBOURS = Twin(
    "The far neighbours are random points", lambda e: replace(e, sampler=_anywhere)
)
NEVER_CLOSER = Twin(
    "Neighbours come no nearer after n = 10^4", lambda e: replace(e, sampler=_never_closer)
)
RESUBSTITUTION = with_rule("Each point votes for itself", Resubstitution())
NOT_NEAREST = Twin("The neighbours are not the nearest", lambda e: replace(e, search=BlindIndex))
ALL_TIED = constant_posterior("Both classes are equally likely", 0.5)
NO_OVERLAP = constant_posterior("One class is certain", 1.0)
