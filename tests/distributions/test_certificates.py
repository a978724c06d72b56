"""Each generated law's constants, against finite differences, tail integrals and sampling."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from verify.distributions.families.parts import MARGINALS
from verify.distributions.goodness_of_fit import PILOT, disagreement
from verify.strategies import FAMILIES, sample_laws, valid_law


@pytest.fixture(scope="module", params=[60, pytest.param(1000, marks=pytest.mark.nightly)])
def laws(request, seed):
    return sample_laws(request.param, seed)


def steepest(law):
    """The largest central-difference gradient of any P_j over a sample."""
    x = law.marginal.sample(2000, np.random.default_rng(0))
    h = 1e-4 / max(law.certificate.lipschitz, 1e-9)
    slopes = [(law.posterior(x + s) - law.posterior(x - s)) / (2 * h) for s in h * np.eye(law.dim)]
    return np.linalg.norm(slopes, axis=0).max()


def test_no_slope_exceeds_the_lipschitz_constant(laws):
    assert [law for law in laws if steepest(law) > law.certificate.lipschitz * (1 + 1e-5)] == []


@pytest.mark.parametrize("family", ["gaussian", "linear", "sinusoid"])
def test_the_lipschitz_constant_is_attained_with_two_classes(family):
    law = valid_law(family, coordinates="stretched")
    assert steepest(law) == pytest.approx(law.certificate.lipschitz, rel=1e-3)


def overlaps_throughout(law, certificate):
    z = np.random.default_rng(0).standard_normal((500, law.dim))
    z *= np.linspace(0, 1, 500)[:, None] / np.linalg.norm(z, axis=1, keepdims=True)
    p = law.posterior(certificate.overlap_centre + certificate.overlap_radius * z)
    return ((p[:, :, None] > 0) & (p[:, :, None] < p[:, None, :])).all(axis=0).any()


def test_one_pair_of_classes_overlaps_throughout_the_ball(laws):
    assert all(law.certificate.overlap_radius > 0 for law in laws)
    assert [law for law in laws if not overlaps_throughout(law, law.certificate)] == []
    law = valid_law("linear")
    assert not overlaps_throughout(law, replace(law.certificate, overlap_radius=10))


def tail_ratio(law):
    """min log f on a far sphere over log P(|X| > b), by summing f over rays beyond it."""
    rng, d = np.random.default_rng(0), law.dim
    x = law.marginal.sample(2000, rng)
    polynomial = "student" in law.name or "-t-" in law.name
    b = 1e120 if polynomial else 1e6 * abs(x).max()
    rays = rng.standard_normal((2 * d + 64, d))
    rays[: 2 * d] = np.vstack([np.eye(d), -np.eye(d)])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    extremes = []
    for sign in (1, -1):  # climb to the heaviest direction, and down to the lightest
        best = rays[np.argmax(sign * law.log_density(b * rays))]
        for step in np.geomspace(0.5, 1e-3, 25 * (d > 1)):
            tries = np.vstack([best, best + step * rng.standard_normal((128, d))])
            tries /= np.linalg.norm(tries, axis=1, keepdims=True)
            best = tries[np.argmax(sign * law.log_density(b * tries))]
        extremes.append(best)
    rays = np.vstack([rays, *extremes])
    radii = b * np.exp(0.5 * np.arange(30))
    logs = law.log_density((radii[:, None, None] * rays).reshape(-1, d)).reshape(30, -1)
    assert np.isfinite(logs).all()
    area = np.log(2 * np.pi ** (d / 2) / special.gamma(d / 2))
    tail = special.logsumexp(logs + d * np.log(radii)[:, None]) + area + np.log(0.5 / len(rays))
    return logs[0].min() / tail


def test_the_tail_exponent_suffices(laws):
    assert [law for law in laws if tail_ratio(law) >= law.certificate.tail_exponent] == []


@pytest.mark.parametrize("marginal", MARGINALS)
def test_the_tail_exponent_is_nearly_the_least(marginal):
    coordinates = "plain" if marginal in ("laplace", "logistic") else "stretched"
    law = valid_law("linear", dim=3, marginal=marginal, coordinates=coordinates)
    assert law.certificate.tail_exponent == pytest.approx(1.1 * tail_ratio(law), rel=0.05)


def test_posteriors_are_probabilities_far_into_the_tails(laws):
    for law in laws:
        x = law.marginal.sample(50, np.random.default_rng(0))
        p = law.posterior(np.vstack([x, 1e6 * x]))
        assert p.shape == (100, law.n_classes)
        assert p.sum(axis=1) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    "law",
    [valid_law("bump", dim=3, marginal=name, coordinates="stretched") for name in MARGINALS]
    + [valid_law(family, dim=2, n_classes=3) for family in FAMILIES[:3]],
    ids=lambda law: law.name,
)
def test_samplers_agree_with_their_densities(law):
    rng = np.random.default_rng(0)
    assert not disagreement(law.marginal, law.marginal.sample(PILOT + 20_000, rng), 1e-6, rng)
