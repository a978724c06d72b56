"""What all plots share: colours, the axis of n, error bars, and the record of what was drawn."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator
from numpy.typing import ArrayLike

from verify.report.saving import STYLE, Plot, Series, find_fonts
from verify.report.text import powers
from verify.statistics.estimate import Estimate
from verify.study.runs import Value
from verify.theorems.chen_wang.ladder import Rung

# The first seven are Okabe and Ito's, which stay distinct under common colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, INK, GREY = "#56B4E9", "#CC79A7", "#222222", "#777777"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INK, "#A6D400", "#6A1FC2", "#7A4A12")
MARKERS = "os^DvP<X>*h"
EXCESS = "excess risk"


@contextmanager
def sheet(size: tuple[float, float]) -> Iterator[Plot]:
    with matplotlib.rc_context(STYLE):
        yield (figure := Plot(size, layout="constrained"))
        find_fonts(figure)


@contextmanager
def canvas(
    title: str, y: str, size: tuple[float, float] = (3.7, 3.4)
) -> Iterator[tuple[Plot, Axes]]:
    with sheet(size) as figure:
        figure.y_name = y
        yield figure, figure.add_subplot(title=title, ylabel=y)


def x_axis(axes: Axes, name: str, scale: str = "") -> None:
    _plot_of(axes).x_name = name
    axes.set_xlabel(f"{name} ({scale} scale)" if scale else name)


def n_axis(axes: Axes, rungs: Sequence[Rung]) -> None:
    """x is log10 n. With a far tier, which is shaded, that is itself on a log scale."""
    low, high = rungs[0].log10_n, rungs[-1].log10_n
    far = [rung.log10_n for rung in rungs if rung.tier == "far"]
    ticks = list(range(math.ceil(low), int(high) + 1))
    if far:
        axes.set_xscale("log")
        axes.set_xlim(low / 1.2, high * 1.5)
        edge = math.sqrt(far[0] * max(r.log10_n for r in rungs if r.tier != "far"))
        axes.axvspan(edge, high * 1.5, color="#ecece8", zorder=0, lw=0, label="far tier")
        ticks = [power for power in (2, 5, 20, 100, 1000, 10_000, 100_000) if power <= high]
    axes.set_xticks(ticks, [powers(f"10^{power}") for power in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    x_axis(axes, "sample size n", "log log" if far else "log")
    _plot_of(axes).x_name = "log10 n"


def log_y(axes: Axes, percent: bool = False) -> None:
    """Call after drawing: the ticks depend on the range."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: tick(y, percent)))
    axes.yaxis.set_minor_formatter(NullFormatter())


def keep(axes: Axes, name: str, x: ArrayLike, y: ArrayLike, error: ArrayLike = math.nan) -> None:
    """Enter these points among the figure's data."""
    _plot_of(axes).series.append(Series(name, x, y, error))


def bars(
    axes: Axes,
    name: str,
    points: Iterable[tuple[float, Estimate | Value | None]],
    aside: float = 0,
    **style: Any,
) -> None:
    """Estimates with their error bars, drawn `aside` from x. Missing ones are left out."""
    if known := [(x, e.value, e.error) for x, e in points if e]:
        x, y, error = zip(*known, strict=True)
        keep(axes, name, x, y, error)
        style = {"marker": "o", "elinewidth": 0.9, "label": name, **style}
        axes.errorbar([place + aside for place in x] if aside else x, y, error, **style)


def line(axes: Axes, name: str, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    keep(axes, name, x, y)
    style.setdefault("label", name)
    axes.plot(x, y, **style)


def level(axes: Axes, name: str, y: Estimate | Value, **style: Any) -> None:
    """A line across the plot."""
    keep(axes, name, math.nan, y.value, y.error)
    style = {"label": name, "color": INK, "linestyle": "--", **style}
    axes.axhline(y.value, **style)


def above_zero(
    rungs: Iterable[Rung], pick: Callable[[Rung], Estimate | None] = lambda rung: rung.excess
) -> list[tuple[float, Estimate]]:
    """The estimates that a log scale can show."""
    return [(rung.log10_n, e) for rung in rungs if (e := pick(rung)) and is_positive(e)]


def is_positive(estimate: Estimate) -> bool:
    """Whether its error bar lies above 0 by more than rounding."""
    return estimate.value > max(estimate.error, 1e-14)


def style_of(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def note(axes: Axes, text: str = "No risk is measurably\nabove R*.") -> None:
    """Say why there is nothing to draw."""
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=INK)
    axes.set_yticks([])


def legend(axes: Axes, columns: int = 3) -> None:
    """Under the plot, where it covers nothing. The estimates come first."""
    handles, labels = axes.get_legend_handles_labels()
    order = sorted(range(len(handles)), key=lambda place: isinstance(handles[place], Artist))
    if handles:
        keys = ([part[place] for place in order] for part in (handles, labels))
        _plot_of(axes).legend(*keys, loc="outside lower center", ncols=columns)


def as_label(name: str) -> str:
    """A user's name, kept short. A legend would leave out one that starts with an underscore."""
    return " " * name.startswith("_") + (name if len(name) <= 24 else f"{name[:23]}…")


def tick(y: float, percent: bool = False) -> str:
    if 1e-4 <= y < 1e5:
        return f"{100 * y:g}%" if percent else f"{y:g}"
    mantissa, exponent = f"{y:.0e}".split("e")
    return powers(f"{mantissa}·10^{int(exponent)}".removeprefix("1·"))


def _plot_of(axes: Axes) -> Plot:
    return cast(Plot, axes.figure)
