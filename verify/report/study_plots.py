"""The plots that set laws, rules or caps side by side."""

from collections.abc import Iterable, Sequence

from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from verify.report import canvas as c
from verify.report.saving import Plot
from verify.report.slowness import slowest
from verify.simulation.grid import Entry
from verify.study.runs import Run
from verify.theorems.chen_wang.cap_comparison import CapComparison
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.ladder import Rung

_MOST_NAMED, _MOST_GREY = 4, 600


def convergence(results: Run) -> Plot:
    """Every law's excess risk as a share of its Bayes risk, against n."""
    checks = results.distributions
    curves = {
        name: [(x, e / best.value) for x, e in curve]
        for name, check in checks.items()
        if c.is_positive(best := check.bayes_risk)
        if len(curve := c.above_zero(check.ladder)) > 1
    }
    named = [*results.lemmas, *(name for name in curves if results.laws[name].named)]
    labels = {name: c.as_label(name) for name in named if name in curves}
    labels = dict(list(labels.items())[:_MOST_NAMED])
    labels |= {n: "the slowest law" for n in slowest(results)[:1] if n in curves.keys() - labels}
    title = "How far the rule's risk is above R*"
    with c.canvas(title, "excess risk, as a share of R*", (5.2, 4.0)) as (figure, axes):
        for number, (name, label) in enumerate(labels.items()):
            c.bars(axes, name, curves[name], label=label, zorder=3, **c.style_of(number))
        if others := [name for name in curves if name not in labels][:_MOST_GREY]:
            lines = [[(x, e.value) for x, e in curves[name]] for name in others]
            alpha = min(0.5, 2.5 / len(lines) ** 0.5)
            axes.add_collection(LineCollection(lines, colors=c.GREY, linewidths=0.6, alpha=alpha))
            axes.plot([], [], color=c.GREY, linewidth=0.6, label="other laws")
        for name in others:
            c.keep(axes, name, *zip(*((x, e.value, e.error) for x, e in curves[name]), strict=True))
        if checks:
            c.n_axis(axes, _usual_ladder(checks.values()))
        else:
            axes.set(xticks=[], xlabel="sample size n")
        if not curves:
            unmeasured = "On no law are both R* and\nthe excess risk measurably above 0."
            c.note(axes, unmeasured if checks else "No results.")
            return figure
        axes.axhline(0.01, color=c.INK, linestyle=":", linewidth=0.9, label="1% of R*")
        c.log_y(axes, percent=True)
        low, high = axes.get_ylim()
        if low < 30 and high > 1e-4:
            axes.set_ylim(max(low, 1e-4), min(high, 30))
        c.legend(axes, 3 if sum(map(len, labels.values())) < 16 * len(labels) else 2)
    return figure


def data_needed(checks: list[Judgement]) -> Plot:
    """For each n, how many of these laws are within each tolerance of R*."""
    rungs, counted = _usual_ladder(checks), f"laws, of {len(checks)}"
    with c.canvas("Laws that are near R* by n", counted, (5.2, 3.4)) as (figure, axes):
        by_tolerance = zip(*(check.data_needed for check in checks), strict=True)
        for needs, colour, dashes in zip(by_tolerance, c.COLOURS, ("-", "--"), strict=False):
            sizes = sorted(filter(None, (need.log10_n or need.high for need in needs)))
            x = [rungs[0].log10_n, *sizes, max(rungs[-1].log10_n, *sizes, 0)]
            y = [*range(len(sizes) + 1), len(sizes)]
            style = {"linestyle": dashes, "drawstyle": "steps-post", "color": colour}
            c.line(axes, f"within {needs[0].tolerance:.0%}", x, y, **style)
        c.n_axis(axes, rungs)
        axes.set_ylim(0, 1.03 * len(checks))
        axes.locator_params("y", integer=True)
        c.legend(axes)
    return figure


def caps(compared: CapComparison) -> Plot:
    """Each cap's excess risk against n, on the same samples."""
    with c.canvas("Risk above R* under each cap", c.EXCESS, (4.6, 3.8)) as (figure, axes):
        for number, cap in enumerate(compared.caps):
            # Caps that agree would hide each other, so each is moved a little to the side.
            aside = 0.12 * ((number + 0.5) / len(compared.caps) - 0.5)
            style = c.style_of(number) | {"label": c.as_label(cap.name)}
            c.bars(axes, cap.name, c.above_zero(cap.ladder), aside, **style)
        c.n_axis(axes, max((cap.ladder for cap in compared.caps), key=len))
        c.log_y(axes) if axes.containers else c.note(axes)
        c.legend(axes, 4)
    return figure


def comparison(entries: Sequence[Entry]) -> Plot:
    """Each rule's excess risk against n, with a panel for each law, or else against a sweep."""
    rules, sizes = list(dict.fromkeys(e.rule for e in entries)), sorted({e.n for e in entries})
    shared = set.intersection(*(set(e.parameters) for e in entries))
    swept = next(iter(shared)) if len(shared) == len(sizes) == 1 else None
    panels: dict[str, list[Entry]] = {}
    for entry in entries:
        panels.setdefault(f"n = {entry.n:,}" if swept else entry.law, []).append(entry)
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    with c.sheet((1.6 + 3.2 * columns, 0.3 + 2.7 * rows)) as figure:
        figure.y_name = c.EXCESS
        for place, (title, own) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(
                rows, columns, place, title=c.as_label(title), ylabel=c.EXCESS
            )
            for number, rule in enumerate(rules):
                points = [
                    (e.parameters[swept] if swept else e.n, e.excess)
                    for e in sorted(own, key=lambda e: e.n)
                    if e.rule == rule and e.excess and c.is_positive(e.excess)
                ]
                c.bars(axes, f"{title}: {rule}", points, **c.style_of(number))  # type: ignore[arg-type]
            c.x_axis(axes, swept or "sample size n", "" if swept else "log")
            if not swept:
                axes.set_xscale("log")
                axes.set_xticks(sizes, [f"{n:,}" for n in sizes])
                axes.tick_params("x", which="minor", bottom=False, labelbottom=False)
            c.log_y(axes) if axes.containers else c.note(axes)
        keys = [Line2D([], [], **c.style_of(number)) for number in range(len(rules))]
        figure.legend(keys, [c.as_label(rule) for rule in rules], loc="outside right upper")
    return figure


def _usual_ladder(checks: Iterable[Judgement]) -> tuple[Rung, ...]:
    """The longest of those that end first. The few that go further would squash the rest."""
    ladders = [check.ladder for check in checks]
    return min(ladders, key=lambda rungs: (rungs[-1].log10_n, -len(rungs)))
