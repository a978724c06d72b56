"""Densities that were fitted to data, against the libraries that fitted them."""

import numpy as np
import pytest
from scipy import stats

from verify import Distribution, InputError, bayes_risk, check, mixture
from verify.distributions.goodness_of_fit import PILOT, disagreement

pytest.importorskip("sklearn")
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity

KERNELS = ["gaussian", "tophat", "epanechnikov", "exponential", "linear", "cosine"]
MODELS = {
    **{kernel: KernelDensity(kernel=kernel, bandwidth=0.7) for kernel in KERNELS},
    **{
        kind: GaussianMixture(3, covariance_type=kind, random_state=0)
        for kind in ("full", "tied", "diag", "spherical")
    },
}


def data(d):
    return np.random.default_rng(0).normal(5, 1, (40, d)) @ np.triu(np.ones((d, d)))


def assert_same(law, log_density):
    rng = np.random.default_rng(1)
    x = law.sample(PILOT + 20_000, rng)
    assert law.log_density(x[:200]) == pytest.approx(log_density(x[:200]), abs=1e-6)
    assert law.log_density(x[:1] + 1e3)[0] < -100
    assert disagreement(law, x, 1e-6, rng) is None


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("name", MODELS)
def test_scikit_learns_densities(name, d):
    model = MODELS[name].fit(data(d))
    assert_same(mixture([model]), model.score_samples)


@pytest.mark.parametrize("d", [1, 3])
def test_scipys_weighted_kernel_estimate(d):
    kde = stats.gaussian_kde(data(d).T, weights=np.arange(40))
    assert_same(mixture([kde]), lambda x: np.log(kde(x.T)))


def test_from_data_to_a_verdict():
    x = data(1)[:, 0]
    kdes = {"low": stats.gaussian_kde(x), "high": stats.gaussian_kde(x + 2)}
    law = Distribution.from_classes(kdes, priors={"high": 0.7, "low": 0.3})
    grid, step = np.linspace(-5, 20, 50_001, retstep=True)
    expected = np.minimum(0.3 * kdes["low"](grid), 0.7 * kdes["high"](grid)).sum() * step
    found = bayes_risk(law)
    assert abs(found.value - expected) <= found.error
    assert check(law, effort="quick").outcome == "supported"


def test_mistakes_are_named():
    X, y = data(2), np.arange(40) % 2
    with pytest.raises(InputError, match="not fitted"):
        mixture([GaussianMixture()])
    for mistake in (
        lambda: check(X),
        lambda: check((X, y)),
        lambda: check(X, y),
        lambda: Distribution.from_classes([X[y == 0], X[y == 1]]),
        lambda: Distribution.from_classes(X, y),
    ):
        with pytest.raises(InputError, match="Fit a density"):
            mistake()
