"""Votes over many labellings, against a count of every class at every k."""

import math

import numpy as np
import pytest

from verify.base import InputError
from verify.neighbours.lanes import LANES
from verify.neighbours.votes import (
    COIN_SIDES,
    count_errors,
    count_wins,
    draw_coins,
    vote_losses,
    weighted_winners,
)


@pytest.mark.parametrize(
    ("labellings", "classes", "k"),
    [(64, 2, 13), (64, 6, 13), (1, 3, 9), (40, 30, 13), (33, 2, 3000), (3, 256, 40), (2, 300, 40)],
)
def test_errors_and_losses_match_brute_force(labellings, classes, k):
    rng, n, m = np.random.default_rng([labellings, classes, k]), 50, 20
    labels = rng.integers(classes, size=(n, labellings), dtype=np.min_scalar_type(classes - 1))
    rows, neighbours = np.arange(n - m, n), rng.integers(n, size=(m, k))
    coins, losses = draw_coins(rng, (m, labellings)), rng.random((m, classes))

    votes = np.cumsum(labels[neighbours][..., None] == np.arange(classes), axis=1)
    leads = votes == votes.max(axis=-1, keepdims=True)
    leaders = leads.sum(axis=-1)
    own_leads = np.take_along_axis(leads, labels[rows, None, :, None], axis=-1)[..., 0]
    right = own_leads & (coins[:, None] * leaders < COIN_SIDES)
    mean_loss = (leads * losses[:, None, None]).sum(axis=-1) / leaders

    found = count_errors(rows, neighbours, labels, classes, coins)
    np.testing.assert_array_equal(found, (~right).sum(axis=0).T)
    np.testing.assert_allclose(vote_losses(neighbours, labels, losses), mean_loss.sum(axis=0).T)


@pytest.mark.parametrize("classes", [2, 5, 20, 100])
def test_wins_of_one_labelling_match_brute_force(classes):
    rng, n, k = np.random.default_rng(classes), 300, 40
    labels, rows = rng.integers(classes, size=n, dtype=np.uint8), rng.permutation(n)
    neighbours, coins = rng.integers(n, size=(n, k)), draw_coins(rng, n)

    votes = np.cumsum(labels[neighbours][..., None] == np.arange(classes), axis=1)
    leads = votes == votes.max(axis=-1, keepdims=True)
    leaders = leads.sum(axis=-1)
    right = leads[np.arange(n), :, labels[rows]] & (coins[:, None] * leaders < COIN_SIDES)

    wins = np.zeros((k, k), np.int64)
    count_wins(rows, neighbours, labels, coins, np.zeros((classes, LANES), np.int32), wins)
    expected = [(right & (leaders == t)).sum(axis=0) for t in range(1, k + 1)]
    np.testing.assert_array_equal(wins, expected)


@pytest.mark.parametrize(("labellings", "classes"), [(1, 2), (33, 4), (64, 100)])
def test_weighted_winners_match_brute_force(labellings, classes):
    rng, n, m, weights = np.random.default_rng(classes), 50, 20, np.repeat([0.2, 0.1], 5)
    labels = rng.integers(classes, size=(n, labellings), dtype=np.uint8)
    neighbours, voters = rng.integers(n, size=(m, 10)), rng.integers(4, 11, size=labellings)
    coins = draw_coins(rng, (m, labellings))

    found = weighted_winners(neighbours, labels, classes, weights, voters, coins)
    for (i, b), winner in np.ndenumerate(found):
        tally = np.bincount(labels[neighbours[i, : voters[b]], b], weights[: voters[b]])
        leaders = np.flatnonzero(np.isclose(tally, tally.max()))
        assert winner == leaders[int(coins[i, b]) * len(leaders) // COIN_SIDES]


@pytest.mark.parametrize("leaders", [2, 3, 7, 12])
def test_each_of_t_leaders_wins_on_one_side_in_t(leaders):
    labels = np.array([0, *range(leaders)], np.uint8)[:, None]
    neighbours = np.tile(np.arange(1, leaders + 1), (COIN_SIDES, 1))
    every_side = np.arange(COIN_SIDES)[:, None]
    errors = count_errors(np.zeros(COIN_SIDES, int), neighbours, labels, leaders, every_side)
    assert COIN_SIDES - errors[0, -1] == math.ceil(COIN_SIDES / leaders)


def test_coins_of_the_wrong_shape_are_refused():
    rows, labels = np.arange(3), np.zeros((3, 4), np.uint8)
    with pytest.raises(InputError, match=r"coins has shape \(3,\). Use shape \(3, 4\)"):
        count_errors(rows, rows[::-1, None], labels, 2, np.zeros(3))
