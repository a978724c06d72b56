"""Tables as text, Markdown and LaTeX, and the table of rules x laws x n."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabulate import LATEX_ESCAPE_RULES, tabulate

from verify.base import one_of
from verify.report.text import MISSING, escaped_markdown
from verify.simulation.grid import Entry
from verify.statistics.rounding import bracketed

_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}
_ON_ONE_PAGE = 40  # rows
_LATEX = str.maketrans({**LATEX_ESCAPE_RULES, "|": r"\textbar{}"})
_SIGNS = {"<=": r"\le", "±": r"\pm", "→": r"\to", "∞": r"\infty", "✓": r"\surd", "✗": r"\times"}
_FORMULA = re.compile(r"(10\^-?[\d.]*\d|\b[CLR]_n\b|\b[Rk]\*|" + "|".join(_SIGNS) + ")")


@dataclass(frozen=True)
class Datum:
    """What one cell holds. Only "maths" is typeset, so users' words stay as they are."""

    text: str
    kind: Literal["words", "maths", "law", "outcome"] = "maths"
    order: float | None = None  # its place when its column is sorted, if it is a number
    note: str = ""  # shown on the page alone


@dataclass(frozen=True)
class Grid:
    header: list[Datum]
    rows: list[list[Datum]]
    notes: Sequence[str] = ()


def grid(entries: Sequence[Entry]) -> Grid:
    """A row for each law and n, and a column for each parameter of a sweep and each rule."""
    parameters = list(dict.fromkeys(*entry.parameters for entry in entries))
    rules = list(dict.fromkeys(entry.rule for entry in entries))
    cells: dict[tuple[Datum, ...], dict[str, Datum]] = {}
    for e in entries:
        swept = (e.parameters.get(key, MISSING) for key in parameters)
        places = (Datum(str(p), "words", None if isinstance(p, str) else p) for p in swept)
        row = Datum(e.law, "law"), *places, Datum(f"{e.n:,}", order=e.n)
        shown = bracketed(e.excess.value, e.excess.error) if e.excess else "not fitted"
        value = e.excess.value if e.excess else None
        cells.setdefault(row, {})[e.rule] = Datum(shown + "*" * e.stopped_short, order=value)
    notes = ["The risk above R*. 0.0123 (4) is 0.0123, give or take 0.0004 with 99% confidence."]
    if any(entry.stopped_short for entry in entries):
        notes.append("* The time allowed ran out before the precision was reached.")
    notes += [f"{e.rule} on {e.law}, n = {e.n:,}: {e.not_fitted}" for e in entries if e.not_fitted]
    rows = [[*row, *(own.get(r, Datum(MISSING)) for r in rules)] for row, own in cells.items()]
    return Grid([Datum(name, "words") for name in ("law", *parameters, "n", *rules)], rows, notes)


def table(entries: Sequence[Entry], style: str) -> str:
    return written(grid(entries), style)


def written(found: Grid, style: str) -> str:
    def cell(datum: Datum) -> str:
        if style == "latex":
            return _latex(datum)
        return escaped_markdown(datum.text) if style == "markdown" else " ".join(datum.text.split())

    layout = _STYLES[one_of("style", style, _STYLES)]
    header, *rows = ([cell(datum) for datum in row] for row in (found.header, *found.rows))
    body = tabulate(rows, header, layout, disable_numparse=True)
    if style == "latex" and len(rows) > _ON_ONE_PAGE:
        body = body.replace("{tabular}", "{longtable}")
    start = {"text": "", "markdown": "\n", "latex": "% "}[style]
    notes = (
        escaped_markdown(n) if style == "markdown" else " ".join(n.split()) for n in found.notes
    )
    return "\n".join([body, *(start + note for note in notes)])


def _latex(datum: Datum) -> str:
    def formula(part: str) -> str:
        part = _SIGNS.get(part, part).replace("*", "^*")
        return f"$10^{{{part[3:]}}}$" if part.startswith("10^") else f"${part}$"

    text = " ".join(datum.text.split())
    parts = _FORMULA.split(text) if datum.kind == "maths" else [text]
    joined = "".join(formula(p) if odd % 2 else p.translate(_LATEX) for odd, p in enumerate(parts))
    return "{}" * text.startswith(("[", "*")) + joined  # or the \\ before it would take that
