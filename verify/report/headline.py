"""The answers to a reader's first questions, in words that every output shares."""

from collections import Counter
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal, localcontext
from typing import Any

from verify.report.text import counted
from verify.study.runs import Nights, Run

_ORIGINS = {
    "catalogue": "from the catalogue",
    "file": "from your files",
    "recipe": "given as code",
    "generated": "generated",
    "search": "found by the search for slow laws",
}


@dataclass(frozen=True)
class Headline:
    title: str
    answers: dict[str, str]


def headline(results: Run) -> Headline:
    answers = {
        "Did the theorem hold?": _held(results),
        "On what?": _on_what(results),
        "How far out?": _how_far(results),
        "What changed?": _changed(results),
    }
    if results.nights and results.nights.tried:
        answers["Over all runs?"] = [over_all_runs(results.nights)]
    return Headline(_title(results), {q: " ".join(filter(None, a)) for q, a in answers.items()})


def over_all_runs(nights: Nights) -> str:
    """The bound is rounded up."""
    with localcontext(prec=2, rounding=ROUND_CEILING):
        percent = +Decimal(100 * (nights.share_at_most or 1))
    return (
        f"{counted(nights.tried, 'distinct generated law')} tried since run {nights.since}: every "
        f"claim was observed on {nights.observed:,}, and {nights.contradicted or 'none'} "
        f"contradicted one. With 99% confidence, at most {percent:f}% of such laws "
        "would contradict one."
    )


def _count(results: Run, outcome: str) -> int:
    return sum(results.outcome_of(name) == outcome for name in results.laws)


