"""Nothing depends on the classes' names, the rows' order, or X's place, heading or units."""

import numpy as np
from scipy import stats

from properties.common import TARGET, for_laws
from verify import Distribution, loo_errors
from verify.base import stream
from verify.exact.limits import ExactTier
from verify.statistics.estimate import BARS_FOR_CERTAINTY

K = 9


def sample(law, seed):
    rng = stream(seed, "invariances")
    return *law.sample(500, rng), rng


def assert_same_limit(law, other, seed):
    one, two = ExactTier(law, seed).risk(3, TARGET), ExactTier(other, seed + 1).risk(3, TARGET)
    assert abs(one.value - two.value) <= BARS_FOR_CERTAINTY * (one.error + two.error)


@for_laws(8)
def test_renaming_the_classes(law, seed):
    x, y, rng = sample(law, seed)
    order = np.roll(np.arange(law.n_classes), 1)
    names = rng.permutation(list("abcdef"))
    np.testing.assert_array_equal(loo_errors(x, names[y], K), loo_errors(x, y, K))
    renamed = Distribution.from_posterior(law.marginal, lambda x: law.posterior(x)[:, order])
    assert_same_limit(law, renamed, seed)


@for_laws(20)
def test_reordering_the_rows(law, seed):
    x, y, rng = sample(law, seed)
    order = rng.permutation(len(x))
    np.testing.assert_array_equal(loo_errors(x[order], y[order], K), loo_errors(x, y, K))


@for_laws(8)
def test_moving_rotating_and_scaling(law, seed):
    x, y, rng = sample(law, seed)
    scale = 10 ** rng.uniform(-6, 6)
    matrix = scale * stats.ortho_group.rvs(law.dim, random_state=rng).reshape(law.dim, law.dim)
    shift = 100 * scale * rng.standard_normal(law.dim)
    np.testing.assert_array_equal(loo_errors(x @ matrix.T + shift, y, K), loo_errors(x, y, K))
    assert_same_limit(law, law.affine(matrix, shift), seed)
