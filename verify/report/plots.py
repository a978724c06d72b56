"""The plots of one law, from its check and the data for its pictures."""

import math
from collections.abc import Callable
from functools import partial

from matplotlib.ticker import FuncFormatter, NullLocator

from verify.base import InputError
from verify.report import canvas as c
from verify.report import maps
from verify.report.saving import Plot
from verify.report.text import powers
from verify.simulation.best import Best
from verify.statistics.estimate import Estimate
from verify.study.history import EXCESS_ON_EVERY_LADDER
from verify.study.runs import LawRecord
from verify.theorems.chen_wang.judgement import Floor, Judgement
from verify.theorems.chen_wang.pictures import BestOnRung, Pictures

_CAP = "the cap, Cₙ"


def k_star(check: Judgement) -> Plot:
    """k* against n, with the cap."""
    rungs = check.ladder
    with c.canvas("The chosen k", "neighbours, k") as (figure, axes):
        if capped := [(r.log10_n, r.cap) for r in rungs if r.cap]:
            c.line(axes, _CAP, *zip(*capped, strict=True), linestyle="--", color=c.GREY)
        c.bars(axes, "mean k*", c.above_zero(rungs, lambda r: r.k_star), color=c.BLUE)
        for key, label, colour, fill in (
            ("k_star_above", "implied: k* is above", c.GREY, "none"),
            ("k_star_polled", "polled: k* is above", c.RED, c.RED),
        ):
            if bounds := [(r.log10_n, k) for r in rungs if (k := getattr(r, key))]:
                x, y = zip(*bounds, strict=True)
                c.line(axes, label, x, y, ls="", marker="^", color=colour, mfc=fill, markersize=5)
        c.n_axis(axes, rungs)
        c.log_y(axes)
        c.legend(axes, 2)
    return figure


def risk(check: Judgement) -> Plot:
    """Excess risk against n, with the floors that a fixed k never gets under."""
    rungs = check.ladder
    with c.canvas("Risk above R*", c.EXCESS) as (figure, axes):
        c.bars(axes, "the rule", c.above_zero(rungs), color=c.BLUE, zorder=3)
        for k, colour, marker in (("1", c.ORANGE, "s"), ("5", c.GREEN, "D")):
            fixed = [(r.log10_n, e) for r in rungs if (e := r.fixed.get(k)) and c.is_positive(e)]
            c.bars(axes, f"k = {k}", fixed, color=colour, marker=marker, markersize=2.5, lw=0.9)
        if not axes.containers:
            c.n_axis(axes, rungs)
            c.note(axes)
            return figure
        shown = _spread([g for g in check.floors if c.is_positive(g)])
        for g in shown:
            label = "floors of fixed k" if g is shown[0] else None
            c.level(axes, f"g({g.k})", g, label=label, color=c.GREY, linestyle=":", lw=0.9)
        c.n_axis(axes, rungs)
        c.log_y(axes)
        low, high = axes.get_ylim()
        last = math.inf
        for g in shown:
            if last / g.value > (high / low) ** 0.06:  # room for one line of text
                last, along = g.value, ("axes fraction", "data")
                axes.annotate(f"g({g.k})", (1.01, last), xycoords=along, size=8, va="center")
        c.legend(axes)
    return figure


def paths(check: Judgement) -> Plot:
    """L_n(k*) along single growing samples."""
    rungs = [rung for rung in check.ladder if rung.tier == "direct"]
    with c.canvas("Leave-one-out error at k*", "error rate, Lₙ(k*)") as (figure, axes):
        for number, path in enumerate(check.loo_paths):
            x, label = [r.log10_n for r in rungs], None if number else "single samples"
            c.line(axes, f"sample {number + 1}", x, path, color=c.SKY, linewidth=0.7, label=label)
        c.bars(axes, "mean", ((r.log10_n, r.loo) for r in rungs), color=c.BLUE)
        c.level(axes, "R*", check.bayes_risk)
        c.n_axis(axes, rungs)
        c.legend(axes)
    return figure


