"""How much data a rule needs to come near the Bayes risk, measured where it gets there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy import optimize

from verify.base import Floats, stream
from verify.exact.limits import ExactTier
from verify.exact.lines import margin
from verify.rules.caps import Cap
from verify.rules.paper import Rule
from verify.simulation.best import best_fixed_k
from verify.simulation.finite import Risks
from verify.simulation.grid import excess_of
from verify.simulation.measurements import Cell
from verify.simulation.plans import LARGEST_POWER, size_at
from verify.simulation.whole_samples import Draws, score
from verify.statistics.crossing import Crossing, Reading
from verify.statistics.estimate import Estimate
from verify.theorems.chen_wang.ladder import Rung

_FIRST_POWER = 2
_PRECISION = 0.03
_MOST_VOTES = 2e8  # n (C_n + 100), over all the whole samples of one reading


@dataclass(frozen=True)
class DataNeeded:
    """The n from which the risk is within `tolerance` of R*: a share of R*, unless `absolute`.

    The excess was measured to be above the tolerance at n = 10^low, and below it at 10^high.
    """

    tolerance: float
    log10_n: float | None  # None unless it was measured at the crossing itself
    text: str
    low: float | None = None
    high: float | None = None
    absolute: bool = False

    def __str__(self) -> str:
        amount = f"{self.tolerance:g}" if self.absolute else f"{100 * self.tolerance:g}%"
        return f"Within {amount} of R*: {self.text}"


@dataclass
class Excess:
    """Reads the risk above R* at any n, of the paper's rule or, with none, of the best fixed k."""

    risks: Risks
    rule: Rule | None
    reachable: Callable[[float], bool] = lambda log10_n: True
    reasons: dict[float, str] = field(default_factory=dict)  # why a reading may be vague

    @property
    def cap(self) -> Cap:
        return self.rule.cap if self.rule else Cap.all()

    def read(self, log10_n: float, target: float) -> Reading | None:
        """The rule itself is run where its choice of k could matter, and can be afforded."""
        n = size_at(log10_n)
        if not (self.reachable(log10_n) and self.cap.takes(n)):
            return None
        k, choice = self.cap(n), self._cost_of_choosing(log10_n, target) if self.rule else 0.0
        sets = int(self.risks.patience * _MOST_VOTES) // (n * (k + 100) + 10**5)
        if self.rule and choice > 0.15 * target and sets >= 8:
            return Reading.of(self._run(self.rule, n, sets, target))
        if choice > 0.15 * target:
            self.reasons[log10_n] = "the choice of k matters there, and whole samples cost too much"

        def allowed(found: list[Estimate]) -> Floats:
            return np.array([max(_PRECISION * target, abs(e.value - target) / 2) for e in found])

        if k < n // 4:
            (found,) = self.risks.excess(n, [k], allowed)
            # While the bias is a small part of the risk, a smaller k does no better.
            if found.value + found.error < target or found.value < 1.25 * self._floor(k):
                return Reading.of(found, choice)
        best = best_fixed_k(self.risks, n, k, _PRECISION, None, target)
        reading = Reading.of(best.excess, choice)
        return reading._replace(low=0) if best.is_beyond_counting else reading

    def at_a_step(self, wanted: float, low: float, high: float) -> float:
        """The risk falls in steps with a small cap. So read at the edges of the wanted step."""
        k, hair = self.cap(size_at(wanted)), 1e-3 * wanted
        starts = [self._start_of(j, low, high) for j in (k, k + 1) if k <= 300]
        edges = (*(start, start - hair) for start in starts if start)
        inside = [t for t in edges if low + hair / 2 < t < high - hair / 2]
        return min(inside, key=lambda t: abs(t - wanted), default=wanted)

    def _start_of(self, k: int, low: float, high: float) -> float | None:
        def beyond(log10_n: float) -> float:
            return 1 if self.cap(size_at(log10_n)) >= k else -1

        if beyond(low) == beyond(high):
            return None
        return min(high, optimize.bisect(beyond, low, high, xtol=1e-5 * low) + 2e-5 * low)

    def _floor(self, k: int) -> float:
        floor = self.risks.exact.floor(k, 0.1)
        return floor.value + floor.error

    def _run(self, rule: Rule, n: int, most: int, target: float) -> Estimate:
        cell, more = None, 8
        while True:
            done = cell.point_sets if cell else 0
            new = run_on_whole_samples(self.risks.exact, rule, n, range(done, done + more))
            cell = cell + new if cell else new
            found = excess_of(cell, 1, self._nodes[2])
            more = min(cell.point_sets, most - cell.point_sets)
            if found.error < max(2 * _PRECISION * target, abs(found.value - target)) or more < 4:
                return found

    def _cost_of_choosing(self, log10_n: float, target: float) -> float:
        """How far k* may fall behind the best k: the noise in a difference of two L_n(k).

        A rule with this excess departs from the Bayes rule most often if it tosses where votes are
        closest. Only those departures are noise.
        """
        weights, margins, _ = self._nodes
        tossed = np.searchsorted(np.cumsum(weights * margins) / 2, target)
        return math.sqrt(weights[: tossed + 1].sum() / 2) * 10 ** (-log10_n / 2)

    @cached_property
    def _nodes(self) -> tuple[Floats, Floats, float]:
        exact = self.risks.exact
        nodes = exact.quadrature.draw(2**14, stream(exact.seed, "margins"))
        order = np.argsort(margins := margin(np.exp(nodes.log_posterior)))
        return np.exp(nodes.log_weight[order]), margins[order], nodes.bayes_risk


