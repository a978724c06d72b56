"""Facts that hold for every law, whether or not it meets (i)-(iii)."""

import numpy as np

from properties.common import TARGET, for_laws
from properties.published_bounds import cover_hart, devroye, gap_by_nearest_neighbour
from verify import finite_risk, loo_errors
from verify.base import stream
from verify.exact import inequalities
from verify.exact.limits import ExactTier
from verify.statistics.estimate import BARS_FOR_CERTAINTY, half_width


def at_most(small, large, *estimates):
    return small <= large + BARS_FOR_CERTAINTY * sum(estimate.error for estimate in estimates)


@for_laws(8)
def test_one_and_two_neighbours_both_have_the_gini_risk(law, seed):
    """R(1) = R(2) = E[1 - sum of P_j^2]."""
    x, _ = law.sample(200_000, stream(seed, "gini"))
    gini = 1 - (law.posterior(x) ** 2).sum(axis=1)
    exact = ExactTier(law, seed)
    for risk in (exact.risk(1, TARGET), exact.risk(2, TARGET)):
        assert at_most(abs(risk.value - gini.mean()), half_width(gini, 1e-7), risk)


@for_laws(8)
def test_the_limit_does_not_increase_with_k(law, seed):
    floors = [g.value for g in ExactTier(law, seed).floors(range(1, 13)).values()]
    assert (np.diff(floors) <= 1e-12).all()


@for_laws(8)
def test_cover_and_hart(law, seed):
    """R* <= R(1) <= R* (2 - M R* / (M - 1))."""
    exact = ExactTier(law, seed)
    bayes, one = exact.risk(target=TARGET), exact.risk(1, TARGET)
    assert at_most(bayes.value, one.value, bayes, one)
    assert at_most(one.value, cover_hart(bayes.value, law.n_classes), one, bayes, bayes)


@for_laws(6)
def test_leaving_one_out_is_unbiased(law, seed):
    """E L_n(k) = R_{n-1}(k). At n = 6 the risks on five and on six points are far apart."""
    n, k, samples = 6, 3, 1000
    x, y = law.sample(n * samples, stream(seed, "unbiased"))
    pairs = zip(np.split(x, samples), np.split(y, samples), strict=True)
    errors = np.array([loo_errors(*pair, k)[-1] for pair in pairs])
    risk = finite_risk(law, n - 1, k, seed)
    assert abs(errors.mean() - risk.value) <= half_width(errors, 1e-5) + risk.error


@for_laws(8, n_classes=2)
def test_with_two_classes_an_even_k_gains_nothing(law, seed):
    """R(2m) = R(2m - 1). A third class that never occurs brings in the general vote."""
    padded = type(law).from_posterior(
        law.marginal, lambda x: np.column_stack([law.posterior(x), np.zeros(len(x))])
    )
    floors = ExactTier(padded, seed).floors(range(1, 13))
    for m in range(1, 7):
        assert np.isclose(floors[2 * m].value, floors[2 * m - 1].value, rtol=1e-9, atol=0)


@for_laws(8, n_classes=2)
def test_with_two_classes_the_floor_falls_like_one_over_root_k(law, seed):
    exact = ExactTier(law, seed)
    bayes, one = exact.risk(target=TARGET), exact.risk(1, TARGET)
    for k, g in exact.floors([1, 3, 5, 7, 21, 101, 401]).items():
        assert at_most(g.value, inequalities.gap_at_most(k, 2), g)
        assert at_most(g.value, gap_by_nearest_neighbour(k, one.value + one.error), g)
        assert k < 5 or at_most(g.value, devroye(k, bayes.value), g, bayes)