def errors(check: Judgement, pictures: Pictures) -> Plot:
    """Training, leave-one-out and true error against 1/k."""
    curves = (
        ("training", "training", c.ORANGE, "s"),
        ("loo", "leave-one-out", c.GREEN, "^"),
        ("true", "true", c.BLUE, "o"),
    )
    with c.canvas(f"Errors of k-NN at n = {pictures.n}", "error rate") as (figure, axes):
        for key, label, colour, marker in curves:
            points = zip((1 / k for k in pictures.ks), pictures.errors[key], strict=True)
            c.bars(axes, label, points, color=colour, marker=marker)
        c.level(axes, "R*", check.bayes_risk)
        axes.set_xscale("log")
        c.x_axis(axes, "1/k", "log")
        axes.set_xticks([0.01, 0.1, 1], ["1/100", "1/10", "1"])
        axes.xaxis.set_minor_locator(NullLocator())
        c.legend(axes, 4)
    return figure


def history(record: LawRecord) -> Plot:
    """One estimate in each of the latest runs, with its pooled value."""
    with c.canvas("Run by run", powers(EXCESS_ON_EVERY_LADDER)) as (figure, axes):
        points = ((night.run, night.excess) for night in record.nights)
        c.bars(axes, "each run", points, color=c.BLUE, linestyle="")
        if pooled := record.pooled.get(EXCESS_ON_EVERY_LADDER):
            c.level(axes, "pooled", pooled, linewidth=0.9)
        c.x_axis(axes, "run")
        axes.locator_params("x", integer=True, nbins=5)
        c.legend(axes)
    return figure


def risk_against_k(
    best: Best, n: str, cap: int | None, chosen: tuple[Estimate, Estimate] | None
) -> Plot:
    """`chosen` is the rule's mean k* and its excess risk."""
    with c.canvas(f"Risk above R* at n = {powers(n)}", c.EXCESS) as (figure, axes):
        points = [(k, e) for k, e in best.curve if c.is_positive(e)]
        c.bars(axes, "fixed k", points, color=c.BLUE, markersize=2)
        axes.axvspan(best.low, best.high, color=c.GREEN, alpha=0.18, lw=0, label="the best k")
        c.keep(axes, "the range of the best k", [float(best.low), float(best.high)], math.nan)
        if cap and cap < 10**300:
            axes.axvline(float(cap), linestyle="--", color=c.GREY, label=_CAP)
            c.keep(axes, _CAP, float(cap), math.nan)
        if chosen and c.is_positive(chosen[1]):
            style = {"marker": "D", "markersize": 5, "linestyle": "none", "zorder": 3}
            c.bars(axes, "mean k*", [(chosen[0].value, chosen[1])], 0, color=c.RED, **style)
        axes.set_xscale("log")
        c.x_axis(axes, "neighbours, k", "log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda k, _: c.tick(k)))
        axes.xaxis.set_minor_locator(NullLocator())
        c.log_y(axes) if points else c.note(axes)
        c.legend(axes, 2)
    return figure


def best_on_rung(check: Judgement, best: BestOnRung | None) -> Plot:
    if not best:
        raise InputError("The rule was fitted at no n, so there is no rung to plot.")
    own = next((rung for rung in check.ladder if rung.n == best.n), None)
    chosen = (own.k_star, own.excess) if own and own.k_star and own.excess else None
    return risk_against_k(best, best.n, own.cap if own else None, chosen)


OF_CHECK: dict[str, Callable[[Judgement], Plot]] = {"risk": risk, "k_star": k_star, "paths": paths}
OF_PICTURES: dict[str, Callable[[Judgement, Pictures], Plot]] = {
    "errors": errors,
    **{which: partial(maps.regions, which) for which in maps.CLASSIFIERS},
}


def _spread(floors: list[Floor]) -> list[Floor]:
    """From the smallest k up, each with at least five times the k of the last."""
    kept = floors[:1]
    for g in floors:
        if g.k >= 5 * kept[-1].k:
            kept.append(g)
    return kept
