"""Weighted means for every k at once, in logs, since a weight may be below 1e-308."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, log_of
from verify.compiled import kernel
from verify.statistics.estimate import Estimate, half_width

_BAND = 150.0  # weights within this many nats are summed together; their squares still fit
_ENOUGH = 50  # effective terms, below which Student's interval says nothing
_FEW = 5


class Sums:
    """Of weight * (value - baseline) over one batch: the sum, its absolute sum, and its squares."""

    def __init__(self, log_smallest: float, width: int) -> None:
        self.totals = np.zeros((2 + int(-log_smallest / _BAND), 3, width))

    def add(self, log_weight: Floats, values: NDArray[np.generic], baseline: Floats) -> None:
        """`values` has a row for each weight."""
        _add(log_weight, np.ascontiguousarray(values), baseline, self.totals)


@dataclass(frozen=True)
class Curve:
    """Independent estimates, a row for each batch and a column for each k, times e^log_unit."""

    batches: Floats
    log_unit: Floats
    effective: Floats  # Kish's number of terms behind each k
    size: Floats  # the mean with every term taken as positive

    @classmethod
    def of(cls, batches: Sequence[Sums]) -> Curve:
        totals = np.array([batch.totals for batch in batches])
        heaviest = (totals[:, :, 1].sum(axis=0) > 0).argmax(axis=0)
        below = (np.arange(totals.shape[1])[:, None] - heaviest).clip(0)
        factor = np.exp(-_BAND * below)[:, None] ** np.array([1, 1, 2])[:, None]
        sums, sizes, squares = (totals * factor).sum(axis=1).transpose(1, 0, 2)
        effective = sizes.sum(axis=0) ** 2 / np.maximum(squares.sum(axis=0), 1e-300)
        return cls(sums, -_BAND * heaviest.astype(np.float64), effective, sizes.mean(axis=0))

    def __neg__(self) -> Curve:
        return replace(self, batches=-self.batches)

    def at(self, k: int) -> Estimate:
        """With too few terms it is unresolved, and its error is a crude bound."""
        found = Estimate.mean_of(self.batches[:, k - 1], "far") * math.exp(self.log_unit[k - 1])
        if self.effective[k - 1] >= _ENOUGH:
            return found
        return Estimate(found.value, math.exp(min(0, self.log_upper(0.5)[k - 1])), "far", False)

    def log_lower(self, level: float) -> Floats:
        """The log of a lower bound at each k, or -inf where there is none above 0."""
        low = self.batches.mean(axis=0) - half_width(self.batches, 2 * level)
        return np.where(self.effective >= _ENOUGH, self._log(low), -np.inf)

    def log_upper(self, level: float) -> Floats:
        """The log of an upper bound at each k: -inf if 0 is one, and inf where there is none.

        A few terms give no interval, but their sum is seldom a twentieth of its mean.
        """
        high = self.batches.mean(axis=0) + half_width(self.batches, 2 * level)
        crude = np.where(self.effective >= _FEW, self._log(20 * self.size), np.inf)
        return np.where(self.effective >= _ENOUGH, self._log(high), crude)

    def _log(self, values: Floats) -> Floats:
        return log_of(values.clip(0)) + self.log_unit


@kernel
def _add(log_weight: Floats, values: Floats, baseline: Floats, totals: Floats) -> None:
    for i in range(len(values)):
        band = min(max(0, int(-log_weight[i] / _BAND)), len(totals) - 1)
        weight = math.exp(log_weight[i] + _BAND * band)
        sums, sizes, squares = totals[band, 0], totals[band, 1], totals[band, 2]
        for k in range(values.shape[1]):
            term = weight * (values[i, k] - baseline[i])
            sums[k] += term
            sizes[k] += abs(term)
            squares[k] += term * term
