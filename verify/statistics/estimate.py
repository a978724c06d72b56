"""Numbers with error bars, and their arithmetic."""

import math
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Literal, Self, cast

import numpy as np
from scipy import stats

from verify.base import Floats, InputError, positive_number, printable
from verify.statistics.rounding import in_format, plus_minus
from verify.statistics.verdicts import Decision

Tier = Literal["exact", "direct", "far"]

# Error bars claim 99%. Replicates are skewed, not normal, so they take Student's 99.9% quantile.
ERROR_BAR_LEVEL = 1e-3
# This many of the exact tier's error bars, from 16 replicates, miss with a chance below 1e-8.
BARS_FOR_CERTAINTY = 3


@dataclass(frozen=True)
class _Noise:
    """Each replicate's term in an estimate's error, under the name of the draws that it is from."""

    terms: Mapping[str, Floats]
    df: float = math.inf

    @property
    def standard_error(self) -> float:
        return math.sqrt(sum(float(terms @ terms) for terms in self.terms.values()))

    def half_width(self, level: float = ERROR_BAR_LEVEL) -> float:
        return student(level, self.df) * self.standard_error


@dataclass(frozen=True)
class Estimate:
    """A number with an error bar. Arithmetic pairs the replicates that share their samples.

    Args:
        value: The number.
        error: The half-width of its 99% interval.
        tier: "exact" for an integral, "direct" for whole samples, or "far".
        resolved: False if too little is known for more than a crude bound on the error.

    >>> from verify import Estimate
    >>> total = Estimate(0.25, 0.01, "exact") + 0.5
    >>> total.value, total.error, total.above(0.7).outcome
    (0.75, 0.01, 'supported')
    """

    value: float
    error: float
    tier: Tier
    resolved: bool = True

    # No fields, so they are neither compared nor stored. Without them, all the error is a bound.
    _noise = _Noise({})
    _logs = cast(tuple[float, float] | None, None)

    @classmethod
    def mean_of(cls, replicates: Floats, tier: Tier, bias: float = 0, source: str = "") -> Self:
        """Of independent replicates. Those of two estimates with one `source` pair by position."""
        count, mean = len(replicates), float(replicates.mean())
        terms = (replicates - mean) / math.sqrt(count * (count - 1))
        noise = _Noise({source or uuid.uuid4().hex: terms}, count - 1)
        return cls(mean, noise.half_width() + bias, tier)._with(_noise=noise)

    @classmethod
    def from_logs(cls, log_value: float, log_error: float, resolved: bool) -> Self:
        """A non-negative integral of the exact tier, which may be below 1e-308."""
        found = cls(math.exp(log_value), math.exp(log_error), "exact", resolved)
        return found._with(_logs=(log_value, log_error))

    @property
    def standard_error(self) -> float:
        """What the spread of the replicates shows."""
        return self._noise.standard_error

    @property
    def bias_bound(self) -> float:
        """The part of `error` that allows for what no spread can show."""
        return max(0.0, self.error - self._noise.half_width())

    @property
    def log_value(self) -> float:
        return self._logs[0] if self._logs else log_or_minus_infinity(self.value)

    @property
    def log_error(self) -> float:
        return self._logs[1] if self._logs else log_or_minus_infinity(self.error)

    @property
    def log_lower(self) -> float:
        """The log of a lower bound on a non-negative integral, even an unresolved one.

        By Markov's inequality, an unbiased estimate of it exceeds 1 / level times the truth with
        probability at most level.
        """
        markov = self.log_value + math.log(ERROR_BAR_LEVEL)
        return max(markov, log_minus(self.log_value, self.log_error))

    def bounds(self, level: float) -> tuple[float, float]:
        """A lower and an upper bound, each wrong with probability `level`."""
        margin = self._noise.half_width(2 * level) + self.bias_bound
        return self.value - margin, self.value + margin

    def within(
        self, low: Estimate | float, high: Estimate | float, level: float = 0.01
    ) -> Decision:
        """Whether the true value lies between these. Each wrong verdict has chance `level`."""
        if float(_bound("low", low)) >= float(_bound("high", high)):
            raise InputError(f"low is {low} and high is {high}. Give the smaller one first.")
        words = f"between {_shown(low)} and {_shown(high)}"
        return _tested(self, [self - low, high - self], words, level)

    def below(self, bound: Estimate | float, level: float = 0.01) -> Decision:
        """Whether the true value is less than `bound`. Each wrong verdict has chance `level`."""
        return _tested(self, [_bound("bound", bound) - self], f"below {_shown(bound)}", level)

    def above(self, bound: Estimate | float, level: float = 0.01) -> Decision:
        """Whether the true value is more than `bound`. Each wrong verdict has chance `level`."""
        return _tested(self, [self - _bound("bound", bound)], f"above {_shown(bound)}", level)

    def log(self) -> Estimate:
        """The natural logarithm. It is unresolved unless the estimate is shown to be above 0."""
        if not self.value > 0:
            return Estimate(math.nan, math.inf, self.tier, resolved=False)
        share = self.error / self.value
        curvature = -math.log1p(-share) - share if share < 1 else math.inf
        return _linear(math.log(self.value), [(1 / self.value, self)], curvature)

    def __add__(self, other: Estimate | float) -> Estimate:
        b = _as_estimate(other)
        return _linear(self.value + b.value, [(1, self), (1, b)])

    def __sub__(self, other: Estimate | float) -> Estimate:
        return self + -_as_estimate(other)

    def __mul__(self, other: Estimate | float) -> Estimate:
        b = _as_estimate(other)
        parts = [(b.value, self), (self.value, b)]
        return _linear(self.value * b.value, parts, self.error and b.error and self.error * b.error)

    def __truediv__(self, other: Estimate | float) -> Estimate:
        """The interval holds for every divisor within its own error bar, as Fieller's does."""
        b = _as_estimate(other)
        if isinstance(other, Estimate) and not other.value:
            return Estimate(math.nan, math.inf, self.tier, resolved=False)
        ratio, room = self.value / b.value, abs(b.value) - b.error
        parts = [(1 / b.value, self), (-ratio / b.value, b)]
        curvature = _linear(ratio, parts).error * b.error / room if room > 0 else math.inf
        return _linear(ratio, parts, curvature)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Estimate:
        return _linear(-self.value, [(-1, self)])

    def __rsub__(self, other: float) -> Estimate:
        return -self + other

    def __rtruediv__(self, other: float) -> Estimate:
        return _as_estimate(other) / self

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        flag = "" if self.resolved else ", unresolved"
        return printable(f"{plus_minus(self.value, self.error)} ({self.tier}{flag})")

    def __format__(self, spec: str) -> str:
        """A precision and a type apply to both numbers, and a width to the whole."""
        found = re.fullmatch(r"(.?[<>^])?([-+ ]?)(\d*)(.*)", spec)
        align, sign, width, number = found.groups("") if found else ("",) * 4
        both = in_format(self.value, self.error, sign, number)
        return format(printable(both) if sign or number else str(self), (align or ">") + width)

    def _with(self, **hidden: object) -> Self:
        vars(self).update(hidden)
        return self


