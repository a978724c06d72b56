"""The report's plots from Python, and what the other commands need not load."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from verify import InputError, catalogue, check
from verify.report.saving import as_svg


@pytest.fixture(scope="module")
def result():
    return check(catalogue["two-gaussians"], effort="quick")


def test_the_risk_plot_draws_the_ladder_with_its_error_bars(result):
    line, _, (bars,) = result.plot().axes[0].containers[0]
    assert list(line.get_xdata()) == [rung.log10_n for rung in result.ladder]
    assert list(line.get_ydata()) == [rung.excess.value for rung in result.ladder]
    heights = [np.ptp(segment[:, 1]) / 2 for segment in bars.get_segments()]
    assert heights == pytest.approx([rung.excess.error for rung in result.ladder])


@pytest.mark.parametrize(("kind", "title"), [("k_star", "The chosen k"), ("nearest", "1-NN")])
def test_other_kinds(result, kind, title):
    figure = result.plot(kind)
    assert isinstance(figure, Figure)
    assert title in as_svg(figure)


def test_a_mistyped_kind_gets_the_nearest(result):
    with pytest.raises(InputError, match="Did you mean 'paths'"):
        result.plot("path")


def test_check_loads_neither_matplotlib_nor_jinja2():
    code = "import sys, verify.cli, verify.api, verify.study.references; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "verify.theorems.chen_wang.judging" in loaded
    assert not {"matplotlib", "jinja2"} & set(loaded)
