"""Numbers with error bars."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy import stats

from verify.base import Floats, printable

Tier = Literal["exact", "direct", "far"]

# Error bars claim 99%. Replicates are skewed, not normal, so they take Student's 99.9% quantile.
ERROR_BAR_LEVEL = 1e-3
# This many of the exact tier's error bars, from 16 replicates, miss with a chance below 1e-8.
SURE = 3


@dataclass(frozen=True)
class Estimate:
    """A value, the half-width of its 99% interval, and the kind of evidence behind it.

    When too few nodes carry an integral, `resolved` is false and `error` is a crude bound.
    """

    value: float
    error: float
    tier: Tier
    resolved: bool = True

    def __str__(self) -> str:
        flag = "" if self.resolved else ", unresolved"
        return printable(f"{self.value:.6g} ± {self.error:.2g} ({self.tier}{flag})")


@dataclass(frozen=True)
class LogEstimate:
    """A non-negative integral of the exact tier, kept in logs since it may be below 1e-308."""

    log_value: float
    log_error: float
    resolved: bool

    @property
    def value(self) -> float:
        return math.exp(self.log_value)

    @property
    def error(self) -> float:
        return math.exp(self.log_error)

    @property
    def log_lower(self) -> float:
        """The log of a lower bound. It stands even when the integral is unresolved.

        By Markov's inequality, an unbiased estimate of a non-negative integral exceeds
        1 / level times the truth with probability at most level.
        """
        markov = self.log_value + math.log(ERROR_BAR_LEVEL)
        return max(markov, log_minus(self.log_value, self.log_error))


def unseen(draws: float) -> float:
    """The largest chance that an event can have, at the error bars' level, and never be drawn."""
    return -math.expm1(math.log(ERROR_BAR_LEVEL) / draws)


def log_minus(log_a: float, log_b: float) -> float:
    """log(a - b), or -inf unless a > b."""
    return log_a + math.log(-math.expm1(log_b - log_a)) if log_a > log_b else -math.inf


def log_or_minus_infinity(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


def half_width(replicates: Floats, level: float = ERROR_BAR_LEVEL) -> Floats:
    """Of Student's two-sided interval for the mean of independent replicates, down axis 0."""
    count = len(replicates)
    spread: Floats = np.std(replicates, axis=0, ddof=1)
    return _quantile(level, count - 1) * spread / math.sqrt(count)


@cache
def _quantile(level: float, df: int) -> float:
    return float(stats.t.isf(level / 2, df))
