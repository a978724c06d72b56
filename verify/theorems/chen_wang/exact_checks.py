"""What must hold at every n. Only these checks can contradict a claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verify.base import Floats
from verify.exact.limits import Limits
from verify.rules.paper import Rule
from verify.simulation.curves import FIXED_KS
from verify.simulation.far_probes import LIKELIEST, FarProbes
from verify.simulation.measurements import Cell
from verify.simulation.plans import show_size
from verify.statistics.bounds import FALSE_ALARMS, chernoff_p, rejections
from verify.statistics.estimate import BARS_FOR_CERTAINTY
from verify.theorems.chen_wang.paired_risk import fixed_excess
from verify.theorems.chen_wang.polling import Polled

ABOUT_THE_RULE = {
    "cap": "The rule's cap is the stated C_n",
    "k_star": "k* is the largest minimiser of L_n(k)",
    "brute_force": "L_n(k) equals a brute-force count",
    "loo_mean": "L_n(k) has the mean that the posteriors predict",
    "polled_votes": "A poll's votes equal a brute-force count",
}
CHECKS = ABOUT_THE_RULE | {
    "risk_mean": "The measured risk has the mean that the posteriors predict",
    "labels": "The labels follow the stated posterior",
    "limits": "R* and R(k) agree with plain averages over the points",
    "sampler": "The drawn neighbours lie as they would in a sample",
    "polled_risk": "A poll of a whole sample finds its risk",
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
    rule: Rule, ladder: list[Cell], limits: Limits, polls: list[Polled], probes: FarProbes
) -> dict[str, ExactCheck]:
    """Run all that have something to compare. A correct rule fails any at most once in 10^6."""
    found = [*_definitions(rule, ladder, probes), *_means(ladder), *_limits(ladder[-1], limits)]
    found += [*_polls(polls, ladder[-1], limits), *_sampler(probes)]
    rejected = rejections(np.array([c.p_value for c in found]), 0.7 * FALSE_ALARMS)
    results = {}
    for name, statement in CHECKS.items():
        if own := [(c, bad) for c, bad in zip(found, rejected, strict=True) if c.check == name]:
            failures = [c.detail for c, bad in own if bad or np.isnan(c.p_value)]
            detail = failures[0] if failures else f"{len(own)} comparisons agree"
            results[name] = ExactCheck(statement, not failures, detail)
    return results


def _definitions(rule: Rule, ladder: list[Cell], probes: FarProbes) -> Iterator[_Comparison]:
    applied = {cell.n: cell["errors"].shape[-1] for cell in ladder}
    curves = [(cell.n, (cell["errors"], cell["k"])) for cell in ladder]
    for n, (errors, chosen) in (*curves, *probes.choices.items()):
        where, same = f"at n = {show_size(n)}", applied.get(n, rule.largest_k(n)) == rule.cap(n)
        yield _Comparison("cap", same, f"it is not {rule.cap.name} {where}")
        is_least = errors == errors.min(axis=-1, keepdims=True)
        largest = (is_least * np.arange(1, errors.shape[-1] + 1)).max(axis=-1)  # equation (10)
        wrong = int((largest != chosen).sum())
        yield _Comparison("k_star", not wrong, f"not on {wrong} of {largest.size} curves {where}")
    for cell in ladder:
        if (differ := cell["mismatches"].max()) >= 0:
            detail = f"{differ} counts differ at n = {show_size(cell.n)}"
            yield _Comparison("brute_force", not differ, detail)


def _polls(polls: list[Polled], top: Cell, limits: Limits) -> Iterator[_Comparison]:
    for found in polls:
        poll, where = found.poll, f"at n = {show_size(found.poll.n)}"
        yield _Comparison("polled_votes", not poll.mismatches, f"{poll.mismatches} differ {where}")
        yield from _tallies("labels", poll.label_tally, f"{where} a polled share")
        for k in (k for k in FIXED_KS if poll.n == top.n and k <= poll.cap):
            polled, whole = poll.excess.at(k), fixed_excess(top, k, limits)
            margin = BARS_FOR_CERTAINTY * (polled.error + whole.error) + np.exp(found.log_missed)
            detail = f"{where} and k = {k} it is {polled.value:.3g}, not {whole.value:.3g}"
            yield _Comparison("polled_risk", abs(polled.value - whole.value) <= margin, detail)


def _sampler(probes: FarProbes) -> Iterator[_Comparison]:
    for n, events in probes.events.items():
        for what, (share, trials) in events.items():
            detail = f"at n = {show_size(n)}, {what} in {share:.0%} of {trials} draws"
            p = chernoff_p(share, min(share, LIKELIEST), trials)
            yield _Comparison("sampler", float(p), detail)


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