def power_law(by_size: Mapping[int, Estimate]) -> Estimate | None:
    """The least-squares slope of their logs against log n; None unless two or more have logs."""
    if len(by_size) < 2 or any(point.value <= point.error for point in by_size.values()):
        return None
    x = np.log([float(n) for n in by_size])
    weights = (x - x.mean()) / (len(x) * x.var())
    parts = [(float(w), point.log()) for w, point in zip(weights, by_size.values(), strict=True)]
    return _linear(sum(weight * log.value for weight, log in parts), parts)


def _bound(name: str, given: object) -> Estimate:
    if isinstance(given, Estimate) or (isinstance(given, Real) and math.isfinite(given)):
        return _as_estimate(cast(float, given))
    raise InputError(f"{name} is {given!r}. Use a finite number, or an Estimate.")


def _shown(bound: Estimate | float) -> str:
    return plus_minus(bound.value, bound.error) if isinstance(bound, Estimate) else f"{bound:.6g}"


def _tested(found: Estimate, margins: list[Estimate], words: str, level: float) -> Decision:
    """The claim is that every margin is above 0. Only one can be below, so each has the level."""
    level, df = positive_number("level", level, 0.5), min(m._noise.df for m in margins)
    p_for, p_against = max(map(_p_above_zero, margins)), min(_p_above_zero(-m) for m in margins)
    verb = "is not" if p_against <= level else "is" if p_for <= level else "may or may not be"
    # The error bar is wider than the test asks for, so it may reach across the bound.
    close = ERROR_BAR_LEVEL / 2 < (p := min(p_for, p_against)) <= level
    reason = f"{_shown(found)} {verb} {words}{f' (one-sided p = {p:.1g})' * close}."
    return Decision.at(level, p_for, p_against, int(df) + 1 if df < math.inf else None, reason)


