"""The finite form of each claim, tested on samples that were drawn in full."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

import numpy as np

from verify.base import Floats, Ints
from verify.claims.statistics import mean_bounds, share_bounds
from verify.claims.verdicts import NEAR, RARE, Reach, TierVerdict, no_floor, rival, stalled
from verify.knn.caps import Cap
from verify.simulation.blind_spots import unlucky
from verify.simulation.direct import DirectRung
from verify.simulation.estimators import EstimatorRung
from verify.simulation.plans import show_size
from verify.simulation.probes import FIXED_KS
from verify.theory.estimates import unseen
from verify.theory.limits import Limits

SETTLED_K = 101

_HOW = "from n = {n}, simulated in full"
_REMEDY = "If the claim holds, a larger n would show it."


@dataclass(frozen=True)
class Excess:
    """A rule's risk above R* at one n: an independent estimate from each point set."""

    n: int
    by_set: Floats
    test_points: int
    slack: float = 0.0  # a bound on errors that the spread between the sets cannot show

    def upper(self) -> float:
        return mean_bounds(self.by_set, self.test_points)[1] + self.slack


AtOneSize = TypeVar("AtOneSize", bound=Excess | DirectRung | EstimatorRung)


def excess_at(rung: DirectRung, ks: Ints, limits: Limits) -> Excess:
    """The excess risk when each labelling uses its own k from `ks`.

    Swapping the limit at the test points for the exact g(k) cancels most of their noise.
    """
    floors = [limits.floors[k + 1] for k in range(rung.limit.shape[1])]
    shift, error = np.zeros(rung.excess[:, 0].shape), np.zeros(rung.excess.shape[2])
    shift[:, : len(floors)] = np.array([g.value for g in floors]) - rung.limit
    error[: len(floors)] = [g.error for g in floors]
    paired = np.take_along_axis(rung.excess + shift[:, None], ks[..., None] - 1, axis=2)
    slack = float(error[ks - 1].mean())
    if np.median(np.take_along_axis(rung.excess, ks[..., None] - 1, axis=2)) == 0:
        # Wrong votes are so rare that the labellings may have missed them. One costs about this:
        slack += float(max(len(ks) / rung.test_points, ks.mean() / rung.n)) * unseen(ks.size)
    slack += unlucky(rung.n, int(ks.max()), limits.bayes_risk.value, len(ks))
    return Excess(rung.n, paired.mean(axis=(1, 2)), rung.test_points, slack)


def fixed_excess(rung: DirectRung, k: int, limits: Limits) -> Excess:
    """R_n(k) - R*, with the labels averaged out where the vote could be enumerated."""
    if k > rung.limit.shape[1]:
        return excess_at(rung, np.full(rung.chosen.shape, k), limits)
    g, bias = limits.floors[k], rung.expected[:, k - 1] - rung.limit[:, k - 1]
    slack = g.error + unlucky(rung.n, k, limits.bayes_risk.value, len(bias))
    return Excess(rung.n, g.value + bias, rung.test_points, slack)


def loo_at_chosen(rung: DirectRung) -> Floats:
    """L_n(k*) for each point set and labelling."""
    errors: Floats = np.take_along_axis(rung.errors, rung.chosen[..., None] - 1, axis=2) / rung.n
    return errors[..., 0]


def judge(rungs: Sequence[DirectRung], cap: Cap, limits: Limits) -> dict[str, TierVerdict]:
    """All four claims, for the paper's rule."""
    stall = stalled(tuple(rung.n for rung in rungs), cap)
    excesses = [excess_at(rung, rung.chosen, limits) for rung in rungs]
    return {
        "fixed_k_gap": fixed_k_gap(rungs, limits),
        "k_diverges": stall or k_diverges(rungs, cap),
        "risk_converges": stall or risk_converges(excesses, cap, limits),
        "loo_converges": stall or loo_converges(rungs, cap, limits),
    }


def fixed_k_gap(rungs: Sequence[DirectRung], limits: Limits) -> TierVerdict:
    """(48), (21): for k = 1, 3, 5, g(k) > 0, and R_n(k) - R* is within 25% of it (by TOST)."""

    def near_floor(rung: DirectRung, k: int) -> bool:
        g, excess = limits.floors[k], fixed_excess(rung, k, limits)
        low, high = mean_bounds(excess.by_set, excess.test_points)
        return max(g.value - low, high - g.value) + excess.slack < NEAR * limits.least(k)

    top, where = rungs[-1], f"At n = {show_size(rungs[-1].n)}"
    for k in FIXED_KS:
        g = limits.floors[k]
        if not limits.least(k):
            return no_floor(k)
        if not near_floor(top, k):
            excess = fixed_excess(top, k, limits).by_set.mean()
            return TierVerdict(
                "inconclusive",
                f"{where}, R_n({k}) - R* = {excess:.3g} is not shown to be within 25% of "
                f"g({k}) = {g.value:.3g}. {_REMEDY}",
            )
    reason = f"{where}, k = 1, 3 and 5 are each within 25% of a floor above R*."
    reach = _reach(
        "fixed_k_gap", rungs, [max(FIXED_KS)], lambda r, _: all(near_floor(r, k) for k in FIXED_KS)
    )
    return TierVerdict("supported", reason, reach)


