import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from verify import Cap, InputError, adaptive_k, loo_errors
from verify.neighbours import votes
from verify.neighbours.search import DISTANCES


def brute_force(x, y, k_max, p=2):
    """L_n(k) as exact fractions, with tied votes shared."""
    distances = cdist(x, x, "minkowski", p=p)
    np.fill_diagonal(distances, np.inf)
    errors = [Fraction(1)] * k_max
    for own, voters in zip(y, y[distances.argsort(axis=1)], strict=True):
        for k in range(k_max):
            counts = np.bincount(voters[: k + 1], minlength=y.max() + 1)
            if counts[own] == counts.max():
                errors[k] -= Fraction(1, len(y) * int((counts == counts.max()).sum()))
    return errors


def sample(n=60, d=2, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.integers(classes, size=n)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("classes", [1, 2, 3, 10, 300])
def test_every_k_matches_brute_force(classes, distance):
    x, y = sample(classes=classes)
    expected = brute_force(x, y, 59, DISTANCES[distance])
    assert loo_errors(x, y, 59, distance=distance).tolist() == [float(e) for e in expected]
    largest = max(k + 1 for k, error in enumerate(expected) if error == min(expected))
    assert adaptive_k(x, y, 59, distance=distance) == largest


def test_fractional_ties_are_compared_exactly():
    for seed in range(150):
        x, y = sample(n=9, classes=4, seed=seed)
        errors = brute_force(x, y, 8)
        assert adaptive_k(x, y, 8) == 8 - errors[::-1].index(min(errors))


def test_self_is_removed_by_index():
    assert [loo_errors([0, 0, 5, 6], [0, 1, 1, 1], 1, rng)[0] for rng in (None, 1, 2)] == [0.5] * 3


def test_the_largest_minimiser_wins():
    assert adaptive_k([0, 1, 2, 10, 11, 12], [0, 0, 0, 1, 1, 1], 3) == 3


def test_k_max_defaults_to_the_papers_cap():
    x = np.arange(1000.0)
    assert adaptive_k(x, np.zeros(1000)) == 5


def test_a_tied_vote_gives_each_label_half_the_time():
    neighbours, labels = np.array([[0, 1]]), np.array([[0], [1]], np.uint8)
    assert votes.vote_losses(neighbours, labels, np.array([[0.0, 1.0]]))[0, 1] == 0.5
    # One end is always wrong. The other end and the middle each have a tied vote.
    for middle in (0, 1):
        tossed = [loo_errors([-1, 0, 2], [0, middle, 1], 2, seed)[1] for seed in range(400)]
        assert np.mean(tossed) == pytest.approx(2 / 3, abs=0.04)
        assert len(set(tossed)) > 1


@pytest.mark.parametrize("digits", [0, 2])
def test_rounded_data_sorted_by_label_leak_nothing(digits):
    x = np.round(np.random.default_rng(0).normal(size=4000), digits)
    for rng in (None, 1):
        np.testing.assert_allclose(loo_errors(x, np.repeat([0, 1], 2000), 9, rng), 0.5, atol=0.05)


@pytest.mark.parametrize("labellings", [1, 5, 64, 70])
def test_many_labellings_match_numpy(labellings):
    rng = np.random.default_rng(labellings)
    labels = rng.integers(4, size=(50, labellings), dtype=np.uint8)
    neighbours, losses = rng.integers(50, size=(50, 300)), rng.random((50, 4))
    coins = votes.draw_coins(rng, labels.shape)
    counts = np.eye(4, dtype=int)[labels[neighbours]].cumsum(axis=1)
    leads = counts == counts.max(axis=-1, keepdims=True)
    tied, own = leads.sum(axis=-1), (leads * np.eye(4)[labels][:, None]).any(axis=-1)
    wrong = ~own | (coins[:, None] * tied >= votes.COIN_SIDES)
    found = votes.count_errors(np.arange(50), neighbours, labels, 4, coins)
    np.testing.assert_array_equal(found, wrong.sum(axis=0).T)
    shared = (leads * losses[:, None, None]).sum(axis=-1) / tied
    np.testing.assert_allclose(votes.vote_losses(neighbours, labels, losses), shared.sum(axis=0).T)


def test_labels_and_points_in_any_usual_form():
    pandas = pytest.importorskip("pandas")
    x, y = sample(classes=2)
    x = np.round(x * 1e5)
    expected = [float(e) for e in brute_force(x, y, 7)]
    names = np.array(["cat", "dog"])[y]
    for labels in (names, names.tolist(), y == 1, 3 + 14 * y, -y, y / 2, pandas.Series(names)):
        assert loo_errors(x, labels, 7).tolist() == expected
    for points in (x.tolist(), x.astype(int), x.astype("f4"), pandas.DataFrame(x), x.copy("F")):
        assert loo_errors(points, y, 7).tolist() == expected


@pytest.mark.parametrize(
    ("x", "y", "k", "message"),
    [
        ([0, 1, 2], [0, 1, 0], 3, "k_max is 3, but with n = 3"),
        ([0, 1, 2], [0, 1, 0], 0, "k_max is 0"),
        ([0, math.nan, 2], [0, 1, 0], 1, "NaN in row 1"),
        ([[0, 0], [1, 1], [2, -math.inf]], [0, 1, 0], 1, "-inf in row 2"),
        ([0, 1, 2], [0, 1], 1, r"y has shape \(2,\)"),
        ([0, 1, 2], [0, math.nan, 1], 1, "y has nan in row 1"),
        ([0, 1, 2], ["a", None, "b"], 1, "missing labels"),
        (["a", "b"], [0, 1], 1, "not a table of real numbers"),
        (range(30), np.linspace(0, 1, 30), 1, "Use class labels"),
        ([], [], 1, "n = 0"),
        (np.broadcast_to(0.0, (10**9, 2)), [0], 1, r"at most 1e\+08 rows"),
        (np.arange(10**6), np.zeros(10**6, int), "n-1", "Use a smaller cap"),
    ],
)
def test_bad_input_is_named(x, y, k, message):
    with pytest.raises(InputError, match=message):
        loo_errors(x, y, k)


def test_the_caps():
    assert [Cap.log_power()(10**p) for p in (5, 9, 1000)] == [9, 15, 1061]
    assert Cap.log_power(2)(10**5) == 132
    assert Cap.closing(0.5)(10**100) == int(230.2585 ** (1 - math.log(230.2585) ** -0.5))
    assert [Cap.of(cap)(1000) for cap in ("sqrt", "n^1/3", "n-1", math.log, abs)] == [
        31,
        10,
        999,
        6,
        999,
    ]
    assert Cap.of("sqrt")(10**1000) == 10**500
    assert Cap.log_power()(2) == 1
    assert all(Cap.parse(Cap.of(cap).name) == Cap.of(cap) for cap in (None, "closing", "n^2/3"))


@pytest.mark.parametrize("function", [lambda n: n**0.5, np.sqrt, lambda n: np.log(n) ** 0.9])
def test_a_cap_that_cannot_take_a_huge_n_says_what_can(function):
    with pytest.raises(InputError, match=r"math\.log and math\.isqrt"):
        Cap.of(function)(10**1000)


@pytest.mark.parametrize("cap", ["log^0", "n^1", "cube", 0.9, lambda n: math.nan])
def test_a_bad_cap_is_refused(cap):
    with pytest.raises(InputError, match="cap"):
        Cap.of(cap)(100)
