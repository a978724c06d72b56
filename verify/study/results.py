"""What a check found, as frozen values and as plain data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from verify.claims.exact_checks import ExactCheck
from verify.claims.ladder import Rung
from verify.claims.needed import DataNeeded
from verify.claims.verdicts import Outcome, Verdict
from verify.distributions.audit import Finding
from verify.theory.estimates import Estimate


@dataclass(frozen=True)
class Floor:
    """g(k). Its log survives when the value is too small for a float; None stands for g = 0."""

    k: int
    value: float
    error: float
    log10_value: float | None
    resolved: bool


@dataclass(frozen=True)
class Settings:
    """With the law, these decide every number in a result."""

    seed: int
    effort: str
    cap: str
    distance: str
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

    def to_dict(self) -> dict[str, Any]:
        """What `knn-verify check --json` prints."""
        return {field.name: plain(getattr(self, field.name)) for field in fields(Judgement)}


def plain(value: Any) -> Any:
    """Nested results as dicts, lists and scalars that strict JSON holds; not finite is None."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)  # many parsers would round it
    return None if isinstance(value, float) and not math.isfinite(value) else value
