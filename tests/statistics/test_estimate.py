"""An estimate's arithmetic, against SciPy's tests, and its text."""

import math

import numpy as np
import pytest
from scipy import stats

from verify import Estimate
from verify.serial import plain
from verify.statistics.rounding import bracketed, plus_minus

X = np.random.default_rng(0).normal(2, 0.3, 40)
Y = X + np.random.default_rng(1).normal(-0.5, 0.05, 40)


def mean(values, source="same", bias=0):
    return Estimate.mean_of(values, "direct", bias, source)


def test_a_difference_is_paired_only_on_the_same_samples():
    paired = stats.ttest_rel(X, Y).confidence_interval(0.999)
    assert (mean(X) - mean(Y)).error == pytest.approx((paired.high - paired.low) / 2)
    apart = mean(X) - mean(Y, "other")
    assert apart.standard_error == pytest.approx(math.hypot(stats.sem(X), stats.sem(Y)))
    assert (mean(X) - mean(X)).error == 0


def test_bounds_on_bias_add_and_stay_apart_from_the_standard_error():
    found = 2 * mean(X, bias=0.1) - mean(X, bias=0.3) + Estimate(1, 0.05, "exact")
    assert (found.standard_error, found.bias_bound) == pytest.approx((stats.sem(X), 0.55))
    assert (found.value, found.tier) == (pytest.approx(X.mean() + 1), "direct")


def test_a_ratio_holds_fiellers_interval():
    ratio = mean(X) / mean(Y)
    for end in (ratio.value - ratio.error, ratio.value + ratio.error):
        assert 1e-5 < stats.ttest_1samp(X - end * Y, 0).pvalue <= 1e-3
    assert not (mean(X) / mean(Y - Y.mean() + 0.01)).resolved


def test_numbers_mix_in_on_either_side():
    a = mean(X)
    assert [float(e) for e in (1 - a, 1 + a, a * 3, a / 4, 4 / a, -a, a * a)] == pytest.approx(
        [1 - a.value, 1 + a.value, 3 * a.value, a.value / 4, 4 / a.value, -a.value, a.value**2]
    )
    assert (a * a).standard_error == pytest.approx(2 * a.value * stats.sem(X))


def test_format_specifications():
    a = Estimate(0.02431, 0.00062, "direct")
    assert (f"{a}", f"{a:.3f}", f"{a:+.1%}") == (str(a), "0.024 ± 0.001", "+2.4% ± 0.1%")
    assert f"{a:<15.3f}|" == "0.024 ± 0.001  |"


@pytest.mark.parametrize(
    ("value", "error", "text", "in_brackets"),
    [
        (0.09661, 0.00123, "0.0966 ± 0.0013", "0.0966 (13)"),
        (0.0305, 0.0006, "0.0305 ± 0.0006", "0.0305 (6)"),
        (0.000119783, 1e-11, "0.000119783 ± 1e-11", "0.00011978300 (1)"),
        (1.6624e-8, 4e-11, "1.662e-8 ± 4e-11", "0.00000001662 (4)"),
        (0.25, 0, "0.25", "0.25 (0)"),
        (-1e-9, 0.004, "0.000 ± 0.004", "0.000 (4)"),
        (1234.5, 56, "1230 ± 60", "1230 (60)"),
    ],
)
def test_text(value, error, text, in_brackets):
    assert (plus_minus(value, error), bracketed(value, error)) == (text, in_brackets)


def test_a_printed_interval_holds_the_value():
    rng = np.random.default_rng(0)
    for value, error in 10 ** rng.uniform(-20, 3, (2000, 2)):
        shown, bar = map(float, plus_minus(value, error).split(" ± "))
        assert abs(shown - value) <= bar >= error * (1 - 1e-9)
        for spec in (".2g", ".3f", ",.0e"):
            shown, bar = map(float, format(Estimate(value, error, "exact"), spec).split(" ± "))
            assert abs(shown - value) <= bar + 1e-15 * value


def test_only_the_four_fields_are_stored():
    assert list(plain(mean(X))) == ["value", "error", "tier", "resolved"]
