"""A table of rules x laws x n, with the errors in brackets."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabulate import tabulate

from verify.base import one_of
from verify.report.text import MISSING, escaped_markdown
from verify.simulation.grid import Entry
from verify.statistics.rounding import bracketed

_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex"}


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def grid(entries: Sequence[Entry]) -> Grid:
    """A row for each law and n, and a column for each parameter of a sweep and each rule."""
    parameters = list(dict.fromkeys(key for entry in entries for key in entry.parameters))
    rules = list(dict.fromkeys(entry.rule for entry in entries))
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for e in entries:
        row = e.law, *(str(e.parameters.get(key, MISSING)) for key in parameters), f"{e.n:,}"
        shown = bracketed(e.excess.value, e.excess.error) if e.excess else "not fitted"
        cells.setdefault(row, {})[e.rule] = shown + "*" * e.stopped_short
    notes = ["The risk above R*. In brackets is its 99% error, in units of the last digit."]
    if any(entry.stopped_short for entry in entries):
        notes.append("* The time allowed ran out before the precision was reached.")
    notes += [f"{e.rule} on {e.law}, n = {e.n:,}: {e.not_fitted}" for e in entries if e.not_fitted]
    rows = [[*row, *(own.get(rule, MISSING) for rule in rules)] for row, own in cells.items()]
    return Grid(["law", *parameters, "n", *rules], rows, notes)


def table(entries: Sequence[Entry], style: str) -> str:
    def cell(text: str) -> str:
        return escaped_markdown(text) if style == "markdown" else " ".join(text.split())

    found, layout = grid(entries), _STYLES[one_of("style", style, _STYLES)]
    header, *rows = ([cell(text) for text in row] for row in (found.header, *found.rows))
    body = tabulate(rows, header, layout, disable_numparse=True)
    start = {"text": "", "markdown": "\n", "latex": "% "}[style]
    return "\n".join([body, *(start + cell(note) for note in found.notes)])
