"""Lemma 3, equation (27): for bounded mu, the mean of |mu(X_j) - mu(a neighbour of X_j)| -> 0.

Finite form: for the indicator of a half-space and the C_n-th neighbour, that mean is smaller at
n = 10^4 than at n = 100, by a one-sided test at level 0.01.
"""

from properties.common import assert_lemma, for_laws


@for_laws(8)
def test_a_bounded_function_at_the_neighbours_nears_its_value(law, seed):
    assert_lemma("3", law, seed)
