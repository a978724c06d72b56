"""Every figure can be read by itself, and can be had with its data."""

import csv
import io
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from scipy import spatial, stats

from tests.report.sample import LONG, NAMES
from verify import Distribution, catalogue
from verify.report import exports, maps, tables
from verify.report.contents import Contents, slug
from verify.report.publishing import Places
from verify.report.saving import as_pdf, as_svg
from verify.report.tables import Datum, Grid
from verify.theorems.chen_wang.pictures import _boundaries

pytestmark = pytest.mark.xdist_group("page")
LECTURE = NAMES["lecture"]


@pytest.fixture(scope="module")
def contents(awkward):
    """With one figure of each kind."""
    found = Contents(awkward)
    kept = ("convergence", "data-needed", slug(LECTURE))
    found.figures = {name: draw for name, draw in found.figures.items() if name.startswith(kept)}
    assert len(found.figures) == 11
    return found


def map_of(law, awkward):
    check = replace(awkward.distributions[LECTURE], n_classes=law.n_classes)
    drawn = replace(
        awkward.pictures[LECTURE], boundaries=_boundaries(law, np.random.default_rng(0))
    )
    return maps.regions("nearest", check, drawn)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_axis_is_labelled_and_a_key_covers_nothing(contents):
    for name, draw in contents.figures.items():
        FigureCanvasAgg(figure := draw()).draw()
        (axes,), (key,) = figure.axes, figure.legends
        assert all((axes.get_xlabel(), axes.get_ylabel())), name
        if figure.x_name == "log10 n":
            assert ("log log scale" in axes.get_xlabel()) == (axes.get_xscale() == "log"), name
        box = key.get_window_extent()
        assert not box.overlaps(axes.get_tightbbox()), name
        assert 0 <= box.x0 < box.x1 <= figure.bbox.width, name


def test_a_map_is_white_where_the_law_has_no_density(awkward):
    figure = map_of(catalogue["lecture"], awkward)
    coloured = np.hstack([[s.x, s.y] for s in figure.series if s.name.startswith("region")])
    assert 0 < coloured.min() < 0.01 < 0.99 < coloured.max() < 1
    assert figure.axes[0].get_xlim()[0] < -0.05
    labels = [label.get_text() for label in figure.legends[0].texts]
    assert labels == ["class 0", "class 1", "Bayes boundary", "tie, or no density"]


def test_ten_classes_can_be_told_apart(awkward):
    law = Distribution.from_classes([stats.multivariate_normal([4 * j, 0]) for j in range(10)])
    (axes,) = map_of(law, awkward).axes
    assert len({line.get_marker() for line in axes.lines}) == 10
    assert spatial.distance.pdist([to_rgb(line.get_color()) for line in axes.lines]).min() > 0.2
    places = {label.get_text(): label.get_position()[0] for label in axes.texts}
    assert places == pytest.approx({str(j): 4 * j for j in range(10)}, abs=4)


def test_a_name_in_chinese_draws_without_warnings(contents):
    with warnings.catch_warnings(action="error"):
        assert LONG[:5] in as_svg(contents.figures["convergence"]())
        assert as_pdf(contents.figures["convergence"]()).startswith(b"%PDF")


def test_an_export_has_each_figure_with_its_data_and_each_table(contents, tmp_path, monkeypatch):
    few = Contents(contents.results)
    few.figures = {
        name: contents.figures[name] for name in ("convergence", f"{slug(LECTURE)}_caps")
    }
    monkeypatch.setattr("verify.report.publishing.Contents", lambda results: few)
    monkeypatch.setattr("verify.report.publishing.page", lambda *_: "")
    Places(tmp_path / "out", export=tmp_path / "paper").write(few.results)
    names = {path.name for path in (tmp_path / "paper").glob("*/*")}
    assert {f"{name}.{kind}" for name in few.figures for kind in ("svg", "pdf", "csv")} < names
    assert {"claims.tex", "laws.tex", "nights.tex", f"{slug(LECTURE)}_ladder.tex"} < names
    text = Path(tmp_path, "paper/figures", f"{slug(LECTURE)}_caps.csv").read_text()
    header, *rows = csv.reader(io.StringIO(text))
    assert header == ["series", "log10 n", "excess risk", "99% error"]
    assert [[name, *map(float, numbers)] for name, *numbers in rows] == [
        [cap.name, rung.log10_n, rung.excess.value, rung.excess.error]
        for cap in few.results.caps[LECTURE].caps
        for rung in cap.ladder
    ]


def test_every_figure_has_data_and_none_of_it_is_a_formula(contents):
    for name, draw in contents.figures.items():
        _, *rows = csv.reader(io.StringIO(exports._data(draw())))
        assert len(rows) >= 2, name
        assert not any(row[0].startswith("=") for row in rows)


def test_latex_typesets_formulas_and_leaves_names_as_text():
    rows = [[Datum("[a]_n & 10^5%", "law"), Datum("k* <= C_n at 10^-4.5 ± 1")]]
    written = tables.written(Grid([Datum("law"), Datum("R*")], rows), "latex")
    assert r"{}[a]\_n \& 10\^{}5\% & $k^*$ $\le$ $C_n$ at $10^{-4.5}$ $\pm$ 1 \\" in written
    assert "longtable" in tables.written(Grid([Datum("a"), Datum("b")], rows * 41), "latex")
