"""What must hold at every n. Only these checks can contradict a claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verify.claims.statistics import FALSE_ALARMS, chernoff_p, rejections
from verify.claims.verdicts import ADAPTIVE_CLAIMS, CLAIMS
from verify.knn.rule import Rule
from verify.simulation.direct import DirectLadder
from verify.simulation.plans import show_size
from verify.simulation.probes import Tally
from verify.theory.estimates import SURE
from verify.theory.limits import Limits

# What each check states, and the claims whose evidence rests on it.
CHECKS = {
    "cap": ("The rule's cap is the stated C_n", ADAPTIVE_CLAIMS),
    "k_star": ("k* is the largest minimiser of L_n(k)", ADAPTIVE_CLAIMS),
    "brute_force": ("L_n(k) equals a brute-force count", ADAPTIVE_CLAIMS),
    "loo_mean": ("L_n(k) has the mean that the posteriors predict", ADAPTIVE_CLAIMS),
    "risk_mean": ("The measured risk has the mean that the posteriors predict", tuple(CLAIMS)),
    "labels": ("The labels follow the stated posterior", tuple(CLAIMS)),
    "limits": ("R* and R(k) agree with plain averages over the points", tuple(CLAIMS)),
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
    rule: Rule, sizes: tuple[int, ...], direct: DirectLadder, limits: Limits
) -> dict[str, ExactCheck]:
    """Run them all. A correct rule fails any with probability at most 10^-6."""
    found = [*_definitions(rule, sizes, direct), *_means(direct), *_limits(direct, limits)]
    rejected = rejections(np.array([c.p_value for c in found]), 0.9 * FALSE_ALARMS)
    results = {}
    for name, (statement, _) in CHECKS.items():
        own = [(c, bad) for c, bad in zip(found, rejected, strict=True) if c.check == name]
        failures = [c.detail for c, bad in own if bad or np.isnan(c.p_value)]
        detail = failures[0] if failures else f"{len(own)} comparisons agree"
        results[name] = ExactCheck(statement, bool(own) and not failures, detail)
    return results


def _definitions(rule: Rule, sizes: tuple[int, ...], direct: DirectLadder) -> Iterator[_Comparison]:
    applied = {rung.n: rung.errors.shape[-1] for rung in direct.rungs}
    for n in sizes:
        same = applied.get(n, rule.largest_k(n)) == rule.cap(n)
        yield _Comparison("cap", same, f"it is not {rule.cap.name} at n = {show_size(n)}")
    for rung in direct.rungs:
        where = f"at n = {show_size(rung.n)}"
        is_least = rung.errors == rung.errors.min(axis=-1, keepdims=True)
        largest = (is_least * np.arange(1, rung.cap + 1)).max(axis=-1)  # equation (10)
        wrong = int((largest != rung.chosen).sum())
        yield _Comparison("k_star", not wrong, f"not in {wrong} of {largest.size} runs {where}")
        if rung.mismatches is not None:
            detail = f"{rung.mismatches} counts differ {where}"
            yield _Comparison("brute_force", not rung.mismatches, detail)


def _means(direct: DirectLadder) -> Iterator[_Comparison]:
    yield from _tally("labels", direct.labels, "a class's share")
    for rung in direct.rungs:
        for check, tally in (("loo_mean", rung.loo), ("risk_mean", rung.risk)):
            yield from _tally(check, tally, f"at n = {show_size(rung.n)} and k = {{k}} it")


def _tally(check: str, tally: Tally, what: str) -> Iterator[_Comparison]:
    observed, predicted = tally.observed / tally.terms, tally.predicted / tally.terms
    for k, p in enumerate(chernoff_p(observed, predicted, tally.terms / tally.reads)):
        detail = f"{what.format(k=k + 1)} is {observed[k]:.5g}, not {predicted[k]:.5g}"
        yield _Comparison(check, p, detail)


def _limits(direct: DirectLadder, limits: Limits) -> Iterator[_Comparison]:
    for k, (average, points) in direct.averages.items():
        exact = limits.floors[k] if k else limits.bayes_risk
        margin = SURE * exact.error
        nearest = np.clip(average, exact.value - margin, exact.value + margin)
        name = f"g({k})" if k else "R*"
        detail = f"{name} is {exact.value:.5g}, but the points average {average:.5g}"
        yield _Comparison("limits", float(chernoff_p(average, nearest, points)), detail)