def run_on_whole_samples(exact: ExactTier, rule: Rule, n: int, point_sets: range) -> Cell:
    draws = Draws(exact.quadrature, [n], 32, 2048, exact.seed)
    return draws.measure({"adaptive": rule}, score, point_sets)["adaptive"][0]


def data_needed(
    excess: Excess | None,
    ladder: Sequence[Rung],
    bayes_risk: Estimate,
    tolerance: float,
    absolute: bool = False,
    last: float = LARGEST_POWER,
) -> DataNeeded:
    """Where the excess risk crosses the tolerance. With no `excess`, the `ladder` brackets it."""
    target = Estimate(tolerance, 0.0, "exact") if absolute else tolerance * bayes_risk
    if not (target.resolved and target.value > target.error):
        return DataNeeded(tolerance, None, "unknown, since R* is not shown to be above 0")
    rungs = {rung.log10_n: Reading.of(rung.excess) for rung in ladder if rung.excess}
    crossing = Crossing(target, rungs)
    for place in crossing.between if excess else ():  # it can be read more sharply
        del rungs[place]
    if excess:
        read, most = partial(excess.read, target=target.value), 7 if ladder else 20
        crossing.search(read, _FIRST_POWER, last, excess.at_a_step, most)
    at, low, high = crossing.at, crossing.low, crossing.high
    if low is None and high is not None and not crossing.between:
        at, text = high, f"n = {_power(high)} or less"
    elif at is not None:
        text = f"about n = {_power(at)} ({_span(low, high)})"
    elif low is None and high is None:
        text = "unknown, since no size was measured well enough"
    elif high is None and not crossing.between:
        text = f"more than n = {_power(low or 0, math.floor)}"
    else:
        reasons = (excess.reasons.get(t) for t in crossing.between) if excess else ()
        usual = (
            "a close reading there costs too much" if excess else "only powers of ten were tried"
        )
        text = f"{_span(low, high)}: {next(filter(None, reasons), usual)}"
    return DataNeeded(tolerance, at, text, low, high, absolute)


def _span(low: float | None, high: float | None) -> str:
    below, above = low and _power(low, math.floor), high and _power(high, math.ceil)
    if below and above:
        return f"between {below} and {above}"
    return f"above {below}" if below else f"at most {above}" if above else "with no bounds shown"


def _power(log10_n: float, whole: Callable[[float], float] = round) -> str:
    scale = 10 if log10_n < 20 else 1
    return f"10^{whole(round(log10_n * scale, 6)) / scale:g}"
