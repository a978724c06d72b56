"""A claim: what it states, what it needs, how it is tested, and what it must not support."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from verify.distributions.distribution import Distribution
from verify.neighbours.search import Index
from verify.rules.paper import Rule
from verify.simulation import neighbourhoods
from verify.simulation.plans import Plan
from verify.simulation.whole_samples import Progress
from verify.statistics.verdicts import Verdict


@dataclass(frozen=True)
class Experiment:
    """A law and a rule, and how much to simulate. The result does not depend on `threads`."""

    dist: Distribution
    plan: Plan
    seed: int = 0
    rule: Rule = field(default_factory=Rule)
    threads: int = 1
    progress: Progress = lambda share: None
    search: Callable[..., Index] = Index  # for claims about neighbours alone
    sampler: neighbourhoods.Sampler = field(default_factory=lambda: neighbourhoods.draw_neighbours)


@dataclass(frozen=True)
class Twin:
    """A change to an experiment, as small as can be, that makes a claim false."""

    description: str
    alter: Callable[[Experiment], Experiment]


@dataclass(frozen=True)
class Claim[Evidence]:
    name: str
    statement: str
    needs: tuple[str, ...]  # the conditions under which it is claimed
    measure: Callable[[Experiment], Evidence]
    test: Callable[[Evidence], Verdict]
    twins: tuple[Twin, ...]
    heading: str = ""  # a few words, for a table's column

    def verdict(self, evidence: Evidence) -> Verdict:
        return replace(self.test(evidence), statement=self.statement)


def verdicts_on(claims: Iterable[Claim[Any]], experiment: Experiment) -> dict[str, Verdict]:
    """Claims that name the same measurement share it."""
    measured = cache(lambda measure: measure(experiment))
    return {claim.name: claim.verdict(measured(claim.measure)) for claim in claims}
