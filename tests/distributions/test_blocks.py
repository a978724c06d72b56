"""Laws, blocks and Distribution, against SciPy and closed forms."""

import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from verify import Distribution, InputError, affine, mixture
from verify.distributions.adapters import as_density
from verify.distributions.densities import Logistic

COVARIANCE = np.array([[2, 0.6], [0.6, 0.5]])
POINTS = np.random.default_rng(0).normal(0, 3, (50, 2))
PAIR = Distribution.from_classes([stats.norm(-1), stats.norm(1)], [0.2, 0.8])
NEW_MIXTURE = stats.Mixture([stats.Normal(mu=-2), stats.Normal(mu=1)], weights=[0.3, 0.7])
ON_THE_LINE = {
    "norm": (stats.norm(3, 2), stats.norm(3, 2)),
    "laplace": (stats.laplace(-1, 3), stats.laplace(-1, 3)),
    "gamma": (stats.gamma(2), stats.gamma(2)),
    "Normal": (stats.Normal(mu=1, sigma=2), stats.norm(1, 2)),
    "Mixture": (NEW_MIXTURE, NEW_MIXTURE),
    "mixture": (mixture([stats.norm(-2), stats.norm(1)], [0.3, 0.7]), NEW_MIXTURE),
    "multivariate normal": (stats.multivariate_normal(1, 4), stats.norm(1, 2)),
    "multivariate t": (stats.multivariate_t(1, 4, df=3), stats.t(3, 1, 2)),
    "affine": (affine(stats.expon(), 2, 1), stats.expon(1, 2)),
    "logistic": (Logistic(1), stats.logistic()),
}


@pytest.mark.parametrize("name", ON_THE_LINE)
def test_laws_on_the_line_match_scipy(name):
    law, reference = as_density(ON_THE_LINE[name][0]), ON_THE_LINE[name][1]
    rng = np.random.default_rng(0)
    assert law.log_density(POINTS[:, :1]) == pytest.approx(reference.logpdf(POINTS[:, 0]))
    assert law.sample(1, rng).shape == (1, 1)
    for x in (law.sample(5000, rng), law.from_cube(rng.random((5000, law.cube_dim)), rng)):
        assert x.shape == (5000, 1)
        assert stats.kstest(x[:, 0], reference.cdf).pvalue > 1e-6
        assert stats.kstest(1.3 * x[:, 0] + 0.3, reference.cdf).pvalue < 1e-6


@pytest.mark.parametrize(
    "reference",
    [stats.multivariate_normal([1, 2], COVARIANCE), stats.multivariate_t([1, 2], COVARIANCE, 3)],
)
def test_multivariate_laws_match_scipy(reference):
    law = as_density(reference)
    assert law.log_density(POINTS) == pytest.approx(reference.logpdf(POINTS))
    assert law.sample(1, np.random.default_rng(0)).shape == (1, 2)
    assert law.log_density(POINTS[:1]).shape == (1,)


def test_an_affine_map_of_a_normal_is_the_normal_with_its_moments():
    matrix = np.array([[1, 2], [0, -3]])
    law = affine([stats.norm(), stats.norm()], matrix, [5, 6])
    reference = stats.multivariate_normal([5, 6], matrix @ matrix.T)
    assert law.log_density(POINTS) == pytest.approx(reference.logpdf(POINTS))
    x = law.sample(100_000, np.random.default_rng(0))
    assert np.cov(x.T) == pytest.approx(reference.cov, rel=0.03)


def test_coordinates_may_have_very_different_units():
    law = affine([stats.norm(), stats.norm()], [1e-12, 1e12])
    assert law.log_density(np.zeros((1, 2))) == pytest.approx(-np.log(2 * np.pi))


def test_the_laplace_density_does_not_underflow():
    assert as_density(stats.laplace()).log_density(np.array([[1e4]])) == pytest.approx(
        -1e4 - np.log(2)
    )


def test_a_mixture_density_is_right_on_many_points():
    t = np.linspace(-9, 9, 20_001)
    assert np.allclose(ON_THE_LINE["mixture"][0].log_density(t[:, None]), NEW_MIXTURE.logpdf(t))


def test_strata_add_up_to_the_law():
    inner = mixture([stats.norm(), stats.t(3)], [0.999, 0.001])
    law = affine([inner, mixture([inner, stats.norm(4)])], COVARIANCE)
    total = sum(weight * np.exp(part.log_density(POINTS)) for weight, part in law.strata())
    assert len(law.strata()) == 6
    assert np.log(total) == pytest.approx(law.log_density(POINTS))


def test_the_posterior_is_bayes_rule():
    t = POINTS[:, 0]
    assert PAIR.posterior(t)[:, 1] == pytest.approx(expit(2 * t + np.log(4)))
    assert np.array_equal(PAIR.bayes_classifier(t), t > -np.log(2))


