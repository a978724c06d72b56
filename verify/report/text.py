"""How numbers and findings are worded, for every kind of output."""

import math
import re

from verify.distributions.distribution import CONDITIONS
from verify.rules.caps import Cap
from verify.simulation.best import Best
from verify.statistics.estimate import Estimate
from verify.statistics.rounding import plus_minus
from verify.study.runs import Value
from verify.theorems.chen_wang.cap_comparison import CapComparison
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.ladder import Rung
from verify.theorems.chen_wang.needed import DataNeeded
from verify.theorems.chen_wang.pictures import BestOnRung

MISSING = "-"
MARK = "Written by knn-verify"  # near the top of a file that a later run may replace

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
POWER_OF_TEN = re.compile(r"10\^(-?\d+(?:\.\d+)?)")


def powers(text: str) -> str:
    """10^100 as 10¹⁰⁰, for whole exponents."""
    return re.sub(r"10\^(-?\d+)", lambda found: "10" + found[1].translate(_SUPERSCRIPTS), text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def with_error(estimate: Estimate | Value | None) -> str:
    if estimate is None or math.isnan(estimate.value):
        return MISSING
    flag = "" if getattr(estimate, "resolved", True) else " (unresolved)"
    return plus_minus(estimate.value, estimate.error) + flag


def floor(rung: Rung, result: Judgement) -> str:
    """g(C_n), as a power of ten where no float holds it."""
    for g in result.floors:
        if g.k == rung.cap and g.value < 1e-300 and g.log10_value is not None:
            return f"10^{g.log10_value:.0f}"
    return with_error(rung.floor)


def cap(rung: Rung) -> str:
    return f"10^{rung.log10_cap:.0f}" if rung.cap is None else f"{rung.cap:,}"


def k_star(rung: Rung) -> str:
    """What was observed of it: its mean in whole samples, or what a poll saw it exceed."""
    return with_error(rung.k_star) if rung.k_star else above(rung.k_star_polled)


def above(k: int | None) -> str:
    return f"> {k:,}" if k else MISSING


def observed(result: Judgement) -> str:
    """The finite statement that was observed of k*, and how many claims were observed."""
    verdicts = result.verdicts
    count = sum(verdict.was_observed for verdict in verdicts.values())
    seen = verdicts["k_diverges"].observed if "k_diverges" in verdicts else None
    lead = f"{seen.text}. " if seen else ""
    return f"{lead}Observed: {count} of {counted(len(verdicts), 'claim')}."


def evidence(rung: Rung) -> str:
    """Which tier a rung belongs to, and how it was found."""
    names = {"simulated": rung.tier, "coincides": "far, at x"}
    return names.get(rung.status, rung.status)


def outside_hypotheses(result: Judgement) -> str:
    """A sentence for a law that breaks a condition, and nothing for one that breaks none."""
    findings = result.conditions.items()
    broken = [CONDITIONS[name] for name, finding in findings if finding.status == "violated"]
    if not broken:
        return ""
    which = f"Condition {broken[0]} fails" if len(broken) == 1 else f"{' and '.join(broken)} fail"
    return f"{which}, so this law is outside the theorem's hypotheses."


def bracket(check: Judgement, need: DataNeeded) -> str:
    """The sizes that the first release interpolated the data needed between, if it did."""
    known = [rung for rung in check.ladder if (e := rung.excess) and e.error < e.value]
    if need.low or need.high or need.log10_n in (None, *(rung.log10_n for rung in check.ladder)):
        return ""
    below = [rung.n for rung in known if rung.log10_n <= (need.log10_n or 0)]
    above = [rung.n for rung in known[len(below) :]]
    return f" (between {below[-1]} and {above[0]})" if below and above else ""


def briefly(need: DataNeeded) -> str:
    """For a table, whose law's own section or results.json has the rest."""
    return need.text.partition(" (")[0].partition(":")[0].replace("n = ", "")


def best_k(best: Best, n: str) -> str:
    if best.low == 1 and best.high >= best.curve[-1][0]:
        return f"At n = {n} no fixed k is shown to be better than another."
    return (
        f"At n = {n} the best fixed k is about {best.k:,} ({best.low:,} to {best.high:,} may tie), "
        f"and its risk is {with_error(best.excess)} above R*."
    )


def against_the_best(check: Judgement, best: BestOnRung) -> str:
    """How far the rule is from the best fixed k, as far as both are measured."""
    own, least = next((rung.excess for rung in check.ladder if rung.n == best.n), None), best.excess
    if not (own and own.error < own.value and least.value + least.error > 0):
        return best_k(best, best.n)
    if least.error < least.value / 2:
        return f"{best_k(best, best.n)} The rule's excess is {with_error(own / least)} times that."
    times = (own.value - own.error) / (least.value + least.error)
    more = f" The rule's excess is at least {math.floor(times):,} times that."
    return best_k(best, best.n) + more * (times >= 2)


def best_cap(compared: CapComparison) -> str:
    """What the comparison found, at the largest n that all its caps reached."""
    place = min(len(cap.ladder) for cap in compared.caps) - 1
    found = {cap.name: e for cap in compared.caps if place >= 0 and (e := cap.ladder[place].excess)}
    if len(found) < 2:
        return ""
    best, at = min(found, key=lambda name: found[name].value), compared.caps[0].ladder[place].n
    worse = [
        name
        for name, e in found.items()
        if e.value - found[best].value > e.error + found[best].error
    ]
    if not worse:
        return f"At n = {at}, no cap is shown to give a lower risk than another."
    papers = Cap.log_power().name
    other = papers if papers in worse else worse[0]
    return (
        f"At n = {at}, the cap {best} gave the lowest excess risk, {with_error(found[best])}. "
        f"It is shown to beat {counted(len(worse), 'other cap')}, such as {other}, which gave "
        f"{with_error(found[other])}."
    )


def escaped_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@#!]|:(?=\S))", r"\\\1", " ".join(text.split()))
