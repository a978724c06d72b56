"""What must hold at every n. Only these checks can contradict a claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verify.base import Floats
from verify.exact.limits import Limits
from verify.rules.paper import Rule
from verify.simulation.curves import FIXED_KS
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import FALSE_ALARMS, chernoff_p, rejections
from verify.statistics.estimate import BARS_FOR_CERTAINTY

ABOUT_THE_RULE = {
    "cap": "The rule's cap is the stated C_n",
    "k_star": "k* is the largest minimiser of L_n(k)",
    "brute_force": "L_n(k) equals a brute-force count",
    "loo_mean": "L_n(k) has the mean that the posteriors predict",
}
CHECKS = ABOUT_THE_RULE | {
    "risk_mean": "The measured risk has the mean that the posteriors predict",
    "labels": "The labels follow the stated posterior",
    "limits": "R* and R(k) agree with plain averages over the points",
}


@dataclass(frozen=True)
class ExactCheck:
    statement: str
    passed: bool
    detail: str  # the first failure, or how much was compared


@dataclass(frozen=True)
class _Comparison:
    check: str
    p_value: float  # 0 or 1 where the comparison is certain
    detail: str


def exact_checks(
    rule: Rule, sizes: tuple[int, ...], ladder: list[Cell], limits: Limits
) -> dict[str, ExactCheck]:
    """Run them all. A correct rule fails any with probability at most 10^-6."""
    found = [*_definitions(rule, sizes, ladder), *_means(ladder), *_limits(ladder[-1], limits)]
    rejected = rejections(np.array([c.p_value for c in found]), 0.9 * FALSE_ALARMS)
    results = {}
    for name, statement in CHECKS.items():
        own = [(c, bad) for c, bad in zip(found, rejected, strict=True) if c.check == name]
        failures = [c.detail for c, bad in own if bad or np.isnan(c.p_value)]
        detail = failures[0] if failures else f"{len(own)} comparisons agree"
        results[name] = ExactCheck(statement, bool(own) and not failures, detail)
    return results


def _definitions(rule: Rule, sizes: tuple[int, ...], ladder: list[Cell]) -> Iterator[_Comparison]:
    applied = {cell.n: cell["errors"].shape[-1] for cell in ladder}
    for n in sizes:
        same = applied.get(n, rule.largest_k(n)) == rule.cap(n)
        yield _Comparison("cap", same, f"it is not {rule.cap.name} at n = {show_size(n)}")
    for cell in ladder:
        where, errors = f"at n = {show_size(cell.n)}", cell["errors"]
        is_least = errors == errors.min(axis=-1, keepdims=True)
        largest = (is_least * np.arange(1, errors.shape[-1] + 1)).max(axis=-1)  # equation (10)
        wrong = int((largest != cell["k"]).sum())
        yield _Comparison("k_star", not wrong, f"not in {wrong} of {largest.size} runs {where}")
        if (differ := cell["mismatches"].max()) >= 0:
            yield _Comparison("brute_force", not differ, f"{differ} counts differ {where}")


def _means(ladder: list[Cell]) -> Iterator[_Comparison]:
    yield from _tallies("labels", ladder[-1]["label_tally"], "a class's share")
    for cell in ladder:
        what = f"at n = {show_size(cell.n)} and k = {{k}} it"
        yield from _tallies("loo_mean", cell["loo_tally"], what)
        yield from _tallies("risk_mean", cell["risk_tally"], what)


def _tallies(check: str, by_set: Floats, what: str) -> Iterator[_Comparison]:
    (observed, predicted, terms, _), reads = by_set.sum(axis=0), by_set[:, -1].max()
    observed, predicted = observed / terms, predicted / terms
    for k, p in enumerate(chernoff_p(observed, predicted, terms[0] / reads)):
        detail = f"{what.format(k=k + 1)} is {observed[k]:.5g}, not {predicted[k]:.5g}"
        yield _Comparison(check, p, detail)


def _limits(top: Cell, limits: Limits) -> Iterator[_Comparison]:
    known = {"R*": limits.bayes_risk} | {f"g({k})": limits.floors[k] for k in FIXED_KS}
    averages, points = top["averages"].mean(axis=0)
    for (name, exact), average, count in zip(known.items(), averages, points, strict=True):
        margin = BARS_FOR_CERTAINTY * exact.error
        nearest = np.clip(average, exact.value - margin, exact.value + margin)
        detail = f"{name} is {exact.value:.5g}, but the points average {average:.5g}"
        p = chernoff_p(average, nearest, count * top.point_sets)
        yield _Comparison("limits", float(p), detail)
