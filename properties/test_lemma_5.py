"""Lemma 5, equation (38): L_n(k) concentrates, for all k <= C_n at once.

Finite form: at n = 10^4, P(some L_n(k) is further than sqrt((6k + 1) / n) from R_n(k)) < 0.1.
Lemma 2 takes R_n(k) the rest of the way to R(k).
"""

from properties.common import assert_lemma, for_laws


@for_laws(5)
def test_the_leave_one_out_error_concentrates(law, seed):
    assert_lemma("5", law, seed)
