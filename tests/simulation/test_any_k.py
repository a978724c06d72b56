"""R_n(k) - R* at every k and n, against quadrature, closed forms and whole samples."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial import KDTree

from benchmarks.laws import DISC, LAPLACE, SKEWED
from verify import (
    Distribution,
    InputError,
    best_k,
    catalogue,
    excess_risk,
    limit_gap,
    limit_risk,
    rules,
    simulate,
)
from verify.exact import any_k, lines
from verify.exact.limits import quadrature_for
from verify.simulation import fixed_k

norm = stats.norm


def on_the_line(classes, priors, n, k):
    """By the CDFs: the ball's radius by bisection, its mass by Gauss's rule, the vote in full."""
    quantiles = (np.arange(3000) + 0.5) / 3000
    x = np.concatenate([law.ppf(quantiles) for law in classes])[:, None]
    joint = np.array([p * law.pdf(x[:, 0]) for law, p in zip(classes, priors, strict=True)]).T
    regret = (joint.max(axis=1, keepdims=True) - joint) / joint.sum(axis=1, keepdims=True)
    z, weights = special.roots_hermitenorm(6)
    mass = stats.beta.ppf(norm.cdf(z), k + 1, n - k)

    def parts(r):
        pairs = zip(classes, priors, strict=True)
        return np.stack([p * (law.cdf(x + r) - law.cdf(x - r)) for law, p in pairs], axis=2)

    low, high = np.full((2, len(x), len(z)), [[[-15.0]], [[10.0]]])
    for _ in range(24):
        short = parts(np.exp(middle := (low + high) / 2)).sum(axis=2) < mass
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    shares = parts(np.exp(high))
    shares /= shares.sum(axis=2, keepdims=True)
    tallies = np.indices([k + 1] * (len(classes) - 1)).reshape(len(classes) - 1, -1).T
    tallies = np.column_stack([tallies, k - tallies.sum(axis=1)])[tallies.sum(axis=1) <= k]
    leads = tallies == tallies.max(axis=1, keepdims=True)
    log_ways = special.gammaln(k + 1) - special.gammaln(tallies + 1).sum(axis=1)
    wins = np.exp(np.log(shares.clip(1e-300)) @ tallies.T + log_ways) @ (leads.T / leads.sum(1)).T
    losses = (wins * regret[:, None]).sum(axis=2) @ weights / weights.sum()
    return losses @ np.repeat(priors, len(quantiles)) / len(quantiles)


def line_case(classes, n, k):
    priors = np.full(len(classes), 1 / len(classes))
    law = Distribution.from_classes(classes)
    return law, n, k, lambda: (truth := on_the_line(classes, priors, n, k), 1e-3 * truth)


def by_scipy(law, n, k, sets):
    """Whole samples, with SciPy's tree and a plain vote, scored by the posterior."""
    rng, found = np.random.default_rng(1), []
    for _ in range(sets):
        x, y = law.sample(n + 2000, rng)
        p = law.posterior(x[n:])
        votes = np.eye(law.n_classes)[y[KDTree(x[:n]).query(x[n:], k)[1]]].sum(axis=1)
        answers = (votes + rng.random(votes.shape)).argmax(axis=1)
        found.append(np.mean(p.max(axis=1) - p[np.arange(2000), answers]))
    return np.mean(found), 2 * stats.sem(found)


def sampled_case(law, n, k, sets):
    return law, n, k, lambda: by_scipy(law, n, k, sets)


def expansion(n, k):
    truth = math.pi / 16 / k + (k / n) ** 2 / math.pi
    return DISC, n, k, lambda: (truth, 1e-3 * truth)


def students(dim, centres):
    return Distribution.from_classes(
        [stats.multivariate_t(np.eye(dim)[0] * c, df=2) for c in centres]
    )


LOGISTIC = Distribution.from_posterior(
    stats.multivariate_normal(np.zeros(5)), lambda x: special.expit(2 * x[:, 0])
)
CASES = {
    "d = 1": (SKEWED, 10**6, 20_001, lambda: (5.386e-6, 5e-9)),
    "d = 1, Cauchy": line_case([stats.cauchy(), stats.cauchy(2)], 3000, 101),
    "d = 1, three classes": line_case([norm(-2), norm(), stats.t(2, 2)], 1000, 40),
    "d = 2": expansion(10**11, 10**7),
    "d = 2, Student, three classes": sampled_case(students(2, (-2, 0, 2)), 2000, 41, 3000),
    "d = 5": sampled_case(LOGISTIC, 5000, 31, 2000),
    "d = 5, Student, three classes": sampled_case(students(5, (-2, 0, 2)), 2000, 21, 2000),
}


