"""A run as a tidy table, as a short summary for a CI page, and as the files for a paper."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from verify.report import tables
from verify.report.concerns import first_lines
from verify.report.contents import Contents
from verify.report.headline import headline
from verify.report.saving import Plot, as_pdf
from verify.report.text import MARK, escaped_markdown
from verify.simulation.grid import Entry
from verify.statistics.estimate import Estimate
from verify.statistics.verdicts import OUTCOMES
from verify.study.runs import Run
from verify.theorems.chen_wang.ladder import Rung

COLUMNS = (
    "law",
    "origin",
    "quantity",
    "cap",
    "n",
    "log10_n",
    "k",
    "value",
    "error",
    "tier",
    "outcome",
)


def table(results: Run) -> str:
    """CSV with one row for each estimate, verdict and finding."""
    swept = {entry.law: entry.parameters for entry in results.comparison}
    parameters = dict.fromkeys(*own for own in swept.values())
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "rule", *map(_as_text, parameters)])
    for name, law in results.laws.items():
        own = [_as_text(swept.get(name, {}).get(key, "")) for key in parameters]
        for row in _rows(results, name):
            at, e = row.at, row.estimate
            log10_n = math.log10(at.n) if isinstance(at, Entry) else at and at.log10_n
            numbers = (e.value, e.error, e.tier) if e else (row.value, "", getattr(at, "tier", ""))
            outcome = row.outcome if e is None or e.resolved else "unresolved"
            cells = (
                row.quantity,
                row.cap,
                at and at.n,
                log10_n,
                row.k,
                *numbers,
                outcome,
                _as_text(row.rule),
            )
            writer.writerow([_as_text(name), law.origin, *cells, *own])
    return text.getvalue()


def summary(results: Run) -> str:
    """Markdown."""
    top, run = headline(results), results.run
    lines = [f"<!-- {MARK} -->", f"## {escaped_markdown(top.title)}", ""]
    lines += [
        f"- **{question}** {escaped_markdown(answer)}" for question, answer in top.answers.items()
    ]
    lines += [
        "",
        f"| claim | {results.support} | inconclusive | contradicted |",
        "|---|--:|--:|--:|",
    ]
    for claim in results.summary.claims.values():
        counts = " | ".join(map(str, claim.overall.values()))
        lines.append(f"| {escaped_markdown(claim.statement)} | {counts} |")
    for own in results.claims.values():
        counts = " | ".join(str(own.counts[outcome]) for outcome in OUTCOMES)
        lines.append(f"| {escaped_markdown(own.statement)} | {counts} |")
    if found := first_lines(results):
        lines += ["", *(f"- {escaped_markdown(line)}" for line in found)]
    study = run.study
    lines += [
        "",
        f"Run {run.number}, {run.finished}, seed {study.seed}, {study.effort} effort.",
    ]
    return "\n".join(lines) + "\n"


def for_a_paper(contents: Contents) -> dict[str, bytes]:
    """Each figure as SVG, PDF and CSV, and each table as LaTeX."""
    files = {
        f"tables/{n}.tex": f"{tables.written(g, 'latex')}\n".encode()
        for n, g in contents.tables.items()
    }
    for name, draw in contents.figures.items():
        files[f"figures/{name}.svg"] = contents.svg(name).encode()
        files[f"figures/{name}.csv"] = _data(figure := draw()).encode()
        files[f"figures/{name}.pdf"] = as_pdf(figure)
    return files


def _data(figure: Plot) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["series", _as_text(figure.x_name), figure.y_name, "99% error"])
    for name, *columns in figure.series:
        for point in zip(*(c.ravel().tolist() for c in np.broadcast_arrays(*columns)), strict=True):
            writer.writerow([_as_text(name), *("" if v != v else _as_text(v) for v in point)])
    return text.getvalue()


class _Row(NamedTuple):
    quantity: str
    estimate: Estimate | None = None
    at: Rung | Entry | None = None
    cap: str | None = None
    k: int | str = ""
    value: float | None = None  # where it has no error
    outcome: str = ""
    rule: str = ""


def _rows(results: Run, name: str) -> Iterator[_Row]:
    yield _Row("standing", outcome=results.outcome_of(name))
    if check := results.distributions.get(name):
        cap = check.settings.cap
        yield _Row("bayes_risk", check.bayes_risk)
        yield from (_Row("floor", g, k=g.k) for g in check.floors)
        yield from (_Row(key, outcome=found.status) for key, found in check.conditions.items())
        yield from (_Row(key, cap=cap, outcome=v.word) for key, v in check.verdicts.items())
        for need in check.data_needed:
            quantity = f"log10_n_within_{100 * need.tolerance:g}_percent"
            yield _Row(quantity, cap=cap, value=need.log10_n)
        yield from _ladder(check.ladder, "", cap)
    for compared in results.caps[name].caps if name in results.caps else ():
        yield from _ladder(compared.ladder, "caps_", compared.name)
        if compared.rate:
            yield _Row("caps_rate", compared.rate, cap=compared.name)
    for key, claim in results.claims.items():
        if name in claim.verdicts:
            yield _Row(f"claim_{key}", outcome=claim.verdicts[name].word)
    for number, lemma in results.lemmas.get(name, {}).items():
        yield _Row(f"lemma_{number}", outcome=lemma.outcome)
    for key, fault in results.faults.get(name, {}).items():
        yield _Row(f"fault_{key}", outcome=fault.outcome)
    for e in (entry for entry in results.comparison if entry.law == name):
        outcome = "not fitted" if e.not_fitted else "stopped short" * e.stopped_short
        yield _Row("rule_excess", e.excess, e, outcome=outcome, rule=e.rule)
        for k, count in (e.chosen_k or {}).items():
            yield _Row("rule_k_count", at=e, k=k, value=count, rule=e.rule)


def _ladder(rungs: Iterable[Rung], prefix: str, cap: str | None) -> Iterator[_Row]:
    for rung in rungs:
        for key in ("excess", "k_star", "loo"):
            if estimate := getattr(rung, key):
                yield _Row(prefix + key, estimate, rung, cap)
        for key in ("k_star_above", "k_star_polled"):
            if k := getattr(rung, key):
                yield _Row(prefix + key, None, rung, cap, value=k)
        yield from (_Row(f"{prefix}fixed_k_excess", e, rung, cap, k) for k, e in rung.fixed.items())


def _as_text(cell: object) -> object:
    """A spreadsheet would run a text that starts with one of these."""
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell
