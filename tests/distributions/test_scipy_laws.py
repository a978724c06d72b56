"""SciPy's laws give the Bayes risk that SciPy's own densities imply, or say why they cannot."""

import math
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.stats._distr_params import distcont

from verify import Distribution, InputError, bayes_risk, catalogue, check, validate

Z = stats.Normal()
FAMILIES = dict(distcont)
AWKWARD = ["arcsine", "dgamma", "geninvgauss", "levy_l", "pearson3", "vonmises_line", "wrapcauchy"]


def cdf_risk(first, second, grid):
    """R* for equal priors, from the CDFs: half the sum over fine cells of the lesser mass."""
    masses = [np.diff(law.cdf(grid), prepend=0, append=1) for law in (first, second)]
    return np.minimum(*masses).sum() / 2


def assert_risk(classes, expected, slack=5e-6):
    found = bayes_risk(Distribution.from_classes(classes))
    assert found.resolved
    assert abs(found.value - expected) <= found.error + slack
    assert found.error < 1e-3


@pytest.mark.parametrize(
    ("classes", "expected", "slack"),
    [
        ([stats.truncate(Z, -1, 2), stats.norm(1)], 0.31357, 5e-6),
        ([stats.beta(2, 0.4), stats.beta(2, 2)], 0.20386, 5e-6),
        ([stats.vonmises_line(2, scale=3), stats.vonmises_line(2, 4, 3)], 0.2001, 5e-5),
    ],
    ids=["truncated", "a pole", "a sampler that wraps"],
)
def test_reference_values(classes, expected, slack):
    assert_risk(classes, expected, slack)


@pytest.mark.parametrize(
    ("law", "same"),
    [
        (stats.exp(Z), stats.lognorm(1)),
        (stats.log(stats.Uniform(a=0, b=1)), stats.weibull_max(1)),
        (abs(Z), stats.halfnorm()),
        (Z**2, stats.chi2(1)),
        (stats.order_statistic(stats.Uniform(a=0, b=1), r=2, n=5), stats.beta(2, 4)),
        (3 * Z - 1, stats.norm(-1, 3)),
    ],
    ids=["exp", "log", "abs", "square", "order statistic", "affine"],
)
def test_a_transformed_law_is_its_classic_twin(law, same):
    other = stats.norm(1)
    assert_risk([law, other], cdf_risk(same, other, np.linspace(-20, 60, 800_001)))


@pytest.mark.parametrize("style", ["classic", "new"])
@pytest.mark.parametrize(
    "name",
    [n if n in AWKWARD else pytest.param(n, marks=pytest.mark.nightly) for n in FAMILIES],
)
def test_every_law_with_a_location_and_a_scale(name, style):
    family, shapes = getattr(stats, name), FAMILIES[name]
    law = classic = family(*shapes, loc=-1.5, scale=2.5)
    if name == "vonmises":
        with pytest.raises(InputError, match="periodic"):
            Distribution.from_classes([law, Z])
        return
    with warnings.catch_warnings(action="ignore"):
        if style == "new":
            try:
                made = stats.make_distribution(family)
            except NotImplementedError:
                pytest.skip("SciPy has no new style of this law")
            names = (family.shapes or "").replace(",", " ").split()
            law = 2.5 * made(**dict(zip(names, shapes, strict=True))) - 1.5
        # A wider normal law leads outside a few intervals, whose ends are found on a grid.
        low, middle, high = classic.ppf([0.25, 0.5, 0.75])
        other = stats.norm(middle, high - low)
        grid = other.ppf(np.linspace(1e-9, 1 - 1e-9, 401))
        ends = [end for end in classic.support() if math.isfinite(end)]
        grid = np.sort([*grid, *ends])
        leads = classic.pdf(grid) > other.pdf(grid)
        for i in np.flatnonzero(np.diff(leads)):
            ends += list(np.linspace(grid[i], grid[i + 1], 30))
        expected = cdf_risk(classic, other, np.sort(ends))
    assert_risk([law, other], expected, 2e-5)


def test_a_density_alone_is_enough():
    class Raised(stats.rv_continuous):
        def _pdf(self, x):
            return (1 + np.cos(x)) / (2 * np.pi)

    law = Raised(a=-np.pi, b=np.pi)
    assert_risk([law(), law(loc=2)], integrate.quad(law.pdf, 1, np.pi)[0])


def test_a_density_that_does_not_integrate_to_1_is_named():
    class Half(stats.rv_continuous):
        def _pdf(self, x):
            return stats.norm.pdf(x) / 2

    with pytest.raises(InputError, match=r"integrates to about 0\.5"):
        Distribution.from_classes([Half()(), Z])


def test_a_stable_law():
    law = stats.levy_stable(1.5, 0)
    assert_risk([law, stats.levy_stable(1.5, 0, loc=2)], law.cdf(-1))


@pytest.mark.parametrize(
    "classes",
    [
        lambda: [stats.norm(1e9, 1e-6), stats.norm(1e9 + 2e-6, 1e-6)],
        lambda: [[Z, stats.laplace(1e9 + shift, 1e-6)] for shift in (0, 2e-6)],
        lambda: [stats.beta(0.1, 0.1), Z],
    ],
    ids=["an offset", "in one coordinate", "a steep pole"],
)
def test_a_law_that_floats_cannot_hold_is_refused(classes):
    with pytest.raises(InputError, match=r"(?i)floating point makes X discrete"):
        validate(Distribution.from_classes(classes()))


def test_a_slow_law_says_so_at_once(monkeypatch):
    clock = iter(range(100))
    monkeypatch.setattr("time.thread_time", lambda: next(clock))
    with pytest.warns(UserWarning, match="Expect about .* minutes"):
        validate(catalogue["lecture"])


def test_laws_and_checks_cross_processes():
    law = Distribution.from_classes([stats.gamma(2), stats.truncate(Z, -1, 2)]).with_label_noise(
        0.1
    )
    result = check(law, up_to=1000)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(check, law, up_to=1000).result() == result
    for each in catalogue.values():
        x = each.sample(5, rng=0)[0]
        assert (pickle.loads(pickle.dumps(each)).posterior(x) == each.posterior(x)).all()
