"""Lemma 5, equation (38): L_n(k) -> R(k), for all k <= C_n at once.

Finite form: in a polled sample of 10^(6d + 4), every L_n(k) is within 0.02 of the limit R(k).
"""

from properties.common import assert_lemma, for_laws


@for_laws(5)
def test_the_leave_one_out_error_concentrates(law, seed):
    assert_lemma("5", law, seed)
