"""Results as terminal text. Users' words go in as `Text`, so that rich never reads markup."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from verify.base import printable
from verify.distributions.distribution import CONDITIONS, Distribution
from verify.report import text
from verify.report.concerns import first_lines
from verify.report.headline import headline
from verify.report.text import with_error
from verify.statistics.verdicts import Verdict
from verify.study.runs import Run
from verify.theorems.chen_wang.cap_comparison import CapComparison
from verify.theorems.chen_wang.faults import Planted
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.lemmas import Lemma
from verify.theorems.chen_wang.pictures import BestOnRung

_STYLES = {
    **dict.fromkeys(("supported", "proved", "plausible", "caught"), "bold green"),
    **dict.fromkeys(("inconclusive", "violated"), "bold yellow"),
    **dict.fromkeys(("contradicted", "missed"), "bold red"),
    "no effect": "dim",
}


def answer(result: Judgement) -> RenderableType:
    """A check in plain words, on one screen."""
    verdicts, papers = result.verdicts, result.settings.cap is not None
    reasons = [verdict.reason for verdict in verdicts.values()]
    rows = (
        (v.outcome, f"{v.statement.partition(', (')[0]} ({name}).\n{reason}")
        for (name, v), reason in zip(verdicts.items(), _said_once(reasons), strict=True)
    )
    notes = [
        f"R* is the Bayes risk, the least error rate of any rule: {with_error(result.bayes_risk)}.",
        "k* is the k that the rule chooses. L_n(k*) is its leave-one-out error." * papers,
        "g(k) is how far the risk of a fixed k stays above R*." * papers,
        "This is about the sizes tried, and is no limit. A fixed k never reaches R*."
        * (not papers and result.outcome == "supported"),
        "A poll simulates some points of a huge sample, and only their neighbours."
        * ("poll" in "".join(reasons)),
        text.outside_hypotheses(result),
        *(f"Not fitted at n = {r.n}. {r.reason}" for r in result.ladder if r.reason),
        *(
            f"Data needed to come within {need.tolerance:.0%} of R*: {need.text}."
            for need in result.data_needed[-1:]
        ),
    ]
    return Group(_opening(result), "", _findings(rows), "", *map(Text, filter(None, notes)))


def check(result: Judgement, best: BestOnRung | None) -> RenderableType:
    """R*, the conditions, the ladder, the verdicts and the data needed."""
    settings = result.settings
    rule = settings.rule or f"cap {settings.cap}, {settings.distance} distance"
    title = Text.assemble(
        (result.name, "bold"),
        f": d = {result.dim}, {result.n_classes} classes; {rule}; "
        f"{settings.effort} effort, seed {settings.seed}",
    )
    bayes_risk = Text(f"Bayes risk R* = {with_error(result.bayes_risk)} (exact)")
    parts: list[RenderableType] = [
        _opening(result),
        title,
        Text(text.observed(result), "bold"),
        bayes_risk,
        "",
    ]
    parts.append(
        _findings(
            (f"{CONDITIONS[name]} {name}", finding.status, finding.detail)
            for name, finding in result.conditions.items()
        )
    )
    if outside := text.outside_hypotheses(result):
        parts.append(Text(outside))
    parts.append(_ladder(result))
    if any(rung.status == "coincides" for rung in result.ladder):
        parts += [Text("far, at x: the neighbours equal the point x in floating point.", "dim"), ""]
    for rung in result.ladder:
        if rung.status == "not fitted":
            parts += [Text(f"Not fitted at n = {rung.n}. {rung.reason}", "yellow"), ""]
    parts.append(_findings((name, v.outcome, _why(v)) for name, v in result.verdicts.items()))
    parts.append("")
    if checks := result.exact_checks.values():
        passed = sum(exact.passed for exact in checks)
        parts.append(Text(f"Exact checks: {passed} of {len(checks)} passed."))
    if best:
        parts.append(Text(text.against_the_best(result, best)))
    for needed in result.data_needed:
        parts.append(Text(f"To come within {needed.tolerance:.0%} of R*: {needed.text}."))
    return Group(*parts)


def caps(comparison: CapComparison) -> RenderableType:
    """Each cap's k* and excess risk at its largest n, and its fitted rate."""
    table = _table("cap", "n", "C_n", "k*", "excess risk", "rate in n", "known rate")
    for cap in comparison.caps:
        top = cap.ladder[-1]
        cells = (top.n, text.cap(top), text.k_star(top), with_error(top.excess))
        table.add_row(Text(cap.name), *cells, with_error(cap.rate), cap.known_rate)
    title = Text.assemble((comparison.name, "bold"), ": every cap on the same samples (direct)")
    rate = "The rate is the slope of log excess risk against log n."
    return Group(Text(text.best_cap(comparison), "bold"), title, table, Text(rate))