def test_the_posterior_is_a_half_between_distant_classes():
    law = Distribution.from_classes([stats.norm(0), stats.norm(80)])
    assert law.posterior([40]).tolist() == [[0.5, 0.5]]
    assert law.log_posterior([0])[0, 1] == pytest.approx(-3200)


def test_samples_have_the_priors_and_the_class_laws():
    x, y = PAIR.sample(20_000, 0)
    assert stats.binomtest(int(y.sum()), len(y), 0.8).pvalue > 1e-6
    for label, mean in enumerate((-1, 1)):
        assert stats.kstest(x[y == label, 0], stats.norm(mean).cdf).pvalue > 1e-6


def test_label_noise_moves_mass_evenly_to_the_other_classes():
    law = Distribution.from_posterior(stats.norm(), lambda x: np.tile([0.7, 0.3, 0], (len(x), 1)))
    assert law.with_label_noise(0.2).posterior([0])[0] == pytest.approx([0.59, 0.31, 0.1])


def test_noise_coordinates_change_the_density_alone():
    law = PAIR.with_noise_coordinates(1, stats.t(3))
    first, second = POINTS.T
    assert law.posterior(POINTS) == pytest.approx(PAIR.posterior(first))
    expected = PAIR.log_density(first) + stats.t(3).logpdf(second)
    assert law.log_density(POINTS) == pytest.approx(expected)


def test_an_affine_distribution_is_the_same_problem():
    t = POINTS[:, 0]
    assert PAIR.affine(-4, 7).posterior(7 - 4 * t) == pytest.approx(PAIR.posterior(t))
    assert PAIR.affine(-4, 7).log_density(7 - 4 * t) == pytest.approx(
        PAIR.log_density(t) - np.log(4)
    )


def test_a_copied_scipy_law_draws_from_the_given_generator():
    copies = [as_density(pickle.loads(pickle.dumps(stats.gamma(2)))) for _ in range(2)]
    draws = [law.sample(5, np.random.default_rng(seed)) for seed, law in enumerate(copies)]
    assert not np.array_equal(*draws)


def test_functions_that_write_to_their_argument_change_nothing():
    class Shifted:
        def sample(self, n, rng):
            return rng.normal(1, 1, n)

        def log_density(self, x):
            x -= 1
            return stats.norm.logpdf(x)

    law, x = Distribution.from_posterior(Shifted(), lambda x: expit(x, out=x)), np.ones((3, 1))
    assert law.log_density(x) == pytest.approx(stats.norm.logpdf(0))
    assert law.posterior(x)[:, 1] == pytest.approx(expit(1))
    assert (x == 1).all()


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ([-0.1, 1.1], r"\[-0.1, 1.1\]"),
        ([np.nan, 1], r"\[nan, 1.0\]"),
        ([0.5, 0.6], r"\[0.5, 0.6\]"),
    ],
)
def test_a_bad_posterior_names_the_law_the_point_and_the_value(row, shown):
    law = Distribution.from_posterior(stats.norm(), lambda x: np.where(x > 9, row, 0.5), "mine")
    with pytest.raises(InputError, match=rf"'mine' is {shown} at x = \[10.0\]"):
        law.posterior([0, 10])
    assert np.isnan(law.log_posterior([0, 10], strict=False)[:, 0]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: as_density(stats.poisson(3)), "is discrete"),
        (lambda: as_density(stats.Binomial(n=4, p=0.5)), "is discrete"),
        (lambda: as_density(stats.multinomial(3, [0.5, 0.5])), "is discrete"),
        (lambda: as_density(stats.dirichlet([1, 2, 3])), "lies on a surface"),
        (lambda: as_density(stats.vonmises_fisher([0, 0, 1])), "lies on a surface"),
        (lambda: as_density(stats.multivariate_normal([0, 0], np.ones((2, 2)), True)), "singular"),
        (lambda: as_density(stats.norm([0, 1])), "array parameters"),
        (lambda: as_density(stats.norm(0, -1)), "scale"),
        (lambda: as_density(stats.t), "missing 1 required"),
        (lambda: as_density(stats.Normal), "Call it"),
        (lambda: as_density("normal"), "Use a continuous scipy.stats"),
        (lambda: affine([stats.norm()] * 2, [[0.1, 0.3], [0.7, 2.1]]), "invertible"),
        (lambda: affine(stats.norm(), 1, [1, 2]), "shift is"),
        (lambda: mixture([stats.norm()] * 2, [1.5, -0.5]), "one positive number"),
        (lambda: Distribution.from_classes([stats.norm()]), "number of classes is 1"),
        (lambda: Distribution.from_posterior(stats.norm(), lambda x: x[:5]), r"shape \(5, 1\)"),
        (lambda: PAIR.with_label_noise(2), "rate is 2"),
        (lambda: PAIR.named("pair", breaks=["lipshitz"]), "Did you mean 'lipschitz'"),
        (lambda: PAIR.posterior(POINTS), r"Use shape \(n, 1\)"),
    ],
)
def test_bad_input_is_refused_with_the_reason(build, message):
    with pytest.raises(InputError, match=message):
        build()
