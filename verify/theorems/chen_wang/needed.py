"""How much data a rule needs to come near the Bayes risk."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from verify.rules.caps import Cap
from verify.statistics.estimate import Estimate
from verify.theorems.chen_wang.ladder import Rung

FloorModel = Callable[[float], float]  # log10 n -> g(C_n)


@dataclass(frozen=True)
class DataNeeded:
    """The n from which the rule's risk is within `tolerance` * R* of R*."""

    tolerance: float
    log10_n: float | None  # None if no rung gets there
    text: str

    def __str__(self) -> str:
        return f"Within {100 * self.tolerance:g}% of R*: {self.text}"


def floor_model(floors: dict[int, Estimate], cap: Cap, classes: int) -> FloorModel | None:
    """g(C_n) at any n, with log g interpolated between the k at which it is known."""

    def log_voters(k: int) -> float:
        return math.log(k - (classes == 2 and k % 2 == 0))  # R(2m) = R(2m - 1)

    known = {log_voters(k): g.log_value for k, g in floors.items()}
    if not np.isfinite(list(known.values())).all():
        return None
    curve = PchipInterpolator(list(known), list(known.values()), extrapolate=False)

    def floor(log10_n: float) -> float:
        zeros = max(0, int(log10_n) - 9)
        k = cap(round(10 ** (log10_n - zeros)) * 10**zeros)
        return float(np.nan_to_num(np.exp(curve(log_voters(k)))))  # 0 beyond the known k

    return floor


def data_needed(
    ladder: Sequence[Rung],
    bayes_risk: Estimate,
    tolerance: float,
    dim: int,
    floor: FloorModel | None,
) -> DataNeeded:
    """Where the excess risk crosses the tolerance for good."""
    target = tolerance * bayes_risk.value
    if not (bayes_risk.resolved and target > 0):
        return DataNeeded(tolerance, None, "unknown, since R* is not shown to be above 0")
    # A rung counts if it is measured well, or if even its upper bound is within the target.
    known = [
        (rung, e)
        for rung in ladder
        if (e := rung.excess) and (e.error < e.value or e.value + e.error <= target)
    ]
    above = [i for i, (_, excess) in enumerate(known) if excess.value > target]
    if not known:
        return DataNeeded(tolerance, None, "unknown, since no rung is measured well enough")
    if not above:
        return DataNeeded(tolerance, known[0][0].log10_n, f"n = {known[0][0].n} or less")
    if above[-1] == len(known) - 1:
        return DataNeeded(tolerance, None, f"more than n = {known[-1][0].n}")
    (before, high), (after, low) = known[above[-1] : above[-1] + 2]
    if floor is None or after.floor is None:
        floor = _no_floor
    power = _crossing((before.log10_n, after.log10_n), high, low, target, dim, floor)
    return DataNeeded(tolerance, power, f"about n = 10^{power:.{int(power < 10)}f}")


def _crossing(
    ends: tuple[float, float],
    before: Estimate,
    after: Estimate,
    target: float,
    dim: int,
    floor: FloorModel,
) -> float:
    """Between two rungs the excess is the floor, plus a remainder that is a power of n."""
    low, high = ends
    first, last = max(before.value - floor(low), 1e-9 * target), after.value - floor(high)
    if last <= after.error:  # lost in the noise, so it is taken to fall as k-NN's bias does
        last = min(after.error, first * 10 ** (-2 / dim * (high - low)))
    rests = np.log([first, max(last, 1e-300)])
    for _ in range(16):
        middle = math.sqrt(low * high)
        rest = math.exp(np.interp(middle, ends, rests))
        low, high = (middle, high) if floor(middle) + rest > target else (low, middle)
    return high


def _no_floor(log10_n: float) -> float:
    return 0.0