def _p_above_zero(margin: Estimate) -> float:
    """The p-value of a true value that is 0 or less."""
    gap, noise = margin.value - margin.bias_bound, margin._noise
    if not gap > 0:
        return 1.0
    p = stats.t.sf(gap / noise.standard_error, noise.df) if noise.standard_error else 0.0
    # Far in the tail, no error bar is trusted more than one from the exact tier's 16 replicates.
    bars = margin.value / margin.error if margin.error else math.inf
    return float(max(p, stats.t.sf(student(ERROR_BAR_LEVEL, 15) * bars, 15)))


def _as_estimate(number: Estimate | float) -> Estimate:
    return number if isinstance(number, Estimate) else Estimate(float(number + 0), 0.0, "exact")


def _linear(value: float, parts: list[tuple[float, Estimate]], curvature: float = 0) -> Estimate:
    """An estimate whose error is a weighted sum of the errors of `parts`, to within `curvature`."""
    terms: dict[str, Floats] = {}
    for weight, part in parts:
        for source, own in part._noise.terms.items():
            short, long = sorted((terms.get(source, own[:0]), weight * own), key=len)
            terms[source] = long + np.pad(short, (0, len(long) - len(short)))
    noise = _Noise(terms, min(part._noise.df for _, part in parts))
    bias = sum(abs(weight) * part.bias_bound for weight, part in parts if weight)
    error = noise.half_width() + bias + curvature
    tier = max((part.tier for _, part in parts), key=["exact", "direct", "far"].index)
    resolved = math.isfinite(error) and all(part.resolved for _, part in parts)
    return Estimate(value, error, tier, resolved)._with(_noise=noise)


def undrawn_chance(draws: float) -> float:
    """The largest chance that an event can have, at the error bars' level, and never be drawn."""
    return -math.expm1(math.log(ERROR_BAR_LEVEL) / draws)


def half_width(replicates: Floats, level: float = ERROR_BAR_LEVEL) -> Floats:
    """Of Student's two-sided interval for the mean of independent replicates, down axis 0."""
    count = len(replicates)
    spread: Floats = np.std(replicates, axis=0, ddof=1)
    return student(level, count - 1) * spread / math.sqrt(count)


@cache
def student(level: float, df: float) -> float:
    """The standard errors in the half-width of a two-sided interval that misses at `level`."""
    return float(stats.t.isf(level / 2, df))


def log_minus(log_a: float, log_b: float) -> float:
    """log(a - b), or -inf unless a > b."""
    return log_a + math.log(-math.expm1(log_b - log_a)) if log_a > log_b else -math.inf


def log_or_minus_infinity(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf
