"""The audit of (i)-(iii), on laws whose standing is known from their formulas."""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from scipy.stats import multivariate_normal as normal
from scipy.stats import multivariate_t as student

from verify import Distribution, InputError, affine, audit, catalogue, mixture
from verify.strategies import (
    VIOLATIONS,
    build_law,
    sample_laws,
    valid_law,
    violating_law,
)

classes = Distribution.from_classes
PLANE = normal([0, 0])


def on(marginal, posterior=lambda x: expit(x[:, 0])):
    return Distribution.from_posterior(marginal, posterior)


def along(shape, marginal=PLANE):
    return on(marginal, lambda x: shape(x[:, 0]))


class Underflowing:
    """A SciPy law whose log density is the log of its density."""

    def __init__(self, law):
        self.law = law

    def sample(self, n, rng):
        return self.law.rvs(n, random_state=rng)

    def log_density(self, x):
        return np.log(self.law.pdf(x))


ALL_HOLD = {
    "shared covariance": classes(
        [mixture([normal(m, [[2, 1], [1, 1]]) for m in ms]) for ms in np.arange(8).reshape(2, 2, 2)]
    ),
    "I against 4I": classes([PLANE, normal([0, 0], 4)]),
    "nested ellipses": classes([PLANE, normal([1, 0], [2, 9])]),
    "student": classes([student([0, 0], df=3), student([2, 0], df=3)]),
    "student against normal": classes([student([0, 0], df=3), PLANE]),
    "cauchy": classes([stats.cauchy(), stats.cauchy(3)]),
    "cauchy coordinates": on([stats.cauchy()] * 3),
    "two powers": on([stats.cauchy(), stats.t(5)]),
    "laplace": classes([[stats.laplace()] * 2, [stats.laplace(1), stats.logistic()]]),
    "constant": along(lambda t: np.full(len(t), 0.3)),
    "far apart": classes([stats.norm(), stats.norm(80)]),
    "far apart in the plane": classes([PLANE, normal([300, 400])]),
    "rare and far": classes([PLANE, normal([50, 0])], [0.9999, 0.0001]),
    "narrow in wide": classes([stats.norm(), stats.norm(0, 1e-3)]),
    "skewed": on(stats.skewnorm(4)),
    "cusp in f": on(stats.gennorm(0.5)),
    "steep": along(lambda t: expit(1e3 * t)),
    "ramp": along(lambda t: np.clip(t, 0, 1)),
    "thin ramp": along(lambda t: np.clip(1e4 * t, 0, 1)),
    "wave": along(lambda t: (1 + np.sin(20 * t)) / 2),
    "float32": along(lambda t: expit(3 * t.astype(np.float32))),
    "overflowing": along(lambda t: np.exp(t) / (1 + np.exp(t))),
    "underflowing": classes([Underflowing(stats.norm()), Underflowing(stats.norm(2))]),
    "underflowing plane": classes([Underflowing(PLANE), Underflowing(normal([2, 0], 2))]),
    "underflowing fast": on(Underflowing(stats.gennorm(8))),
    "underflowing tails": classes([stats.hypsecant(), stats.hypsecant(1)]),
}
BROKEN = {
    "density": {
        "uniform": on(stats.uniform()),
        "log-normal": on(stats.lognorm(1)),
        "frechet": on(stats.genextreme(-0.1)),
        "levy": on(stats.levy()),
        "truncated at 10": on(stats.truncnorm(-10, 10)),
        "gap": on(mixture([stats.expon(1), affine(stats.expon(1), -1)])),
        "sqrt on its support": along(lambda t: np.sqrt(t + 1) / 2, stats.uniform()),
        "normal x cauchy": on([stats.norm(), stats.cauchy()]),
        "normal x laplace": on([stats.norm(), stats.laplace()]),
        "laplace x t": on([stats.laplace(), stats.t(5)]),
        "one ridge in 8": on([normal(np.zeros(7)), stats.cauchy()]),
        "underflowing x cauchy": on([Underflowing(stats.norm()), stats.cauchy()]),
        "gumbel": on(stats.gumbel_r()),
        "normal one way": on(stats.exponnorm(1)),
        "ledge": on(mixture([stats.norm(), stats.uniform()], [0.98, 0.02])),
        "zero": on(stats.dweibull(2)),
        "pole": on(stats.dgamma(0.7)),
    },
    "lipschitz": {
        "step": along(lambda t: np.where(t > 0.3, 0.8, 0.1)),
        "small step": along(lambda t: 0.9 * expit(3 * t) + 0.002 * (t > 0.5)),
        "step in the tail": along(lambda t: np.where(t > 6, 0.8, 0.1)),
        "disc": on(PLANE, lambda x: 0.2 + 0.6 * (np.hypot(*x.T) < 0.5)),
        "cusp": along(lambda t: expit(np.sqrt(abs(t)))),
        "chirp": along(lambda t: (1 + np.sin(t**2)) / 2, stats.norm()),
        "saddle": on(PLANE, lambda x: expit(x[:, 0] * x[:, 1])),
        "parabola": on(PLANE, lambda x: expit(x[:, 1] - x[:, 0] ** 2)),
        "crossed": classes([normal([0, 0], [1, 4]), normal([0, 0], [4, 1])]),
        "barely crossed": classes([normal([0, 0], [1, 1.1]), normal([0, 0], [1.1, 1])]),
    },
    "overlap": {
        "half": along(lambda t: np.full(len(t), 0.5)),
        "certain": along(np.zeros_like),
        "tie and an absent class": on(PLANE, lambda x: np.tile([0.5, 0, 0.5], (len(x), 1))),
        "one law twice": classes([stats.t(3), stats.t(3)]),
        "one law written two ways": classes([stats.norm(), stats.Normal()]),
    },
}
TABLE = {name: (law, ()) for name, law in ALL_HOLD.items()} | {
    name: (law, (condition,)) for condition, laws in BROKEN.items() for name, law in laws.items()
}
TABLE["hard step"] = along(lambda t: t > 0), ("lipschitz", "overlap")
TABLE["disjoint"] = classes([stats.uniform(), stats.uniform(2)]), ("density", "overlap")


def violated(law):
    findings = audit(replace(law, certificate=None, name="hidden", breaks=()))
    assert all((f.witness is None) == (f.status == "plausible") for f in findings.values())
    return tuple(name for name, finding in findings.items() if finding.status == "violated")


def moved(law, scale, shift, seed=0):
    rng = np.random.default_rng(seed)
    turn = np.linalg.qr(rng.standard_normal((law.dim, law.dim)))[0]
    return law.affine(turn * scale * np.geomspace(1, 30, law.dim), shift)


@pytest.mark.parametrize("name", TABLE)
def test_known_laws_at_any_location_and_scale(name):
    law, broken = TABLE[name]
    assert violated(law) == broken
    assert violated(moved(law, 1e-9, 1e-5)) == broken
    assert violated(moved(law, 1e8, -1e11)) == broken


@pytest.mark.parametrize("name", catalogue)
def test_catalogue(name):
    assert violated(catalogue[name]) == catalogue[name].breaks


@pytest.mark.parametrize("count", [30, pytest.param(200, marks=pytest.mark.nightly)])
def test_generated_laws_without_their_certificates(count, seed):
    seed = seed if count > 30 else 0  # 5% of 30 laws is too few to leave to chance
    assert [law for law in sample_laws(count, seed) if violated(law)] == []
    pick = random.Random(seed).choice
    laws = [build_law(pick, families=list(VIOLATIONS)) for _ in range(count)]
    found = [violated(law) for law in laws]
    assert all(set(f) <= set(law.breaks) for f, law in zip(found, laws, strict=True))
    assert sum(map(bool, found)) >= 0.95 * count


@pytest.mark.parametrize("family", VIOLATIONS)
def test_each_violation_breaks_its_condition_alone(family):
    assert violated(violating_law(family, dim=2, n_classes=3)) == (VIOLATIONS[family],)


def test_witnesses_are_where_the_fault_is():
    assert audit(TABLE["step"][0])["lipschitz"].witness[0] == pytest.approx(0.3, abs=1e-9)
    assert "jumps by 0.7" in audit(TABLE["step"][0])["lipschitz"].detail
    assert audit(TABLE["cusp"][0])["lipschitz"].witness[0] == pytest.approx(0, abs=1e-9)
    assert audit(TABLE["log-normal"][0])["density"].witness[0] <= 0
    light, heavy = audit(TABLE["normal x cauchy"][0])["density"].witness
    assert abs(light) > 10 * abs(heavy)
    first, second = audit(TABLE["crossed"][0])["lipschitz"].witness
    assert abs(first) == pytest.approx(abs(second), rel=1e-3)


def test_a_certificate_proves_without_a_search():
    law = replace(valid_law("linear"), _log_posterior=None)
    assert [finding.status for finding in audit(law).values()] == ["proved"] * 3


def test_a_derived_law_loses_its_certificate():
    law = valid_law("linear").with_noise_coordinates(1, stats.cauchy())
    assert audit(law)["density"].status == "violated"


def test_the_audit_is_deterministic_and_ignores_labels():
    law = catalogue["ripley"]
    assert audit(law) == audit(law.named("lecture", breaks=["density"]))


def test_only_a_distribution_is_audited():
    with pytest.raises(InputError, match="Use a Distribution"):
        audit("lecture")