def lemmas(found: Mapping[str, Lemma], verbose: bool) -> RenderableType:
    rows = (
        (f"Lemma {number}", lemma.outcome, lemma.statement + f"\n{lemma.detail}" * verbose)
        for number, lemma in found.items()
    )
    return Group(_tally([lemma.outcome for lemma in found.values()], "lemma"), _findings(rows))


def faults(found: Mapping[str, Planted], verbose: bool) -> RenderableType:
    rows = (
        (name, fault.outcome, fault.description + f"\nby {fault.by}" * (verbose and fault.caught))
        for name, fault in found.items()
    )
    return Group(_tally([f.outcome for f in found.values()], "planted fault"), _findings(rows))


def study(results: Run) -> RenderableType:
    """The first screen of the report, and what makes the run fail."""
    top = headline(results)
    style = "bold green" if results.summary.outcome == "passed" else "bold red"
    answers = Table.grid(padding=(0, 2))
    answers.add_column(no_wrap=True, style="bold")
    for row in top.answers.items():
        answers.add_row(*map(Text, row))
    return Group(Text(top.title, style), answers, *map(Text, first_lines(results)))


def laws(catalogue: Mapping[str, Distribution]) -> RenderableType:
    table = _table("name", "d", "classes", "breaks", "source")
    for name, law in catalogue.items():
        breaks = ", ".join(CONDITIONS[condition] for condition in law.breaks)
        table.add_row(Text(name), str(law.dim), str(law.n_classes), breaks, Text(law.source))
    table.columns[0].no_wrap = True
    return table


def as_text(shown: RenderableType) -> str:
    lines = _record(shown).export_text().splitlines()
    return printable("\n".join(line.rstrip() for line in lines))


def as_html(shown: RenderableType) -> str:
    frame = '<pre style="line-height:1.25;overflow-x:auto">{code}</pre>'
    return _record(shown).export_html(inline_styles=True, code_format=frame)


def _record(shown: RenderableType) -> Console:
    console = Console(record=True, width=100, file=io.StringIO(), force_jupyter=False)
    console.print(shown)
    return console


def _opening(result: Judgement) -> Text:
    outcomes = [verdict.outcome for verdict in result.verdicts.values()]
    count, rule = outcomes.count(result.outcome), result.settings.rule
    which = f"{count} of {text.counted(len(outcomes), 'claim')}"
    how = {"supported": "observed", "inconclusive": "not settled", "contradicted": "shown false"}
    subject = f"for {rule} on {result.name}" if rule else f"on {result.name}"
    said = f"{result.outcome.capitalize()}: {which} {how[result.outcome]} {subject}."
    return Text(said, _STYLES[result.outcome])


def _said_once(reasons: list[str]) -> Iterator[str]:
    """Several claims often fall short for one cause, which is then given with the first."""
    said: set[str] = set()
    for reason in reasons:
        sentences = re.split(r"(?<=\.) ", reason)
        yield " ".join(s for s in sentences if s not in said) or "For the same reason."
        said.update(sentences)


def _tally(outcomes: list[str], noun: str) -> Text:
    counts = ", ".join(f"{count} {word}" for word, count in Counter(outcomes).items())
    return Text(f"Of {text.counted(len(outcomes), noun)}: {counts}.", "bold")


def _why(verdict: Verdict) -> str:
    lines = [f"{verdict.statement}.", verdict.reason]
    lines += [tier.reason for tier in verdict.tiers.values() if tier.reason != verdict.reason]
    implied = [f"Implied, not observed: {verdict.implied.text}."] if verdict.implied else []
    return "\n".join(lines + implied)


def _findings(rows: Iterable[tuple[str, ...]]) -> Table:
    """Each row ends with a status and its detail."""
    grid = Table.grid(padding=(0, 2))
    for *names, status, detail in rows:
        grid.add_row(*names, Text(status, _STYLES[status]), Text(detail))
    for column in grid.columns[:-1]:
        column.no_wrap = True
    return grid


def _ladder(result: Judgement) -> Table:
    if result.settings.cap is None:
        table = _table("n", "its k", "excess risk", "tier")
        for rung in result.ladder:
            table.add_row(rung.n, text.k_star(rung), with_error(rung.excess), text.evidence(rung))
        return table
    table = _table("n", "C_n", "k* observed", "implied", "excess risk", "floor g(C_n)", "tier")
    for rung in result.ladder:
        ks = (text.k_star(rung), text.above(rung.k_star_above))
        risks = (with_error(rung.excess), text.floor(rung, result))
        table.add_row(rung.n, text.cap(rung), *ks, *risks, text.evidence(rung))
    return table


def _table(*headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(header, overflow="fold")
    return table
