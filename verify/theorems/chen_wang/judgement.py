"""What a check found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from verify.distributions.audit import Finding
from verify.statistics.estimate import Estimate, Tier
from verify.statistics.verdicts import Outcome, Verdict
from verify.theorems.chen_wang.exact_checks import ExactCheck
from verify.theorems.chen_wang.ladder import Rung
from verify.theorems.chen_wang.needed import DataNeeded


@dataclass(frozen=True, kw_only=True)
class Floor(Estimate):
    """g(k). Its log survives when the value is too small for a float; None stands for g = 0."""

    tier: Tier = "exact"
    k: int
    log10_value: float | None

    @classmethod
    def of(cls, k: int, g: Estimate) -> Floor:
        log10 = None if math.isinf(g.log_value) else g.log_value / math.log(10)
        return cls(g.value, g.error, resolved=g.resolved, k=k, log10_value=log10)


@dataclass(frozen=True)
class Settings:
    """With the law, these decide every number in a result."""

    seed: int
    effort: str
    cap: str | None
    distance: str | None
    up_to: str | None
    rule: str | None  # a user's classifier, or None for the paper's rule
    version: str


@dataclass(frozen=True, repr=False)
class Judgement:
    """The verdicts on one law, with the evidence for them."""

    name: str
    source: str
    recipe: str
    dim: int
    n_classes: int
    settings: Settings
    outcome: Outcome
    bayes_risk: Estimate
    conditions: Mapping[str, Finding]
    floors: tuple[Floor, ...]
    ladder: tuple[Rung, ...]
    loo_paths: tuple[tuple[float, ...], ...]  # L_n(k*) up the direct ladder, on single samples
    exact_checks: Mapping[str, ExactCheck]
    verdicts: Mapping[str, Verdict]
    data_needed: tuple[DataNeeded, ...]
