"""Scrambled Sobol points are as even as SciPy's, and each is uniform."""

import numpy as np
from scipy import stats

from verify import Distribution
from verify.exact.nodes import Quadrature
from verify.exact.sobol import sobol


def test_every_box_of_a_net_holds_one_point():
    u = next(sobol(5, 8, np.random.default_rng(0)))
    assert (np.arange(256) == np.sort(np.floor(256 * u), axis=0).T).all()
    for rows in 2 ** np.arange(9):
        counts = np.histogram2d(*u.T[:2], (rows, 256 // rows), [(0, 1), (0, 1)])[0]
        assert (counts == 1).all()


def test_an_integral_has_the_mean_of_calculus_and_the_spread_of_scipys():
    rng, runs = np.random.default_rng(0), range(400)
    ours, theirs = (
        np.array([np.exp(draw().sum(axis=1)).mean() for _ in runs]) - (np.e - 1) ** 3
        for draw in (
            lambda: next(sobol(3, 6, rng)),
            lambda: stats.qmc.Sobol(3, rng=rng).random_base2(6),
        )
    )
    assert stats.ttest_1samp(ours, 0).pvalue > 1e-4
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-4


def test_like_classes_do_not_reach_their_tails_together():
    """If they did, a replicate would often hold no tail, and no spread would show that."""
    law = Distribution.from_classes([stats.cauchy(), stats.cauchy(2)])
    rng = np.random.default_rng(0)
    furthest = np.array([Quadrature(law).draw(8, rng).x.reshape(2, 4).max(1) for _ in range(400)])
    assert stats.spearmanr(*furthest.T).pvalue > 1e-4
