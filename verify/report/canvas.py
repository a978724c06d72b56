"""What all plots share: colours, the axis of n, error bars, and saving as SVG."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from verify.report.text import MARK, Data, powers

# Okabe and Ito's palette, which stays distinct with every common kind of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, INK, GREY = "#56B4E9", "#CC79A7", "#222222", "#777777"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INK, "#8C7A00")
MARKERS = "os^Dv<>P"

_STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # a law's name may hold a $
    "svg.fonttype": "none",
    "svg.hashsalt": "knn-verify",
}


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return as_svg(self)


@contextmanager
def canvas(title: str, size: tuple[float, float] = (3.7, 3.0)) -> Iterator[tuple[Figure, Axes]]:
    with matplotlib.rc_context(_STYLE):
        figure = Plot(size, layout="constrained")
        yield figure, figure.add_subplot(title=title)


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context(_STYLE):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": MARK})
    return _compact(text.getvalue())


def _compact(svg: str) -> str:
    """A third smaller: each style is stated once, and places to a hundredth of a point."""
    styles: dict[str, int] = {}

    def shorten(tag: re.Match[str]) -> str:
        text = re.sub(r' (d|x|y)="[^"]+"', lambda a: re.sub(r"(\.\d\d)\d+", r"\1", a[0]), tag[0])
        return re.sub(
            r' style="([^"]+)"', lambda a: f' class="s{styles.setdefault(a[1], len(styles))}"', text
        )

    svg = re.sub(r'<g id="[^"]*"', "<g", re.sub(r">\s+<", "><", svg))
    svg = re.sub(r"<(use|path|text) [^>]*>", shorten, re.sub(r"\s+", " ", svg))
    rules = "".join(f".s{number}{{{style}}}" for style, number in styles.items())
    return svg.replace("</style>", f"{rules}</style>", 1)


def n_axis(axes: Axes, rungs: Sequence[Data]) -> None:
    """x is log10 n. With a far tier, which is shaded, that is itself on a log scale."""
    low, high = rungs[0]["log10_n"], rungs[-1]["log10_n"]
    far = [rung["log10_n"] for rung in rungs if rung["tier"] == "far"]
    ticks = list(range(math.ceil(low), int(high) + 1))
    if far:
        axes.set_xscale("log")
        axes.set_xlim(low / 1.2, high * 1.5)
        edge = math.sqrt(far[0] * max(r["log10_n"] for r in rungs if r["tier"] != "far"))
        axes.axvspan(edge, high * 1.5, color="#f1f1ee", zorder=0, linewidth=0)
        ticks = [power for power in (2, 5, 20, 100, 1000, 10_000, 100_000) if power <= high]
    axes.set_xticks(ticks, [powers(f"10^{power}") for power in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("n (shaded: far tier)" if far else "n")


def log_y(axes: Axes, percent: bool = False) -> None:
    """Call after drawing: the ticks depend on the range."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _tick(y, percent)))
    axes.yaxis.set_minor_formatter(NullFormatter())


def bars(axes: Axes, points: Iterable[tuple[float, Data | None]], **style: Any) -> None:
    """Estimates with their error bars, at the given x. Missing ones are left out."""
    known = [(x, e["value"], e["error"] or 0) for x, e in points if e and e["value"] is not None]
    if known:
        x, y, error = zip(*known, strict=True)
        axes.errorbar(x, y, error, **{"marker": "o", "elinewidth": 0.9, **style})


def above_zero(rungs: Iterable[Data], key: str, unit: float = 1) -> list[tuple[float, Data | None]]:
    """The estimates that a log scale can show, in multiples of `unit`."""
    return [
        (rung["log10_n"], {"value": e["value"] / unit, "error": e["error"] / unit})
        for rung in rungs
        if (e := rung.get(key)) and is_positive(e)
    ]


def is_positive(estimate: Data | None) -> bool:
    """Whether its error bar lies above 0 by more than rounding."""
    if not (estimate and estimate["value"] and estimate["error"] is not None):
        return False
    return bool(estimate["value"] > max(estimate["error"], 1e-14))


def note(axes: Axes, text: str) -> None:
    """Say why there is nothing to draw."""
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=INK)
    axes.set_yticks([])


def legend(axes: Axes, **style: Any) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(**style)


def _tick(y: float, percent: bool) -> str:
    if 1e-4 <= y < 1e5:
        return f"{100 * y:g}%" if percent else f"{y:g}"
    mantissa, exponent = f"{y:.0e}".split("e")
    return powers(f"{mantissa}·10^{int(exponent)}".removeprefix("1·"))