@cache
def truth_of(case):
    return CASES[case][3]()


def covers(case, seeds, **options):
    (law, n, k, _), (truth, doubt) = CASES[case], truth_of(case)
    found = [excess_risk(law, n, k, seed, **options) for seed in range(seeds)]
    misses = sum(abs(e.value - truth) > e.error + doubt for e in found)
    mean, error = np.mean([[e.value, e.error] for e in found], axis=0) / truth
    print(
        f"{case}: {misses} of {seeds} missed; {mean:.4f} ± {error:.3f}, doubt {doubt / truth:.4f}"
    )
    return stats.binomtest(misses, seeds, 0.01, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("case", ["d = 1, three classes", "d = 2"])
def test_a_few_seeds(case):
    assert covers(case, 3, tier="far")


@pytest.mark.nightly
@pytest.mark.parametrize("case", CASES)
def test_200_seeds(case):
    assert covers(case, 200, precision=0.15)


@pytest.mark.nightly
def test_200_seeds_of_simulate_with_test_points_where_votes_are_close():
    found = (simulate(SKEWED, rules.knn(101), 1000, seed, 0.2).entries[0] for seed in range(200))
    misses = sum(abs(entry.excess.value - 1.11e-3) > entry.excess.error for entry in found)
    print(f"simulate: {misses} of 200 missed")
    assert stats.binomtest(misses, 200, 0.01, alternative="greater").pvalue > 0.01


def test_wide_balls_in_five_dimensions_own_up_to_their_error():
    law, n, k, _ = CASES["d = 5, Student, three classes"]
    truth, doubt = by_scipy(law, n, k, 60)
    integral = any_k.BallIntegral(quadrature_for(law, 0), n, [k], np.random.default_rng(0))
    (found,), *_ = integral.measure(256)
    assert abs(found.value - truth) <= found.error + doubt


def test_a_ball_of_the_wrong_mass_is_caught(monkeypatch):
    right = any_k._log_masses
    monkeypatch.setattr(any_k, "_log_masses", lambda *given: right(*given) + 0.3)
    assert not covers("d = 2", 2, precision=0.05)  # the fault adds about 11%


def test_lines_that_count_a_point_twice_are_caught(monkeypatch):
    right = lines.Lines._along

    def unshared(self, direction, *given):
        return right(lines.Lines(self.quadrature, self.steps[[direction]], None), 0, *given)

    monkeypatch.setattr(lines.Lines, "_along", unshared)
    assert not covers("d = 2", 2, precision=0.1)


@pytest.mark.parametrize(
    ("law", "n", "k", "truth", "doubt"),
    [
        (SKEWED, 10**3, 101, 1.1100e-3, 1e-6),
        (SKEWED, 10**4, 301, 3.5774e-4, 4e-7),
        (SKEWED, 10**4, 1405, 9.993e-5, 1e-7),
        (SKEWED, 10**6, 20_001, 5.386e-6, 5e-9),
        (SKEWED, 10**6, 57_400, 2.356e-6, 2e-9),
        (SKEWED, "1e9", "10,000,001", 1.1167e-8, 1e-11),
        (SKEWED, 10**6, 10**6, 1 / 3 - 0.14495277, 0),  # everyone votes for the commoner class
        (LAPLACE, 50, 9, 0.0433, 0.0011),
        (LAPLACE, 1000, 1, 0.0854, 0.0009),
        (LAPLACE, 10**4, 101, 0.00367, 0.00012),
        (LAPLACE, 10**4, 301, 0.00790, 0.00021),
        (DISC, 10**5, 1455, 2.08e-4, 3e-6),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_reference_values(law, n, k, truth, doubt):
    found = excess_risk(law, n, k)
    assert abs(found.value - truth) <= found.error + doubt
    assert found.error <= 0.05 * found.value


@pytest.mark.parametrize("seed", range(2))
def test_a_vote_of_everyone_between_equal_classes_is_a_toss(seed):
    found = excess_risk(catalogue["two-gaussians"], 10**8, 10**8, seed, precision=0.3)
    assert abs(found.value - (0.5 - norm.cdf(-1))) <= found.error


def test_a_list_keeps_its_order_and_pairs_its_errors():
    far, near, again = excess_risk(SKEWED, 10**4, np.array([1405, 301, 1405]))
    assert far == again
    assert abs(near.value - 3.5774e-4) <= near.error
    a, b = excess_risk(SKEWED, 10**4, (k for k in (301, 331)))
    assert (a - b).standard_error < a.standard_error / 3
    assert (a - b).value > (a - b).error


@pytest.mark.parametrize("distance", ["manhattan", "chebyshev"])
def test_balls_of_other_distances_agree_with_whole_samples(distance):
    far, direct = (
        excess_risk(LAPLACE, 1000, 61, distance=distance, tier=tier, precision=0.1)
        for tier in ("far", "direct")
    )
    assert abs(far.value - direct.value) <= (far - direct).error < 0.25 * far.value


def test_a_heavy_tail_beside_a_light_one_is_followed():
    """Far along a Cauchy coordinate a ball spans both classes, on a mass like sqrt(k / n)."""
    law = SKEWED.with_noise_coordinates(1, stats.cauchy())
    near = excess_risk(law, 10**5, 101, precision=0.3, tier="direct") - limit_gap(law, 101)
    far = excess_risk(law, 10**27, 10**12, precision=1) * 10**6
    assert abs(far.value - near.value) <= far.error + near.error
    assert 0.5 < far.value / near.value < 2


@pytest.mark.nightly
def test_a_boundary_where_three_classes_meet():
    angles = 2 * np.pi * np.arange(3) / 3
    centres = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    law = Distribution.from_classes([stats.multivariate_normal(c) for c in centres])
    # The boundary is three rays. Across each, the log odds of two classes have slope 2 sqrt 3, and
    # k g(k) tends to the integral of f / slope, whatever the third class's share.
    t = np.linspace(0, 10, 10_001)
    f = (2 * norm.pdf(t - 1) * norm.pdf(3**0.5) + norm.pdf(t + 2) * norm.pdf(0)) / 3
    truth = 3 * np.trapezoid(f, t) / (2 * 3**0.5) / 10**8
    found = limit_gap(law, 10**8)
    assert abs(found.value - truth) <= found.error < 0.03 * truth


@pytest.mark.parametrize("k", [2001, 10**14 + 1])
def test_the_limit_has_no_ceiling(k):
    gap, risk = limit_gap(catalogue["triangle"], k), limit_risk(catalogue["triangle"], k)
    assert abs(gap.value - 1 / (4 * (k + 2))) <= gap.error < 0.02 * gap.value
    assert abs(risk.value - 1 / 4 - 1 / (4 * (k + 2))) <= risk.error


def test_a_vote_too_long_to_count_is_bounded():
    found = excess_risk(catalogue["triangle"], 10**400, 10**320)
    assert found.value - found.error <= 0 < found.error < 1e-15


@pytest.mark.parametrize(("n", "k", "excess"), [(10**4, 1405, 9.993e-5), (10**6, 57_400, 2.356e-6)])
def test_the_best_k(n, k, excess):
    best = best_k(SKEWED, n)
    assert best.k == pytest.approx(k, rel=0.2)
    assert k / 2 < best.low <= k <= best.high < 2 * k
    assert abs(best.excess.value - excess) <= best.excess.error + 0.01 * excess
    assert f"{best.k:,}" in repr(best)


@pytest.mark.nightly
def test_a_best_k_too_large_to_count_is_refused():
    with pytest.raises(InputError, match=r"best k may be above 10\^15"):
        best_k(SKEWED, 10**30, precision=1)


def test_on_pure_noise_every_k_may_tie():
    best = best_k(catalogue["pure-noise"], 100)
    assert (best.low, best.high, best.excess.value) == (1, 99, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": []}, "number of ks is 0"),
        ({"k": [3, 0]}, "k is 0"),
        ({"k": 2.5}, "k is 2.5"),
        ({"k": [3, 10**7]}, r"k is 10\^7, but n is only 10\^6"),
        ({"k": 10**5, "tier": "direct"}, "k, in the direct tier"),
        ({"k": 3, "precision": 0}, "precision is 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        excess_risk(SKEWED, 10**6, **arguments)


def test_no_sample_is_drawn_that_could_not_beat_the_balls(monkeypatch):
    quadrature = quadrature_for(catalogue["two-gaussians"], 0)
    given = quadrature, 2000, [101], np.random.default_rng(0), "euclidean", False, any_k.within(1)
    (found,) = fixed_k.on_whole_samples(*given)
    assert fixed_k.on_whole_samples(*given, to_beat=found.error)
    monkeypatch.setattr(fixed_k, "Index", None)
    assert fixed_k.on_whole_samples(*given, to_beat=1e-12) == []
