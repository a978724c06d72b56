"""A run as a tidy table, and as a short summary for a CI page."""

import csv
import io
import re
from collections.abc import Iterator

from verify.report.headline import headline, problems
from verify.report.text import MARK, Data, fate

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


def table(results: Data) -> str:
    """CSV with one row for each estimate, verdict and finding."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for name, law in results["laws"].items():
        # A spreadsheet would run a cell that starts with one of these.
        cell = f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
        about = {"law": cell, "origin": law["origin"]}
        writer.writerows(_marked(row) | about for row in _rows(results, name))
    return text.getvalue()


def summary(results: Data) -> str:
    """Markdown."""
    top, run = headline(results), results["run"]
    lines = [f"<!-- {MARK} -->", f"## {top.title}", ""]
    lines += [f"- **{question}** {_escaped(answer)}" for question, answer in top.answers.items()]
    lines += ["", "| claim | supported | inconclusive | contradicted |", "|---|--:|--:|--:|"]
    for claim in results["summary"]["claims"].values():
        counts = " | ".join(map(str, claim["overall"].values()))
        lines.append(f"| {_escaped(claim['statement'])} | {counts} |")
    if found := problems(results):
        lines += ["", *(f"- {_escaped(line)}" for line in found)]
    study = run["study"]
    lines += [
        "",
        f"Run {run['number']}, {run['finished']}, seed {study['seed']}, {study['effort']} effort.",
    ]
    return "\n".join(lines) + "\n"


def _rows(results: Data, name: str) -> Iterator[Data]:
    yield {"quantity": "standing", "outcome": results["laws"][name]["standing"]}
    if check := results["distributions"].get(name):
        cap = {"cap": check["settings"]["cap"]}
        yield {"quantity": "bayes_risk", **check["bayes_risk"]}
        yield from ({"quantity": "floor", "tier": "exact", **g} for g in check["floors"])
        for condition, finding in check["conditions"].items():
            yield {"quantity": condition, "outcome": finding["status"]}
        for claim, verdict in check["verdicts"].items():
            yield {"quantity": claim, "outcome": verdict["outcome"], **cap}
        for need in check["data_needed"]:
            quantity = f"log10_n_within_{100 * need['tolerance']:g}_percent"
            yield {"quantity": quantity, "value": need["log10_n"], **cap}
        yield from (row | cap for row in _ladder(check["ladder"], ""))
    for compared in results["caps"].get(name, {"caps": []})["caps"]:
        rate = [{"quantity": "caps_rate", **compared["rate"]}] if compared["rate"] else []
        for row in (*_ladder(compared["ladder"], "caps_"), *rate):
            yield row | {"cap": compared["name"]}
    for number, lemma in results["lemmas"].get(name, {}).items():
        yield {"quantity": f"lemma_{number}", "outcome": lemma["outcome"]}
    for key, found in results["faults"].get(name, {}).items():
        yield {"quantity": f"fault_{key}", "outcome": fate(found)}


def _ladder(rungs: list[Data], prefix: str) -> Iterator[Data]:
    for rung in rungs:
        at = {key: rung[key] for key in ("n", "log10_n", "tier")}
        for key in ("excess", "k_star", "loo"):
            if rung[key]:
                yield {"quantity": prefix + key, **at, **rung[key]}
        if rung["k_star_above"]:
            yield {"quantity": f"{prefix}k_star_above", "value": rung["k_star_above"], **at}
        for k, estimate in rung["fixed"].items():
            yield {"quantity": f"{prefix}fixed_k_excess", "k": k, **at, **estimate}


def _marked(row: Data) -> Data:
    return row if row.get("resolved", True) else row | {"outcome": "unresolved"}


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@#!]|:(?=\S))", r"\\\1", " ".join(text.split()))
