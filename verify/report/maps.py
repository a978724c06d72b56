"""A sample in one or two dimensions, over the regions that a classifier gives to each class."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy import ndimage

from verify.base import Floats, InputError, Ints
from verify.report import canvas as c
from verify.report.saving import Plot
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.pictures import Boundaries, Pictures

CLASSIFIERS = ("bayes", "nearest", "adaptive")

_WASH = 0.25
_MOST_KEYED = 12  # classes; more are told apart by the numbers on their regions alone


def regions(which: str, check: Judgement, pictures: Pictures) -> Plot:
    """With the Bayes boundary."""
    if not (drawn := pictures.boundaries):
        raise InputError(f"kind is {which!r}, which needs d <= 2, but d is {check.dim}.")
    titles = {"bayes": "Bayes classifier", "nearest": "1-NN"}
    title = f"{titles.get(which, f'Adaptive rule, k* = {drawn.k_star}')}, n = {len(drawn.y)}"
    x, y, classes, on_a_line = np.array(drawn.x), np.array(drawn.y), check.n_classes, check.dim == 1
    box, grid, bayes = np.ravel(drawn.box), _grid(drawn, which), _grid(drawn, "bayes")
    shown = x
    if on_a_line:  # each class gets a lane, and its points are spread across it
        x, shown = (np.column_stack([x, y + np.linspace(-s, s, len(y))]) for s in (0, 0.3))
        box, bayes = np.append(box, [-0.5, classes - 0.5]), np.repeat(bayes, 2, axis=0)
    height = (2.6 if on_a_line else 3.7) + 0.2 * (min(classes, _MOST_KEYED) // 3)
    with c.canvas(title, "class" if on_a_line else "x₂", (3.7, height)) as (figure, axes):
        axes.imshow(
            np.ma.masked_less(grid, 0),
            cmap=ListedColormap([c.style_of(label)["color"] for label in range(classes)]),
            vmin=-0.5,
            vmax=classes - 0.5,
            alpha=_WASH,
            extent=(box[0], box[1], box[2], box[3]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        edges = np.linspace(box[0], box[1], bayes.shape[1]), np.linspace(box[2], box[3], len(bayes))
        for label in np.unique(bayes[bayes >= 0])[:-1]:
            inside = np.where(bayes < 0, np.nan, bayes == label)
            axes.contour(*edges, inside, [0.5], colors=c.INK, linewidths=1.1)
        for label in range(classes):
            c.keep(axes, f"sample of class {label}", *x[y == label].T)
            axes.plot(*shown[y == label].T, ls="", markersize=3.4, mew=0, **c.style_of(label))
            _region(axes, grid == label, box, label, numbered=classes > 3)
        axes.set(xlim=box[:2], ylim=box[2:])
        c.x_axis(axes, "x" if on_a_line else "x₁")
        axes.locator_params(nbins=5)
        if on_a_line:
            axes.set_yticks(range(0, classes, 1 + classes // 11))
        _key(figure, classes)
    return figure


def _region(axes: Axes, cells: Ints, box: Floats, label: int, numbered: bool) -> None:
    """Keep its cells' centres, and write its class where it is widest."""
    rows, columns = np.nonzero(cells)
    x = box[0] + (box[1] - box[0]) * (columns + 0.5) / cells.shape[1]
    y = box[2] + (box[3] - box[2]) * (rows + 0.5) / len(cells)
    c.keep(axes, f"region of class {label}", x, y if len(cells) > 1 else label)
    if numbered and len(x):
        padded = np.pad(cells, 1 if len(cells) > 1 else ((0, 0), (1, 1)))
        widest = ndimage.distance_transform_edt(padded)[padded].argmax()
        backing = {
            "boxstyle": "round,pad=0.15",
            "facecolor": "white",
            "linewidth": 0,
            "alpha": 0.85,
        }
        axes.text(x[widest], y[widest], str(label), ha="center", va="center", bbox=backing)


def _key(figure: Plot, classes: int) -> None:
    def entry(label: int) -> tuple[Patch, Line2D]:
        style = c.style_of(label)
        return Patch(color=to_rgba(style["color"], _WASH), lw=0), Line2D([], [], ls="", **style)

    keyed = range(classes if classes <= _MOST_KEYED else 0)
    white = Patch(facecolor="white", edgecolor=c.GREY, linewidth=0.6)
    handles: list[Any] = [*map(entry, keyed), Line2D([], [], color=c.INK, linewidth=1.1), white]
    labels = [*(f"class {label}" for label in keyed), "Bayes boundary", "tie, or no density"]
    figure.legend(handles, labels, loc="outside lower center", ncols=2 if classes < 5 else 3)


def _grid(drawn: Boundaries, which: str) -> Ints:
    return np.array([np.repeat(*np.transpose(row)) for row in drawn.grids[which]])
