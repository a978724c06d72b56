"""How much data a rule needs to come near the Bayes risk."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from verify.claims.ladder import Rung
from verify.knn.caps import Cap
from verify.theory.limits import Limits

FloorModel = Callable[[float], float]  # log10 n -> g(C_n)


@dataclass(frozen=True)
class DataNeeded:
    """The n from which the rule's risk is within `tolerance` * R* of R*."""

    tolerance: float
    log10_n: float | None  # None if no rung gets there
    text: str

    def __str__(self) -> str:
        return f"Within {100 * self.tolerance:g}% of R*: {self.text}"


def floor_model(limits: Limits, cap: Cap, classes: int) -> FloorModel | None:
    """g(C_n) at any n, with log g interpolated between the k at which it is known."""

    def log_voters(k: int) -> float:
        return math.log(k - (classes == 2 and k % 2 == 0))  # R(2m) = R(2m - 1)

    known = {log_voters(k): g.log_value for k, g in limits.floors.items()}
    if not np.isfinite(list(known.values())).all():
        return None
    curve = PchipInterpolator(list(known), list(known.values()), extrapolate=False)

    def floor(log10_n: float) -> float:
        zeros = max(0, int(log10_n) - 9)
        k = cap(round(10 ** (log10_n - zeros)) * 10**zeros)
        return float(np.nan_to_num(np.exp(curve(log_voters(k)))))  # 0 beyond the known k

    return floor


def data_needed(
    ladder: Sequence[Rung], limits: Limits, tolerance: float, floor: FloorModel | None = None
) -> DataNeeded:
    """Where the excess risk crosses the tolerance for good."""
    bayes_risk = limits.bayes_risk
    target = tolerance * bayes_risk.value
    if not (bayes_risk.resolved and target > 0):
        return DataNeeded(tolerance, None, "unknown, since R* is not shown to be above 0")
    # A rung counts if it is measured well, or if even its upper bound is within the target.
    known = [
        (rung, e.value)
        for rung in ladder
        if (e := rung.excess) and (e.error < e.value or e.value + e.error <= target)
    ]
    above = [i for i, (_, excess) in enumerate(known) if excess > target]
    if not known:
        return DataNeeded(tolerance, None, "unknown, since no rung is measured well enough")
    if not above:
        return DataNeeded(tolerance, known[0][0].log10_n, f"n = {known[0][0].n} or less")
    if above[-1] == len(known) - 1:
        return DataNeeded(tolerance, None, f"more than n = {known[-1][0].n}")
    power = _crossing(known[above[-1]], known[above[-1] + 1], target, floor)
    return DataNeeded(tolerance, power, f"about n = 10^{power:.{int(power < 10)}f}")


def _crossing(
    before: tuple[Rung, float], after: tuple[Rung, float], target: float, floor: FloorModel | None
) -> float:
    """Between two rungs the excess is the floor, plus a remainder that is a power of log n."""
    ends = [rung.log10_n for rung, _ in (before, after)]
    if floor is None or after[0].floor is None:
        floor = lambda log10_n: 0.0  # noqa: E731
    rests = [math.log(max(e - floor(r.log10_n), 1e-6 * target)) for r, e in (before, after)]
    low, high = ends
    for _ in range(16):
        middle = math.sqrt(low * high)
        rest = math.exp(np.interp(math.log(middle), np.log(ends), rests))
        low, high = (middle, high) if floor(middle) + rest > target else (low, middle)
    return high
