"""Celisse and Mary-Huard (2018), for two classes: E (L_n(k) - T_n(k))^2 <= (8 sqrt(k) + 1) / n.

T_n(k) is the true error of k-NN on the sample. Its test points only add to the mean square.
"""

import numpy as np

from properties.common import for_laws
from properties.published_bounds import celisse_mary_huard
from verify import Rule, catalogue
from verify.exact.limits import ExactTier
from verify.simulation.curves import curves
from verify.simulation.whole_samples import Draws
from verify.statistics.estimate import Estimate

N = 600


def holds(law, seed, rule):
    """Whether the bound is shown at every k below n. All must be, so the level holds."""
    exact = ExactTier(law, seed)
    (cell,) = Draws(exact.quadrature, [N], 32, 512, seed).measure({"": rule}, curves, range(8))[""]
    squares = (cell["errors"] / N - cell["excess"] - exact.risk(target=1e-3).value) ** 2
    means = (Estimate.mean_of(own, "direct") for own in squares.mean(axis=1).T)
    return all(m.bounds(0.01)[1] < celisse_mary_huard(k, N) for k, m in enumerate(means, 1))


@for_laws(4, n_classes=2)
def test_the_bound_holds_at_every_k(law, seed):
    assert holds(law, seed, Rule("n-1"))


def test_it_fails_for_the_training_error(seed):
    class VotesForItself(Rule):
        def count_errors(self, rows, neighbours, *rest):
            return super().count_errors(rows, np.column_stack([rows, neighbours[:, :-1]]), *rest)

    assert not holds(catalogue["lecture"], seed, VotesForItself("n-1"))