def _median_k(results: Run) -> str:
    """What was observed of k* on the median law, if on most of them anything was."""
    judged = (c for n, c in results.distributions.items() if results.laws[n].outcome != "control")
    seen = sorted(
        (c.verdicts["k_diverges"].observed for c in judged), key=lambda r: r.k if r else 0
    )
    middle = seen[(len(seen) - 1) // 2] if len(seen) > 2 else None
    return f"k* > {middle.k:,} in a sample of 10^{middle.log10_n:.4g}" if middle else ""


def _title(results: Run) -> str:
    summary, median = results.summary, _median_k(results)
    laws, failed = summary.laws, f"{counted(len(results.failures), 'job')} failed"
    of_all, implied = f"of {counted(len(results.laws), 'law')}", _count(results, "implied")
    seen = f"claim was observed on {_count(results, 'supported'):,} {of_all}"
    held = f"{median} on the median law; every {seen}" if median else f"Every {seen}"
    if implied:
        held = f"Every claim was implied, and none observed, on {implied:,} {of_all}"
    if not results.distributions:
        held = "No results"
    controls = "1 is a control" if laws["control"] == 1 else f"{laws['control']:,} are controls"
    wrong = [
        f"A claim was contradicted on {laws['contradicted']:,} {of_all}"
        * bool(laws["contradicted"]),
        *(
            f"Contradicted: {c.statement}"
            for c in results.claims.values()
            if c.counts["contradicted"]
        ),
        "A lemma was contradicted",
    ]
    return {
        "contradicted": next(filter(None, wrong)),
        "failed": f"{failed}. {held}",
        "fault missed": f"The checks missed {counted(summary.faults['missed'], 'planted fault')}",
        "regressed": f"{counted(summary.regressions, 'regression')}. {held}",
        "unfinished": f"Time ran out. {held}",
        "inconclusive": f"Inconclusive: every {seen}",
        "passed": held + f" ({controls})" * bool(laws["control"]),
    }[summary.outcome]


def _held(results: Run) -> list[Any]:
    summary = results.summary
    laws, lemmas, faults = summary.laws, summary.lemmas, summary.faults
    observed, implied = _count(results, "supported"), _count(results, "implied")
    altered = faults["caught"] + faults["missed"]
    judged = [
        f"Every claim was observed on {counted(observed, 'law')}"
        + f". On {summary.supported_directly:,} of them, no poll was needed" * bool(observed)
        + ".",
        implied and f"On {implied:,} the first release rested on the proof's inequalities.",
        f"Something is contradicted on {laws['contradicted']:,}."
        if laws["contradicted"]
        else f"{'None of its claims' if results.claims else 'No claim'} is contradicted.",
    ]
    return [
        *(judged if results.distributions else ["There are no results."]),
        laws["inconclusive"] and f"On {laws['inconclusive']:,} a claim is inconclusive.",
        laws["control"] and f"As expected, {counted(laws['control'], 'control')} settled nothing.",
        laws["failed"] and f"{counted(laws['failed'], 'law')} could not be run.",
        results.not_run
        and f"Time ran out with {counted(len(results.not_run), 'job')} left; "
        "the same command goes on.",
        lemmas["contradicted"] and f"{counted(lemmas['contradicted'], 'lemma check')} failed.",
        altered and f"The exact checks caught {faults['caught']} of {altered} planted faults.",
    ]


def _on_what(results: Run) -> list[str]:
    origins, checks = Counter(law.origin for law in results.laws.values()), results.distributions
    parts = [f"{origins[key]:,} {words}" for key, words in _ORIGINS.items() if origins[key]]
    said = f"{counted(len(results.laws), 'law')}{': ' * bool(parts)}{', '.join(parts)}."
    if not checks:
        return [said]
    dims, classes = zip(*((check.dim, check.n_classes) for check in checks.values()), strict=True)
    outside = sum(
        any(finding.status == "violated" for finding in check.conditions.values())
        for check in checks.values()
    )
    return [
        said,
        f"The dimension d is {_span(dims)}, with {_span(classes)} classes.",
        f"One of the theorem's three conditions fails on {outside:,} of them." if outside else "",
    ]


def _how_far(results: Run) -> list[str]:
    checks = results.distributions
    drawn = [r for check in checks.values() for r in check.ladder if r.tier == "direct"]
    if not drawn:
        return ["No sample was drawn."]
    top = max(drawn, key=lambda rung: rung.log10_n)
    said = [f"Whole samples were simulated up to n = {top.n}."]
    polled = [
        max(rungs, key=lambda rung: rung.log10_n)
        for check in checks.values()
        if (rungs := [rung for rung in check.ladder if rung.k_star_polled])
    ]
    if polled:
        usual, count = Counter(rung.n for rung in polled).most_common(1)[0]
        said.append(f"Members of a sample of {usual} were polled on {counted(count, 'law')}.")
        said.append(f"On {len(polled) - count:,} it was another size." * (len(polled) > count))
    if median := results.summary.median_data_needed:
        within = f"{median.tolerance:.0%} of the Bayes risk"
        said.append(f"To come within {within}, the median law needs {median.text}.")
    return said


def _changed(results: Run) -> list[str]:
    changes = results.changes
    if not changes:
        return ["This is the first run in its folder."]
    kinds = Counter(item.kind for item in changes.items)
    found = [counted(kinds["regression"], "regression")] if kinds["regression"] else []
    found += [f"{counted(kinds['change'], 'change')} beyond chance"] if kinds["change"] else []
    listed = [
        f"{counted(len(names), 'law')} {key}."
        for key in ("added", "removed", "edited")
        if (names := getattr(changes, key))
    ]
    estimates = f"the {counted(changes.estimates, 'estimate')} that were compared"
    said = f"{' and '.join(found) or 'nothing beyond Monte Carlo noise'}, among {estimates}."
    if not changes.estimates:
        said = ", and ".join([*found, "nothing to compare: no law has a result in both runs."])
    return [
        f"Since run {changes.since}: {said}",
        *listed,
        "The harness or a library changed." if changes.harness_changed else "",
    ]


def _span(values: tuple[int, ...]) -> str:
    return str(min(values)) if min(values) == max(values) else f"{min(values)} to {max(values)}"
