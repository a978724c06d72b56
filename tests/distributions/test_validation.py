"""Validation passes correct samplers, and names the mistake in faulty ones."""

import numpy as np
import pytest
from scipy import special, stats
from scipy.special import expit

from verify import Distribution, InputError, affine, catalogue, mixture, validate
from verify.distributions import validation
from verify.distributions.adapters import as_density
from verify.distributions.goodness_of_fit import PILOT, disagreement


class Mine:
    def __init__(self, sample, log_density):
        self.sample, self.log_density = sample, log_density


def mine(drawn, stated=None, log_factor=0.0):
    """A user's law that samples one law and states the density of another."""
    drawn, stated = as_density(drawn), as_density(stated or drawn)
    return Mine(drawn.sample, lambda x: stated.log_density(x) + log_factor)


def check(law):
    validate(Distribution.from_posterior(law, lambda x: expit(x[:, 0])))


def normal(d, scale=1.0, shift=0.0):
    return affine(stats.multivariate_normal(np.zeros(d)), scale, shift)


def modes(d, weights=None, scale=1.0):
    return mixture([normal(d, scale, -20), normal(d, scale, 20)], weights)


def log_normal(x):
    return stats.norm.logpdf(x).sum(axis=1)


class Triangular(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x

    def _ppf(self, q):
        return q  # should be its square root


CORRECT = {
    "normal": normal(1),
    "far and narrow": normal(2, 1e-3, 1e6),
    "200 dimensions": normal(200),
    "cauchy": [stats.cauchy()] * 3,
    "box": [stats.uniform()] * 5,
    "poles": stats.beta(0.3, 0.3),
    "levy": stats.levy(),
    "two modes": modes(20),
    "thin": affine(normal(2), [[1, 1], [1, 1 + 1e-6]]),
}
SPREAD = {
    "scale": (normal(1, 1.1), normal(1)),
    "shift": (normal(1, 1, 0.1), normal(1)),
    "variance for scale": (normal(3, 4), normal(3, 2)),
    "one scale in 20": (normal(20, [1.3] + [1] * 19), normal(20)),
    "one shift in 20": (normal(20, 1, [0.25] + [0] * 19), normal(20)),
    "scale in 200": (normal(200, 1.05), normal(200)),
    "scale of modes in 20": (modes(20, scale=1.1), modes(20)),
    "weights of modes": (modes(2, [0.4, 0.6]), modes(2)),
    "a mode never drawn": (normal(1, 1, 20), modes(1)),
    "cauchy scale": (stats.cauchy(0, 1.2), stats.cauchy()),
    "tails": (stats.t(5), stats.norm(0, np.sqrt(5 / 3))),
    "correlation": (stats.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]]), normal(2)),
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_samplers_pass(name):
    check(mine(CORRECT[name]))


def test_a_sampler_in_float32_passes():
    check(Mine(lambda n, rng: rng.standard_normal((n, 1), np.float32), log_normal))


@pytest.mark.parametrize("name", SPREAD)
def test_a_sampler_that_disagrees_is_caught(name):
    with pytest.raises(InputError, match="disagrees with its density"):
        check(mine(*SPREAD[name]))


@pytest.mark.parametrize(
    ("law", "factor"),
    [
        (normal(1), np.sqrt(2 * np.pi)),
        (normal(2), 0.95),
        (normal(20), 1.2),
        (modes(5), 2),
        ([stats.expon()] * 30, 0.5),
        (normal(50), (2 * np.pi) ** 25),
    ],
)
def test_a_wrong_constant_is_caught_and_measured(law, factor):
    with pytest.raises(InputError, match="integrates to about") as error:
        check(mine(law, log_factor=np.log(factor)))
    stated = float(str(error.value).split("about ")[1].split(",")[0])
    assert stated == pytest.approx(factor, rel=0.1)


@pytest.mark.parametrize("runs", [10, pytest.param(500, marks=pytest.mark.nightly)])
def test_false_alarms_stay_below_the_level(runs):
    law, level = as_density([stats.t(2), stats.expon()]), 0.05
    rngs = np.random.default_rng(0).spawn(runs)
    alarms = sum(bool(disagreement(law, law.sample(PILOT + 2000, r), level, r)) for r in rngs)
    assert alarms <= stats.binom.isf(1e-6, runs, level)


def on_a_circle(n, rng):
    angle = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (lambda n, rng: stats.norm.rvs(size=n), "ignores its seed"),
        (lambda n, rng: np.random.default_rng(3).normal(size=n), "ignores its seed"),
        (lambda n, rng: rng.poisson(3, n), "is discrete"),
        (lambda n, rng: rng.normal(size=(n, 2)).round(3), "is discrete"),
        (lambda n, rng: rng.normal(size=n).clip(-2.5), "took the value -2.5"),
        (lambda n, rng: np.column_stack([rng.normal(size=n), np.ones(n)]), "coordinate 1"),
        (lambda n, rng: rng.dirichlet([1, 2, 3], n), "only 2 of their 3 dimensions"),
        (lambda n, rng: rng.normal(size=(n, 1)) * [1, 3] + 100, "only 1 of their 2 dimensions"),
        (on_a_circle, "disagrees with its density"),
        (lambda n, rng: np.sort(rng.normal(size=n)), "in order"),
    ],
)
def test_faulty_samplers_are_named(sample, message):
    with pytest.raises(InputError, match=message) as error:
        check(Mine(sample, log_normal))
    assert "test_validation.py, line" in str(error.value)


def test_a_point_outside_the_support_is_shown():
    with pytest.raises(InputError, match=r"drew x = \[-.*where the density is 0"):
        check(mine(stats.norm(2), stats.expon()))


def test_a_users_scipy_law_can_be_wrong():
    with pytest.raises(InputError, match="disagrees with its density"):
        check(Triangular(a=0, b=1)())
    with pytest.raises(InputError, match="periodic"):
        check(stats.vonmises(1))


def test_a_faulty_part_is_found_however_rare_and_deep():
    faulty = affine([stats.norm(), mine(normal(1, 2), normal(1))], 3)
    law = Distribution.from_classes([normal(2), mixture([normal(2), faulty], [0.999, 0.001])])
    with pytest.raises(InputError, match=r"Mine in part \[1\]\[1\]\[1\]"):
        validate(law.with_label_noise(0.1))


@pytest.mark.parametrize(
    "posterior",
    [
        lambda x: expit(x[:, 0] / x[:, 0].std()),
        lambda x: np.random.default_rng().random(len(x)),
        lambda x: special.softmax(x[:, 0]),
    ],
)
def test_a_posterior_must_depend_on_its_own_point_alone(posterior):
    with pytest.raises(InputError, match="two answers"):
        validate(Distribution.from_posterior(stats.norm(), posterior))


def test_a_posterior_that_fails_only_in_the_tail_is_caught():
    with pytest.raises(InputError, match="Return probabilities"):
        validate(Distribution.from_posterior(stats.norm(), lambda x: 0.5 + x[:, 0] / 6.6))


def test_the_catalogue_is_valid_and_only_its_own_samplers_are_tested(monkeypatch):
    tested = []

    def spy(law, *arguments):
        tested.append(law.name)
        return disagreement(law, *arguments)

    monkeypatch.setattr(validation, "disagreement", spy)
    for law in catalogue.values():
        validate(law)
    assert tested == ["BlurredSegment"] * 3
