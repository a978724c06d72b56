"""Lemma 3, equation (27): for bounded mu, the mean of |mu(X_j) - mu(a neighbour of X_j)| -> 0.

Finite form: for the indicator of every other one of 100 equally likely stripes, that mean is below
0.01 at n = 10^(8d + 4), by a one-sided test at level 0.01.
"""

from properties.common import assert_lemma, for_laws


@for_laws(8)
def test_a_bounded_function_at_the_neighbours_nears_its_value(law, seed):
    assert_lemma("3", law, seed)