def k_diverges(rungs: Sequence[DirectRung | EstimatorRung], cap: Cap) -> TierVerdict:
    """(49): P(k* <= K(n)) < 0.1."""

    def chance(rung: DirectRung | EstimatorRung, k: int) -> float:
        return share_bounds(np.asarray(rung.chosen) <= k)[1]

    top = rungs[-1]
    K = rival(top.n, cap(top.n))
    found = f"At n = {show_size(top.n)}, P(k* <= {K}) is at most {chance(top, K):.2g}"
    if not chance(top, K) < RARE:
        return TierVerdict("inconclusive", f"{found}, and it must be below {RARE}. {_REMEDY}")
    ks = np.unique(np.asarray(top.chosen) - 1).tolist()  # the bound changes only at these
    ks = [K, *(k for k in ks if k > K)]
    reach = _reach("k_diverges", rungs, ks, lambda rung, k: chance(rung, k) < RARE)
    return TierVerdict("supported", f"{found}.", reach)


def risk_converges(excesses: Sequence[Excess], cap: Cap, limits: Limits) -> TierVerdict:
    """(15): the risk is below (R(K(n)) + R(C_n)) / 2."""
    top, C = excesses[-1], cap(excesses[-1].n)
    K = rival(top.n, C)
    if not limits.least(K):
        return no_floor(K)
    target = (limits.least(K) + limits.least(C)) / 2
    found = f"At n = {show_size(top.n)} the risk is at most {top.upper():.3g} above R*"
    goal = f"{target:.3g}, which is halfway between g({K}) and g({C})"
    if not top.upper() < target:
        return TierVerdict("inconclusive", f"{found}, not below {goal}. {_REMEDY}")
    return TierVerdict("supported", f"{found}, below {goal}.", beaten(excesses, limits))


def still_falls(excesses: Sequence[Excess], limits: Limits) -> TierVerdict | None:
    """Why a user's rule may have stalled at a floor of its own, if it may have.

    The exact checks tell the paper's rule from a fixed k near the cap. For any other rule, the
    risk must fall between the top two rungs, or be below g(101) already.
    """
    below, top = excesses[-2:]
    fall = mean_bounds(below.by_set - top.by_set, top.test_points)[0]
    if fall > 0 or top.upper() < limits.least(SETTLED_K):
        return None
    return TierVerdict(
        "inconclusive",
        f"The risk is {top.by_set.mean():.3g} above R*, and is not shown to fall from n = "
        f"{show_size(below.n)} to {show_size(top.n)}. A fixed k does the same. {_REMEDY}",
    )


def beaten(excesses: Sequence[Excess], limits: Limits) -> Reach | None:
    """The largest fixed k whose limit R(k) the risk is shown to be below."""
    return _reach(
        "risk_converges", excesses, limits.floors, lambda e, k: e.upper() < limits.least(k)
    )


def loo_converges(rungs: Sequence[DirectRung], cap: Cap, limits: Limits) -> TierVerdict:
    """(16): P(|L_n(k*) - R*| >= g(K(n))) < 0.1."""

    def chance(rung: DirectRung, k: int) -> float:
        bayes = limits.bayes_risk
        near = abs(loo_at_chosen(rung) - bayes.value) + bayes.error < limits.least(k)
        return share_bounds(~near)[1]

    top = rungs[-1]
    K = rival(top.n, cap(top.n))
    if not limits.least(K):
        return no_floor(K)
    found = (
        f"At n = {show_size(top.n)}, P(|L_n(k*) - R*| >= g({K})) is at most {chance(top, K):.2g}"
    )
    if not chance(top, K) < RARE:
        return TierVerdict("inconclusive", f"{found}, and it must be below {RARE}. {_REMEDY}")
    ks = [k for k in limits.floors if k >= K]
    reach = _reach("loo_converges", rungs, ks, lambda rung, k: chance(rung, k) < RARE)
    return TierVerdict("supported", f"{found}.", reach)


def _reach(
    claim: str,
    rungs: Sequence[AtOneSize],
    ks: Iterable[int],
    holds: Callable[[AtOneSize, int], bool],
) -> Reach | None:
    """Go up through k, then down the ladder, until a test fails. A fixed order keeps the level."""
    shown = list(takewhile(lambda k: holds(rungs[-1], k), ks))
    if not shown:
        return None
    *_, lowest = takewhile(lambda rung: holds(rung, shown[-1]), reversed(rungs))
    return Reach.of(claim, shown[-1], lowest.n, _HOW)
